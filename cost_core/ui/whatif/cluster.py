"""The What-if page's tab that replays a cluster."""

from datetime import date

import altair as alt
import streamlit as st

from cost_core import money
from cost_core.database import Row
from cost_core.ledger.reader import Reader
from cost_core.report_table import Table
from cost_core.ui import charts, colours, filters, navigation, scenarios, tables, text, tiles, url, visit
from cost_core.ui.scenarios_results import cost_tiles
from cost_core.ui.whatif import inputs
from cost_core.ui.whatif.cluster_inputs import OF_THE_SETUP, assumption_inputs, put_setup, setup_inputs
from cost_core.whatif.cluster.check import check_cluster
from cost_core.whatif.cluster.history import list_clusters
from cost_core.whatif.cluster.rates import priced_types
from cost_core.whatif.cluster.replay import ClusterReplay, rank_types, replay_cluster, usual_changes
from cost_core.whatif.cluster.setup import AS_IT_IS, Assumptions, Setup
from cost_core.whatif.scenarios.changes import ClusterChange

MOST_OFFERED = 500

_LINES = (("Held by applications", colours.MAIN), ("Capacity today", colours.GREY), ("Capacity after", colours.ACCENT))
_RANK_LABELS = {
    "vcpu": "vCPUs",
    "memory_gib": "GiB",
    "scenario_micros": "Cost",
    "p95_wait_seconds": "Added wait, p95 (s)",
    "misfits": "Would not fit",
}


def cluster_tab(reader: Reader) -> None:
    with st.container(horizontal=True):
        with st.container(width="content"):
            days = filters.days(filters.bar(visit.current(), dimensions=()))
        listed = list_clusters(reader, *days).rows
        about = _choose(listed) if listed else None
    if not about:
        text.info("No EMR cluster has costs in this period.")
    elif about["problem"]:
        text.info(f"This cluster cannot be replayed. {about['problem']}")
    else:
        _replay(reader, about, days)


def _choose(listed: list[Row]) -> Row:
    """The dearest that can be replayed come first."""
    ordered, asked = sorted(listed, key=lambda row: bool(row["problem"])), url.get("cluster")
    offered = {
        row["cluster"]: row for place, row in enumerate(ordered) if place < MOST_OFFERED or row["cluster"] == asked
    }
    labels = {
        cluster: " · ".join(filter(None, (row["name"], cluster, money.compact(row["cost_micros"]))))
        for cluster, row in offered.items()
    }
    return offered[url.choice("Cluster", "cluster", labels, widget=inputs.clearing(OF_THE_SETUP))]


def _replay(reader: Reader, about: Row, days: tuple[date, date]) -> None:
    cluster = about["cluster"]
    today = replay_cluster(reader, cluster, *days)
    left, right = st.columns([2, 5])
    with left, st.card("Set-up"):
        text.caption(f"Today: {today.fleet}. {text.period(*days)}.")
        types = [spec.name for spec in priced_types(reader, about["region"])]
        given = setup_inputs(types, today.baseline_peak_nodes)
        assumed = assumption_inputs()
        action = st.container()
    with right:
        setup = Setup(**given)
        result = replay_cluster(reader, cluster, *days, setup, assumed)
        if setup == AS_IT_IS:
            _today(result)
            _things_to_try(usual_changes(reader, cluster, *days, assumed))
        else:
            _headline(result)
        _load(result, changed=setup != AS_IT_IS)
    if action.button("Add to a scenario", icon=":material/alt_route:", disabled=setup == AS_IT_IS, width="stretch"):
        scenarios.add(
            ClusterChange(clusters=(cluster,), setup=setup, assumptions=assumed, note=(about["name"] or "")[:200])
        )
        navigation.go("scenarios")
    if setup != AS_IT_IS:
        action.button("Back to today", on_click=put_setup, args=(AS_IT_IS,), type="tertiary", width="stretch")
    with st.card("The replay's error on this cluster"):
        st.markdown(text.bullets(check_cluster(reader, cluster, *days, assumed).sentences()))
    with st.card("Instance types, cheapest first"):
        _ranking(reader, cluster, days, setup, assumed)


