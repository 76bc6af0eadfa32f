"""Runtime from Glue's metrics of one run: the executors that it needed, or how busy its workers were."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cost_core.errors import InputError
from cost_core.whatif.runtime.estimate import (
    LEAST_INFLATION,
    MEMORY_CLIFF,
    MOST_INFLATION,
    Estimate,
    doublings,
    require_capacity,
)

_NOISE = 1.15
_SATURATED = 0.85


@dataclass(frozen=True)
class Demand:
    """A run as equal slices of time, each with the executors that it could have kept busy."""

    seconds: float
    executors: float
    slice_seconds: float  # whatever time the slices leave over is the driver's
    needed: np.ndarray
    # The share of each slice's work that may instead have come in bursts able to fill any number of executors.
    bursty: np.ndarray

    def predict(self, executors: float) -> Estimate:
        require_capacity(executors)
        steady, bursts = self._stretch(executors)
        likely = steady + self.bursty * (bursts - steady)
        other = np.where(self.bursty > 0, bursts, steady)
        low, high = np.minimum(steady, other), np.maximum(steady, other)
        up, down = doublings(self.executors, executors)
        if up:
            used = np.log2(np.clip(self.needed, self.executors, executors) / self.executors)
            used = np.where(self.bursty > 0, up, used)
            likely, high = np.minimum(likely * LEAST_INFLATION**used, 1), np.minimum(high * MOST_INFLATION**used, 1)
            # Needed executors count the queue, which drains: its head says how wide the stage could have run.
            low = np.minimum(low, np.where(self.needed > self.executors, self._busy / min(executors, self.peak), 1))
        else:
            low, high = np.maximum(low / LEAST_INFLATION**down, 1), high * MEMORY_CLIFF**down
        return Estimate(self._seconds(likely), self._seconds(low) / _NOISE, self._seconds(high) * _NOISE)

    def executor_seconds(self, executors: float) -> float:
        """What auto scaling up to `executors` would hold if it followed demand at once, and kept at least one."""
        seconds = self.predict(executors).seconds
        extra_seconds = float((np.ceil(self._busy) - 1).sum()) * self.slice_seconds
        return min(seconds * executors, self.seconds + extra_seconds)

    @property
    def peak(self) -> float:
        """The most executors that the run asked for. Utilisation cannot show more than it had."""
        return float(self.needed.max())

    @property
    def _busy(self) -> np.ndarray:
        return np.clip(self.needed, min(1, self.executors), self.executors)

    def _stretch(self, executors: float) -> tuple[np.ndarray, np.ndarray]:
        """Each slice's new length over its old: if its demand was steady, and if it came in bursts."""
        share = np.minimum(self.needed / self.executors, 1)
        steady = self._busy / np.minimum(np.maximum(self.needed, self._busy), executors)
        return steady, 1 - share + share * self.executors / executors

    def _seconds(self, stretch: np.ndarray) -> float:
        return self.seconds + float((stretch - 1).sum()) * self.slice_seconds


def from_needed_executors(
    seconds: float, executors: float, needed: Sequence[float], step_seconds: float = 30
) -> Demand:
    """From `numberMaxNeededExecutors` every `step_seconds`. `executors` is the most that were active."""
    points = _points(seconds, executors, needed)
    return Demand(seconds, executors, min(step_seconds, seconds / len(points)), points, np.zeros(len(points)))


def from_utilization(seconds: float, executors: float, utilization: Sequence[float]) -> Demand:
    """From `workerUtilization` (0 to 1) at even steps over a run of fixed size, or from its mean alone."""
    points = _points(seconds, executors, utilization).clip(0, 1)
    bursty = np.where(points >= _SATURATED, 0.8, 0.5 if len(points) == 1 else 0.25)
    return Demand(seconds, executors, seconds / len(points), points * executors, bursty)


def _points(seconds: float, executors: float, values: Sequence[float]) -> np.ndarray:
    require_capacity(executors)
    points = np.asarray(values, float)
    points = points[np.isfinite(points)].clip(0)
    if not len(points) or not seconds > 0:
        raise InputError(
            "The run has no metrics to predict from. Turn on the job's metrics, run it, and collect again."
        )
    return points
