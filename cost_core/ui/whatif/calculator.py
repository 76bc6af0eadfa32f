"""The Calculator tab: Glue sizes and an EMR instance mix side by side, for a runtime that is given."""

import streamlit as st

from cost_core import money
from cost_core.database import Row
from cost_core.ledger.reader import Reader
from cost_core.pricing import catalog
from cost_core.pricing.book import DEFAULT_REGION
from cost_core.report_table import Table
from cost_core.ui import tables, text, tiles, url
from cost_core.ui.whatif import inputs, plots, results
from cost_core.whatif import calculator, setups
from cost_core.whatif.calculator import Nodes
from cost_core.whatif.setups import Setup

_USUAL_SIZES = (2, 10, 40)
_USUAL_INSTANCE = "m5.xlarge"
_COLUMNS = ("option", "executors", "billed_seconds", "cost_micros", "total_micros", "assumed")


def calculator_tab(reader: Reader) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        minutes = inputs.number("Runtime, minutes", "c_minutes", 8.0, 0.01, float(calculator.MOST_MINUTES), width=200)
        runs = inputs.number("Runs", "c_runs", 1000, 1, 10**9, width=200)
        region = url.choice("Region", "region", reader.book.regions, DEFAULT_REGION, width=200)
    left, right = st.columns(2)
    with left, st.card("Glue", height="stretch"):
        sizes = _glue_inputs()
        glue = calculator.price_glue_sizes(reader.book, sizes, minutes, runs, region).rows
        rate = glue[0]["rate_micros"]
        price = "No known rate" if rate is None else f"${money.usd(rate).normalize():f} a DPU-hour"
        _totals(glue[0], runs, minutes, f"{price}, with a {glue[0]['minimum_seconds'] // 60}-minute minimum.")
        for limit in setups.worker_limits(sizes[0]):
            text.doubt(limit)
    with right, st.card("EMR on EC2", height="stretch"):
        mix, primary, ebs = _emr_inputs()
        (emr,) = calculator.price_emr_mixes(reader.book, [mix], minutes, runs, region, primary, ebs).rows
        parts = ", ".join(f"{name} {money.dollars(emr[f'{name.lower()}_micros'])}" for name in ("EC2", "Fee", "EBS"))
        _totals(emr, runs, minutes, f"{parts}, with a 1-minute minimum. Start-up is billed too: add it to the runtime.")
    rows = [row | {"option": f"Glue, {size.label}"} for row, size in zip(glue, sizes, strict=True)]
    rows.append(emr | {"option": f"EMR, {text.count(emr['instances'], 'instance')}"})
    with st.card(f"Side by side, for {text.count(runs, 'run')}"):
        plots.cost_parts({row["option"]: _parts(row, minutes) for row in rows}, "Total cost of each option")
        labels = {"cost_micros": "A run", "total_micros": "All runs"}
        tables.show(Table(_COLUMNS, rows), "calculator", labels=labels)
        text.caption(f"{results.prices(reader, region)} · Every option is taken to need the same time")


def _glue_inputs() -> list[Setup]:
    """The chosen size first, then others to set beside it."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        workers = inputs.number("Workers", "c_workers", 10, 2, 100_000, help="One of them is the driver.")
        worker_type = url.choice("Worker type", "c_type", [*results.GLUE_TYPES, "G.025X"], "G.1X")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        version = url.choice("Glue version", "c_version", setups.GLUE_VERSIONS[::-1], setups.DEFAULT_GLUE_VERSION)
        with st.container():
            flex = inputs.switch(
                "Flex", "c_flex", False, setups.why_no_flex(Setup("spark", worker_type, workers, version))
            )
    offered = [str(count) for count in (2, 3, 5, 10, 20, 40, 60, 100, 200)]
    others = url.choices("Compare with workers", "c_others", offered, placeholder="2, 10 and 40")
    counts = [int(count) for count in others if count in offered] or _USUAL_SIZES
    return [Setup("spark", worker_type, count, version, flex) for count in dict.fromkeys([workers, *sorted(counts)])]


def _emr_inputs() -> tuple[list[Nodes], str, bool]:
    types, mix = sorted(catalog.instance_types()), []
    for role, usual, least in (("core", 9, 1), ("task", 0, 0)):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            count = inputs.number(f"{role.capitalize()} nodes", f"c_{role}", usual, least, 100_000)
            name = url.choice(f"{role.capitalize()} type", f"c_{role}_type", types, _USUAL_INSTANCE)
            spot = inputs.switch("Spot", f"c_{role}_spot", role == "task")
        mix += [Nodes(count, name, spot)] * bool(count)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        primary = url.choice("Primary type", "c_primary", types, _USUAL_INSTANCE)
        return mix, primary, inputs.switch("Default EBS volumes", "c_ebs", True)


def _totals(row: Row, runs: int, minutes: float, note: str) -> None:
    raised = row["billed_seconds"] > minutes * 60 + 0.001
    billed = f"billed as {text.duration(row['billed_seconds'])}" + ", the minimum" * raised
    tiles.show(
        tiles.cost("A run", row["cost_micros"], note=billed),
        tiles.cost("All runs", row["total_micros"], note=text.count(runs, "run")),
    )
    text.caption(note if row["cost_micros"] is not None else "The price book has no rate for this in this region.")


def _parts(row: Row, minutes: float) -> dict[str, int | None]:
    total = row["total_micros"]
    used = total and round(total * min(1, minutes * 60 / row["billed_seconds"]))
    return {"Time used": used, "Billing minimum": total and total - used}
