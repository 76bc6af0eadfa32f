"""Inputs for a cluster's set-up and for a replay's assumptions. They live in the URL."""

from collections.abc import Sequence
from typing import Any

import msgspec
import streamlit as st

from cost_core.ui import url
from cost_core.ui.whatif import inputs
from cost_core.whatif.cluster.setup import MOST_IDLE_MINUTES, MOST_NODES, Assumed, Assumptions, Setup

AS_TODAY = "As today"
_FIXED, _SCALING = "Fixed", "Scaling"
_ASSUMED = {
    "spot_discount_percent": ("Spot discount (%)", 0, 95, 5, "By default its own Spot nodes', else the settings'."),
    "interruption_percent": ("Work redone on Spot (%)", 0, 100, 1, "Interruptions make this much run twice."),
    "relative_speed": ("Speed of a new type", 0.1, 10, 0.05, "1.2 is a fifth faster than today, for each vCPU."),
    "cpu_need_percent": ("vCPUs needed (%)", 10, 100, 10, "Of today's, for each GB. Lower it if cores are underused."),
    "start_minutes": ("Minutes to start a node", 0, 120, 1, "Work waits for this long, and the time is paid for."),
    "scale_down_minutes": ("Minutes before scaling down", 0, 1440, 5, "How long managed scaling keeps a spare node."),
}
OF_THE_SETUP = ("sizing", *Setup.__struct_fields__)
PARAMETERS = (*OF_THE_SETUP, *_ASSUMED)


def put_setup(setup: Setup) -> None:
    given = {name: "on" if value is True else str(value) for name, value in msgspec.to_builtins(setup).items()}
    url.put(dict.fromkeys(OF_THE_SETUP) | given)


def setup_inputs(types: Sequence[str], usual_nodes: int) -> dict[str, Any]:
    """The fields of a `Setup`, which the caller makes once every input is drawn, since it may refuse them."""
    instance_type = url.choice("Instance type", "instance_type", [AS_TODAY, *types])
    graviton = inputs.switch("Graviton", "graviton", help="Each node becomes the Graviton type of its size.")
    given: dict[str, Any] = {
        "instance_type": None if instance_type == AS_TODAY else instance_type,
        "graviton": graviton or None,
    }
    sizing = url.choice(
        "Core and task nodes",
        "sizing",
        (AS_TODAY, _FIXED, _SCALING),
        _FIXED if url.get("nodes") else _SCALING if url.get("min_nodes") or url.get("max_nodes") else AS_TODAY,
        widget=st.segmented_control,
        required=True,
        width="stretch",
        help="As today keeps the same capacity. Scaling is EMR managed scaling.",
    )
    usual_nodes = min(max(usual_nodes, 1), MOST_NODES)
    if sizing == _FIXED:
        given["nodes"] = inputs.number("Nodes", "nodes", usual_nodes, 1, MOST_NODES)
    elif sizing == _SCALING:
        with st.container(horizontal=True):
            given["min_nodes"] = inputs.number("Minimum", "min_nodes", 1, 1, MOST_NODES, width=115)
            given["max_nodes"] = inputs.number("Maximum", "max_nodes", usual_nodes, 1, MOST_NODES, width=115)
    return given | {
        "spot_percent": inputs.optional_number(
            "Spot share (%)", "spot_percent", 0.0, 100.0, step=10.0, placeholder=AS_TODAY
        ),
        "idle_minutes": inputs.optional_number(
            "End when idle for (minutes)", "idle_minutes", 1, MOST_IDLE_MINUTES, step=15, placeholder=AS_TODAY
        ),
    }


def assumption_inputs() -> Assumptions:
    """An empty box states nothing, so it leaves an earlier change's figure in a scenario."""
    given = {}
    with st.expander("Assumptions", any(map(url.get, _ASSUMED)), icon=":material/rule:"):
        for name, (label, least, most, step, why) in _ASSUMED.items():
            usual = getattr(Assumed(), name)
            shown = "Automatic" if usual is None else f"{usual:g}"
            given[name] = inputs.optional_number(
                label, name, float(least), float(most), step=float(step), help=why, placeholder=shown
            )
    return Assumptions(**given)
