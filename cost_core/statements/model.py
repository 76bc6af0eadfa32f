"""What a statement is made of."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec

from cost_core import money, times
from cost_core.ledger.ownership import team_key
from cost_core.report_table import Table
from cost_core.settings import Settings

BILL_ARRIVED = "The bill replaced an estimate"

_PARTS = ("used_micros", "idle_micros", "unmatched_micros")


class Line(NamedTuple):
    """One team's charge for one job, or an adjustment to it. The three parts are whole cents."""

    for_month: str
    adjustment: bool
    team: str
    service: str
    account: str | None
    region: str | None
    job: str | None
    reason: str
    runs: int
    unknown: int  # charges with no price or usage figure
    estimated_micros: int  # not rounded
    exact_micros: int  # the amount before rounding, against which later differences are measured
    used_micros: int
    idle_micros: int
    unmatched_micros: int

    @property
    def cost_micros(self) -> int:
        return self.used_micros + self.idle_micros + self.unmatched_micros


@dataclass(frozen=True)
class Closing:
    at_ms: int
    by: str


@dataclass(frozen=True)
class Statement:
    month: str
    lines: tuple[Line, ...]
    rules: Settings  # only the tables that decide charges
    previous_micros: dict[str, int]  # each team's cost in the month before, by `team_key`
    closing: Closing | None = None  # None while the month is open

    @cached_property
    def by_team(self) -> dict[str, list[Line]]:
        return grouped(self.lines, lambda line: line.team)

    @cached_property
    def digest(self) -> str:
        """Changes when any figure does."""
        return hashlib.sha256(msgspec.json.encode(self.lines)).hexdigest()[:16]

    @property
    def status(self) -> str:
        if self.closing is None:
            return "Draft: the month is open, so these figures may change"
        return f"Closed on {times.from_ms(self.closing.at_ms):%Y-%m-%d at %H:%M} UTC"

    def only(self, wanted: Callable[[str], bool]) -> Statement:
        """The part for some teams. It keeps their budgets, and nothing that names another team."""
        teams = {team for team in self.by_team if wanted(team)}
        keys = set(map(team_key, teams))
        budgets = {name: team for name, team in self.rules.teams.items() if team_key(name) in keys}
        return replace(
            self,
            lines=tuple(line for line in self.lines if line.team in teams),
            rules=Settings(allocation=self.rules.allocation, teams=budgets),
            previous_micros={key: amount for key, amount in self.previous_micros.items() if key in keys},
        )

    def summary(self) -> Table:
        """A row for each team, dearest first."""
        return self._summary

    @cached_property
    def _summary(self) -> Table:
        rows = [self._team_row(team, lines) for team, lines in self.by_team.items()]
        columns = ("team", "cost_micros", "adjustment_micros", "total_micros", *_PARTS)
        return Table(
            (*columns, "previous_micros", "budget_micros", "basis", "unknown"),
            sorted(rows, key=lambda row: (-(row["total_micros"] or 0), row["team"])),
        )

    def jobs(self) -> Table:
        columns = ("team", "job", "service", "account", "region", "runs", *_PARTS, "cost_micros", "basis", "reason")
        lines = sorted((line for line in self.lines if not line.adjustment), key=lambda line: -line.cost_micros)
        return Table(columns, [line._asdict() | _amounts([line]) | {"basis": basis([line])} for line in lines])

    def adjustments(self) -> Table:
        columns = ("team", "for_month", "job", "service", "account", "region", "adjustment_micros", "reason")
        lines = [line for line in self.lines if line.adjustment and line.cost_micros]
        lines.sort(key=lambda line: (line.for_month, -abs(line.cost_micros)))
        return Table(columns, [line._asdict() | {"adjustment_micros": line.cost_micros} for line in lines])

    def _team_row(self, team: str, lines: list[Line]) -> dict[str, Any]:
        own = [line for line in lines if not line.adjustment]
        amounts, adjustment = _amounts(own), sum(line.cost_micros for line in lines if line.adjustment)
        cost = amounts["cost_micros"]
        budgets = {team_key(name): each.monthly_budget_usd for name, each in self.rules.teams.items()}
        budget = budgets.get(team_key(team))
        return amounts | {
            "team": team,
            "adjustment_micros": adjustment,
            "total_micros": (adjustment or None) if cost is None else cost + adjustment,
            "previous_micros": self.previous_micros.get(team_key(team)),
            "budget_micros": None if budget is None else money.micros(budget),
            "basis": basis(own or lines),
            "unknown": sum(line.unknown for line in own),
        }


def _amounts(lines: list[Line]) -> dict[str, Any]:
    unpriced = any(line.unknown for line in lines) and not any(line.exact_micros for line in lines)
    parts = {name: sum(map(attrgetter(name), lines)) for name in _PARTS}
    amounts = parts | {"cost_micros": sum(parts.values())}
    return dict.fromkeys(amounts) if unpriced else amounts


def basis(lines: list[Line]) -> str:
    """An adjustment that takes an estimate back and charges the bill in its place is billed."""
    lines = [line for line in lines if not line.adjustment or line.reason != BILL_ARRIVED]
    if not any(line.estimated_micros or (line.unknown and not line.exact_micros) for line in lines):
        return "billed"
    return "estimated" if all(line.estimated_micros == line.exact_micros for line in lines) else "partly estimated"


def grouped(lines: Iterable[Line], key: Callable[[Line], Any]) -> dict[Any, list[Line]]:
    groups = defaultdict(list)
    for line in lines:
        groups[key(line)].append(line)
    return dict(groups)


def month_name(day: date) -> str:
    return day.isoformat()[:7]


def days_of(month: str) -> tuple[date, date]:
    """Its first and last day."""
    first_day = date.fromisoformat(f"{month}-01")
    return first_day, times.month_end(first_day)


def month_after(month: str) -> str:
    return month_name(days_of(month)[1] + timedelta(days=1))


def month_before(month: str) -> str:
    return month_name(days_of(month)[0] - timedelta(days=1))
