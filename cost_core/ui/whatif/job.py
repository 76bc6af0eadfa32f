"""The Job tab: one job at other sizes and settings, against how it runs today."""

import msgspec
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from cost_core import money
from cost_core.ledger.reader import Reader
from cost_core.pricing import catalog
from cost_core.report_table import Table
from cost_core.ui import navigation, scenarios, tables, text, tiles, url
from cost_core.ui.whatif import inputs, plots, results, steady
from cost_core.whatif import evidence, setups, sweeps
from cost_core.whatif.costing import to_micros
from cost_core.whatif.jobs import Job
from cost_core.whatif.recommendation import KEEP, RESIZE, SURE_TO_PAY, Recommendation, recommend
from cost_core.whatif.scenarios.changes import GlueChange
from cost_core.whatif.setups import NO_CHANGE, Change, Setup
from cost_core.whatif.simulation import Outcome, nearby_sizes, simulate
from cost_core.whatif.steady import SteadyJob

_SHELL = "Python shell"
_LABELS = {
    "runtime_minutes": "Minutes",
    "memory_gb": "Memory, GB",
    "dpu_hours": "DPU-hours",
    "instance_hours": "Instance-hours",
    "run_micros": "A run",
    "month_micros": "A month",
}
_CHARTED_STEPS = tuple(2 ** (step / 3) for step in range(-6, 5))


def job_tab(reader: Reader) -> None:
    with (top := st.container(horizontal=True, vertical_alignment="bottom")):
        job = inputs.pick_job(reader, with_steady=True)
    if job is None:
        inputs.no_jobs()
    elif not isinstance(job, SteadyJob):
        _batch(reader, job, top)
    elif job.streams:
        with top:
            change = steady.stream_inputs(job)
        _onward(job, steady.show_stream(reader, job, change))
    else:
        with top:
            monthly_runs = inputs.monthly_runs(job)
        steady.show_shell(reader, job, monthly_runs)
        _onward(job, job.setup)


def _batch(reader: Reader, job: Job, top: DeltaGenerator) -> None:
    with top:
        change = _machine_inputs(job)
        workers_slot = st.container(width=130)
    change, deadline_seconds, monthly_runs = _other_inputs(job, change)
    (advice,) = recommend(reader.book, [job], change, deadline_seconds)
    with workers_slot:
        least, likely = 1 + job.setup.on_glue_spark, advice.best.setup.workers
        workers = inputs.number("Workers", "workers", max(likely, least), least, 100_000, disabled=change.python_shell)
    if job.evidence == evidence.NONE:
        text.info("Not enough evidence: this job has no successful run. Try the Workload tab instead.")
        return
    charted = sorted({workers, likely, *nearby_sizes(job, change, _CHARTED_STEPS)})
    asks = [(job, NO_CHANGE), *((job, msgspec.structs.replace(change, workers=count)) for count in charted)]
    today, *curve = simulate(reader.book, asks)
    scenario = curve[charted.index(workers)]

    _advice(advice, scenario, monthly_runs)
    _headline(today, scenario, monthly_runs)
    if warnings := [*results.lateness(scenario, deadline_seconds), *scenario.warnings]:
        text.doubt(" ".join(warnings))
    if not change.python_shell:
        _charts(reader, today, scenario, advice, curve, deadline_seconds)
    with st.card("Today and the scenario"):
        tables.show(_side_by_side(today, scenario, monthly_runs), "today-and-scenario", labels=_LABELS)
    if not change.python_shell:
        results.every_size(curve, monthly_runs, "job-sizes")
    results.prices_caption(reader, scenario)
    if job.cohorts:
        _onward(job, scenario.setup)


def _onward(job: Job, setup: Setup) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        about = "Apply it to a real period, with other changes, and see each team's charge before and after."
        if job.setup.on_glue_spark and st.button("Add to a scenario", help=about, disabled=setup == job.setup):
            names = ("workers", "worker_type", "flex", "auto_scaling", "glue_version")
            moved = {name: getattr(setup, name) for name in names if getattr(setup, name) != getattr(job.setup, name)}
            scenarios.add(GlueChange(jobs=(job.name,), **moved if setup.on_glue_spark else {"python_shell": True}))
            navigation.go("scenarios")
        navigation.link("jobs", "See this job's runs", job=job.name)


