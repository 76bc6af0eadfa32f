"""Chargeback: who pays what, down to the arithmetic of one run."""

import streamlit as st

from cost_core.ui import chargeback, filters, run_detail, text, tiles, url, visit

VIEWS = {
    "drill": ("Drill down", chargeback.drill_down),
    "pivot": ("Slice and pivot", chargeback.slice_and_pivot),
    "policies": ("Compare policies", chargeback.compare_policies),
}

here = visit.current()
reader = here.reader
st.title("Chargeback")
selection = filters.with_job(filters.bar(here))
filters.caption(here, selection)
filters.require_rows(here, selection)

total = reader.total(selection)
tiles.show(
    tiles.cost("Charged", total["cost_micros"], note=text.runs(total)),
    tiles.part("Used", total["used_micros"], total["cost_micros"], "What runs account for."),
    tiles.part("Idle", total["idle_micros"], total["cost_micros"], "Capacity that was paid for and that no run held."),
    tiles.part("Unmatched", total["unmatched_micros"], total["cost_micros"], "Money that no collected run explains."),
)
view = url.view({name: label for name, (label, _) in VIEWS.items()})
VIEWS[view][1](reader, selection)
text.caption(
    f"Shared clusters are split by {chargeback.WEIGHTS[reader.weight]}. "
    f"Idle capacity {chargeback.IDLE_POLICIES[reader.idle]}. A filter changes nobody's share."
)
run_detail.show_if_asked(reader)
