"""Who is looking, and what they may see."""

from dataclasses import dataclass

import streamlit as st

from cost_core.errors import SettingsError
from cost_core.settings import Settings


@dataclass(frozen=True)
class Viewer:
    name: str
    is_admin: bool
    teams: tuple[str, ...] | None  # None is all of them


def admit(settings: Settings) -> Viewer:
    """The person at this browser. It is called before any data is opened."""
    if st.get_option("server.address") not in ("127.0.0.1", "localhost", "::1"):
        raise SettingsError("The app has no sign-in, so it answers only on this machine. Serve it on 127.0.0.1.")
    return Viewer("local", is_admin=True, teams=None)
