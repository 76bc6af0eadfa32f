"""The ledger summed ahead of time, and which of those sums answer for a period.

Rollups are made in memory from a reader's `ledger` view, so they follow its rules and policies. Each row's `day` is the
first of the days that it sums.
"""

from collections.abc import Callable, Collection
from datetime import date, timedelta

from cost_core import times
from cost_core.ledger.selection import Selection

Namer = Callable[[str], str]  # from a kind of rollup to its table, which it makes on first use
_Days = tuple[date, date]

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


def definition(kind: str, table: Namer) -> str:
    """The query for `days`, by team and service, or for `weeks` or `months`, by workload. Weeks restart each month."""
    if kind == "days":
        keys = "day, team, service, account, region, kind, billed, status"
        return f"SELECT {keys}, {_MONEY_SUMS} FROM ledger GROUP BY ALL ORDER BY day"
    source, length = (_CHARGES, 7) if kind == "weeks" else (table("weeks"), 31)
    sums = ", ".join(f"sum({name}){' FILTER (day = start)' * (name == 'carried')} AS {name}" for name in _ACTIVITY)
    return f"""
        SELECT start AS day, {_KEYS}, {_MONEY_SUMS}, {sums}
        FROM (SELECT *, day - ((dayofmonth(day) - 1) % {length})::INTEGER AS start FROM {source})
        GROUP BY start, {_KEYS} ORDER BY start
    """


def smallest(named: Collection[str], selection: Selection, table: Namer | None) -> str:
    """The smallest relation with these dimensions for the period. It may have other days too."""
    if "run" in named:
        return "ledger LEFT JOIN (SELECT run_no, run_id FROM store.runs) USING (run_no)"
    if table and _BY_DAY.issuperset(named):
        return table("days")
    return by_workload(selection, None if "day" in named else table)


def by_workload(selection: Selection, table: Namer | None) -> str:
    """A period as whole months, then whole weeks, then the charges of the days that are left."""
    period = (selection.first_day or date(1970, 1, 1), selection.last_day or date(9998, 12, 31))
    weeks, months = _whole(period, 7), _whole(period, 31)
    if not table or not weeks:
        return _CHARGES
    pieces = {
        "months": _outside(months, None) if months else "",
        "weeks": _outside(weeks, months),
        "charges": _outside(period, weeks),
    }
    rows = " UNION ALL ".join(
        f"SELECT {_COLUMNS} FROM {_CHARGES if kind == 'charges' else table(kind)} WHERE {days}"
        for kind, days in pieces.items()
        if days
    )
    return f"({rows}) JOIN main.workloads USING (workload_id)"


def _whole(period: _Days, length: int) -> _Days | None:
    """The part of a period that is made of whole blocks, when each month is cut into blocks of this many days."""
    first, last = period
    if into := (first.day - 1) % length:
        first = min(first + timedelta(days=length - into - 1), times.month_end(first)) + timedelta(days=1)
    if last != times.month_end(last):
        last -= timedelta(days=last.day % length)
    return (first, last) if first <= last else None


def _outside(outer: _Days, inner: _Days | None) -> str:
    """A condition for the days of `outer` that `inner` leaves; empty if there are none."""
    one = timedelta(days=1)
    parts = [(outer[0], inner[0] - one), (inner[1] + one, outer[1])] if inner else [outer]
    return " OR ".join(f"day BETWEEN '{first}' AND '{last}'" for first, last in parts if first <= last)
