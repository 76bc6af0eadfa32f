"""One finding in a side panel: its evidence, the change to copy, and the decision."""

import streamlit as st

from cost_core import money, times
from cost_core.insights import decisions
from cost_core.insights.findings import listing
from cost_core.insights.findings.advice import MOST_NOTE, Advice, Finding, advise, decide
from cost_core.insights.findings.claims import KINDS
from cost_core.ui import navigation, tables, text, tiles, url, visit
from cost_core.ui.visit import Visit
from cost_core.whatif.jobs import SIZED_KINDS, STEADY_KINDS

_RUN_COLUMNS = ("started_at", "status", "runtime_seconds", "cost_micros", "run")


def chosen_advice(here: Visit) -> Advice:
    return advise(here.reader, url.get_all("team")) or st.stop()


def show_if_asked() -> None:
    """Open the finding that the URL names. Call it last."""
    if (asked := url.get("finding")) is None:
        return
    if _finding(chosen_advice(visit.current()), asked):
        _panel(asked)
    else:
        st.toast("The finding in this link no longer applies, or is another team's.", icon=":material/warning:")
        _close()


def _finding(advice: Advice, asked: str) -> Finding | None:
    return next((finding for finding in advice.findings if finding.id == asked), None)


def _close() -> None:
    url.put({"finding": None})


@st.dialog("Finding", width="medium", position="right", on_dismiss=_close)
def _panel(asked: str) -> None:
    here = visit.current()
    advice = chosen_advice(here)
    if not (finding := _finding(advice, asked)):
        return
    about, row = finding.subject, listing.row(finding)
    st.markdown(f"**{KINDS[finding.kind].label}: {text.safe(about.job)}**")
    place = (finding.team, text.SERVICES.get(about.service), about.account, about.region)
    text.caption(" · ".join(filter(None, place)))
    counted = row["effect"] if finding.saving_micros else "not counted"
    tiles.show(
        tiles.Tile("A month", money.compact(finding.worth_micros), counted.capitalize()),
        tiles.Tile("Risk", finding.risk.capitalize(), row["certainty"] and f"The saving is {row['certainty']}"),
    )
    st.markdown(f"**Why.** {text.safe(listing.evidence(finding))}")
    st.markdown(f"**The change.** {text.safe(finding.claim.change)}")
    st.code(finding.claim.command, "bash", wrap_lines=True)
    if "update-job" in finding.claim.command:
        text.caption("`update-job` replaces a job's whole definition, so this starts from the present one.")
    _decision(here, finding)
    _links(advice, finding)


def _decision(here: Visit, finding: Finding) -> None:
    note = ""
    if made := decisions.load(here.reader.home).get(finding.id):
        when = text.day(times.from_ms(made.at_ms).date())
        text.info(f"{made.status.capitalize()} by {made.who} on {when}. {made.note}")
    if not _may_decide(here, finding):
        text.caption("Its team's members and administrators can accept or dismiss it.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        if made:
            clicked = {decisions.OPEN: st.button("Take that back", icon=":material/undo:")}
        else:
            note = st.text_input(
                "Note", max_chars=MOST_NOTE, placeholder="A note, if you like", label_visibility="collapsed"
            )
            clicked = {
                decisions.ACCEPTED: st.button("Accept", type="primary", icon=":material/check:"),
                decisions.DISMISSED: st.button("Dismiss", icon=":material/close:"),
            }
    if status := next((status for status, chosen in clicked.items() if chosen), None):
        with text.calm():
            decide(here.reader, [finding.id], status, here.viewer.name, note, url.get_all("team"))
            _close()
            st.rerun()


def _may_decide(here: Visit, finding: Finding) -> bool:
    """A decision changes what everyone is advised, so the right to see every team is not enough."""
    viewer = here.viewer
    return viewer.is_admin or viewer.teams is not None or here.reader.for_teams(viewer.member_of).sees(finding.team)


def _links(advice: Advice, finding: Finding) -> None:
    about, days = finding.subject, {"period": "30d", "from": None, "to": None}
    with st.container(horizontal=True):
        if about.kind == "fleet":
            navigation.link("clusters", "Open the cluster", cluster=about.cluster, **days)
            navigation.link("what_if", "Try other set-ups", tab="Cluster", cluster=about.cluster)
        elif about.kind != "idle":
            navigation.link("jobs", "Open the job", job=about.job, **days)
        if about.kind in SIZED_KINDS + STEADY_KINDS and about.runs:
            navigation.link("what_if", "Try other sizes", tab="Job", job=about.job)
    if (runs := listing.runs_of(advice, finding)).rows:
        st.markdown("**The dearest runs behind it**")
        labels = {"started_at": "Started", "runtime_seconds": "Runtime (s)"}
        if run := tables.show(runs, "finding-runs", _RUN_COLUMNS, labels=labels, openable=True):
            navigation.go("jobs", job=run["job"], run=str(run["run_no"]), **days)
