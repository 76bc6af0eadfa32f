"""Each team's cost to the end of the month and for the next calendar quarter, with a 90% range."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any

import numpy as np

from cost_core import database, money, times
from cost_core.insights import calendar
from cost_core.insights.projection import Projection, project
from cost_core.ledger.reader import Reader, per_reader
from cost_core.ledger.selection import EVERYTHING, Selection
from cost_core.report_table import Table

_HISTORY_DAYS = 119
_LAG_DAYS = 3  # how long a bill can take to fill in
_SHORT = 0.85  # of what a service usually costs on that weekday
_PASSED_AROUND = """
SELECT DISTINCT job FROM owners WHERE job NOT NULL AND upto - below = 100
GROUP BY service, job HAVING min(team) <> max(team)
"""
_APART = 0.01  # of the total, before the teams' sum is worth a word
_COLUMNS = (
    *("team", "month", "spent_micros", "month_end_micros", "month_end_low_micros", "month_end_high_micros"),
    *("quarter", "quarter_micros", "quarter_low_micros", "quarter_high_micros"),
)


@dataclass(frozen=True)
class Range:
    micros: int
    low_micros: int
    high_micros: int


@dataclass(frozen=True)
class Outlook:
    """One team's days, or all teams', from `first_day` to the end of the next quarter."""

    first_day: date
    spent: np.ndarray  # up to the last day with data
    expected: np.ndarray  # those days with what they still lack, and then the days to come
    projection: Projection

    def spent_in(self, first_day: date, last_day: date) -> int:
        return int(self.spent[self._places(first_day, last_day)].sum())

    def between(self, first_day: date, last_day: date) -> Range:
        places, known = self._places(first_day, last_day), len(self.spent)
        spent = self.spent_in(first_day, last_day)
        to_come = int(self.expected[places].sum()) - spent
        margin = self.projection.margin(max(0, places.start - known), max(0, places.stop - known))
        lacking = int(self.expected[:known][places].sum()) - spent
        return Range(
            spent + to_come, spent + max(0, round(to_come - lacking - margin)), spent + to_come + round(margin)
        )

    def _places(self, first_day: date, last_day: date) -> slice:
        return slice(max(0, (first_day - self.first_day).days), max(0, (last_day - self.first_day).days + 1))


@dataclass(frozen=True)
class Forecast:
    last_day: date  # with data
    teams: dict[str, Outlook]
    total: Outlook

    @property
    def month(self) -> tuple[date, date]:
        return self.last_day.replace(day=1), times.month_end(self.last_day)

    @property
    def quarter(self) -> tuple[date, date]:
        return _next_quarter(self.last_day)

    def table(self) -> Table:
        rows = [self.row(team) for team in self.teams]
        return Table(_COLUMNS, sorted(rows, key=lambda row: -row["month_end_micros"]))

    def row(self, team: str | None = None) -> dict[str, Any]:
        """One team's figures, or those of all together."""
        outlook = self.total if team is None else self.teams[team]
        month, quarter = outlook.between(*self.month), outlook.between(*self.quarter)
        cells = (
            *(team, f"{self.last_day:%Y-%m}", outlook.spent_in(*self.month)),
            *(month.micros, month.low_micros, month.high_micros),
            f"{self.quarter[0].year}-Q{self.quarter[1].month // 3}",
            *(quarter.micros, quarter.low_micros, quarter.high_micros),
        )
        return dict(zip(_COLUMNS, cells, strict=True))

    def cautions(self) -> list[str]:
        spent, first_day = self.total.spent, self.total.first_day
        lacking = int(self.total.expected[: len(spent)].sum() - spent.sum())
        total, summed = self.row()["month_end_micros"], self.table().total("month_end_micros") or 0
        found = {
            f"The last days look incomplete, so the forecast adds {money.dollars(lacking)} for them.": lacking > 0,
            "There are under two weeks of data, too little to show a weekly pattern.": len(spent) < 14,
            f"The data starts on {first_day}, so the month's earlier days count as no cost.": first_day > self.month[0],
            f"Each team is forecast by itself, and their months add up to {money.dollars(summed)}.": (
                abs(summed - total) > _APART * abs(total)
            ),
        }
        return [sentence for sentence, holds in found.items() if holds]