def _machine_inputs(job: Job) -> Change:
    seen = [cohort.setup.worker_type for cohort in job.cohorts]
    others = [*results.GLUE_TYPES, _SHELL] if job.setup.on_glue_spark else sorted(catalog.instance_types())
    options = list(dict.fromkeys([job.setup.worker_type, *seen, *others]))
    chosen = url.choice("Worker type", "type", options, widget=inputs.clearing(["workers"]), width=170)
    if not job.setup.on_glue_spark:
        return Change(worker_type=chosen)
    version = inputs.glue_version(job, disabled=chosen == _SHELL)
    if chosen == _SHELL:
        return Change(python_shell=True)
    return Change(worker_type=chosen, glue_version=version)


def _other_inputs(job: Job, change: Change) -> tuple[Change, float | None, int]:
    setup, _ = setups.changed(job.setup, change)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        minutes = inputs.optional_number("Deadline, minutes", "deadline", 0.1, 1e6, placeholder="None", width=170)
        growth = inputs.number("Data growth, %", "growth", 0, -99, 10_000, step=10, width=170)
        runs = inputs.monthly_runs(job)
        change = msgspec.structs.replace(change, growth=1 + growth / 100)
        if setup.on_glue_spark:
            flex = inputs.switch("Flex", "flex", setup.flex, setups.why_no_flex(setup))
            scaling = inputs.switch("Auto scaling", "scaling", setup.auto_scaling, setups.why_no_auto_scaling(setup))
            change = msgspec.structs.replace(change, flex=flex, auto_scaling=scaling)
    return change, minutes and minutes * 60, runs


def _advice(advice: Recommendation, scenario: Outcome, monthly_runs: int) -> None:
    job, words = scenario.job, advice.reason
    if (saving := advice.sure_saving_usd) and saving > 0 and monthly_runs:
        monthly, against = money.dollars(to_micros(saving * monthly_runs)), advice.current.setup.workers
        saves = f"Even at the slow end of its range, it saves {monthly} a month against {against} workers."
        words = words.replace(SURE_TO_PAY, saves) if SURE_TO_PAY in words else f"{words} {saves}"
    known_as = "Today" if job.cohorts else "No run states a size, so today is taken as"
    with results.verdict(advice, words, f"{known_as} {job.setup.label}. Evidence: {job.evidence_detail}."):
        if scenario.setup != advice.best.setup and advice.verdict in (RESIZE, KEEP):
            st.button("Show it", on_click=url.put, args=({"workers": None},))


def _headline(today: Outcome, scenario: Outcome, monthly_runs: int) -> None:
    tiles.show(
        results.runtime_tile(scenario, today),
        results.cost_tile("Cost of a run", scenario, 1, today),
        results.cost_tile("Cost a month", scenario, monthly_runs, today),
        results.saving_tile(today, scenario, monthly_runs),
    )


def _charts(
    reader: Reader,
    today: Outcome,
    scenario: Outcome,
    advice: Recommendation,
    curve: list[Outcome],
    deadline_seconds: float | None,
) -> None:
    worker_type = scenario.setup.worker_type
    runs = [run for run in sweeps.observed_runs(reader, today.job).rows if run["worker_type"] == worker_type]
    marks = {plots.TODAY: today} if today.setup.worker_type == worker_type else {}
    if advice.verdict == RESIZE:
        marks[plots.ADVISED] = advice.best
    if all((scenario.setup, scenario.seconds) != (each.setup, each.seconds) for each in marks.values()):
        marks[plots.SCENARIO] = scenario
    results.size_charts({plots.PREDICTED: curve}, marks, runs, deadline_seconds)


def _side_by_side(today: Outcome, scenario: Outcome, monthly_runs: int) -> Table:
    def figures(outcome: Outcome) -> dict[str, float | int | None]:
        return {
            "runtime_minutes": outcome.seconds and outcome.seconds / 60,
            "memory_gb": outcome.setup.memory_gb,
            "dpu_hours" if today.setup.on_glue_spark else "instance_hours": outcome.hours,
            "run_micros": to_micros(outcome.usd),
            "month_micros": None if outcome.usd is None else to_micros(outcome.usd * monthly_runs),
        }

    old, new = figures(today), figures(scenario)
    moved = {
        name: None if a is None or b is None else b - a for (name, a), b in zip(old.items(), new.values(), strict=True)
    }
    rows = [
        {"case": "Today", "setup": today.setup.label, **old},
        {"case": "Scenario", "setup": scenario.setup.label, **new},
        {"case": "Difference", "setup": "", **moved},
    ]
    return Table(tuple(rows[0]), rows)
