"""Runtime from a job's successful runs at one or more sizes. A size is a number of executors, or of task slots."""

from dataclasses import dataclass

import numpy as np

from cost_core.whatif.runtime.curves import NOISE_SD, Priors, fitted_priors, limits, posterior, side

_SAME_SIZE = 0.002  # in log size
_Z90 = 1.645
_LEAST_SPREAD = 0.06  # in log seconds: identical runs on idle test clusters differ by this much
_FORMULA_MISFIT = 0.01
_BATCH_PAIRS = 20_000  # of sizes, over the jobs that are predicted together; bounds memory


@dataclass(frozen=True)
class SizeSummaries:
    """Arrays with an entry for each job and observed size, in any order."""

    job: np.ndarray  # the job's row in the sizes to predict
    size: np.ndarray
    runs: np.ndarray
    median_seconds: np.ndarray
    low_seconds: np.ndarray  # the 5th percentile
    high_seconds: np.ndarray  # the 95th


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
