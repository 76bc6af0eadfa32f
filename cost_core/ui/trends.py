"""The four views of the Trends page."""

from functools import partial

import streamlit as st

from cost_core import money
from cost_core.insights import anomalies, budgets, calendar, changes
from cost_core.insights.forecast import Forecast, forecast
from cost_core.ledger.reader import Reader
from cost_core.ledger.selection import EVERYTHING, Selection
from cost_core.report_table import Table
from cost_core.ui import filters, navigation, tables, text, tiles, trends_charts, url
from cost_core.ui.visit import Visit

_COMPARISONS = {
    "previous": "The period before",
    "7": "A week earlier",
    "28": "4 weeks earlier",
    "364": "A year earlier",
}
_LISTED = 100
_WHOLE_TEAM = "(the whole team)"
_RANGE_LABELS = {
    **dict.fromkeys(("month_end_low_micros", "quarter_low_micros"), "Low"),
    **dict.fromkeys(("month_end_high_micros", "quarter_high_micros"), "High"),
    "quarter_micros": "Next quarter",
    "spent_share": "Used",
}


def why_cost_changed(here: Visit) -> None:
    with st.container(horizontal=True):
        after = filters.bar(here)
        against = url.choice("Compared with", "against", _COMPARISONS, width=180)
    before = after.previous() if against == "previous" else calendar.earlier(after, int(against))
    filters.caption(here, after)
    found = changes.changes(here.reader, before, after)
    if not found.by_job:
        filters.require_rows(here, after)
        text.info("Neither period has a known cost.")
        return
    _cautions(changes.cautions(here.reader, before, after))
    change_micros = found.after_micros - found.before_micros
    largest = max(found.causes.rows, key=lambda row: abs(row["change_micros"]))
    tiles.show(
        tiles.cost("Before", found.before_micros, note=text.period(*filters.days(before))),
        tiles.cost("After", found.after_micros, note=text.period(*filters.days(after))),
        tiles.Tile(
            "Change",
            trends_charts.signed(change_micros),
            None,
            tiles.cost("", found.after_micros, found.before_micros).change,
        ),
        tiles.Tile("Largest cause", changes.CAUSES[largest["cause"]], trends_charts.signed(largest["change_micros"]))
        if largest["change_micros"]
        else tiles.Tile("Largest cause", "None"),
    )
    with st.card("Why cost changed"):
        trends_charts.waterfall(found)
    with st.card("The jobs behind it"):
        _jobs_behind(found)


def unusual_days(here: Visit) -> None:
    selection = filters.bar(here)
    filters.caption(here, selection)
    filters.require_rows(here, selection)
    table = anomalies.anomalies(here.reader, selection)
    if not table.rows:
        text.info("No job or team cost far more than usual in this period.")
        return
    jobs = [row for row in table.rows if row["level"] == "job"]
    tiles.show(
        tiles.Tile("Job anomalies", f"{len(jobs):,}"),
        tiles.cost("Their excess", sum(row["excess_micros"] for row in jobs)),
        tiles.Tile("Team anomalies", f"{len(table.rows) - len(jobs):,}", help="A job's may be its team's too."),
        tiles.Tile("Latest", text.day(max(row["last_day"] for row in table.rows))),
    )
    with st.card("Daily cost around an anomaly"):
        _one_anomaly(here.reader, selection, table)
    with st.card("All anomalies"):
        shown = ("job", "team", "first_day", "cost_micros", "excess_micros", "reason")
        named = Table(
            table.columns, [row | {"job": _WHOLE_TEAM} if row["level"] != "job" else row for row in table.rows]
        )
        widths = {"job": st.column_config.Column("Job", width=300)}
        if row := tables.show(named, "anomalies", shown, config=widths, openable=True, whole=lambda: table):
            url.put({"anomaly": _anomaly_name(row)})
            st.rerun()


def outlook(here: Visit) -> None:
    selection = _teams_bar(here)
    ahead = forecast(here.reader, selection)
    _caption(here, ahead, selection)
    if not ahead.teams:
        text.info("There are no recent costs to forecast from.")
        return
    total = ahead.row()
    tiles.show(
        tiles.cost("Spent this month", total["spent_micros"], note=text.period(ahead.month[0], ahead.last_day)),
        tiles.cost(f"By {text.day(ahead.month[1])}", total["month_end_micros"], note=_range(total, "month_end")),
        tiles.cost(f"Next quarter, {total['quarter']}", total["quarter_micros"], note=_range(total, "quarter")),
    )
    left, right = st.columns(2)
    with left, st.card("This month, running total"):
        trends_charts.month_so_far(ahead, ahead.total)
    with right, st.card("By month"):
        trends_charts.months(ahead, ahead.total)
    with st.card("By team"):
        table = ahead.table()
        shown = [name for name in table.columns if name not in ("month", "quarter")]
        if row := tables.show(table, "forecast", shown, labels=_RANGE_LABELS, openable=True):
            url.put({"team": row["team"]})
            st.rerun()


