"""The size to move a job to. A move is advised only if it pays even at the slow end of its range."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from cost_core.pricing.book import PriceBook
from cost_core.whatif.jobs import Job
from cost_core.whatif.setups import NO_CHANGE, Change
from cost_core.whatif.simulation import Outcome, nearby_sizes, simulate

RESIZE, KEEP, NOT_ENOUGH, MISSES_DEADLINE = "resize", "keep", "not enough evidence", "misses the deadline"
_MOST_STEP = 2
_WORTH_MOVING = 0.95
_STEPS = (0.5, 0.6, 0.75, 1, 1.25, 1.5, 2)


@dataclass(frozen=True)
class Recommendation:
    verdict: str
    current: Outcome  # at the job's present capacity, with any other change that was asked for
    best: Outcome  # `current` unless the verdict is to resize
    reason: str

    @property
    def sure_saving_usd(self) -> float | None:
        """For one run, at the slow end of the range. Below 0 when a deadline needs a dearer size."""
        if self.verdict != RESIZE or self.current.usd is None or self.best.high_usd is None:
            return None
        return self.current.usd - self.best.high_usd


def recommend(
    book: PriceBook, jobs: Sequence[Job], change: Change = NO_CHANGE, deadline_seconds: float | None = None
) -> list[Recommendation]:
    """For each job, the best number of workers within a 2x step, with the rest of `change` in force."""
    sizes = [[*nearby_sizes(job, change, (1,), seen=False), *nearby_sizes(job, change, _STEPS)] for job in jobs]
    changes = {count: msgspec.structs.replace(change, workers=count) for count in set().union(*sizes)}
    outcomes = iter(simulate(book, [(job, changes[n]) for job, own in zip(jobs, sizes, strict=True) for n in own]))
    return [_choose(next(outcomes), [next(outcomes) for _ in own[1:]], deadline_seconds) for own in sizes]


def _choose(current: Outcome, outcomes: list[Outcome], deadline_seconds: float | None) -> Recommendation:
    def stay(verdict: str, reason: str) -> Recommendation:
        return Recommendation(verdict, current, current, reason)

    if current.high_seconds is None:
        return stay(NOT_ENOUGH, "The job has no successful run.")
    if current.usd is None:
        return stay(NOT_ENOUGH, f"The price of {current.setup.worker_type} is not known.")
    size, limit, cost = current.setup.vcpu, deadline_seconds or float("inf"), current.usd
    near = [each for each in outcomes if 1 / _MOST_STEP <= each.setup.vcpu / size <= _MOST_STEP]
    in_time = [each for each in near if (each.high_seconds or 0) <= limit]
    if not in_time:
        if any((each.low_seconds or 0) <= limit and not each.observed_runs for each in near):
            return stay(
                NOT_ENOUGH, "No size within a 2x step is sure to meet the deadline. Try one run at twice the size."
            )
        return stay(MISSES_DEADLINE, "No size within a 2x step meets the deadline.")
    best = min(in_time, key=lambda each: each.high_usd or 0)
    if current.high_seconds > limit:
        return Recommendation(RESIZE, current, best, "It is the cheapest size that is sure to meet the deadline.")
    if (best.high_usd or 0) < cost * _WORTH_MOVING:
        return Recommendation(RESIZE, current, best, "It costs less even at the slow end of its range.")
    hopes = [each for each in near if not each.observed_runs and (each.seconds or 0) <= limit]
    if not current.job.curve and any((each.low_usd or 0) < cost * _WORTH_MOVING for each in hopes):
        advice = "Add an event log or Glue's metrics, or try one run at another size."
        return stay(NOT_ENOUGH, f"Another size may cost less, but could cost more. {advice}")
    return stay(
        KEEP, "No size within a 2x step is sure to cost less" + " and meet the deadline" * bool(deadline_seconds) + "."
    )
