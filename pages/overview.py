"""Overview: what was spent, by whom, and how far the figures can be trusted."""

import streamlit as st

from cost_core.ledger.ownership import UNASSIGNED
from cost_core.ui import charts, colours, filters, navigation, tables, text, tiles, visit

here = visit.current()
reader = here.reader
st.title("Overview")
selection = filters.bar(here)
filters.caption(here, selection)
filters.require_rows(here, selection)

total, teams = reader.total(selection), reader.slice(("team",), selection)
spend = total["cost_micros"]
unassigned = sum(row["cost_micros"] or 0 for row in teams.rows if row["team"] == UNASSIGNED)
tiles.show(
    tiles.cost("Spend", spend, note=text.count(total["runs"], "run")),
    tiles.share("Idle", total["idle_micros"], spend, "Capacity that was paid for and that no run held."),
    tiles.share("Unassigned", unassigned, spend, "No rule, tag or name gives it a team."),
    tiles.share("Estimated", total["estimated_micros"], spend, "Priced from the price book, as no bill covers it."),
)
with st.card("Daily cost by team"):
    charts.over_time(reader.slice(("day", "team"), selection), "team", colours.teams(reader), "Daily cost by team")
with st.card("Teams"):
    charts.ranked(teams, "team", colours.teams(reader), "Cost by team")
    if row := tables.show(teams, "teams", ("team", "runs", "cost_micros"), openable=True):
        navigation.go("chargeback", team=row["team"])