def team_budgets(here: Visit) -> None:
    selection = _teams_bar(here)
    table = budgets.budgets(here.reader, tuple(url.get_all("team")))
    if not table.rows:
        text.info("No budget is set. Add `monthly_budget_usd` under `[teams.NAME]` in sparkcost.toml.")
        return
    ahead = forecast(here.reader)
    _caption(here, ahead, selection)
    statuses = [row["status"] for row in table.rows]
    tiles.show(
        tiles.cost("Budgets", table.total("budget_micros"), note=text.count(len(statuses), "team")),
        tiles.share("Used", table.total("spent_micros"), table.total("budget_micros")),
        tiles.Tile("Blown", str(statuses.count(budgets.BLOWN)), help="Teams that have spent more than their budget."),
        tiles.Tile("At risk", str(statuses.count(budgets.AT_RISK)), help="Teams that are forecast to."),
    )
    if limits := {row["team"]: row["budget_micros"] for row in table.rows if row["team"] in ahead.teams}:
        with st.card("Running total against the budget"):
            team = url.choice("Team", "budget", list(limits), label_visibility="collapsed", width=260)
            trends_charts.month_so_far(ahead, ahead.teams[team], limits[team])
    with st.card("By team"):
        tables.show(table, "budgets", [name for name in table.columns if name != "month"], labels=_RANGE_LABELS)


def _jobs_behind(found: changes.Changes) -> None:
    options = {"all": "All causes"} | {row["cause"]: changes.CAUSES[row["cause"]] for row in found.causes.rows}
    cause = url.choice("Cause", "cause", options, widget=st.pills, required=True, label_visibility="collapsed")
    largest = sorted(found.causes.rows, key=lambda row: -abs(row["change_micros"]))
    details = {
        "all": ["change_micros", *(f"{row['cause']}_micros" for row in largest[:3] if row["jobs"])],
        "run_count": ["run_count_micros", "runs_before", "runs_after"],
        "duration": ["duration_micros", "mean_seconds_before", "mean_seconds_after"],
    }
    shown = ["job", "team", "before_micros", "after_micros", *details.get(cause, [f"{cause}_micros"])]
    jobs = partial(found.jobs, None if cause == "all" else cause)
    if row := tables.top(jobs(_LISTED + 1), _LISTED, jobs, "changes", shown, empty="This cause moved no job's cost."):
        navigation.go("jobs", job=row["job"])


def _one_anomaly(reader: Reader, selection: Selection, table: Table) -> None:
    named = {_anomaly_name(row): row for row in table.rows[: tables.MOST_SHOWN]}
    row = named[url.choice("Anomaly", "anomaly", list(named), label_visibility="collapsed")]
    text.caption(
        f"{money.dollars(row['cost_micros'])} against {money.dollars(row['expected_micros'])}: {row['reason']}."
    )
    trends_charts.anomaly(anomalies.daily_cost(reader, selection, row), row)
    days = {"period": "custom", "from": str(row["first_day"]), "to": str(row["last_day"])}
    if row["level"] == "job":
        navigation.link("jobs", "See its runs", job=row["job"], **days)
    else:
        navigation.link("trends", "See what changed", team=row["team"], against="7", **days)


def _anomaly_name(row: dict) -> str:
    subject = f"{row['job']} ({text.SERVICES[row['service']]})" if row["level"] == "job" else f"Team {row['team']}"
    return f"{subject}, {text.day(row['first_day'])}"


def _teams_bar(here: Visit) -> Selection:
    """Forecasts and budgets have their own period, and are of whole teams."""
    return EVERYTHING.where("team", url.choices("Team", "team", here.reader.teams(), placeholder="All", width=400))


def _caption(here: Visit, ahead: Forecast, selection: Selection) -> None:
    filters.caption(here, selection.during(ahead.month[0], ahead.last_day))
    _cautions(ahead.cautions())


def _cautions(sentences: list[str]) -> None:
    if sentences:
        st.caption(f":material/info: {text.safe(' '.join(sentences))}")


def _range(row: dict, name: str) -> str:
    return f"90% range: {money.compact(row[f'{name}_low_micros'])} to {money.compact(row[f'{name}_high_micros'])}"
