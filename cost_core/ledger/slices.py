"""The SQL that sums the ledger by any dimensions, from the smallest table that can answer."""

import difflib
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from typing import Any

from cost_core import times
from cost_core.errors import InputError
from cost_core.ledger.ownership import bare_key, owner_key
from cost_core.ledger.selection import Selection
from cost_core.settings import Settings

DIMENSIONS = (
    *("team", "service", "account", "region", "cluster", "job", "run", "kind", "queue", "user", "workflow", "status"),
    *("day", "month", "basis"),
)
MEASURES = ("runs", "used_micros", "idle_micros", "unmatched_micros", "cost_micros", "estimated_micros", "unknown")

_SUMS = "sum(runs)::BIGINT AS runs, sum(team_runs)::BIGINT AS team_runs, sum(unknown)::BIGINT AS unknown, " + ", ".join(
    f"sum({name})::BIGINT AS {name}" for name in ("used_micros", "idle_micros", "unmatched_micros")
)
_SHOWN = {"month": "strftime({}, '%Y-%m')", "basis": "if({}, 'billed', 'estimated')"}
_BY_DAY = {"day", "month", "team", "service", "account", "region", "kind", "basis", "status"}
ROLLUPS = {
    "days": f"""SELECT day, team, service, account, region, kind, billed, status, {_SUMS}
        FROM ledger GROUP BY ALL ORDER BY day""",
    "months": f"""SELECT date_trunc('month', day)::DATE AS day, workload_id, team, billed, status, {_SUMS}
        FROM ledger GROUP BY ALL ORDER BY day""",
}


def dimensions(settings: Settings) -> tuple[str, ...]:
    """Every dimension but `tag:KEY`."""
    return (*DIMENSIONS, *(part for part in settings.ownership.name_parts if part not in DIMENSIONS + MEASURES))


class SliceQuery:
    """Builds SQL over the `ledger` view, and collects the values to bind to it."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.values: dict[str, Any] = {}

    def bind(self, value: Any) -> str:
        self.values[name := f"value{len(self.values)}"] = value
        return f"${name}"

    def column(self, dimension: str) -> str:
        parts = self.settings.ownership.name_parts
        special = {"month": "date_trunc('month', day)::DATE", "basis": "billed", "run": "run_id"}
        if dimension in DIMENSIONS:
            return special.get(dimension, f'"{dimension}"')
        if dimension in parts:
            return f"name_parts[{parts.index(dimension) + 1}]"
        if dimension.startswith("tag:") and bare_key(dimension[4:]):
            return f"main.any_tag(own_tags, parent_tags, {self.bind(bare_key(dimension[4:]))})"
        nearest = difflib.get_close_matches(dimension, [*dimensions(self.settings), "tag:KEY"], 1, 0)[0]
        raise InputError(f"There is no dimension `{dimension}`. The nearest is `{nearest}`.")

    def where(self, selection: Selection) -> str:
        """A condition on the `ledger` view."""
        tests = [f"day >= {self.bind(selection.first_day)}"] if selection.first_day else []
        tests += [f"day <= {self.bind(selection.last_day)}"] if selection.last_day else []
        tests += [self._filter(dimension, wanted) for dimension, wanted in selection.filters]
        return " AND ".join(tests) or "true"

    def sums(self, by: Sequence[str], selection: Selection, by_team: bool, rollup: Callable[[str], str] | None) -> str:
        """`by_team` counts a run that teams share once for each. `rollup` gives the name of a table of `ROLLUPS`."""
        named = {*by, *(dimension for dimension, _ in selection.filters)}
        keys = [f"{self.column(dimension)} AS key{place}" for place, dimension in enumerate(by)]
        pieces = " UNION ALL ".join(
            f"SELECT {', '.join([*keys, 'billed', _SUMS])} FROM {source} WHERE {self.where(part)} GROUP BY ALL"
            for source, part in _sources(named, selection, rollup)
        )
        labels = [_SHOWN.get(dimension, "{}").format(f"key{place}") for place, dimension in enumerate(by)]
        in_time = [str(place) for place, dimension in enumerate(by, 1) if dimension in ("day", "month")]
        order = [*in_time, "cost DESC NULLS LAST", *(str(place + 1) for place in range(len(by)))]
        return f"""
            SELECT {"".join(f"{label}, " for label in labels)}
                coalesce(sum({"team_runs" if by_team or "team" in named else "runs"}), 0)::BIGINT,
                sum(used_micros)::BIGINT, sum(idle_micros)::BIGINT, sum(unmatched_micros)::BIGINT,
                sum(used_micros + idle_micros + unmatched_micros)::BIGINT AS cost,
                sum(if(billed, 0, 1) * (used_micros + idle_micros + unmatched_micros))::BIGINT,
                coalesce(sum(unknown), 0)::BIGINT
            FROM ({pieces}) GROUP BY ALL ORDER BY {", ".join(order)}
        """

    def _filter(self, dimension: str, wanted: Sequence[Any]) -> str:
        known = [value for value in wanted if value is not None]
        if dimension == "team":
            keys = self.bind([owner_key(self.settings, name) for name in known])
            return f"team IN (SELECT team FROM main.teams WHERE list_contains({keys}::VARCHAR[], key))"
        column = _SHOWN.get(dimension, "{}").format(self.column(dimension))
        if dimension == "day":
            column, known = "day::VARCHAR", [str(value) for value in known]
        named = f"{column} IN ({', '.join(map(self.bind, known))})" if known else "false"
        blank = f"{column} IS NULL"
        if dimension == "run":
            named, blank = f"run_no IN (SELECT run_no FROM store.runs WHERE {named})", "coalesce(run_no, 0) = 0"
        return f"({named} OR {blank})" if None in wanted else named


def _sources(named: set[str], selection: Selection, rollup: Callable[[str], str] | None) -> list[tuple[str, Selection]]:
    """The tables to read, each with its part of the period."""
    if "run" in named:
        return [("ledger LEFT JOIN (SELECT run_no, run_id FROM store.runs) USING (run_no)", selection)]
    if rollup and named <= _BY_DAY:
        return [(rollup("days"), selection)]
    first, last = selection.first_day or date(1970, 1, 1), selection.last_day or date(9998, 12, 31)
    start = first if first.day == 1 else times.month_end(first) + timedelta(days=1)
    end = last if last == times.month_end(last) else last.replace(day=1) - timedelta(days=1)
    if not rollup or "day" in named or start > end:
        return [("ledger", selection)]
    edges = [(first, start - timedelta(days=1)), (end + timedelta(days=1), last)]
    return [
        (f"{rollup('months')} JOIN main.workloads USING (workload_id)", selection.during(start, end)),
        *(("ledger", selection.during(*edge)) for edge in edges if edge[0] <= edge[1]),
    ]