def _today(result: ClusterReplay) -> None:
    tiles.show(
        cost_tiles("Cost", result, result.basis.capitalize(), first="as it ran")[0],
        tiles.Tile("Utilisation", text.percent(result.utilisation, 1), "of the nodes' memory"),
        tiles.Tile("Applications", f"{result.applications:,}", None if result.applications else "No YARN data"),
    )


def _things_to_try(tried: list[tuple[Setup, ClusterReplay]]) -> None:
    if not tried:
        return
    names = ("difference_micros", "p95_wait_seconds", "misfits")
    wishes = {setup.describe()[0].upper() + setup.describe()[1:]: (setup, result) for setup, result in tried}
    rows = [{"change": label} | {name: getattr(each[1], name) for name in names} for label, each in wishes.items()]
    with st.card("Things to try", caption="Each by itself. Open one, or make your own set-up."):
        if row := tables.show(Table(("change", *names), rows), "things-to-try", labels=_RANK_LABELS, openable=True):
            put_setup(wishes[row["change"]][0])
            st.rerun()


def _headline(result: ClusterReplay) -> None:
    tiles.show(*cost_tiles("Cost", result, result.basis.capitalize()))
    waited = f"{result.delayed:,} of {result.applications:,} delayed" if result.delayed is not None else "No YARN data"
    tiles.show(
        tiles.Tile(
            "Utilisation",
            text.percent(result.utilisation, 1),
            f"{text.percent(result.baseline_utilisation, 1)} today",
            help="The share of the nodes' memory that applications hold.",
        ),
        tiles.Tile(
            "Added wait, p95",
            text.duration(result.p95_wait_seconds),
            waited,
            help=f"How much later applications finish. The mean is {text.duration(result.mean_wait_seconds)} and "
            f"the longest {text.duration(result.longest_wait_seconds)}. Delayed means by over a minute.",
        ),
        tiles.Tile("Would not fit", f"{result.misfits:,}" if result.applications else money.UNKNOWN, "applications"),
    )


def _load(result: ClusterReplay, changed: bool) -> None:
    for line in result.warnings:
        text.warning(line)
    with st.card("Memory held and paid for"):
        columns = dict(zip(("demand_gb", "baseline_gb", "scenario_gb"), _LINES, strict=True))
        shown = list(columns.items())[: 3 if changed else 2]
        rows = [
            {"at": row["at_ms"], "gb": row[column], "name": line[0]}
            for column, line in shown
            for row in result.load.rows
        ]
        charts.draw(_load_chart, rows, len(shown), about="Memory that applications held, and the cluster's capacity")
        text.caption(" ".join(result.assumptions))
        tables.downloads(result.summary, "cluster-replay")
    if result.misfits:
        with st.card("Jobs that would no longer fit"):
            tables.show(result.misfit_jobs, "misfits", labels={"needs_gb": "Needs (GB)"})


def _ranking(reader: Reader, cluster: str, days: tuple[date, date], setup: Setup, assumed: Assumptions) -> None:
    text.caption(
        "Each type at the same capacity, with the rest of the set-up. Nodes are the average. "
        "Types that are too small for some application come last."
    )
    with st.spinner("Replaying on every instance type"):
        ranked = rank_types(reader, cluster, *days, setup, assumed)
    empty = "The price book has no such instance type in this region."
    tables.show(ranked, "instance-types", labels=_RANK_LABELS, shares=["utilisation"], empty=empty)


def _load_chart(lines: int) -> alt.TopLevelMixin:
    base = alt.Chart().encode(
        charts.time_axis(),
        alt.Y("gb:Q", title="GB", stack=None, axis=alt.Axis(tickCount=5)),
        charts.colour("name", _LINES[:lines]),
        tooltip=[alt.Tooltip("name:N", title="What"), alt.Tooltip("gb:Q", title="GB", format=",.0f")],
    )
    held = alt.datum.name == _LINES[0][0]
    return alt.layer(
        base.transform_filter(held).mark_area(opacity=0.55, interpolate="step-after"),
        base.transform_filter(~held).mark_line(strokeWidth=1.5, interpolate="step-after"),
        height=250,
    )
