"""What a page is given: the person looking, and a reader that sees only what they may."""

from dataclasses import dataclass

import streamlit as st

from cost_core.home import Home
from cost_core.ledger.reader import Reader, open_reader
from cost_core.store import generations
from cost_core.ui.access import Viewer, confirm
lazy from cost_core.demo import ensure_demo

_ADMITTED = "admitted"


@dataclass(frozen=True)
class Visit:
    home: Home  # the user's own, where uploads go; `reader.home` is the one on show, which may be the demo's
    reader: Reader
    viewer: Viewer
    is_demo: bool


def begin(home: Home, viewer: Viewer) -> Visit:
    """Called by the shell, once it has admitted the viewer."""
    shown = home
    if generations.current(home) is None:
        with st.spinner("Preparing the sample data"):
            shown = ensure_demo(home)
    # The reader is not kept, or a tab left open would hold an old version of the data in memory.
    st.session_state[_ADMITTED] = (home, shown, viewer)
    return current()


def end() -> None:
    st.session_state.pop(_ADMITTED, None)


def current() -> Visit:
    """Call this once, at the top of a page or dialog. It returns only for someone whom the shell would admit."""
    if _ADMITTED not in st.session_state:
        st.stop()
    confirm()
    home, shown, viewer = st.session_state[_ADMITTED]
    reader = open_reader(shown, interactive=True)
    is_demo = shown != home or bool(reader.rows("SELECT 1 FROM imports WHERE origin = 'demo' LIMIT 1"))
    return Visit(home, reader if viewer.teams is None else reader.for_teams(viewer.teams), viewer, is_demo)
