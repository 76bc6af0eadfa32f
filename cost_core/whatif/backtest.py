"""The simulator's error on the user's own jobs: hide one size, and predict it from the others."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from cost_core.report_table import Table
from cost_core.whatif.cohorts import Cohort
from cost_core.whatif.jobs import Job
from cost_core.whatif.prediction import input_ratio, predict

COLUMNS = (
    *("job", "workers", "worker_type", "runs", "actual_seconds", "runtime_seconds", "runtime_low_seconds"),
    *("runtime_high_seconds", "error", "in_range", "linear_error", "evidence", "account", "region"),
)


@dataclass(frozen=True)
class Score:
    jobs: int
    predictions: int
    mean_error: float  # absolute: 0.1 is 10%
    linear_mean_error: float
    held_share: float  # of the ranges


def backtest(jobs: Sequence[Job]) -> Table:
    """A row for each job and size. `error` is 0.1 when 10% too long; `linear_error` is that of plain proportion."""
    trials = [trial for job in jobs for trial in _trials(job)]
    if not trials:
        return Table(COLUMNS, [])
    asks = [(rest, hidden.setup, 1 / input_ratio(rest, hidden)) for rest, hidden in trials]
    rows = []
    for (rest, hidden), (_, _, growth), guess in zip(trials, asks, predict(asks).T.tolist(), strict=True):
        actual, (seconds, low, high) = hidden.seconds or 0, guess
        verdict = (round(seconds / actual - 1, 4), low <= actual <= high)
        linear = round(_in_proportion(rest, hidden.setup.vcpu / growth) / actual - 1, 4)
        size = (rest.name, hidden.setup.workers, hidden.setup.worker_type, hidden.successes)
        times = (round(each, 3) for each in (actual, *guess))
        rows.append((*size, *times, *verdict, linear, rest.evidence, rest.account, rest.region))
    return Table(COLUMNS, [dict(zip(COLUMNS, row, strict=True)) for row in rows])


def score(table: Table) -> Score:
    """Of a backtest that has rows."""
    return Score(
        jobs=len({(row["job"], row["account"], row["region"]) for row in table.rows}),
        predictions=len(table.rows),
        mean_error=statistics.fmean(abs(row["error"]) for row in table.rows),
        linear_mean_error=statistics.fmean(abs(row["linear_error"]) for row in table.rows),
        held_share=statistics.fmean(row["in_range"] for row in table.rows),
    )


def _trials(job: Job) -> Iterator[tuple[Job, Cohort]]:
    """The job without one size, and that size. A log or metrics from the hidden size are hidden with it."""
    seen = [cohort for cohort in job.cohorts if cohort.successes]
    sizes = {(cohort.setup.worker_type, cohort.setup.workers): cohort for cohort in seen}
    for size, hidden in sorted(sizes.items()) if len(sizes) > 1 else ():
        others = [cohort for cohort in seen if (cohort.setup.worker_type, cohort.setup.workers) != size]
        keeps_curve = job.curve and job.curve.measured_vcpu != hidden.setup.vcpu
        yield (
            replace(job, setup=others[-1].setup, cohorts=others, curves=[lambda: job.curve] * bool(keeps_curve)),
            hidden,
        )


def _in_proportion(job: Job, vcpu: float) -> float:
    sized = [(cohort.setup.vcpu * input_ratio(job, cohort), cohort.seconds or 0) for cohort in job.cohorts]
    size, seconds = min(sized, key=lambda each: max(each[0] / vcpu, vcpu / each[0]))
    return seconds * size / vcpu
