"""The Job tab for a streaming or a Python shell job."""

import msgspec
import streamlit as st

from cost_core.ledger.reader import Reader
from cost_core.report_table import Table
from cost_core.ui import tables, text, tiles, url
from cost_core.ui.whatif import inputs, plots, results
from cost_core.whatif import evidence, steady
from cost_core.whatif.costing import to_micros
from cost_core.whatif.setups import NO_CHANGE, Change, Setup
from cost_core.whatif.simulation import Outcome, nearby_sizes
from cost_core.whatif.steady import SteadyJob

_STEPS = (0.25, 0.5, 0.75, 1, 1.5, 2)
_LABELS = {"load": "Needed when busy", "day_micros": "A day", "run_micros": "A run", "month_micros": "A month"}


def stream_inputs(job: SteadyJob) -> Change:
    types = list(dict.fromkeys([job.setup.worker_type, "G.025X", *results.GLUE_TYPES]))
    worker_type = url.choice("Worker type", "type", types, widget=inputs.clearing(["workers"]), width=170)
    change = Change(worker_type=worker_type, glue_version=inputs.glue_version(job))
    (usual,) = nearby_sizes(job, change, (1,), seen=False)
    return msgspec.structs.replace(change, workers=inputs.number("Workers", "workers", usual, 2, 100_000, width=130))


def show_stream(reader: Reader, job: SteadyJob, change: Change) -> Setup:
    """Returns the setup that is shown."""
    sizes = sorted({change.workers or 2, *nearby_sizes(job, change, _STEPS)})
    asks = [NO_CHANGE, *(msgspec.structs.replace(change, workers=count) for count in sizes)]
    today, *curve = steady.simulate_streams(reader.book, job, asks)
    chosen = curve[sizes.index(change.workers or 2)]
    _about(job)
    load = job.load(chosen.setup)
    tiles.show(
        tiles.Tile(
            "Needed when busy",
            text.percent(load, 1),
            "No metrics" if load is None else f"{text.percent(job.busy, 1)} today",
            help="The share of its executors that it would need, at the 95th percentile. Over 100%, it falls behind.",
        ),
        results.cost_tile("Cost a day", chosen, 1, today),
        results.cost_tile("Cost a month", chosen, steady.MONTH_DAYS, today),
        results.saving_tile(today, chosen, steady.MONTH_DAYS),
    )
    _warn(chosen)
    rows = [
        {"setup": _label(each), "load": job.load(each.setup), **_costs(each, "day_micros", steady.MONTH_DAYS)}
        for each in curve
    ]
    _sizes(rows, "Cost a month at each size")
    text.caption(results.prices(reader, job.region))
    return chosen.setup


def show_shell(reader: Reader, job: SteadyJob, monthly_runs: int) -> None:
    _about(job)
    if job.evidence == evidence.NONE:
        text.info("Not enough evidence: this job has no successful run.")
        return
    both = steady.simulate_shell(reader.book, job)
    today, other = both if both[0].setup == job.setup else both[::-1]
    tiles.show(
        results.runtime_tile(today, label="Runtime today"),
        results.cost_tile("Cost a month today", today, monthly_runs),
        results.cost_tile(f"On {other.setup.label.partition(', ')[2]}", other, monthly_runs, today),
        results.saving_tile(today, other, monthly_runs),
    )
    _warn(other)
    _sizes([{"setup": _label(each), **_costs(each, "run_micros", monthly_runs)} for each in both], "Cost a month")
    text.caption(results.prices(reader, job.region))


def _about(job: SteadyJob) -> None:
    with st.container(border=True, gap=None):
        st.markdown(f":blue[:material/info:] {text.safe(job.about)}")
        text.caption(f"Today {job.setup.label}. Evidence: {job.evidence_detail}.")


def _warn(outcome: Outcome) -> None:
    if outcome.warnings:
        text.doubt(" ".join(outcome.warnings))


def _label(outcome: Outcome) -> str:
    return outcome.setup.label + " (today)" * (outcome.setup == outcome.job.setup)


def _costs(outcome: Outcome, one: str, runs: int) -> dict[str, int | None]:
    return {one: to_micros(outcome.usd), "month_micros": None if outcome.usd is None else to_micros(outcome.usd * runs)}


def _sizes(rows: list[dict], title: str) -> None:
    with st.card(title):
        plots.cost_parts({row["setup"]: {"A month": row["month_micros"]} for row in rows}, title)
        tables.show(Table(tuple(rows[0]), rows), "job-sizes", labels=_LABELS, shares=["load"])
