"""A job's runtime on any setup, from its best evidence, held to what its runs were seen to take."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from cost_core.whatif.cohorts import SCALED_BELOW, Cohort
from cost_core.whatif.evidence import Curve
from cost_core.whatif.jobs import Job
from cost_core.whatif.runtime import history
from cost_core.whatif.setups import Setup, machine

Ask = tuple[Job, Setup, float]  # the last is the growth of the data

_SAME_INPUT = 1.1
# How much faster and slower a run may be. Those for another machine at equal vCPUs follow public EMR runs.
_OTHER_MACHINE, _LESS_MEMORY, _MORE_MEMORY = (1.3, 1.3), (1.3, 1.8), (1.8, 1.3)
FLEX_SLOWDOWN = 1.5  # assumed, as are the next two
_NO_SPARK = (3.0, 2.0)
_GROWTH_DOUBT = 0.2  # for each unit of log growth
_OBSERVED_WITHIN = 0.002
# In logs: this near to an observed size, a curve's own doubt tapers down to that of a single run.
_NEAR, _LEAST_DOUBT = 0.25, 0.12


@dataclass(frozen=True)
class _Series:
    """A job's successful runs on one worker type, with an entry for each size, smallest first."""

    cohorts: list[Cohort]
    sizes: list[float]  # in vCPUs for today's input: a run on half the data stands for one of twice the size


def predict(asks: Sequence[Ask]) -> np.ndarray:
    """Rows of seconds, low and high, with a column for each ask. NaN where a job has no evidence."""
    series: dict[tuple[Job, str, bool], list[int]] = {}
    for position, (job, setup, _) in enumerate(asks):
        series.setdefault((job, setup.worker_type, setup.flex), []).append(position)
    seen = [_series(*key) for key in series]
    sizes = np.array([setup.vcpu / growth for _, setup, growth in asks])
    predicted = _from_history(seen, list(series.values()), sizes)
    _under_ceilings(asks, seen, list(series.values()), predicted)
    doubts = np.zeros((2, len(asks)))
    for (job, worker_type, _), positions, runs in zip(series, series.values(), seen, strict=True):
        if job.curve:
            own_sizes, growths = sizes[positions].tolist(), [asks[position][2] for position in positions]
            predicted[:, positions] = _from_curve(job.curve, runs, own_sizes, growths, predicted[:, positions])
        source = runs.cohorts[0].setup.worker_type if runs.cohorts else worker_type
        if source != worker_type:
            doubts[:, positions] = np.log(_machine_doubt(source, worker_type))[:, None]
    return _widened(predicted, np.hypot(doubts, _other_doubts(asks)))


def with_flex_doubt(predicted: np.ndarray, to_flex: Sequence[bool]) -> np.ndarray:
    """Time spent short of workers is not billed, so price the runs first."""
    return _widened(predicted, np.outer([0, math.log(FLEX_SLOWDOWN)], to_flex))


def as_class(job: Job, flex: bool) -> list[Cohort]:
    """The successful runs as evidence for Flex or for standard. Of those at one size, the last counts.

    That is the latest in this class, if any. On standard, a Flex run would take as long as it was billed for.
    """
    seen = [cohort for cohort in job.cohorts if cohort.successes]
    return [
        *(cohort if flex else _without_waiting(cohort) for cohort in seen if cohort.setup.flex != flex),
        *(cohort for cohort in seen if cohort.setup.flex == flex),
    ]


def _without_waiting(cohort: Cohort) -> Cohort:
    if cohort.setup.auto_scaling or cohort.held_share >= 1:
        return cohort
    times = {name: getattr(cohort, name) * cohort.held_share for name in ("seconds", "low_seconds", "high_seconds")}
    return msgspec.structs.replace(cohort, held_share=1, **times)


def _series(job: Job, worker_type: str, flex: bool) -> _Series:
    """The runs on this worker type, else on the type most like it."""
    by_type: dict[str, dict[int, Cohort]] = {}
    for cohort in as_class(job, flex):
        by_type.setdefault(cohort.setup.worker_type, {})[cohort.setup.workers] = cohort
    if not by_type:
        return _Series([], [])
    if worker_type not in by_type:
        worker_type = max(by_type, key=lambda name: (-math.prod(_machine_doubt(name, worker_type)), len(by_type[name])))
    sized = {cohort.setup.vcpu * input_ratio(job, cohort): cohort for cohort in by_type[worker_type].values()}
    return _Series([sized[size] for size in sorted(sized)], sorted(sized))


def input_ratio(job: Job, cohort: Cohort) -> float:
    """The job's latest input over a cohort's. A small or unknown difference is none."""
    today = next(each.input_bytes for each in reversed(job.cohorts) if each.successes)
    ratio = today / cohort.input_bytes if today and cohort.input_bytes else 1
    return 1 if 1 / _SAME_INPUT < ratio < _SAME_INPUT else ratio


def _from_history(seen: list[_Series], positions: list[list[int]], sizes: np.ndarray) -> np.ndarray:
    predicted = np.full((3, len(sizes)), np.nan)
    for width in {len(each) for each in positions}:
        chosen = [number for number, each in enumerate(positions) if len(each) == width]
        summaries = [
            (row, size, cohort.successes, cohort.seconds, cohort.low_seconds, cohort.high_seconds)
            for row, number in enumerate(chosen)
            for size, cohort in zip(seen[number].sizes, seen[number].cohorts, strict=True)
        ]
        if summaries:
            grid = np.array([positions[number] for number in chosen])
            predicted[:, grid] = history.predict_many(history.SizeSummaries(*np.array(summaries).T), sizes[grid])
    return predicted


