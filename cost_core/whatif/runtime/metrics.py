"""Runtime from Glue's metrics of one run: the executors that it needed, or how busy its workers were."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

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
    bursty: np.ndarray | None = None

    def predict(self, executors: float) -> Estimate:
        require_capacity(executors)
        likely, low, high = self._stretch(executors)
        up, down = doublings(self.executors, executors)
        if up:
            used = np.minimum(self._usable_doublings, up)
            likely, high = np.minimum(likely * LEAST_INFLATION**used, 1), np.minimum(high * MOST_INFLATION**used, 1)
            # Needed executors count the queue, which drains: its head says how wide the stage could have run.
            low = np.minimum(np.minimum(low, 1), self._busy_if_queued / min(executors, max(self.peak, self.executors)))
        elif down:
            low, high = np.maximum(low / LEAST_INFLATION**down, 1), high * MEMORY_CLIFF**down
        return Estimate(self._seconds(likely), self._seconds(low) / _NOISE, self._seconds(high) * _NOISE)

    def executor_seconds(self, executors: float) -> float:
        """What auto scaling up to `executors` would hold if it followed demand at once, and kept at least one."""
        seconds = self.predict(executors).seconds
        extra_seconds = float((np.ceil(self._busy) - 1).sum()) * self.slice_seconds
        return min(seconds * executors, self.seconds + extra_seconds)

    @cached_property
    def peak(self) -> float:
        """The most executors that the run asked for. Utilisation cannot show more than it had."""
        return float(self.needed.max())

    @cached_property
    def _busy(self) -> np.ndarray:
        return np.minimum(self._wanted, self.executors)

    @cached_property
    def _wanted(self) -> np.ndarray:
        return np.maximum(self.needed, min(1, self.executors))

    @cached_property
    def _busy_if_queued(self) -> np.ndarray:
        return np.where(self.needed > self.executors, self._busy, np.inf)

    @cached_property
    def _usable_doublings(self) -> np.ndarray:
        queued = np.log2(np.maximum(self.needed / self.executors, 1))
        return queued if self.bursty is None else queued + np.inf

    def _stretch(self, executors: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each slice's new length over its old: likely, low and high, between steady demand and bursts."""
        steady = self._busy / np.minimum(self._wanted, executors)
        if self.bursty is None:
            return steady, steady, steady
        bursts = 1 + np.minimum(self.needed, self.executors) * (1 / executors - 1 / self.executors)
        return steady + self.bursty * (bursts - steady), np.minimum(steady, bursts), np.maximum(steady, bursts)

    def _seconds(self, stretch: np.ndarray) -> float:
        return self.seconds + (float(np.add.reduce(stretch)) - len(stretch)) * self.slice_seconds


def from_needed_executors(
    seconds: float, executors: float, needed: Sequence[float], step_seconds: float = 30
) -> Demand:
    """From `numberMaxNeededExecutors` every `step_seconds`. `executors` is the most that were active."""
    points = _points(seconds, executors, needed)
    return Demand(seconds, executors, min(step_seconds, seconds / len(points)), points)


def from_utilization(seconds: float, executors: float, utilization: Sequence[float]) -> Demand:
    """From `workerUtilization` (0 to 1) at even steps over a run of fixed size, or from its mean alone."""
    points = _points(seconds, executors, utilization).clip(0, 1)
    bursty = np.where(points >= _SATURATED, 0.8, 0.5 if len(points) == 1 else 0.25)
    return Demand(seconds, executors, seconds / len(points), points * executors, bursty)


def _points(seconds: float, executors: float, values: Sequence[float]) -> np.ndarray:
    require_capacity(executors)
    points = np.asarray(values, float)
    points = np.maximum(points[np.isfinite(points)], 0)
    if not len(points) or not seconds > 0:
        raise InputError(
            "The run has no metrics to predict from. Turn on the job's metrics, run it, and collect again."
        )
    return points
