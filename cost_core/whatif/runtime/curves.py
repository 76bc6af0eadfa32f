"""Log runtime over log size, for many jobs at once.

A curve is serial + parallel / size, times a Matern 3/2 wiggle. It may also have one cliff, below which every size is
slower, as when data stops fitting in memory. Each serial share and each cliff on a grid is weighed by how well it
explains the observed sizes. Long jobs are expected to be more parallel.

Every array has a row for each job.
"""

from dataclasses import dataclass
from functools import cache

import msgspec
import numpy as np

from cost_core.home import DATA

PRIORS_FILE = DATA / "runtime_priors.json"
NOISE_SD = 0.04  # in log seconds, between repeats of a run
_REFERENCE_SECONDS = 600
_SERIAL_LOGITS = np.linspace(-6, 4, 15)
_SERIAL_SHARES = 1 / (1 + np.exp(-_SERIAL_LOGITS))
_SERIAL_LOGIT_SD = 1.2
_WIGGLE_SD = 0.14
_WIGGLE_LENGTH = 1.4  # in log size
_TAIL_DEGREES = 10  # Student-t errors: some jobs are rougher than others
_CLIFF_HEIGHTS = np.array([0.4, 0.8, 1.2, 1.6, 2.0])  # in log seconds: 1.5 to 7.4 times as slow
_CLIFF_ODDS = 0.16  # for each unit of log size
_SLOPE_LIMITS = (-0.05, 1.5)  # time falls as size to a power between these
_LIMIT_SLACK = 0.12
_WORK_SLACK = 0.25
_FREE_LEVEL = 100.0  # a variance wide enough to leave the level to the data


class Priors(msgspec.Struct, frozen=True):
    serial_logit: float  # of a ten-minute run
    serial_logit_by_length: float  # for each unit of log seconds
    # The rest shape only the range.
    usual_fit_weight: float = 1  # how many observed sizes the usual smoothness counts for
    wiggle_weight: float = 1  # against the doubt about the serial share
    widening_by_length: float = 0  # long runs hide more cliffs
    # How many times the doubt the range reaches down and up: below, between and above the observed sizes.
    reach: tuple[tuple[float, float], ...] = ((1.645, 1.645),) * 3


@dataclass(frozen=True)
class Posterior:
    """In log seconds."""

    middle: np.ndarray
    doubt: np.ndarray  # a standard deviation, on one side of any cliff
    cliff_reach: np.ndarray  # how far down and up the two sides of a likely cliff lie


@cache
def fitted_priors() -> Priors:
    return msgspec.json.decode(PRIORS_FILE.read_bytes(), type=Priors)


def posterior(x: np.ndarray, y: np.ndarray, noise: np.ndarray, new_x: np.ndarray, priors: Priors) -> Posterior:
    """Log seconds at `new_x`, given log seconds `y`, with variance `noise`, at ascending log sizes `x`."""
    centre, level = x.mean(1, keepdims=True), y.mean(1, keepdims=True)
    x, new_x, y = x - centre, new_x - centre, y - level
    count, length = x.shape[1], level - np.log(_REFERENCE_SECONDS)
    inverse = np.linalg.inv(_covariance(x, x) + noise[:, :, None] * np.eye(count))
    heights, odds, slow = _cliffs(x, np.hstack([x, new_x]))
    steps, slow = heights * (slow[:, :count] == 1), slow[:, count:]
    residuals = y[:, :, None] - _shapes(x)
    residuals -= (offsets := residuals.mean(1, keepdims=True))
    misfit = _misfit(residuals, steps, inverse)
    weights = odds[:, :, None] * _share_odds(length, priors)[:, None] * _likelihood(misfit, count)
    weights /= weights.sum((1, 2), keepdims=True)

    cross = _covariance(new_x, x)
    gain = cross @ inverse
    curves = _shapes(new_x) + offsets + gain @ residuals
    chances = weights.sum(2)[:, None]
    given_cliff = weights.swapaxes(1, 2) / np.maximum(chances, 1e-300)
    means = curves @ given_cliff
    variances = curves**2 @ given_cliff - means**2
    means += heights * (slow == 1) - gain @ steps

    # A size between the two observed ones that a cliff parts may be on either side of it.
    slow_chances = chances * np.where(slow < 1, slow, 0)
    fast_chances = chances - slow_chances
    fast = _average(means, fast_chances)
    middle, cliff_reach = _either_side(fast, _average(means + heights, slow_chances), slow_chances.sum(2))

    by_shape = _average(variances + (means - fast[:, :, None]) ** 2, fast_chances)
    by_wiggle = _FREE_LEVEL + _WIGGLE_SD**2 + NOISE_SD**2 - (gain * cross).sum(2)
    weight = priors.usual_fit_weight
    roughness = (weight + (weights * misfit).sum((1, 2))[:, None]) / (weight + count - 1)
    roughness *= priors.wiggle_weight * np.exp(priors.widening_by_length * length.clip(-1, 1))
    return Posterior(_plausible(x, y, new_x, middle) + level, np.sqrt(by_shape + roughness * by_wiggle), cliff_reach)


