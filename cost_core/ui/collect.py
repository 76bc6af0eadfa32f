"""The Collect button."""

import streamlit as st

from cost_core.errors import SparkCostError
from cost_core.home import Home
from cost_core.store import audit
lazy from cost_core.collect.run import collect

_OUTCOME = "collect_outcome"


def collect_panel(home: Home, who: str) -> None:
    """Draw the button and how the last press went. AWS is called only on a press; the caller checks who may."""
    if st.button("Collect now", icon=":material/cloud_download:", type="primary", key="collect_now"):
        audit.record(home, who, "collect", "From the Data page")
        st.session_state[_OUTCOME] = _collect(home)
        st.rerun()  # so that the rest of the page shows what came
    st.caption("Reads what is new in AWS and YARN with this server's credentials. Cost Explorer charges a few cents.")
    if _OUTCOME not in st.session_state:
        return
    lines, failed = st.session_state[_OUTCOME]
    if failed:
        st.error("Not everything could be collected.", icon=":material/error:")
    else:
        st.success("The collection has finished.", icon=":material/check_circle:")
    st.text("\n".join(lines))


def _collect(home: Home) -> tuple[list[str], bool]:
    bar = st.progress(0.0, "Starting")

    def progress(what: str, done: int, total: int) -> None:
        bar.progress(min(1.0, done / total), f"{what}: {done:,} of {total:,}" if total > 1 else what)

    try:
        outcome = collect(home, progress=progress, wait_seconds=0)
    except SparkCostError as problem:
        return [str(problem)], True
    return [*outcome.problems, *outcome.summary, *outcome.cautions], bool(outcome.problems)
