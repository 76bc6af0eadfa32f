"""Savings: what to change, the plan that reaches a target, and what changes really saved."""

import streamlit as st

from cost_core.ui import filters, savings, savings_detail, url, visit

VIEWS = {
    "findings": ("Findings", savings.findings),
    "plan": ("Plan", savings.plan),
    "realised": ("Realised", savings.realised_savings),
}

here = visit.current()
st.title("Savings")
filters.require_data(here)
with st.container(horizontal=True, vertical_alignment="bottom", horizontal_alignment="distribute"):
    view = url.view({name: label for name, (label, _) in VIEWS.items()})
    url.choices("Team", "team", here.reader.teams(), placeholder="All teams", label_visibility="collapsed", width=320)
VIEWS[view][1](here)
savings_detail.show_if_asked()