def side(x: np.ndarray, new_x: np.ndarray) -> np.ndarray:
    """0 below a job's observed sizes, 1 among them and 2 above."""
    return 1 - (new_x < x[:, :1]) + (new_x > x[:, -1:])


def limits(x: np.ndarray, y: np.ndarray, new_x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How low and high a range may go, however little is known.

    Between two observed sizes, a size is no faster than both, no slower than both, and does no more work than both.
    """
    above = (x[:, None, :] < new_x[:, :, None]).sum(2)
    neighbours = np.array([above - 1, above]).clip(0, x.shape[1] - 1)
    steps, times = new_x - np.take_along_axis(x[None], neighbours, 2), np.take_along_axis(y[None], neighbours, 2)
    ends = times[0] - steps[0] * np.reshape(_SLOPE_LIMITS, (2, 1, 1))
    among = side(x, new_x) == 1
    lowest = np.where(among, times.min(0), ends.min(0)) - _LIMIT_SLACK
    highest = np.minimum(times.max(0) + _LIMIT_SLACK, (times - steps).max(0) + _WORK_SLACK)
    return lowest, np.where(among, highest, ends.max(0) + _LIMIT_SLACK)


def _shapes(x: np.ndarray) -> np.ndarray:
    return np.log(_SERIAL_SHARES + (1 - _SERIAL_SHARES) * np.exp(-x)[:, :, None])


def _share_odds(length: np.ndarray, priors: Priors) -> np.ndarray:
    """Student-t with 3 degrees, in the logit of the serial share."""
    usual = (priors.serial_logit + priors.serial_logit_by_length * length).clip(-3, 0.5)
    return (3 + ((_SERIAL_LOGITS - usual) / _SERIAL_LOGIT_SD) ** 2) ** -2


def _cliffs(x: np.ndarray, at: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """No cliff, then each height between each pair of neighbouring sizes.

    Gives their heights, their odds, and the chance that each size in `at` is on the slow side.
    """
    gaps = np.diff(x).clip(1e-9)
    slow = ((x[:, None, 1:] - at[:, :, None]) / gaps[:, None]).clip(0, 1)
    each = len(_CLIFF_HEIGHTS)
    return (
        np.insert(np.tile(_CLIFF_HEIGHTS, gaps.shape[1]), 0, 0),
        np.insert(gaps.repeat(each, 1) * _CLIFF_ODDS / each, 0, 1, axis=1),
        np.insert(slow.repeat(each, 2), 0, 0, axis=2),
    )


def _misfit(residuals: np.ndarray, steps: np.ndarray, inverse: np.ndarray) -> np.ndarray:
    """The squared Mahalanobis length of the residuals less the step, as jobs x cliffs x serial shares."""
    scaled = inverse @ residuals
    of_steps, of_residuals = (steps * (inverse @ steps)).sum(1), (residuals * scaled).sum(1)
    return of_steps[:, :, None] + of_residuals[:, None] - 2 * steps.swapaxes(1, 2) @ scaled


def _likelihood(misfit: np.ndarray, count: int) -> np.ndarray:
    """Against each job's best fit, so that it cannot underflow."""
    best = misfit.min((1, 2), keepdims=True)
    return ((_TAIL_DEGREES + best) / (_TAIL_DEGREES + misfit)) ** ((_TAIL_DEGREES + count - 1) / 2)


def _either_side(fast: np.ndarray, slow: np.ndarray, slow_chance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The time with about the least percentage error, and how far the range must reach from it to hold both sides.

    That time is the median after each side's chance is divided by its time; squared odds round off the median's jump.
    A side comes into the range as its chance rises from 5% to 15%.
    """
    drop = slow - fast
    for_slow = (slow_chance * np.exp(-drop)) ** 2
    share = for_slow / (for_slow + (1 - slow_chance) ** 2)
    likely = ((np.array([1 - slow_chance, slow_chance]) - 0.05) / 0.1).clip(0, 1)
    return fast + share * drop, likely * np.array([share, 1 - share]) * drop.clip(0)


def _average(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return (values * weights).sum(2) / np.maximum(weights.sum(2), 1e-300)


def _covariance(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    distance = np.sqrt(3) * abs(a[:, :, None] - b[:, None, :]) / _WIGGLE_LENGTH
    return _FREE_LEVEL + _WIGGLE_SD**2 * (1 + distance) * np.exp(-distance)


def _plausible(x: np.ndarray, y: np.ndarray, new_x: np.ndarray, middle: np.ndarray) -> np.ndarray:
    """Never expect more than a proportional gain from a larger size, nor a smaller one to beat every run so far."""
    proportional = y[:, -1:] - (new_x - x[:, -1:])
    return np.maximum(middle, np.choose(side(x, new_x), [y.min(1, keepdims=True), -np.inf, proportional]))
