"""Where a job last changed for good, so that runs from before do not speak for how it runs today."""

from dataclasses import dataclass

import numpy as np

_LEAST_RUNS = 3  # on each side of a shift
_MOST_STRAYS = 0.1  # of the older runs


@dataclass(frozen=True)
class Shift:
    """How far apart the two sides must be, as ratios."""

    gap: float  # between the nearest runs
    overall: float  # between their geometric means


RUNTIME, USAGE, INPUT = Shift(1.5, 1.5), Shift(1.1, 1.1), Shift(1, 1.25)


def before(values: np.ndarray, shift: Shift) -> np.ndarray:
    """Which runs came before the last shift. A row is one setup's runs, the latest first, and NaN is unknown."""
    old, width = np.zeros(values.shape, bool), values.shape[1]
    varied = np.fmax.reduce(values, 1) >= shift.overall * np.fmin.reduce(values, 1)
    order = np.argsort(np.isnan(values[varied]), axis=1, kind="stable")
    logs = np.log(np.take_along_axis(values[varied], order, 1))
    since = np.minimum(_runs_above(logs, shift), _runs_above(-logs, shift))
    first_old = np.take_along_axis(np.pad(order, ((0, 0), (0, 1)), constant_values=width), since[:, None], 1)
    old[varied] = np.arange(width) >= first_old
    return old


def outdated(started_ms: np.ndarray, old: np.ndarray, jobs: np.ndarray) -> np.ndarray:
    """Which runs are older than one of the same job that is `old`. `jobs` numbers the rows, of which a job has several.

    A shift is seen on one setup, but it is the job that changed.
    """
    last_ms = np.zeros(jobs.max(initial=0) + 1)
    np.maximum.at(last_ms, jobs, np.nan_to_num(started_ms * old).max(1))
    return started_ms < last_ms[jobs, None]


def _runs_above(logs: np.ndarray, shift: Shift) -> np.ndarray:
    """How many of the latest runs stand above the rest; with no such runs, the width.

    A few older runs may be as high, but not half as many as these, which would make them a peak that recurs.
    """
    newer = np.arange(1, logs.shape[1])
    older = np.isfinite(logs).sum(1, keepdims=True) - newer
    floor, sums = np.minimum.accumulate(logs, 1)[:, :-1] - np.log(shift.gap), np.nancumsum(logs, 1)
    rise = sums[:, :-1] / newer - (sums[:, -1:] - sums[:, :-1]) / older.clip(1)
    apart = (logs[:, 1:] < floor) & (rise >= np.log(shift.overall)) & (np.minimum(newer, older) >= _LEAST_RUNS)
    job, place = np.nonzero(apart)
    strays = (logs[job] >= floor[job, place, None]).sum(1) - newer[place]
    lasting = (strays <= _MOST_STRAYS * older[job, place]) & (2 * strays < newer[place])
    counts = np.full(len(logs), logs.shape[1])
    np.minimum.at(counts, job[lasting], newer[place[lasting]])
    return counts
