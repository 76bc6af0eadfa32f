"""A Gaussian process for log runtime over log size, for many jobs at once.

Its mean is serial + parallel / size, averaged over how much of the job is serial. Long jobs are expected to be
more parallel. Around that lie a change of slope and a Matern 3/2 wiggle, whose common scale is itself uncertain: so a
job that follows the formula is trusted to go on following it, and one with a cliff is not.
"""

from functools import cache

import msgspec
import numpy as np

from cost_core.home import DATA

PRIORS_FILE = DATA / "runtime_priors.json"
_SERIAL_LOGITS = np.linspace(-7, 4, 23)
_SERIAL_SHARES = 1 / (1 + np.exp(-_SERIAL_LOGITS))
_REFERENCE_SECONDS = 600
_FREE_LEVEL = 100.0  # a variance wide enough to leave the level to the data


class Priors(msgspec.Struct, frozen=True):
    serial_logit: float  # of a ten-minute run
    serial_logit_by_length: float  # for each unit of log seconds
    serial_logit_sd: float
    slope_sd: float
    wiggle_sd: float
    wiggle_length: float
    noise_sd: float
    tail_degrees: float  # of freedom: the fewer, the more jobs differ in how smooth they are
    # How many standard deviations the range reaches down and up: below, between and above the observed sizes.
    reach: tuple[tuple[float, float], ...] = ((1.645, 1.645),) * 3


@cache
def fitted_priors() -> Priors:
    return msgspec.json.decode(PRIORS_FILE.read_bytes(), type=Priors)


def posterior(
    x: np.ndarray, y: np.ndarray, noise: np.ndarray, new_x: np.ndarray, priors: Priors
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and standard deviation of log seconds at `new_x`, given log seconds `y` at log sizes `x`.

    Each array has a row for each job. `noise` is the variance of each `y`.
    """
    centre, level = x.mean(1, keepdims=True), y.mean(1, keepdims=True)
    x, new_x, y = x - centre, new_x - centre, y - level
    count = x.shape[1]
    inverse = np.linalg.inv(_covariance(x, x, priors) + noise[:, :, None] * np.eye(count))
    residuals = y[:, :, None] - _shapes(x)
    residuals -= (offsets := residuals.mean(1, keepdims=True))
    misfit = priors.tail_degrees + (residuals * (inverse @ residuals)).sum(1)

    usual_logit = priors.serial_logit + priors.serial_logit_by_length * (level - np.log(_REFERENCE_SECONDS))
    degrees = priors.tail_degrees + count - 1
    log_weights = -(((_SERIAL_LOGITS - usual_logit.clip(-6, 3)) / priors.serial_logit_sd) ** 2) / 2
    log_weights -= degrees / 2 * np.log(misfit)
    weights = np.exp(log_weights - log_weights.max(1, keepdims=True))
    weights /= weights.sum(1, keepdims=True)

    cross = _covariance(new_x, x, priors)
    gain = cross @ inverse
    curves = _shapes(new_x) + offsets + gain @ residuals
    mean = (curves @ weights[:, :, None])[..., 0]
    between_shapes = (curves**2 @ weights[:, :, None])[..., 0] - mean**2
    alone = _FREE_LEVEL + (priors.slope_sd * new_x) ** 2 + priors.wiggle_sd**2 + priors.noise_sd**2
    scale = (weights * misfit).sum(1, keepdims=True) / degrees
    variance = between_shapes + scale * (alone - (gain * cross).sum(2))
    return _plausible(x, y, new_x, mean) + level, np.sqrt(variance.clip(0))


def side(x: np.ndarray, new_x: np.ndarray) -> np.ndarray:
    """0 below a job's observed sizes, 1 among them and 2 above."""
    return 1 - (new_x < x.min(1, keepdims=True)) + (new_x > x.max(1, keepdims=True))


def _shapes(x: np.ndarray) -> np.ndarray:
    return np.log(_SERIAL_SHARES + (1 - _SERIAL_SHARES) * np.exp(-x)[:, :, None])


def _covariance(a: np.ndarray, b: np.ndarray, priors: Priors) -> np.ndarray:
    a, b = a[:, :, None], b[:, None, :]
    distance = np.sqrt(3) * abs(a - b) / priors.wiggle_length
    return _FREE_LEVEL + priors.slope_sd**2 * a * b + priors.wiggle_sd**2 * (1 + distance) * np.exp(-distance)


def _plausible(x: np.ndarray, y: np.ndarray, new_x: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Never expect more than a proportional gain from a larger size, nor a smaller one to beat every run so far."""
    largest = x.argmax(1)[:, None]
    proportional = np.take_along_axis(y, largest, 1) - (new_x - np.take_along_axis(x, largest, 1))
    floor = np.choose(side(x, new_x), [y.min(1, keepdims=True), -np.inf, proportional])
    return np.maximum(mean, floor)
