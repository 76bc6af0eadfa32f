"""The ledger summed ahead of time, and which of those sums answer for a period.

Rollups are made in memory from a reader's `ledger` view, so they follow its rules and policies.
"""

from bisect import bisect
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import groupby
from typing import Protocol

from cost_core import database
from cost_core.ledger.selection import PRESETS, Selection, preset

_Days = tuple[date, date]
_DAY = timedelta(days=1)
_BY_DAY = {"day", "month", "team", "service", "account", "region", "kind", "basis", "status"}
_MONEY = ("runs", "team_runs", "unknown", "used_micros", "idle_micros", "unmatched_micros")
# What explains a change in cost. Each counts by the team's share, and only where the cost is known.
_ACTIVITY = {
    "ran": "(run_no IS NOT NULL)::INTEGER",
    "pruned": "(run_no = 0)::INTEGER",
    "run_part": "if(run_no = 0, team_runs, run_part)",
    "carried": "(run_part = 0)::INTEGER",  # long runs that began before `day`
    "seconds": "seconds",
    "capacity": "coalesce(capacity, if(seconds IS NULL, NULL, quantity))",
}
_KEYS = "workload_id, team, billed, status"
_COLUMNS = ", ".join(("day", _KEYS, *_MONEY, *_ACTIVITY))
_CHARGES = f"""(
    SELECT * EXCLUDE (run_part, seconds, capacity), if(used_micros IS NULL, NULL, team_percent / 100) AS share,
        {", ".join(f"share * {formula} AS {name}" for name, formula in _ACTIVITY.items())}
    FROM ledger
)"""
_MONEY_SUMS = ", ".join(f"sum({name})::BIGINT AS {name}" for name in _MONEY)


@dataclass(frozen=True)
class Blocks:
    """A rollup by workload. A row sums the days from one cut up to the next, and its `day` is the first of them."""

    table: str
    cuts: tuple[date, ...]  # the first and last enclose the ledger

    def within(self, first: date, last: date) -> _Days | None:
        """The part of a period that is made of whole blocks."""
        cuts = [cut for cut in self.cuts if 0 <= (cut - first).days <= (last - first).days + 1]
        return (cuts[0], cuts[-1] - _DAY) if len(cuts) > 1 else None


class Rollups(Protocol):
    def by_day(self) -> str: ...

    def by_workload(self) -> Sequence[Blocks]:
        """Those that are ready, coarsest first."""


def make_days(con: database.Connection, table: str) -> str:
    keys = "day, team, service, account, region, kind, billed, status"
    con.execute(f"CREATE TABLE {table} AS SELECT {keys}, {_MONEY_SUMS} FROM ledger GROUP BY ALL ORDER BY day")
    return table


def make_blocks(con: database.Connection, table: str, span: _Days) -> list[Blocks]:
    """Months and weeks, both also cut where the usual periods start and end, so that those read no charges."""
    usual = [period for name in PRESETS for period in (preset(name, *span), preset(name, *span).previous())]
    edges = {edge for period in usual for edge in (period.first_day, period.last_day and period.last_day + _DAY)}
    days = [span[0] + n * _DAY for n in range((span[1] - span[0]).days + 2)]
    weeks, months = (
        Blocks(f"{table}_{length}", tuple(day for day in days if day in edges or (day.day - 1) % length == 0))
        for length in (7, 31)
    )
    _fill(con, weeks, _CHARGES, days)
    _fill(con, months, weeks.table, days)
    return [months, weeks]


def _fill(con: database.Connection, blocks: Blocks, source: str, days: list[date]) -> None:
    """A month at a time, which bounds memory."""
    sums = ", ".join(f"sum({name}){' FILTER (day = start)' * (name == 'carried')} AS {name}" for name in _ACTIVITY)
    query = f"""
        SELECT start AS day, {_KEYS}, {_MONEY_SUMS}, {sums}
        FROM (SELECT *, $starts[day - $first + 1] AS start FROM {source} WHERE day BETWEEN $first AND $last)
        GROUP BY start, {_KEYS} ORDER BY start
    """
    for number, (_, (*month,)) in enumerate(groupby(days, lambda day: day.replace(day=1))):
        starts = [blocks.cuts[bisect(blocks.cuts, day) - 1] for day in month]
        into = f"INSERT INTO {blocks.table}" if number else f"CREATE TABLE {blocks.table} AS"
        con.execute(f"{into} {query}", {"starts": starts, "first": month[0], "last": month[-1]})


def smallest(named: Collection[str], selection: Selection, rollups: Rollups | None) -> str:
    """The smallest relation with these dimensions for the period. It may have other days too."""
    if "run" in named:
        return "ledger LEFT JOIN (SELECT run_no, run_id FROM store.runs) USING (run_no)"
    if rollups and _BY_DAY.issuperset(named):
        return rollups.by_day()
    return by_workload(selection, None if "day" in named else rollups)


def by_workload(selection: Selection, rollups: Rollups | None) -> str:
    """A period as whole months, then whole weeks, then the charges of the days that are left."""
    if not (ready := rollups and rollups.by_workload()):
        return _CHARGES
    first, last = ready[0].cuts[0], ready[0].cuts[-1] - _DAY
    period = (max(selection.first_day or first, first), min(selection.last_day or last, last))
    pieces, done = [], None
    for table, days in (*((blocks.table, blocks.within(*period)) for blocks in ready), (_CHARGES, period)):
        if days and days != done:
            parts = [(days[0], done[0] - _DAY), (done[1] + _DAY, days[1])] if done else [days]
            test = " OR ".join(f"day BETWEEN '{start}' AND '{end}'" for start, end in parts if start <= end)
            pieces.append(f"SELECT {_COLUMNS} FROM {table} WHERE {test or 'false'}")
            done = days
    return f"({' UNION ALL '.join(pieces)}) JOIN main.workloads USING (workload_id)"
