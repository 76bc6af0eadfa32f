"""One typical run of a job after a change: how long it takes and what it costs, each with a 90% range."""

from collections.abc import Sequence

import msgspec
import numpy as np

from cost_core.pricing.book import PriceBook
from cost_core.whatif import setups
from cost_core.whatif.costing import full_size_costs
from cost_core.whatif.jobs import Job
from cost_core.whatif.prediction import predict
from cost_core.whatif.setups import Change, Setup, machine

_STEPS = (0.5, 0.75, 1, 1.5, 2)


class Outcome(msgspec.Struct, frozen=True):
    """Times are None for a job with no evidence. Money is at the price book's rates, and None when unknown."""

    job: Job
    setup: Setup
    refused: tuple[str, ...]  # the parts of the change that could not be made
    seconds: float | None
    low_seconds: float | None
    high_seconds: float | None
    usd: float | None  # unrounded, for totals over many runs
    low_usd: float | None
    high_usd: float | None
    hours: float | None  # billed DPU-hours, or instance-hours
    assumed: str | None

    @property
    def observed_runs(self) -> int:
        """Successful runs at this size."""
        size = (self.setup.kind, self.setup.worker_type, self.setup.workers)
        cohorts = self.job.cohorts
        return sum(c.successes for c in cohorts if (c.setup.kind, c.setup.worker_type, c.setup.workers) == size)

    @property
    def warnings(self) -> list[str]:
        found = [*self.refused, *setups.cautions(self.job.setup, self.setup)] if self.job.cohorts else [*self.refused]
        if self.setup.auto_scaling and not self.job.setup.auto_scaling and not self.job.curve:
            found.append("With no metrics or event log, auto scaling is priced at the full size.")
        return found


def simulate(book: PriceBook, asks: Sequence[tuple[Job, Change]]) -> list[Outcome]:
    """An outcome for each job and change, in order. Ask for many at once: a call costs far more than a row."""
    if not asks:
        return []
    after, refused = zip(*(setups.changed(job.setup, change) for job, change in asks), strict=True)
    runtimes = predict([(job, setup, change.growth) for (job, change), setup in zip(asks, after, strict=True)])
    shares = _held_shares(asks, after, runtimes[0])
    which = np.tile(np.arange(len(asks)), 3)
    costs = full_size_costs(book, after, [job.region for job, _ in asks], runtimes.ravel(), which)
    figures = np.vstack([runtimes, costs.usd.reshape(3, -1) * shares, costs.hours[: len(asks)] * shares]).T
    rows = np.where(np.isnan(figures), np.array(None), figures).tolist()
    return [
        Outcome(job, setup, reasons, *row, assumed)
        for (job, _), setup, reasons, row, assumed in zip(asks, after, refused, rows, costs.assumed, strict=True)
    ]


def nearby_sizes(job: Job, change: Change, steps: Sequence[float] = _STEPS, seen: bool = True) -> list[int]:
    """Workers of the changed type: from half to twice the job's working cores, and every size that it has run at."""
    setup, _ = setups.changed(job.setup, msgspec.structs.replace(change, workers=None))
    if setup.kind == "python-shell":
        return [setup.workers]
    tried = {cohort.setup.workers for cohort in job.cohorts if seen and cohort.setup.worker_type == setup.worker_type}
    return sorted(tried.union(setup.with_vcpu(job.setup.vcpu * step).workers for step in steps))


def held_share(job: Job, before: Setup, share: float, after: Setup, growth: float, runtime_factor: float) -> float:
    """The share of its full size that a run is billed for after a change, given the `share` that it had before."""
    if not after.auto_scaling:
        return share if after.on_glue_spark and not before.auto_scaling else 1
    if job.curve:
        scaled = _curve_share(job, after, growth)
        if before.auto_scaling and share < 1:
            scaled *= share / _curve_share(job, before, 1)
        elif before.auto_scaling:  # its runs report no usage, so the ledger has them at full size
            return share
        else:
            scaled = min(scaled, share)
        return min(scaled, max(share, 1))
    # A lower ceiling holds the same work; a higher one is not trusted to save any.
    room = _paid_vcpu(after) * runtime_factor / (_paid_vcpu(before) * growth)
    return min(max(share, share / room), max(share, 1)) if room > 0 else share


def _curve_share(job: Job, setup: Setup, growth: float) -> float:
    assert job.curve
    idle_share = 1 - job.curve.held_share(setup.vcpu / growth, min(setup.executor_vcpu, setup.vcpu) / growth)
    return 1 - idle_share * setup.vcpu / _paid_vcpu(setup)


def _paid_vcpu(setup: Setup) -> float:
    return setup.workers * machine(setup.worker_type).vcpu


def _held_shares(asks: Sequence[tuple[Job, Change]], after: Sequence[Setup], seconds: np.ndarray) -> np.ndarray:
    """A size that has run is billed as it was; any other follows from the job's latest setup."""
    shares = []
    for (job, change), setup, runtime in zip(asks, after, seconds.tolist(), strict=True):
        known = [cohort for cohort in job.cohorts if cohort.seconds]
        if not known:
            shares.append(held_share(job, job.setup, 1, setup, change.growth, 1))
            continue
        basis = next((cohort for cohort in known if cohort.setup == setup), known[-1])
        factor = runtime / (basis.seconds or runtime)
        unchanged = basis.setup == setup and change.growth == 1
        shares.append(
            basis.held_share
            if unchanged
            else held_share(job, basis.setup, basis.held_share, setup, change.growth, factor)
        )
    return np.array(shares)
