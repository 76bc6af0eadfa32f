"""One typical run of a job after a change: how long it takes and what it costs, each with a 90% range."""

import math
from collections.abc import Sequence

import msgspec
import numpy as np

from cost_core.pricing.book import PriceBook
from cost_core.whatif import setups
from cost_core.whatif.costing import full_size_costs
from cost_core.whatif.held import held_share
from cost_core.whatif.jobs import Job
from cost_core.whatif.prediction import predict, with_flex_doubt
from cost_core.whatif.setups import Change, Setup


class Outcome(msgspec.Struct, frozen=True):
    """Times are None for a job with no evidence. Money is at the price book's rates, and None when unknown."""

    job: Job
    setup: Setup
    refused: tuple[str, ...]  # the parts of the change that could not be made
    assumed: str | None  # about the price
    seconds: float | None
    low_seconds: float | None
    high_seconds: float | None
    usd: float | None  # unrounded, for totals over many runs
    low_usd: float | None
    high_usd: float | None
    hours: float | None  # billed DPU-hours, or instance-hours
    held_share: float  # of the full size that is billed
    doubts: tuple[str, ...] = ()

    @property
    def observed_runs(self) -> int:
        """Successful runs at this size."""
        return self.job.successes.get(self.setup.size, 0)

    @property
    def failed_runs(self) -> int:
        """In a row, if this size looks too small."""
        return self.job.failures.get(self.setup.size, 0)

    @property
    def warnings(self) -> list[str]:
        limits = setups.worker_limits(self.setup) if self.setup.on_glue_spark else []
        found = [*self.refused, *(setups.cautions(self.job.setup, self.setup) if self.job.cohorts else limits)]
        found += self.doubts
        if self.failed_runs:
            found.append(f"Its last {_runs(self.failed_runs)} at this size failed.")
        if self.setup.kind == "spark" and self.setup.auto_scaling > self.job.setup.auto_scaling and not self.job.curve:
            found.append("With no metrics or event log, auto scaling is priced at the full size.")
        return found


def _runs(count: int) -> str:
    return "run" if count == 1 else f"{count:,} runs"


def simulate(book: PriceBook, asks: Sequence[tuple[Job, Change]]) -> list[Outcome]:
    """An outcome for each job and change, in order. Ask for many at once: a call costs far more than a row."""
    if not asks:
        return []
    after, refused = zip(*(setups.changed(job.setup, change) for job, change in asks), strict=True)
    moves = [(job, setup, change.growth) for (job, change), setup in zip(asks, after, strict=True)]
    runtimes = predict(moves)
    shares = np.array([held_share(*move, seconds) for move, seconds in zip(moves, runtimes[0].tolist(), strict=True)])
    which = np.tile(np.arange(len(asks)), 3)
    costs = full_size_costs(book, after, [job.region for job, _ in asks], runtimes.ravel(), which)
    runtimes = with_flex_doubt(runtimes, [setup.flex > job.setup.flex for job, setup, _ in moves])
    usd = costs.usd.reshape(3, -1) * shares * [job.price_factor(setup.workers) for job, setup, _ in moves]
    figures = np.vstack([runtimes, usd, costs.hours[: len(asks)] * shares, shares]).T
    rows = np.where(np.isnan(figures), np.array(None), figures).tolist()
    return [
        Outcome(job, setup, reasons, assumed, *row)
        for (job, _), setup, reasons, row, assumed in zip(asks, after, refused, rows, costs.assumed, strict=True)
    ]


def nearby_sizes(job: Job, change: Change, steps: Sequence[float], seen: bool = True) -> list[int]:
    """Workers of the changed type: for multiples of the job's working cores, and every size that it was `seen` at."""
    setup, _ = setups.changed(job.setup, msgspec.structs.replace(change, workers=None))
    if setup.kind == "python-shell":
        return [setup.workers]
    tried = {cohort.setup.workers for cohort in job.cohorts if seen and cohort.setup.worker_type == setup.worker_type}
    for step in steps:
        workers = math.ceil(setup.workers * step)
        # Between sizes that have run, half and double are in workers, which is the step that may be advised there.
        whole = (
            step in (0.5, 2)
            and len(job.cohorts) > 1
            and setup == job.setup
            and job.has_run_around(setup.worker_type, workers)
        )
        tried.add(workers if whole else setup.with_vcpu(job.setup.vcpu * step).workers)
    return sorted(tried)
