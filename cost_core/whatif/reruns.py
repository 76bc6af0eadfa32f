"""Real runs as they would have been after a change. With no change, every factor is exactly 1."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from cost_core.ledger.reader import Reader
from cost_core.whatif import setups
from cost_core.whatif.cohorts import Cohort
from cost_core.whatif.costing import full_size_costs
from cost_core.whatif.held import held_share
from cost_core.whatif.job_runs import FEW_JOBS, job_cursor
from cost_core.whatif.jobs import Job
from cost_core.whatif.prediction import predict
from cost_core.whatif.setups import Change, Setup

FACTORS = ("runtime_factor", "usage_factor", "cost_factor", "low_cost_factor", "high_cost_factor")
_FIGURES = ("seconds", "hours", *FACTORS)
# Jobs are numbered in a step of their own, or the planner may pair every run with every job of the same size.
_NUMBER = """
CREATE TEMP TABLE numbered AS
SELECT DISTINCT job_no, worker_type, glue_version, workers, flex, position FROM asked
JOIN job_places AS place ON asked.job = place.job AND asked.service = place.service
    AND asked.account IS NOT DISTINCT FROM job_account AND asked.region IS NOT DISTINCT FROM job_region
"""
_RUNS = """
WITH run AS MATERIALIZED (
    SELECT run_no, job_no, upper(worker_type) AS worker_type, glue_version, workers, flex, seconds, dpu_seconds
    FROM sized_runs WHERE last_day >= $first_day AND first_day <= $last_day
)
SELECT run_no, position, seconds, dpu_seconds FROM run
JOIN numbered USING (job_no, worker_type, workers, flex)
WHERE numbered.glue_version IS NOT DISTINCT FROM run.glue_version
"""
_KEYS = pa.schema(
    dict.fromkeys(("job", "service", "account", "region", "worker_type", "glue_version"), pa.string())
    | {"workers": pa.int64(), "flex": pa.bool_(), "position": pa.int64()}
)


@dataclass(frozen=True)
class _Move:
    job: Job
    cohort: Cohort
    after: Setup
    growth: float

    @property
    def same_work(self) -> bool:
        return self.growth == 1 and self.after.size == self.cohort.setup.size

    def share_factor(self, seconds: float) -> float:
        """What multiplies each run's share of its full size. Infinite when every worker is now held throughout."""
        before = self.cohort.setup
        if self.after.auto_scaling == before.auto_scaling and (self.same_work or not before.auto_scaling):
            return 1 if self.after.kind == before.kind else np.inf
        if not self.after.auto_scaling:
            return np.inf
        return held_share(self.job, self.after, self.growth, seconds) / self.cohort.held_share


def rerun(
    reader: Reader, changes: Mapping[Job, Change], first_day: date | None = None, last_day: date | None = None
) -> pa.Table:
    """A row for each run of these jobs that touches the period: `run_no`, `seconds`, `hours` and the `FACTORS`.

    Each run moves from its own setup. Multiply its ledger cost by `cost_factor`, which keeps any discount on the bill.
    `seconds` and `hours` (billed DPU-hours or instance-hours) are the new ones. A factor is null when a price is
    unknown, or when the size changes and the job has no evidence. Failed runs scale as successful ones do.
    """
    moves = [
        _Move(job, cohort, setups.changed(cohort.setup, change)[0], change.growth)
        for job, change in changes.items()
        for cohort in job.cohorts
    ]
    if not moves:
        return pa.table({"run_no": pa.array([], pa.int64())} | dict.fromkeys(_FIGURES, np.empty(0)))
    factors, share_factors = _factors(moves)
    runs = _runs(reader, moves, first_day, last_day)
    which, seconds = runs["position"].to_numpy(), runs["seconds"].to_numpy()
    regions, after = [move.job.region for move in moves], [move.after for move in moves]
    was = full_size_costs(reader.book, [move.cohort.setup for move in moves], regions, seconds, which)
    likely = full_size_costs(reader.book, after, regions, seconds * factors[0][which], which)
    ends = [
        likely
        if (row == factors[0]).all()
        else full_size_costs(reader.book, after, regions, seconds * row[which], which)
        for row in factors[1:]
    ]
    stays = np.array([move.growth == 1 and move.after == move.cohort.setup for move in moves])[which] | (seconds == 0)
    reported_hours = runs["dpu_seconds"].to_numpy() / 3600
    hours = np.where(reported_hours > 0, reported_hours, was.hours)
    with np.errstate(invalid="ignore", divide="ignore"):
        held = np.minimum(share_factors[which], np.maximum(was.hours / hours, 1))
        usage = np.where(stays, 1, likely.hours / was.hours * held)
        costs = [np.where(stays, 1, each.usd / was.usd * held) for each in (likely, *ends)]
    figures = (seconds * factors[0][which], hours * usage, factors[0][which], usage, *costs)
    columns = [pa.array(values, mask=~np.isfinite(values)) for values in figures]
    return pa.table([runs["run_no"], *columns], ["run_no", *_FIGURES])


def _factors(moves: list[_Move]) -> tuple[np.ndarray, np.ndarray]:
    """Rows of likely, low and high runtime factors, and the factors on held shares."""
    factors, seconds = np.ones((3, len(moves))), np.full(len(moves), np.nan)
    if places := [place for place, move in enumerate(moves) if not move.same_work or move.after.auto_scaling]:
        chosen = [moves[place] for place in places]
        # A run keeps its usage on Flex or off it, so both sides are taken on standard.
        old = predict([(move.job, replace(move.cohort.setup, flex=False), 1) for move in chosen])
        new = predict([(move.job, replace(move.after, flex=False), move.growth) for move in chosen])
        # The spread from run to run is in the runs themselves, so only the doubt beyond it counts.
        down, up = np.sqrt((np.log(new[1:] / new[0]) ** 2 - np.log(old[1:] / old[0]) ** 2).clip(0))
        moved = new[0] / old[0] * np.exp([0 * up, -down, up])
        factors[:, places], seconds[places] = np.where([move.same_work for move in chosen], 1, moved), new[0]
    return factors, np.array([move.share_factor(each) for move, each in zip(moves, seconds.tolist(), strict=True)])


def _runs(reader: Reader, moves: list[_Move], first_day: date | None, last_day: date | None) -> pa.Table:
    keys = {}
    for position, move in enumerate(moves):
        job, setup = move.job, move.cohort.setup
        place = (job.name, job.service, job.account, job.region)
        keys[*place, setup.worker_type.upper(), setup.glue_version, setup.workers, setup.flex] = position
    names = {move.job.name for move in moves}
    cursor = job_cursor(reader, list(names) if len(names) <= FEW_JOBS else None)
    cursor.register("asked", pa.table([*zip(*keys, strict=True), list(keys.values())], schema=_KEYS))
    cursor.execute(_NUMBER)
    period = {"first_day": first_day or date.min, "last_day": last_day or date.max}
    return cursor.sql(_RUNS, params=period).to_arrow_table()
