"""Scenarios: what a set of changes does to each team's charge and to the AWS bill."""

import streamlit as st
from msgspec.structs import replace

from cost_core.errors import InputError
from cost_core.ui import filters, scenarios, scenarios_editor, scenarios_library, scenarios_results, text, url, visit
from cost_core.whatif.scenarios.library import Library
from cost_core.whatif.scenarios.outcome import run_scenario

here = visit.current()
reader, library = here.reader, Library(here.reader.home, here.viewer.name, here.viewer.is_admin)
st.title("Scenarios")
filters.require_data(here)
try:
    scenario = scenarios.follow_address()
except InputError as problem:
    scenarios.give_up(problem)
selection = filters.bar(here, dimensions=())
days = filters.days(selection)
filters.caption(here, selection)
view = url.view({"build": "Build", "compare": "Compare", "saved": "Saved"})

if view == "compare":
    scenarios_library.comparison(reader, library, scenario, days)
elif view == "saved":
    scenarios_library.saved(library)
elif not scenario.changes:
    about = "Stack changes to jobs and clusters, and see what this period would have cost each team."
    with st.card("Add a change", caption=about):
        scenarios_editor.add_change(reader, days)
else:
    try:
        with st.spinner("Working out the scenario"):
            outcome = run_scenario(reader, replace(scenario, first_day=days[0], last_day=days[1]))
    except InputError as problem:
        scenarios.give_up(problem)
    with st.container():
        scenarios_results.headline(reader, outcome)
    with st.card(text.safe(scenario.name or "Changes")):
        scenarios_editor.list_changes(outcome)
        with st.expander("Add a change", icon=":material/add:"):
            scenarios_editor.add_change(reader, days)
        scenarios_library.actions(library, scenario, days)
    scenarios_results.details(outcome)
