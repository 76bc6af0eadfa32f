"""Runtime from a job's successful runs at one or more sizes. A size is a number of executors, or of task slots."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cost_core.errors import InputError
from cost_core.report_table import Table
from cost_core.whatif.runtime.curves import NOISE_SD, Priors, fitted_priors, limits, posterior, side
from cost_core.whatif.runtime.estimate import Estimate, require_capacity

_SAME_SIZE = 0.002  # in log size
_Z90 = 1.645
_LEAST_SPREAD = 0.06  # in log seconds: identical runs on idle test clusters differ by this much
_USUAL_INPUT_POWER = 0.75  # assumed until a job's own runs show how its time follows its input
_INPUT_POWER_SD = 0.3
_FORMULA_MISFIT = 0.01
_BATCH_PAIRS = 20_000  # of sizes, over the jobs that are predicted together; bounds memory


@dataclass(frozen=True)
class Observation:
    """One successful run."""

    size: float
    seconds: float
    input_bytes: float | None = None


@dataclass(frozen=True)
class SizeSummaries:
    """Arrays with an entry for each job and observed size, in any order."""

    job: np.ndarray  # the job's row in the sizes to predict
    size: np.ndarray
    runs: np.ndarray
    median_seconds: np.ndarray
    low_seconds: np.ndarray  # the 5th percentile
    high_seconds: np.ndarray  # the 95th


def predict_history(
    runs: Sequence[Observation], sizes: Sequence[float], input_bytes: float | None = None, growth: float = 1
) -> list[Estimate]:
    """A job's runtime at each size, on `growth` times `input_bytes` (by default, its median input)."""
    for size in sizes:
        require_capacity(size)
    if not (usable := _usable(runs)):
        raise InputError("The job has no successful run to predict from. Import its runs, or type in a workload.")
    predicted = predict_many(_summarise(usable, input_bytes), np.array([sizes], float) / growth)
    return [Estimate(*each) for each in predicted[:, 0].T.tolist()]


