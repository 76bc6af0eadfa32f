"""A Gaussian process for log runtime over log size, for many jobs at once.

Its mean is serial + parallel / size, averaged over how much of the job is serial. Long jobs are expected to be
more parallel. Around that lies a Matern 3/2 wiggle. A job whose observed sizes stray from the formula, as at a memory
cliff, gets a wider range than one that follows it.
"""

from functools import cache

import msgspec
import numpy as np

from cost_core.home import DATA

PRIORS_FILE = DATA / "runtime_priors.json"
_SERIAL_LOGITS = np.linspace(-7, 4, 23)
_SERIAL_SHARES = 1 / (1 + np.exp(-_SERIAL_LOGITS))
_REFERENCE_SECONDS = 600
_TAIL_DEGREES = 8  # Student-t errors, so that one odd size does not decide the shape
_SLOPE_LIMITS = (-0.05, 1.5)  # time falls as size to a power between these
_LIMIT_SLACK = 0.12
_FREE_LEVEL = 100.0  # a variance wide enough to leave the level to the data


class Priors(msgspec.Struct, frozen=True):
    serial_logit: float  # of a ten-minute run
    serial_logit_by_length: float  # for each unit of log seconds
    serial_logit_sd: float
    wiggle_sd: float
    wiggle_length: float
    noise_sd: float
    # The rest shape only the range.
    usual_fit_weight: float = 1  # how many observed sizes the usual smoothness counts for
    wiggle_weight: float = 1  # against the doubt about the serial share
    widening_by_length: float = 0  # long runs hide more cliffs
    # How many times the doubt the range reaches down and up: below, between and above the observed sizes.
    reach: tuple[tuple[float, float], ...] = ((1.645, 1.645),) * 3


@cache
def fitted_priors() -> Priors:
    return msgspec.json.decode(PRIORS_FILE.read_bytes(), type=Priors)


def posterior(
    x: np.ndarray, y: np.ndarray, noise: np.ndarray, new_x: np.ndarray, priors: Priors
) -> tuple[np.ndarray, np.ndarray]:
    """The mean of log seconds, and its doubt downwards and upwards, at `new_x`, given log seconds `y` at log sizes `x`.

    Each array has a row for each job. `noise` is the variance of each `y`.
    """
    centre, level = x.mean(1, keepdims=True), y.mean(1, keepdims=True)
    x, new_x, y = x - centre, new_x - centre, y - level
    count = x.shape[1]
    inverse = np.linalg.inv(_covariance(x, x, priors) + noise[:, :, None] * np.eye(count))
    residuals = y[:, :, None] - _shapes(x)
    residuals -= (offsets := residuals.mean(1, keepdims=True))
    misfit = (residuals * (inverse @ residuals)).sum(1)

    length = level - np.log(_REFERENCE_SECONDS)
    usual_logit = priors.serial_logit + priors.serial_logit_by_length * length
    log_weights = -2 * np.log(3 + ((_SERIAL_LOGITS - usual_logit.clip(-3, 0.5)) / priors.serial_logit_sd) ** 2)  # t, 3
    log_weights -= (_TAIL_DEGREES + count - 1) / 2 * np.log(_TAIL_DEGREES + misfit)
    weights = np.exp(log_weights - log_weights.max(1, keepdims=True))
    weights /= weights.sum(1, keepdims=True)

    cross = _covariance(new_x, x, priors)
    gain = cross @ inverse
    curves = _shapes(new_x) + offsets + gain @ residuals
    mean = (curves @ weights[:, :, None])[..., 0]
    off = curves - mean[:, :, None]
    by_shape = 2 * np.array([(part**2 @ weights[:, :, None])[..., 0] for part in (off.clip(max=0), off.clip(0))])
    by_wiggle = (_FREE_LEVEL + priors.wiggle_sd**2 + priors.noise_sd**2 - (gain * cross).sum(2)).clip(0)
    weight = priors.usual_fit_weight
    roughness = (weight + (weights * misfit).sum(1, keepdims=True)) / (weight + count - 1)
    roughness *= priors.wiggle_weight * np.exp(priors.widening_by_length * length.clip(-1, 1))
    return _plausible(x, y, new_x, mean) + level, np.sqrt(by_shape + roughness * by_wiggle)


def side(x: np.ndarray, new_x: np.ndarray) -> np.ndarray:
    """0 below a job's observed sizes, 1 among them and 2 above."""
    return 1 - (new_x < x.min(1, keepdims=True)) + (new_x > x.max(1, keepdims=True))


def limits(x: np.ndarray, y: np.ndarray, new_x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How low and high a range may go outside the observed sizes, however little is known."""
    nearest = abs(new_x[:, :, None] - x[:, None, :]).argmin(2)
    step, edge = new_x - np.take_along_axis(x, nearest, 1), np.take_along_axis(y, nearest, 1)
    ends = edge - step * np.reshape(_SLOPE_LIMITS, (2, 1, 1))
    slack = np.where(side(x, new_x) == 1, np.inf, _LIMIT_SLACK)
    return ends.min(0) - slack, ends.max(0) + slack


def _shapes(x: np.ndarray) -> np.ndarray:
    return np.log(_SERIAL_SHARES + (1 - _SERIAL_SHARES) * np.exp(-x)[:, :, None])


def _covariance(a: np.ndarray, b: np.ndarray, priors: Priors) -> np.ndarray:
    distance = np.sqrt(3) * abs(a[:, :, None] - b[:, None, :]) / priors.wiggle_length
    return _FREE_LEVEL + priors.wiggle_sd**2 * (1 + distance) * np.exp(-distance)


def _plausible(x: np.ndarray, y: np.ndarray, new_x: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Never expect more than a proportional gain from a larger size, nor a smaller one to beat every run so far."""
    largest = x.argmax(1)[:, None]
    proportional = np.take_along_axis(y, largest, 1) - (new_x - np.take_along_axis(x, largest, 1))
    floor = np.choose(side(x, new_x), [y.min(1, keepdims=True), -np.inf, proportional])
    return np.maximum(mean, floor)
