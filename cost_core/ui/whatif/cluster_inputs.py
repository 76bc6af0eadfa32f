"""Inputs for a cluster's set-up and for a replay's assumptions."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from cost_core.whatif.cluster.setup import MOST_IDLE_MINUTES, MOST_NODES, USUAL, Assumptions

AS_TODAY = "As today"
_FIXED, _SCALING = "Fixed", "Scaling"
_ASSUMED = {
    "spot_discount_percent": (
        "Spot discount (%)",
        0,
        95,
        5,
        "By default what its own Spot nodes got, else the settings'.",
    ),
    "interruption_percent": ("Work redone on Spot (%)", 0, 100, 1, "Interruptions make this much run twice."),
    "relative_speed": ("Speed of a new type", 0.1, 10, 0.05, "1.2 is a fifth faster than today, for each vCPU."),
    "cpu_need_percent": (
        "vCPUs needed (%)",
        10,
        100,
        10,
        "Of today's, for each GB. Lower it if the cores are underused.",
    ),
    "start_minutes": ("Minutes to start a node", 0, 120, 1, "Work waits for this long, and the time is paid for."),
    "scale_down_minutes": ("Minutes before scaling down", 0, 1440, 5, "How long managed scaling keeps a spare node."),
}


def setup_inputs(key: str, types: Sequence[str], usual_nodes: int) -> dict[str, Any]:
    """The fields of a `Setup`, which the caller makes once every input is drawn, since it may refuse them."""
    given: dict[str, Any] = {
        "instance_type": st.selectbox("Instance type", types, None, key=f"{key}_type", placeholder=AS_TODAY),
        "graviton": st.toggle(
            "Graviton", key=f"{key}_graviton", help="Each node becomes the Graviton type of its size."
        ),
    }
    sizing = st.segmented_control(
        "Core and task nodes",
        (AS_TODAY, _FIXED, _SCALING),
        default=AS_TODAY,
        required=True,
        key=f"{key}_sizing",
        width="stretch",
        help="As today keeps the same capacity. Scaling is EMR managed scaling.",
    )
    usual_nodes = min(max(usual_nodes, 1), MOST_NODES)
    if sizing == _FIXED:
        given["nodes"] = st.number_input("Nodes", 1, MOST_NODES, usual_nodes, key=f"{key}_nodes")
    elif sizing == _SCALING:
        left, right = st.columns(2)
        given["min_nodes"] = left.number_input("Minimum", 1, MOST_NODES, 1, key=f"{key}_min")
        given["max_nodes"] = right.number_input("Maximum", 1, MOST_NODES, usual_nodes, key=f"{key}_max")
    return given | {
        "spot_percent": st.number_input("Spot share (%)", 0, 100, None, 10, key=f"{key}_spot", placeholder=AS_TODAY),
        "idle_minutes": st.number_input(
            "End when idle for (minutes)", 1, MOST_IDLE_MINUTES, None, 15, key=f"{key}_idle", placeholder=AS_TODAY
        ),
    }


def assumption_inputs(key: str) -> Assumptions:
    given = {}
    with st.expander("Assumptions", icon=":material/rule:"):
        for name, (label, least, most, step, why) in _ASSUMED.items():
            usual = getattr(USUAL, name)
            given[name] = st.number_input(
                label,
                float(least),
                float(most),
                usual and float(usual),
                float(step),
                "%g",
                key=f"{key}_{name}",
                help=why,
                placeholder="Automatic",
            )
    return Assumptions(**{name: number for name, number in given.items() if number is not None})
