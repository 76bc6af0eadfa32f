"""Simulated sizes as rows for people, and the real runs to set beside them."""

from collections.abc import Iterable, Sequence

import msgspec
import numpy as np

from cost_core import database
from cost_core.errors import InputError
from cost_core.ledger.reader import Reader, per_reader
from cost_core.pricing.book import PriceBook
from cost_core.report_table import Table
from cost_core.whatif import setups, steady
from cost_core.whatif.costing import full_size_costs, to_micros
from cost_core.whatif.job_runs import job_cursor
from cost_core.whatif.jobs import Job
from cost_core.whatif.recommendation import RESIZE, Recommendation, recommend
from cost_core.whatif.setups import Change, Setup
from cost_core.whatif.simulation import Outcome, nearby_sizes

MOST_ROWS = 500_000
COLUMNS = (
    *("job", "workers", "worker_type", "runtime_seconds", "runtime_low_seconds", "runtime_high_seconds"),
    *("cost_micros", "cost_low_micros", "cost_high_micros", "monthly_micros", "evidence", "observed_runs", "advice"),
    *("account", "region", "warnings"),
)
_OBSERVED = """
SELECT kind, worker_type, workers, glue_version, flex, seconds, dpu_seconds, started_ms FROM sized_runs
WHERE succeeded AND job_no IN (
    SELECT job_no FROM job_places WHERE job = $job AND service = $service
        AND job_account IS NOT DISTINCT FROM $account AND job_region IS NOT DISTINCT FROM $region
)
QUALIFY row_number() OVER (PARTITION BY worker_type, workers ORDER BY started_ms DESC) <= 50
ORDER BY started_ms DESC LIMIT 500
"""


def sweep(
    book: PriceBook,
    jobs: Sequence[Job],
    change: Change,
    workers: Sequence[int] | None = None,
    worker_types: Sequence[str] | None = None,
    deadline_seconds: float | None = None,
) -> list[Recommendation]:
    """Each job on each worker type that is of its own service, at each size that leaves it an executor."""
    types = list(dict.fromkeys(setups.machine(name).name for name in worker_types or ()))
    for name in types:
        setups.kind_of(name)
    if len(jobs) * len(workers or range(5)) * max(len(types), 1) > MOST_ROWS:
        raise InputError(f"That is over {MOST_ROWS:,} predictions. Name fewer jobs, sizes or worker types.")
    groups: dict[tuple[str, str], list[Job]] = {}
    for job in jobs:
        seen = {cohort.setup.worker_type for cohort in job.cohorts}
        for name in types or [job.setup.worker_type]:
            if not types or name in seen or not setups.why_not_for(job.setup.kind, name):
                groups.setdefault((job.setup.kind, name), []).append(job)
    advice = []
    for (kind, name), group in groups.items():
        sizes = workers and [count for count in dict.fromkeys(workers) if count > (kind == "spark")]
        if change.python_shell and kind == "spark":
            advice += recommend(book, group, change, deadline_seconds)
        elif sizes or not workers:
            advice += recommend(book, group, msgspec.structs.replace(change, worker_type=name), deadline_seconds, sizes)
    place = {job: number for number, job in enumerate(jobs)}
    return sorted(advice, key=lambda each: place[each.current.job])


def sweep_table(advice: Iterable[Recommendation], monthly_runs: int | None = None) -> Table:
    """`advice` marks the recommended size; with none, it gives the verdict on the row of the present size."""
    return Table(
        COLUMNS, [outcome_row(each, monthly_runs, _mark(each, own)) for own in advice for each in own.considered]
    )


def steady_table(
    book: PriceBook,
    job: steady.SteadyJob,
    change: Change,
    workers: Sequence[int] | None = None,
    worker_types: Sequence[str] | None = None,
    monthly_runs: int | None = None,
) -> Table:
    """A day of a streaming job at each size that it can have, or a run of a Python shell job at both of its own."""
    if not job.streams:
        outcomes = [] if workers or worker_types else steady.simulate_shell(book, job)
        return Table(
            COLUMNS, [outcome_row(each, monthly_runs) | {"worker_type": each.setup.label} for each in outcomes]
        )
    types = dict.fromkeys(setups.machine(name).name for name in worker_types or [job.setup.worker_type])
    changes = [
        msgspec.structs.replace(typed, workers=count)
        for name in types
        if not setups.why_not_for(job.setup.kind, name)
        for typed in [msgspec.structs.replace(change, worker_type=name)]
        for count in dict.fromkeys(workers or nearby_sizes(job, typed, (0.5, 0.75, 1, 1.5, 2)))
        if count > 1
    ]
    outcomes = steady.simulate_streams(book, job, changes) if changes else []
    return Table(COLUMNS, [outcome_row(each, monthly_runs) for each in outcomes])


def outcome_row(outcome: Outcome, monthly_runs: int | None = None, advice: str | None = None) -> database.Row:
    job, setup = outcome.job, outcome.setup
    runs = monthly_runs if monthly_runs is not None else job.monthly_runs if job.cohorts else None
    values = (
        *(job.name, setup.workers, setup.worker_type if setup.kind != "python-shell" else "Python shell"),
        *(each and round(each, 3) for each in (outcome.seconds, outcome.low_seconds, outcome.high_seconds)),
        *map(to_micros, (outcome.usd, outcome.low_usd, outcome.high_usd)),
        None if outcome.usd is None or runs is None else to_micros(outcome.usd * runs),
        *(job.evidence, outcome.observed_runs, advice, job.account, job.region, " ".join(outcome.warnings) or None),
    )
    return dict(zip(COLUMNS, values, strict=True))


@per_reader
def observed_runs(reader: Reader, job: Job) -> Table:
    """The job's latest successful runs at each size, priced like its predictions."""
    columns = ("started_ms", "workers", "worker_type", "runtime_seconds", "cost_micros")
    place = {"job": job.name, "service": job.service, "account": job.account, "region": job.region}
    if not (runs := job.cohorts and database.rows(job_cursor(reader, [job.name]), _OBSERVED, place)):
        return Table(columns, [])
    sizes = [
        Setup(run["kind"], setups.machine(run["worker_type"]).name, run["workers"], run["glue_version"], run["flex"])
        for run in runs
    ]
    full = full_size_costs(reader.book, sizes, [job.region] * len(runs), np.array([run["seconds"] for run in runs]))
    reported_hours = np.array([run["dpu_seconds"] or np.nan for run in runs]) / 3600
    costs = full.usd * [job.price_factor(size.workers) for size in sizes]
    costs *= np.where(reported_hours > 0, reported_hours / full.hours, 1)
    rows = [
        (run["started_ms"], size.workers, size.worker_type, run["seconds"], to_micros(usd))
        for run, size, usd in zip(runs, sizes, costs.tolist(), strict=True)
    ]
    return Table(columns, [dict(zip(columns, row, strict=True)) for row in rows])


def _mark(outcome: Outcome, advice: Recommendation) -> str | None:
    if outcome.setup == advice.best.setup:
        return "recommended" if advice.verdict == RESIZE else advice.verdict
    return None
