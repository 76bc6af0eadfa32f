"""Statements: what each team is charged for a month, and closing it."""

import streamlit as st

from cost_core.statements import closing
from cost_core.ui import filters, statement_panels, text, visit

here = visit.current()
st.title("Statements")
if not (months := closing.months(here.reader)):
    filters.require_data(here)
    text.info("Your teams have no charges yet.")
    st.stop()

with st.container(horizontal=True, vertical_alignment="bottom"):
    statement = closing.statement(here.reader, statement_panels.choose_month(here, months))
    if statement.closing and here.viewer.is_admin:
        statement_panels.reopening(here, statement)
closer = f" by {statement.closing.by}" if statement.closing and here.reader.sees_everything else ""
text.caption(f"{statement.status}{closer}.")

if statement.lines:
    statement_panels.headline(statement)
else:
    text.info("There are no charges or adjustments in this month.")
if not statement.closing and here.reader.sees_everything:
    statement_panels.before_closing(here, statement)
if statement.lines:
    with st.card("Charges by team"):
        statement_panels.all_teams(statement, for_finance=here.reader.sees_everything)
    with st.card("A team's statement"):
        statement_panels.one_team(statement)
