"""Trends: why cost changed, what was unusual, and where it is heading."""

import streamlit as st

from cost_core.ui import filters, trends, url, visit

VIEWS = {
    "changes": ("Why cost changed", trends.why_cost_changed),
    "anomalies": ("Anomalies", trends.unusual_days),
    "forecast": ("Forecast", trends.outlook),
    "budgets": ("Budgets", trends.team_budgets),
}

here = visit.current()
st.title("Trends")
filters.require_data(here)
VIEWS[url.view({name: label for name, (label, _) in VIEWS.items()})][1](here)
