"""An open month's statement: its own charges, and what closed months still owe or are owed.

One rule covers late bills, new settings, reopening and closing out of order: over all statements, the lines for a
month's spend add up to what the ledger now says of that month.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from cost_core import database, money
from cost_core.ledger.ownership import team_key, team_spellings
from cost_core.ledger.reader import Reader
from cost_core.settings import Settings
from cost_core.statements.books import Books, rule_tables
from cost_core.statements.cents import apportion
from cost_core.statements.model import BILL_ARRIVED, Line, Statement, days_of, grouped, month_after, month_before

_SUMMED = ("estimated_micros", "exact_micros", "used_micros", "idle_micros", "unmatched_micros")


def draft(reader: Reader, books: Books, month: str) -> Statement:
    """`reader` must see every team, since the odd cents are shared among them all."""
    lines = _own_lines(reader, month) + _charged_elsewhere(books, month)
    for closed in settled_on(books, month):
        lines += _differences(reader, books, closed)
    # A team whose spelling changed only in letter case is one team, under today's spelling.
    names = {team_key(team): team for team in (*{line.team: 0 for line in lines}, *reader.teams())}
    spelling = {team: names[team_key(team)] for team in {line.team for line in lines}}
    lines = [line._replace(team=spelling[line.team]) if line.adjustment else line for line in lines]
    rules = msgspec.structs.replace(Settings(), **rule_tables(reader.settings))
    return Statement(month, tuple(lines), rules, _previous(reader, books, month, set(spelling.values())))


def settled_on(books: Books, month: str) -> list[str]:
    """The closed months for which this is the first open month after them."""
    return [closed for closed in books.closed if first_open_after(books, closed) == month]


def first_open_after(books: Books, month: str) -> str:
    while (month := month_after(month)) in books.closed:
        pass
    return month


def _live_lines(reader: Reader, month: str) -> list[Line]:
    first_day, last_day = days_of(month)
    values = {"month": month, "first_day": first_day, "last_day": last_day}
    sql = database.read_sql(__file__, "lines.sql").format(sums=reader.by_workload(first_day, last_day))
    return list(map(Line._make, reader.cursor().execute(sql, values).fetchall()))


def _live_by_team(reader: Reader, month: str) -> dict[str, int]:
    rows = reader.slice(("month", "team")).rows
    return {row["team"]: row["cost_micros"] or 0 for row in rows if row["month"] == month}


def _own_lines(reader: Reader, month: str) -> list[Line]:
    teams = grouped(_live_lines(reader, month), lambda line: line.team).values()
    totals = money.round_to_cents([_exact(lines) for lines in teams])
    return [line for lines, total in zip(teams, totals, strict=True) for line in _in_cents(lines, total)]


def _charged_elsewhere(books: Books, month: str) -> list[Line]:
    """A reopened month gives back the adjustments for it that stand on statements which are still closed."""
    reason = "Already charged on a later statement"
    by_job = grouped(books.charged(month), _job_key).values()
    return [line for lines in by_job if (line := _net([], lines, reason)).exact_micros or line.cost_micros]


def _differences(reader: Reader, books: Books, month: str) -> list[Line]:
    """Adjustments for the teams whose total for a closed month has moved. The others are left alone, to the cent."""
    now = _by_key(_live_by_team(reader, month).items())
    then = _by_key(books.charged_by_team(month))
    moved = sorted(key for key in now.keys() | then.keys() if now[key] != then[key])
    if not moved:
        return []
    all_charged = books.charged(month)
    live = grouped(_live_lines(reader, month), lambda line: team_key(line.team))
    charged = grouped(all_charged, lambda line: team_key(line.team))
    # A team that now has no cost gets back exactly what it paid.
    owed = [now[key] - then[key] if now[key] else -_rounded(charged[key]) for key in moved]
    total = money.round_to_cents([now.total()])[0] - _rounded(all_charged)
    return [
        line
        for key, amount in zip(moved, apportion(owed, total), strict=True)
        for line in _in_cents(list(_job_differences(live.get(key, []), charged.get(key, []))), amount)
    ]


def _job_differences(live: list[Line], charged: list[Line]) -> Iterator[Line]:
    now, then = grouped(live, _job_key), grouped(charged, _job_key)
    for key in now | then:
        after, before = now.get(key, []), then.get(key, [])
        if _exact(after) != _exact(before):
            yield _net(after, before, _why(after, before))


def _why(after: list[Line], before: list[Line]) -> str:
    if not after:
        return "No longer charged to this team"
    if not before:
        return f"Newly charged. {after[0].reason}"
    if sum(line.estimated_micros for line in before) and not any(line.estimated_micros for line in after):
        return BILL_ARRIVED
    return "The amount changed"


def _net(added: list[Line], taken: list[Line], reason: str) -> Line:
    sums: dict[str, Any] = {
        name: sum(getattr(line, name) for line in added) - sum(getattr(line, name) for line in taken)
        for name in _SUMMED
    }
    return (added or taken)[0]._replace(adjustment=True, reason=reason, runs=0, unknown=0, **sums)


def _in_cents(lines: list[Line], total: int) -> Iterator[Line]:
    for line, amount in zip(lines, apportion([line.exact_micros for line in lines], total), strict=True):
        yield Line(*line[:-3], *apportion(line[-3:], amount))


def _previous(reader: Reader, books: Books, month: str, teams: set[str]) -> dict[str, int]:
    """Each team's cost on the statement before, under today's names. Empty when that month has no charges."""
    before, spellings = month_before(month), team_spellings(reader.settings)
    if before in books.closed:
        lines = [line for line in books.statement(before).lines if not line.adjustment]
        costs = {team: _rounded(own) for team, own in grouped(lines, lambda line: line.team).items()}
    else:
        exact = dict(sorted(_live_by_team(reader, before).items()))
        costs = dict(zip(exact, money.round_to_cents(list(exact.values())), strict=True))
    by_key = _by_key((spellings.get(team_key(team), team), cost) for team, cost in costs.items())
    return {team_key(team): by_key[team_key(team)] for team in sorted(teams)} if costs else {}


def _by_key(amounts: Iterable[tuple[str, int]]) -> Counter[str]:
    sums: Counter[str] = Counter()
    for team, amount in amounts:
        sums[team_key(team)] += amount
    return sums


def _job_key(line: Line) -> tuple[str | None, ...]:
    return team_key(line.team), line.service, line.account, line.region, line.job


def _exact(lines: list[Line]) -> int:
    return sum(line.exact_micros for line in lines)


def _rounded(lines: list[Line]) -> int:
    return sum(line.cost_micros for line in lines)