def predict_many(seen: SizeSummaries, sizes: np.ndarray, priors: Priors | None = None) -> np.ndarray:
    """Seconds, low and high, each shaped like `sizes` (jobs x sizes). NaN for a job with no runs, or a size of 0.

    Twice the data on twice the size takes as long as before, so divide `sizes` by any growth in the data.
    """
    columns = np.array([seen.size, seen.median_seconds, seen.low_seconds, seen.high_seconds, seen.runs], float)
    usable = (np.isfinite(columns) & (columns > 0)).all(0)
    job = np.asarray(seen.job, int)[usable]
    columns = columns[:, usable][:, np.lexsort((columns[0, usable], job))]
    counts = np.bincount(job, minlength=len(sizes))
    first_rows = counts.cumsum() - counts
    new_x = np.log(np.where(sizes > 0, sizes, np.nan))
    predicted = np.full((3, *sizes.shape), np.nan)
    for count in np.unique(counts[counts > 0]):
        alike = np.flatnonzero(counts == count)
        batch = max(1, _BATCH_PAIRS // (count * (count + sizes.shape[1])))
        for jobs in np.split(alike, range(batch, len(alike), batch)):
            rows = first_rows[jobs, None] + np.arange(count)
            predicted[:, jobs] = np.exp(_predict(columns[:, rows], new_x[jobs], priors or fitted_priors()))
    return predicted


def backtest(runs: Sequence[Observation]) -> Table:
    """Hide each size in turn, and predict its median from the others. `error` is 0.1 when 10% too long."""
    columns = ("size", "runs", "actual_seconds", "seconds", "low_seconds", "high_seconds", "error", "in_range")
    usable, rows = _usable(runs), []
    sizes = sorted({run.size for run in usable})
    for size in sizes if len(sizes) > 1 else ():
        hidden = [run for run in usable if run.size == size]
        actual = float(np.median([run.seconds for run in hidden]))
        (guess,) = predict_history([run for run in usable if run.size != size], [size], _median_input(hidden))
        verdict = (guess.seconds / actual - 1, guess.low_seconds <= actual <= guess.high_seconds)
        rows.append(dict(zip(columns, (size, len(hidden), actual, *vars(guess).values(), *verdict), strict=True)))
    return Table(columns, rows)


def _predict(columns: np.ndarray, new_x: np.ndarray, priors: Priors) -> np.ndarray:
    """In logs, for jobs that have the same number of observed sizes."""
    (x, y, low, high), runs = np.log(columns[:4]), columns[4]
    spread = np.array([y - low, high - y]).clip(0)
    repeats = (runs - 1) / np.maximum((runs - 1).sum(1, keepdims=True), 1)
    usual_spread = np.sqrt((spread**2 * repeats).sum(2, keepdims=True))
    noise = NOISE_SD**2 + (usual_spread.mean(0) / _Z90) ** 2 / runs
    curve = posterior(x, y, noise, new_x, priors)
    reach = np.hypot(np.moveaxis(np.array(priors.reach)[side(x, new_x)], 2, 0) * curve.doubt, curve.cliff_reach)
    mean = _follow_formula(x, y, new_x, curve.middle)
    lowest, highest = limits(x, y, new_x)
    reach = np.minimum(reach, np.array([mean - lowest, highest - mean]).clip(0))

    distance = abs(new_x[:, :, None] - x[:, None, :])
    nearest = (distance - 1e-9 * runs[:, None, :]).argmin(2)
    observed = distance.min(2) < _SAME_SIZE
    near_y, near_runs, *near_spread = (np.take_along_axis(each, nearest, 1) for each in (y, runs, *spread))
    repeat_reach = np.maximum(np.maximum(near_spread, usual_spread), _LEAST_SPREAD * (1 + 1 / near_runs))
    reach = np.where(observed, repeat_reach, np.maximum(np.hypot(reach, usual_spread), repeat_reach))
    mean = np.where(observed, near_y, mean)
    return np.array([mean, mean - reach[0], mean + reach[1]])


def _follow_formula(x: np.ndarray, y: np.ndarray, new_x: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Move to serial + parallel / size where three or more well-spread sizes fit it to within about 1%."""
    if x.shape[1] < 3:
        return mean
    terms = np.stack([np.exp(-y), np.exp(-x - y)], 2)
    serial, parallel = np.linalg.pinv(terms).sum(2).clip(0).T[:, :, None]
    misfit = abs(serial * terms[..., 0] + parallel * terms[..., 1] - 1).max(1, keepdims=True)
    spread_out = (np.diff(x) > 0.2).sum(1, keepdims=True) >= 2
    trust = np.exp(-((misfit / _FORMULA_MISFIT) ** 2)) * spread_out
    return mean + trust * (np.log(serial + parallel * np.exp(-new_x)) - mean)


def _usable(runs: Sequence[Observation]) -> list[Observation]:
    return [run for run in runs if 0 < run.size < np.inf and 0 < run.seconds < np.inf]


def _median_input(runs: Sequence[Observation]) -> float | None:
    known = [run.input_bytes for run in runs if run.input_bytes and run.input_bytes > 0]
    return float(np.median(known)) if known else None


def _summarise(runs: Sequence[Observation], input_bytes: float | None) -> SizeSummaries:
    """Bring every run to one input.

    Within the inputs that a size has seen, time follows input as the job's own runs show. Past them, a run on half the
    input stands for one of twice the size.
    """
    size, seconds, read = np.array([(run.size, run.seconds, run.input_bytes or np.nan) for run in runs], float).T
    extra = np.log(np.where(read > 0, read, np.nan) / (input_bytes or _median_input(runs) or 1))
    groups = [size == each for each in np.unique(size)]
    power = _input_power([(extra[own], np.log(seconds[own])) for own in (g & ~np.isnan(extra) for g in groups)])
    rows = []
    for own in groups:
        known = extra[own & ~np.isnan(extra)]
        nearest = np.clip(0, known.min(), known.max()) if len(known) else 0
        adjusted = seconds[own] * np.exp(power * np.nan_to_num(nearest - extra[own]))
        low, high = np.quantile(adjusted, 0.05, method="lower"), np.quantile(adjusted, 0.95, method="higher")
        rows.append((0, size[own][0] * np.exp(-nearest), own.sum(), np.median(adjusted), low, high))
    return SizeSummaries(*np.array(rows).T)


def _input_power(groups: list[tuple[np.ndarray, np.ndarray]]) -> float:
    """The slope of log seconds on log input among runs of equal size, shrunk to the usual one."""
    centred = [(x - x.mean(), y - y.mean()) for x, y in groups if len(x) > 1]
    if not centred:
        return _USUAL_INPUT_POWER
    x, y = map(np.concatenate, zip(*centred, strict=True))
    unexplained = y @ y - (x @ y) ** 2 / max(x @ x, 1e-12)
    shrink = (unexplained + _LEAST_SPREAD**2) / (len(x) - len(centred)) / _INPUT_POWER_SD**2
    return float(np.clip((x @ y + shrink * _USUAL_INPUT_POWER) / (x @ x + shrink), 0, 2))
