"""The scenario that a person is working on. It lives in their session and, when it fits, in the page's address."""

from typing import NoReturn

import streamlit as st
from msgspec.structs import replace

from cost_core.errors import InputError
from cost_core.ui import navigation, text, url, visit
from cost_core.whatif.scenarios import codec
from cost_core.whatif.scenarios.changes import Change, Scenario
from cost_core.whatif.scenarios.outcome import period_of

_DRAFT, _TOKEN = "scenario_draft", "scenario_token"


def draft() -> Scenario:
    return st.session_state.get(_DRAFT, Scenario())


def keep(scenario: Scenario) -> None:
    st.session_state[_DRAFT] = scenario


def add(change: Change) -> None:
    keep(replace(draft(), changes=(*draft().changes, change)))


def remove(place: int) -> None:
    changes = draft().changes
    keep(replace(draft(), changes=changes[:place] + changes[place + 1 :]))


def open_scenario(scenario: Scenario) -> None:
    """Go to the Scenarios page with this one, whatever its size."""
    keep(scenario)
    navigation.go("scenarios")


def follow_address() -> Scenario:
    """Take a new link's scenario, and keep the address in step. A scenario's own days move to the filter bar."""
    token = url.get("scenario")
    if token and token != st.session_state.get(_TOKEN):
        keep(codec.from_link(token))
    scenario = draft()
    if scenario.first_day or scenario.last_day:
        first_day, last_day = period_of(visit.current().reader, scenario.first_day, scenario.last_day)
        url.put({"period": "custom", "from": str(first_day), "to": str(last_day)})
        keep(scenario := replace(scenario, first_day=None, last_day=None))
    st.session_state[_TOKEN] = wanted = codec.to_link(scenario) if scenario.changes else None
    if wanted != token:
        url.put({"scenario": wanted})
    return scenario


def give_up(problem: InputError) -> NoReturn:
    """Say why the scenario cannot be used, and offer a way on."""
    text.error(str(problem))
    with st.container(horizontal=True):
        st.button("Start again", on_click=start_again, icon=":material/restart_alt:")
        if len(draft().changes) > 1 and url.get("scenario") == st.session_state.get(_TOKEN):
            st.button("Remove the last change", on_click=remove, args=(len(draft().changes) - 1,))
    st.stop()


def start_again() -> None:
    keep(Scenario())
    url.put({"scenario": None})
