"""Adding changes to a scenario, and taking them out."""

from collections.abc import Callable
from datetime import date
from functools import partial
from typing import Any

import streamlit as st

from cost_core import money
from cost_core.errors import InputError
from cost_core.ledger.reader import Reader
from cost_core.pricing import catalog
from cost_core.ui import scenarios, tables, text, url
from cost_core.ui.whatif.cluster_inputs import AS_TODAY, PARAMETERS, assumption_inputs, setup_inputs
from cost_core.whatif import setups
from cost_core.whatif.cluster.history import list_clusters
from cost_core.whatif.cluster.setup import AS_IT_IS, Setup
from cost_core.whatif.scenarios.changes import MOST_FACTOR, MOST_TEXT, Change, ClusterChange, GlueChange, UsageChange
from cost_core.whatif.scenarios.outcome import Outcome

MOST_LISTED = 12
MOST_OFFERED = 1000

Days = tuple[date, date]
_SWITCH = {AS_TODAY: None, "On": True, "Off": False}
_PARTS = {
    "runs": "What runs used",
    "unmatched": "Unmatched cost",
    "idle": "Serverless warm capacity",
    "all": "All three",
}
_DEAREST = """
SELECT {column} AS name FROM {sums} WHERE {column} IS NOT NULL AND {test}
GROUP BY ALL ORDER BY sum(used_micros + idle_micros + unmatched_micros) DESC NULLS LAST, name LIMIT {most}
"""
_GLUE_SPARK = "service = 'glue' AND kind IN ('spark', 'streaming') AND ran IS DISTINCT FROM 0"


def list_changes(outcome: Outcome) -> None:
    rows = outcome.changes.rows
    if len(rows) > MOST_LISTED:
        widths = {name: st.column_config.Column(text.heading(name), width=370) for name in ("change", "note")}
        labels = {"matched_micros": "Their cost"}
        tables.show(outcome.changes, "scenario-changes", labels=labels, config=widths, wrapped=True)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            place = st.selectbox("Take one out", range(len(rows)), None, lambda place: rows[place]["change"])
            st.button("Remove", on_click=scenarios.remove, args=(place,), disabled=place is None)
        return
    for place, row in enumerate(rows):
        with st.container(horizontal=True, vertical_alignment="center"):
            matched = f"{row['matches']:,} matched, costing {money.dollars(row['matched_micros'])}"
            about = text.safe(" · ".join(filter(None, (row["note"], matched))))
            st.markdown(f"{text.safe(row['change'])}  \n:small[:gray[{about}]]", width="stretch")
            st.button(
                "Remove",
                f"remove_{place}",
                on_click=scenarios.remove,
                args=(place,),
                type="tertiary",
                icon=":material/close:",
            )


def add_change(reader: Reader, days: Days) -> None:
    editors = {"Glue jobs": _glue_change, "Usage": _usage_change, "Clusters": _cluster_change}
    kind = st.segmented_control("What to change", list(editors), default="Glue jobs", required=True, key="change_kind")
    make = editors[kind](reader, days)
    if st.button("Add to the scenario", type="primary", icon=":material/add:"):
        with text.calm():
            scenarios.add(make())
            url.put(dict.fromkeys(PARAMETERS))
            st.rerun()


def _glue_change(reader: Reader, days: Days) -> Callable[[], Change]:
    whom, size, options = st.columns(3)
    with whom:
        jobs = _pick("Jobs", "glue_jobs", _dearest(reader, days, "job", _GLUE_SPARK))
        teams = _pick("Teams", "glue_teams", _dearest(reader, days, "team", _GLUE_SPARK))
    with size:
        workers = st.number_input("Workers", 2, 10_000, None, key="glue_workers", placeholder=AS_TODAY)
        types = [worker.name for worker in catalog.glue_workers().values() if worker.name != "Z.2X"]
        worker_type = st.selectbox("Worker type", types, None, key="glue_type", placeholder=AS_TODAY)
        version = st.selectbox("Glue version", setups.GLUE_VERSIONS, None, key="glue_version", placeholder=AS_TODAY)
    with options:
        flex, scaling = (
            _SWITCH[st.segmented_control(label, list(_SWITCH), default=AS_TODAY, required=True, key=f"glue_{label}")]
            for label in ("Flex", "Auto scaling")
        )
        shell = st.toggle("Rewrite for Python shell", key="glue_shell")

    def make() -> Change:
        change = GlueChange(
            jobs=jobs,
            teams=teams,
            workers=workers,
            worker_type=worker_type,
            glue_version=version,
            flex=flex,
            auto_scaling=scaling,
            python_shell=shell,
        )
        if change.over(setups.NO_CHANGE) == setups.NO_CHANGE:
            raise InputError("Choose something to change.")
        return change

    return make


def _usage_change(reader: Reader, days: Days) -> Callable[[], Change]:
    first, second, third = st.columns(3)
    with first:
        jobs = _pick("Jobs", "usage_jobs", _dearest(reader, days, "job"))
        teams = _pick("Teams", "usage_teams", _dearest(reader, days, "team"))
    with second:
        kinds = _pick("Kinds", "usage_kinds", _dearest(reader, days, "kind", "kind <> 'idle'"))
        statuses = _pick("Statuses", "usage_statuses", _dearest(reader, days, "status"))
    with third:
        label = "Usage after (% of today)"
        percent = st.number_input(label, 0, MOST_FACTOR * 100, 50, 10, key="usage_percent", help="0 removes it.")
        part = st.selectbox("Which money", list(_PARTS), format_func=_PARTS.__getitem__, key="usage_part")
    chosen: dict[str, Any] = {"jobs": jobs, "teams": teams, "kinds": kinds, "statuses": statuses, "part": part}
    return partial(UsageChange, factor=percent / 100, **chosen)


def _cluster_change(reader: Reader, days: Days) -> Callable[[], Change]:
    left, right = st.columns(2)
    with left:
        listed = (row["name"] or row["cluster"] for row in list_clusters(reader, *days).rows if not row["problem"])
        clusters = _pick("Clusters", "change_clusters", list(dict.fromkeys(listed))[:MOST_OFFERED])
        assumed = assumption_inputs()
    with right:
        given = setup_inputs([name for name, spec in catalog.instance_types().items() if spec.yarn_memory_mb], 10)

    def make() -> Change:
        if (setup := Setup(**given)) == AS_IT_IS:
            raise InputError("Choose something to change.")
        return ClusterChange(clusters=clusters, setup=setup, assumptions=assumed)

    return make


def _pick(label: str, key: str, offered: list[str]) -> tuple[str, ...]:
    why = "Choose from the dearest, or type a name or a glob such as etl-*."
    chosen = st.multiselect(label, offered, key=key, placeholder="All", accept_new_options=True, help=why)
    return tuple(name[:MOST_TEXT] for name in chosen)


def _dearest(reader: Reader, days: Days, column: str, test: str = "true") -> list[str]:
    sql = _DEAREST.format(column=column, sums=reader.by_workload(*days), test=test, most=MOST_OFFERED)
    return [row["name"] for row in reader.rows(sql)]
