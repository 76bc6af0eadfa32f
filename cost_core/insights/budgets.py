"""Each team's month against its budget, and the day on which the budget runs out."""

from datetime import date
from typing import Any

from cost_core import money
from cost_core.insights import calendar
from cost_core.insights.forecast import Forecast, forecast
from cost_core.ledger.ownership import team_key
from cost_core.ledger.reader import Reader
from cost_core.ledger.selection import EVERYTHING
from cost_core.report_table import Table

BLOWN, AT_RISK, ON_TRACK = "blown", "at risk", "on track"
_COLUMNS = (
    *("team", "month", "status", "runs_out_on", "budget_micros", "spent_micros", "spent_share", "left_micros"),
    *("month_end_micros", "month_end_low_micros", "month_end_high_micros"),
)


def budgets(reader: Reader, teams: tuple[str, ...] = (), as_of: date | None = None) -> Table:
    """A row for each team that has a budget, soonest to run out first. The month is that of the last day with data."""
    wanted = {team_key(team) for team in teams}
    limits = {
        name: money.micros(team.monthly_budget_usd)
        for name, team in reader.settings.teams.items()
        if team.monthly_budget_usd is not None
        and reader.sees(name)
        and (not wanted or wanted & {team_key(spelling) for spelling in (name, *team.aliases)})
    }
    if not limits:
        return Table(_COLUMNS, [])
    ahead = forecast(reader, EVERYTHING, as_of)
    spellings = {team_key(team): team for team in ahead.teams}
    rows = [_row(spellings.get(team_key(name), name), limit, ahead) for name, limit in limits.items()]
    return Table(_COLUMNS, sorted(rows, key=lambda row: (row["runs_out_on"] or date.max, -(row["spent_share"] or 0))))


def _row(team: str, budget_micros: int, ahead: Forecast) -> dict[str, Any]:
    spent, month_end, status, runs_out_on = 0, (0, 0, 0), ON_TRACK, None
    if outlook := ahead.teams.get(team):
        first_day, days = ahead.month[0], calendar.days(*ahead.month)
        spent, whole = outlook.spent_in(*ahead.month), outlook.between(*ahead.month)
        month_end = (whole.micros, whole.low_micros, whole.high_micros)
        if spent > budget_micros:
            status = BLOWN
            runs_out_on = next(day for day in days if outlook.spent_in(first_day, day) > budget_micros)
        elif whole.micros > budget_micros:
            status = AT_RISK
            runs_out_on = next(day for day in days if outlook.between(first_day, day).micros > budget_micros)
    cells = (
        *(team, f"{ahead.last_day:%Y-%m}", status, runs_out_on, budget_micros, spent),
        *(spent / budget_micros if budget_micros else None, budget_micros - spent, *month_end),
    )
    return dict(zip(_COLUMNS, cells, strict=True))
