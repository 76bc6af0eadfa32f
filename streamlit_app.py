"""Spark Cost Explorer. Start it with `sparkcost serve` or `streamlit run streamlit_app.py`."""

import streamlit as st

from cost_core.ui import server, shell


def main() -> None:
    shell.run()


server.stay_offline()
server.load_libraries()
# Given a script instead of a function, Streamlit would serve a deep link straight from `pages/`, with no sign-in.
app = st.App(main)
