"""Time cut into equal steps, and sums over them."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cost_core import times

Series = NDArray[np.float64]

_MOST_STEPS = 140_000  # a quarter of a year, by the minute
_STEP_MINUTES = (1, 2, 5, 10, 30, 60)  # each divides a day


@dataclass(frozen=True)
class Grid:
    start_ms: int
    step_ms: int
    size: int
    first_day: date  # of the period, which days are counted from
    day_count: int

    @classmethod
    def over(cls, from_ms: int, to_ms: int, first_day: date, last_day: date) -> Grid:
        """Steps that cover a stretch of time, as far as it lies in the period."""
        from_ms, to_ms = max(from_ms, times.to_ms(first_day)), min(to_ms, times.to_ms(last_day) + times.DAY_MS)
        minutes = next((each for each in _STEP_MINUTES if to_ms - from_ms <= each * 60_000 * _MOST_STEPS), 60)
        step_ms = minutes * 60_000
        start_ms = from_ms // step_ms * step_ms
        size = max(1, -((start_ms - to_ms) // step_ms))
        return cls(start_ms, step_ms, size, first_day, (last_day - first_day).days + 1)

    @cached_property
    def at_ms(self) -> NDArray[np.int64]:
        return self.start_ms + np.arange(self.size) * self.step_ms

    @cached_property
    def day(self) -> NDArray[np.int64]:
        """Each step's day, counted from the period's first."""
        return (self.at_ms - times.to_ms(self.first_day)) // times.DAY_MS

    def steps(self, minutes: float) -> int:
        return int(np.ceil(minutes * 60_000 / self.step_ms))

    def step_of(self, at_ms: NDArray) -> NDArray[np.int64]:
        return np.clip((at_ms - self.start_ms) // self.step_ms, 0, self.size - 1).astype(np.int64)

    def level(self, from_ms: NDArray, to_ms: NDArray, heights: NDArray | float = 1.0) -> Series:
        """The mean in each step of intervals that are stacked on each other."""
        rises = np.zeros(self.size + 2)
        for edge_ms, sign in ((from_ms, 1), (to_ms, -1)):
            part, whole = np.modf(np.clip((edge_ms - self.start_ms) / self.step_ms, 0, self.size))
            rises += sign * np.bincount(whole.astype(int), heights * (1 - part), self.size + 2)
            rises += sign * np.bincount(whole.astype(int) + 1, heights * part, self.size + 2)
        return np.maximum(rises.cumsum()[: self.size].round(5), 0)

    def covered(self, from_ms: NDArray, to_ms: NDArray) -> Series:
        """The part of each step that lies in at least one interval."""
        order = np.argsort(from_ms)
        reach = np.maximum.accumulate(to_ms[order])
        return self.level(np.maximum(from_ms[order], np.r_[0, reach][:-1]), reach)

    def daily_hours(self, level: Series) -> Series:
        return np.bincount(self.day, level, self.day_count).astype(float) * (self.step_ms / 3_600_000)


def recent_peak(series: Series, steps: int) -> Series:
    """The highest value of each step and the `steps` before it."""
    peak, reach = series.copy(), 0
    while reach < min(steps, len(series)):
        shift = min(reach + 1, steps - reach)
        peak[shift:] = np.maximum(peak[shift:], peak[:-shift])
        reach += shift
    return peak


def backlog(demand: Series, capacity: Series) -> Series:
    """The work that still waits at the end of each step."""
    excess = (demand - capacity).cumsum()
    return excess - np.minimum(np.minimum.accumulate(excess), 0)


def ratio(above: NDArray | float, below: NDArray | float, otherwise: float = 0) -> Series:
    return np.divide(above, below, out=np.full(np.broadcast(above, below).shape, float(otherwise)), where=below != 0)
