"""The size to move a job to. A move is advised only if it pays even at the slow end of its range."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from cost_core.pricing.book import PriceBook
from cost_core.whatif.jobs import Job
from cost_core.whatif.setups import NO_CHANGE, Change
from cost_core.whatif.simulation import Outcome, nearby_sizes, simulate

RESIZE, KEEP, NOT_ENOUGH, MISSES_DEADLINE = "resize", "keep", "not enough evidence", "misses the deadline"
SURE_TO_PAY = "It costs less even at the slow end of its range."
_MOST_STEP = 2
_SIZES_FOR_A_SHAPE = 3
_WORTH_MOVING = 0.95
_STEPS = (0.5, 0.75, 1, 1.5, 2)
_FINE_STEPS = tuple(2 ** (step / 8) for step in range(-8, 9))
_TYPED_STEPS = tuple(2**step for step in range(8))


@dataclass(frozen=True)
class Recommendation:
    verdict: str
    current: Outcome  # at the job's present capacity, with any other change that was asked for
    best: Outcome  # `current` unless the verdict is to resize
    reason: str
    considered: list[Outcome]

    @property
    def headline(self) -> str:
        if self.verdict in (RESIZE, KEEP):
            job, setup = self.best.job, self.best.setup
            if setup.kind == job.setup.kind and setup.worker_type != job.setup.worker_type:
                return f"On that type, use {setup.label}"
            return f"{'Use' if job.is_typed else 'Move to' if self.verdict == RESIZE else 'Stay at'} {setup.label}"
        return "The deadline is at risk" if self.verdict == MISSES_DEADLINE else "Not enough evidence"

    @property
    def sure_saving_usd(self) -> float | None:
        """For one run, at the slow end of the range. Below 0 when a deadline needs a dearer size."""
        if self.verdict != RESIZE or self.current.usd is None or self.best.high_usd is None:
            return None
        return self.current.usd - self.best.high_usd


def recommend(
    book: PriceBook,
    jobs: Sequence[Job],
    change: Change = NO_CHANGE,
    deadline_seconds: float | None = None,
    workers: Sequence[int] | None = None,
) -> list[Recommendation]:
    """For each job, the best of `workers` (by default, of sizes near its own), with the rest of `change` in force."""
    steps = _FINE_STEPS if deadline_seconds else _STEPS
    sizes = [
        [
            *nearby_sizes(job, change, (1,), seen=False),
            *(workers or nearby_sizes(job, change, _TYPED_STEPS if job.is_typed else steps)),
        ]
        for job in jobs
    ]
    changes = {count: msgspec.structs.replace(change, workers=count) for count in set().union(*sizes)}
    outcomes = iter(simulate(book, [(job, changes[n]) for job, own in zip(jobs, sizes, strict=True) for n in own]))
    advice = []
    for own in sizes:
        current, considered = next(outcomes), [next(outcomes) for _ in own[1:]]
        verdict, best, reason = _choose(current, considered, deadline_seconds or math.inf)
        advice.append(Recommendation(verdict, current, best or current, reason, considered))
    return advice


def _choose(current: Outcome, considered: list[Outcome], limit_seconds: float) -> tuple[str, Outcome | None, str]:
    if current.high_seconds is None:
        return NOT_ENOUGH, None, "The job has no successful run."
    if current.usd is None:
        place = f" in {current.job.region}" * bool(current.job.region)
        return NOT_ENOUGH, None, f"The price of {current.setup.worker_type}{place} is not known."
    if current.setup.kind == "python-shell":
        return NOT_ENOUGH, None, "Only a run of the rewritten job would tell how long it takes on Python shell."
    if current.failed_runs:
        return NOT_ENOUGH, None, f"It is failing on {current.setup.label}. Mend that first, or try a larger size."
    # A typed figure's doubt is the same at every size, so there the slow ends are compared with each other.
    typed = current.job.is_typed
    enough_usd = ((current.high_usd or 0) if typed else current.usd) * _WORTH_MOVING
    considered = [each for each in considered if not _likely_fails(each)]
    near = [each for each in (current, *considered) if typed or _within_step(current, each)]
    no_size = "No size tried" if typed else "No size tried within a 2x step"
    in_time = [each for each in near if (each.high_seconds or 0) <= limit_seconds]
    if not in_time:
        if current.setup.flex > current.job.setup.flex:
            return MISSES_DEADLINE, None, f"{no_size} is sure to meet the deadline on Flex, whose runs may be slower."
        if any((each.low_seconds or 0) <= limit_seconds for each in near if not each.observed_runs):
            return NOT_ENOUGH, None, f"{no_size} is sure to meet the deadline. A run at a larger size would tell."
        return MISSES_DEADLINE, None, f"{no_size} is sure to meet the deadline."
    best = min(in_time, key=lambda each: each.high_usd or 0)
    if current.high_seconds > limit_seconds:
        return RESIZE, best, "It is the cheapest size that is sure to meet the deadline."
    further = _further(considered, min(enough_usd, (best.high_usd or 0) * _WORTH_MOVING), limit_seconds)
    if (best.high_usd or 0) < enough_usd:
        return RESIZE, best, SURE_TO_PAY + further
    untried = [each for each in (current, *considered) if not each.observed_runs]
    if not further and not current.job.curve and any(_may_pay(each, enough_usd, limit_seconds) for each in untried):
        metrics = ", Glue's metrics" * current.setup.on_glue_spark
        advice = f"An event log{metrics} or one run at another size would tell."
        return NOT_ENOUGH, None, f"Another size may cost less, but could cost more. {advice}"
    deadline = " and meet the deadline" * (limit_seconds < math.inf)
    return KEEP, None, f"{no_size} is sure to cost less{deadline}.{further}"


def _likely_fails(outcome: Outcome) -> bool:
    """It last failed at this size, or more than once at a larger one."""
    size = outcome.setup.size
    return any(
        at[:2] == size[:2] and at >= size and (at == size or runs > 1) for at, runs in outcome.job.failures.items()
    )


def _further(considered: list[Outcome], below_usd: float, limit_seconds: float) -> str:
    """Names a size that would have been chosen but for the limit on a step."""
    sure = [each for each in considered if (each.high_usd or 0) < below_usd]
    if not (sure := [each for each in sure if (each.high_seconds or 0) <= limit_seconds]):
        return ""
    cheapest = min(sure, key=lambda each: each.high_usd or 0)
    return f" {cheapest.setup.label} would cost less, but is over a 2x step away: go there in steps."


def _may_pay(outcome: Outcome, below_usd: float, limit_seconds: float) -> bool:
    """Three sizes show the curve's shape, so then a saving has to be likely, and not merely possible."""
    usd = outcome.usd if len(outcome.job.successes) >= _SIZES_FOR_A_SHAPE else outcome.low_usd
    return (usd or 0) < below_usd and (outcome.seconds or 0) <= limit_seconds


def _within_step(current: Outcome, other: Outcome) -> bool:
    """The step is in executors, or in workers among the sizes that have run: from 4 workers to 2 leaves a third."""
    old, new = current.setup, other.setup
    return 1 / _MOST_STEP <= new.vcpu / old.vcpu <= _MOST_STEP or (
        1 / _MOST_STEP <= new.workers / old.workers <= _MOST_STEP
        and other.job.has_run_around(new.worker_type, new.workers)
    )