def only_ceiling(job: Job) -> Cohort | None:
    """The runs of a job that is known only by auto-scaled runs at one size, which it did not fill."""
    if len(job.successes) != 1 or job.curve:
        return None
    cohort = next(each for each in reversed(job.cohorts) if each.successes)
    return cohort if cohort.setup.auto_scaling and cohort.held_share < SCALED_BELOW else None


def _under_ceilings(asks: Sequence[Ask], seen: list[_Series], positions: list[list[int]], found: np.ndarray) -> None:
    """Another ceiling matters for about the share of it that was held. The range runs from not at all to wholly."""
    ceilings = {number: cohort for number, own in enumerate(positions) if (cohort := only_ceiling(asks[own[0]][0]))}
    if not ceilings:
        return
    likely, unmoved = np.ones((2, len(asks)))
    for number, cohort in ceilings.items():
        for position in positions[number]:
            _, setup, growth = asks[position]
            step = setup.vcpu / cohort.setup.vcpu
            unmoved[position] = cohort.setup.vcpu * min(1, step / cohort.held_share) / growth
            likely[position] = cohort.setup.vcpu * min(step**cohort.held_share, step / cohort.held_share) / growth
    chosen = ([seen[number] for number in ceilings], [positions[number] for number in ceilings])
    middle, least = (_from_history(*chosen, sizes) for sizes in (likely, unmoved))
    found[0] = np.where(np.isnan(middle[0]), found[0], middle[0])
    found[1], found[2] = (
        np.fmin.reduce([found[1], middle[1], least[1]]),
        np.fmax.reduce([found[2], middle[2], least[2]]),
    )


def _from_curve(
    curve: Curve, runs: _Series, sizes: list[float], growths: list[float], by_history: np.ndarray
) -> np.ndarray:
    """The curve's shape, bent to pass through the median at each observed size."""
    shapes = [_grown(curve, size, growth) for size, growth in zip(sizes, growths, strict=True)]
    if not runs.cohorts:
        return np.array(shapes).T
    x, new_x = [math.log(size) for size in runs.sizes], [math.log(size) for size in sizes]
    seconds, low, high = np.log(
        np.array([(each.seconds, each.low_seconds, each.high_seconds) for each in runs.cohorts])
    ).T
    bends = (seconds - np.log([curve.predict(size).seconds for size in runs.sizes])).tolist()
    # Where the curve had to be bent, its shape is in doubt too.
    most_misfit = max(max(bends) - min(bends), min(map(abs, bends)) / 2)
    between = (np.interp(new_x, x, seen).tolist() for seen in (bends, seconds - low, high - seconds))
    bent = by_history.T.tolist()
    for place, (bend, below, above) in enumerate(zip(*between, strict=True)):
        distance, grown = min(abs(new_x[place] - each) for each in x), growths[place] != 1
        if grown or distance >= _OBSERVED_WITHIN:
            likely, least, most = shapes[place]
            misfit, taper = most_misfit * min(distance / math.log(2), 1), 1 if grown else min(distance / _NEAR, 1)
            down = math.hypot(_tapered(least / likely, taper), below, misfit)
            up = math.hypot(_tapered(most / likely, taper), above, misfit)
            bent[place] = [likely * math.exp(bend + reach) for reach in (0, -down, up)]
    return np.array(bent).T


def _tapered(ratio: float, taper: float) -> float:
    doubt = abs(math.log(ratio))
    return max(doubt * taper, min(doubt, _LEAST_DOUBT))


def _grown(curve: Curve, size: float, growth: float) -> tuple[float, float, float]:
    """More data runs like a smaller size, unless the tasks grow instead of multiplying."""
    found = curve.predict(size)
    in_step = found.seconds if growth == 1 else curve.predict(size * growth).seconds * growth
    return found.seconds, min(found.low_seconds, in_step), max(found.high_seconds, in_step)


def _machine_doubt(source: str, target: str) -> tuple[float, float]:
    old, new = machine(source), machine(target)
    if not (old.memory_gb and new.memory_gb):
        return _MORE_MEMORY[0], _LESS_MEMORY[1]
    ratio = (new.memory_gb / new.vcpu) / (old.memory_gb / old.vcpu)
    return _LESS_MEMORY if ratio < 0.8 else _MORE_MEMORY if ratio > 1.25 else _OTHER_MACHINE


def _other_doubts(asks: Sequence[Ask]) -> np.ndarray:
    shell = np.array([setup.kind == "python-shell" != job.setup.kind for job, setup, _ in asks])
    growth = np.log([growth for _, _, growth in asks])
    doubts = np.hypot(np.log(_NO_SPARK)[:, None] * shell, growth * _GROWTH_DOUBT)
    for position, (job, setup, _) in enumerate(asks):
        if job.setup.flex > setup.flex and not _has_run_on_standard(job, setup):
            doubts[:, position] = np.hypot(doubts[:, position], _doubt_off_flex(job))
    return doubts


def _has_run_on_standard(job: Job, setup: Setup) -> bool:
    return any(each.successes and not each.setup.flex and each.setup.size == setup.size for each in job.cohorts)


def _doubt_off_flex(job: Job) -> tuple[float, float]:
    """The workers that Flex withheld may not have been needed. Where the bill shows none, some may still have been."""
    withheld = 0 if job.setup.auto_scaling else max(0, -math.log(job.held_share))
    return 0 if withheld else math.log(FLEX_SLOWDOWN), withheld


def _widened(predicted: np.ndarray, doubts: np.ndarray) -> np.ndarray:
    """Add doubts that no run speaks to: rows of how far down and up they reach, in logs."""
    reach = np.hypot(np.log(predicted[1:] / predicted[0]), doubts)
    return np.array([predicted[0], predicted[0] / np.exp(reach[0]), predicted[0] * np.exp(reach[1])]).round(6)