def forecast(reader: Reader, selection: Selection = EVERYTHING, as_of: date | None = None) -> Forecast:
    """Forecast what the selection's filters match, from the data up to `as_of`, by default all of it."""
    first_day, last_day = calendar.known_days(reader)
    last_day = as_of or last_day
    first_day = max(first_day, last_day - timedelta(days=_HISTORY_DAYS - 1))
    return _forecast(reader, selection.during(first_day, last_day), last_day >= times.today())


@per_reader
def _forecast(reader: Reader, selection: Selection, ends_today: bool) -> Forecast:
    first_day, last_day = calendar.bounds(selection)
    rows = [row for row in reader.slice(("day", "team", "service"), selection).rows if row["cost_micros"]]
    teams, services = (
        {name: n for n, name in enumerate(sorted({row[by] for row in rows}))} for by in ("team", "service")
    )
    spent = np.zeros((len(services), len(teams), (last_day - first_day).days + 1), np.int64)
    for row in rows:
        spent[services[row["service"]], teams[row["team"]], (row["day"] - first_day).days] = row["cost_micros"]
    # What a job cost under earlier owners is the history of the team that has it now.
    inherited = spent.copy()
    for row in _handovers(reader, selection):
        for team, micros in ((row["team"], -row["micros"]), (row["heir"], row["micros"])):
            if team in teams and row["service"] in services:
                inherited[services[row["service"]], teams[team], (row["day"] - first_day).days] += micros
    outlooks = _outlooks(spent, inherited, selection, ends_today)
    # The total has its own history, so it does not depend on how the spend is divided among teams.
    (total,) = _outlooks(spent.sum(1, keepdims=True), inherited.sum(1, keepdims=True), selection, ends_today)
    return Forecast(last_day, dict(zip(teams, outlooks, strict=True)), total)


def _handovers(reader: Reader, selection: Selection) -> list[database.Row]:
    """For all of the reader's teams, since a job may have come from one that is not selected."""
    if not (jobs := [row["job"] for row in reader.rows(_PASSED_AROUND)]):
        return []
    chosen, values = reader.where(replace(selection, filters=tuple(f for f in selection.filters if f[0] != "team")))
    return reader.rows(database.read_sql(__file__, "handovers.sql").format(chosen=chosen), values | {"jobs": jobs})


def _outlooks(spent: np.ndarray, history: np.ndarray, period: Selection, ends_today: bool) -> list[Outlook]:
    """One for each team. Both arrays are by service, team and day."""
    first_day, last_day = calendar.bounds(period)
    filled = sum((_completed(service, ends_today) for service in history), np.zeros(history.shape[1:], np.int64))
    outlooks = []
    for own, series, lacking in zip(spent.sum(0), filled, filled - history.sum(0), strict=True):
        projection = project(series.astype(float), last_day, (_next_quarter(last_day)[1] - last_day).days)
        expected = np.concatenate([own + lacking, projection.daily.round().astype(np.int64)])
        outlooks.append(Outlook(first_day, own, expected, projection))
    return outlooks


def _completed(spent: np.ndarray, ends_today: bool) -> np.ndarray:
    """One service's teams and days, with last days that fall short raised to what they usually cost."""
    count = spent.shape[1]
    recent = np.arange(max(1, count - _LAG_DAYS - 1), count)
    if not len(recent):
        return spent
    usual = np.column_stack([_usual(spent, day) for day in recent])
    totals, usual_totals = spent[:, recent].sum(0), usual.sum(0)
    short = totals < _SHORT * usual_totals
    if len(recent) > _LAG_DAYS and short.all():
        # So long a fall is real, and only the last day can lack anything.
        usual *= max(0, totals[:-1].sum()) / usual_totals[:-1].sum()
        short = np.append(np.zeros(_LAG_DAYS, bool), totals[-1] < _SHORT * usual[:, -1].sum())
    short[-1] |= ends_today
    lacking = np.logical_and.accumulate((short | (usual_totals == 0))[::-1])[::-1]
    filled = spent.copy()
    filled[:, recent[lacking]] = np.maximum(spent[:, recent], usual.round())[:, lacking]
    return filled


def _usual(spent: np.ndarray, day: int) -> np.ndarray:
    """The same weekday's median over three weeks, but no more than a week ago, so an old level does not come back."""
    if day < 7:
        return np.median(spent[:, :day], 1)
    return np.minimum(np.median(spent[:, day - 7 :: -7][:, :3], 1), spent[:, day - 7])


def _next_quarter(day: date) -> tuple[date, date]:
    first_day = calendar.month_start(day, 3 - (day.month - 1) % 3)
    return first_day, times.month_end(calendar.month_start(first_day, 2))
