"""The SQL that sums the ledger by any dimensions, from the smallest table that can answer."""

import difflib
from collections.abc import Sequence
from typing import Any

from cost_core.errors import InputError
from cost_core.ledger import rollups
from cost_core.ledger.ownership import bare_key, owner_key
from cost_core.ledger.selection import Selection
from cost_core.settings import Settings

DIMENSIONS = (
    *("team", "service", "account", "region", "cluster", "job", "run", "kind", "queue", "user", "workflow", "status"),
    *("day", "month", "basis"),
)
MEASURES = ("runs", "used_micros", "idle_micros", "unmatched_micros", "cost_micros", "estimated_micros", "unknown")

_SHOWN = {"month": "strftime({}, '%Y-%m')", "basis": "if({}, 'billed', 'estimated')"}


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

    def sums(self, by: Sequence[str], selection: Selection, by_team: bool, made: rollups.Rollups | None) -> str:
        """`by_team` counts a run that teams share once for each."""
        named = {*by, *(dimension for dimension, _ in selection.filters)}
        keys = [self.column(dimension) for dimension in by]
        labels = "".join(f"{_SHOWN.get(name, '{}').format(key)}, " for name, key in zip(by, keys, strict=True))
        in_time = [str(place) for place, dimension in enumerate(by, 1) if dimension in ("day", "month")]
        order = [*in_time, "cost DESC NULLS LAST", *(str(place + 1) for place in range(len(by)))]
        return f"""
            SELECT {labels}
                coalesce(sum({"team_runs" if by_team or "team" in named else "runs"}), 0)::BIGINT,
                sum(used_micros)::BIGINT AS used, sum(idle_micros)::BIGINT AS idle,
                sum(unmatched_micros)::BIGINT AS unmatched, used + idle + unmatched AS cost,
                sum((NOT billed)::INTEGER * (used_micros + idle_micros + unmatched_micros))::BIGINT,
                coalesce(sum(unknown), 0)::BIGINT
            FROM {rollups.smallest(named, selection, made)} WHERE {self.where(selection)}
            GROUP BY ({", ".join(keys)}) ORDER BY {", ".join(order)}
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
