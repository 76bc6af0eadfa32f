"""The Workload tab: a job that has never run, typed in."""

from dataclasses import replace

import msgspec
import streamlit as st

from cost_core.ledger.reader import Reader
from cost_core.pricing import catalog
from cost_core.pricing.book import DEFAULT_REGION
from cost_core.ui import text, tiles, url
from cost_core.ui.whatif import inputs, plots, results
from cost_core.whatif.jobs import typed_job
from cost_core.whatif.recommendation import recommend
from cost_core.whatif.runtime.workload import Workload
from cost_core.whatif.setups import NO_CHANGE
from cost_core.whatif.simulation import simulate

_SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25, 30, 40, 50, 65, 80, 100)
_TYPED, _MERGED = "As typed", "Files merged"


def workload_tab(reader: Reader) -> None:
    text.caption("For a job with no runs here: describe its work, and see what size and merging its files would do.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        workload = Workload(
            serial_seconds=60
            * inputs.number("Serial minutes", "w_serial", 0.0, 0.0, 1e6, help="No worker shortens these."),
            parallel_seconds=60
            * inputs.number("Parallel minutes", "w_parallel", 0.0, 0.0, 1e9, help="On one task slot."),
            files=inputs.number("Files", "w_files", 500_000, 0, 10**12, step=1000),
            file_seconds=inputs.number("To open a file, ms", "w_ms", 100.0, 0.0, 1e9) / 1000,
        )
        merged_files = inputs.number("Files after merging", "w_merged", 500, 1, 10**12, step=100)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        worker_type = url.choice(
            "Worker type", "w_type", [*results.GLUE_TYPES, *sorted(catalog.instance_types())], "G.1X"
        )
        least = 1 + (worker_type in results.GLUE_TYPES)
        workers = inputs.number("Workers", "w_workers", 2, least, 100_000)
        readers = inputs.number("Tasks on an executor", "w_readers", 2, 1, 1000, help="Each reads one file at a time.")
        minutes = inputs.optional_number("Deadline, minutes", "w_deadline", 0.1, 1e6, placeholder="None")
        region = url.choice("Region", "region", reader.book.regions, DEFAULT_REGION)
    deadline_seconds = minutes and minutes * 60

    forms = {_TYPED: workload} | ({_MERGED: workload.merged(merged_files)} if merged_files < workload.files else {})
    jobs = [replace(typed_job(form, worker_type, readers, region), name=name) for name, form in forms.items()]
    sizes = sorted({workers, *(count for count in _SIZES if count >= least)})
    asks = [(job, msgspec.structs.replace(NO_CHANGE, workers=count)) for job in jobs for count in sizes]
    outcomes = simulate(reader.book, asks)
    curves = {job.name: [each for each in outcomes if each.job is job] for job in jobs}
    chosen, *merged = (curve[sizes.index(workers)] for curve in curves.values())
    (advice,) = recommend(reader.book, jobs[:1], NO_CHANGE, deadline_seconds, sizes)

    tasks = text.count(chosen.setup.executors * readers, "task")
    footnote = f"{chosen.setup.label} run {tasks} at once, and take {chosen.seconds:,.0f} seconds."
    with results.verdict(advice, advice.reason, f"{footnote} Evidence: only what is typed here."):
        if advice.best.setup != chosen.setup:
            st.button("Show it", on_click=url.put, args=({"w_workers": str(advice.best.setup.workers)},))
    shown = [results.runtime_tile(chosen), results.cost_tile("Cost of a run", chosen)]
    for each in merged:
        shown += [
            results.runtime_tile(each, chosen, "Runtime, merged"),
            results.cost_tile("Cost, merged", each, 1, chosen),
        ]
    tiles.show(*shown)
    for warning in results.lateness(chosen, deadline_seconds):
        text.doubt(warning)
    marks = {plots.SCENARIO: chosen} | ({plots.ADVISED: advice.best} if advice.best.setup != chosen.setup else {})
    results.size_charts(curves, marks, (), deadline_seconds)
    results.every_size(outcomes, 30, "workload-sizes")
    text.caption(f"{results.prices(reader, region)} · Ranges are assumed · Merging's own cost is left out")
