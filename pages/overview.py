"""Overview: what was spent, by whom, and how far the figures can be trusted."""

from functools import partial

import streamlit as st

from cost_core.ledger import comparisons
from cost_core.ledger.ownership import UNASSIGNED
from cost_core.ui import charts, colours, filters, navigation, tables, text, tiles, visit

TOP_JOBS = 25

here = visit.current()
reader = here.reader
st.title("Overview")
selection = filters.bar(here)
filters.caption(here, selection)
filters.require_rows(here, selection)

total, teams = reader.total(selection), comparisons.teams_with_change(reader, selection)
spend = total["cost_micros"]
unassigned = sum(row["cost_micros"] or 0 for row in teams.rows if row["team"] == UNASSIGNED)
tiles.show(
    tiles.cost("Spend", spend, note=text.runs(total)),
    tiles.change(reader, selection),
    tiles.share("Idle", total["idle_micros"], spend, "Capacity that was paid for and that no run held, where known."),
    tiles.share("Unassigned", unassigned, spend, "No rule, tag or name gives it a team."),
    tiles.share("Estimated", total["estimated_micros"], spend, "Priced from the price book, as no bill covers it."),
)
by_day = reader.slice(("day", "team"), selection)
with st.card(title := f"{charts.cadence(by_day)} cost by team"):
    charts.over_time(by_day, "team", colours.teams(reader), title)

left, right = st.columns(2)
with left, st.card("Teams"):
    team = tables.show(teams, "teams", ("team", "cost_micros", "change_micros"), openable=True)
with right, st.card("Top jobs"):
    top_jobs = reader.slice(("job",), selection, TOP_JOBS + 1)
    widths = {"job": st.column_config.Column("Job", width=290), "cost_micros": tables.dollars("Cost", width=90)}
    every_job = partial(reader.slice, ("job",), selection)
    job = tables.top(top_jobs, TOP_JOBS, every_job, "jobs", ("job", "cost_micros"), config=widths)
if team:
    navigation.go("chargeback", team=team["team"])
if job:
    navigation.go("jobs", job=job["job"] or colours.NONE)
