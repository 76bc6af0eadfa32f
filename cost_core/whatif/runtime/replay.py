"""Runtime from one event log, by running its tasks again on another number of task slots."""

import numpy as np

from cost_core.records.spark_log import SparkLog, held_over_time
from cost_core.whatif.runtime.estimate import MEMORY_CLIFF, MOST_INFLATION, Estimate, doublings, require_capacity
from cost_core.whatif.runtime.schedule import Schedule, schedule
from cost_core.whatif.runtime.stage_graph import steps_of

_REPEAT_NOISE = 1.08
_USUAL_INFLATION = 1.25
_CLIFF_AFTER_SPILLING = 1.4


class Replay:
    """A log made ready to replay. Of an incomplete log it replays only the part that is there."""

    def __init__(self, log: SparkLog) -> None:
        self.log = log
        self.slots = max(log.slots, 1)
        self._steps, self._closing_ms = steps_of(log)
        self._followers: list[list[int]] = [[] for _ in self._steps]
        for position, step in enumerate(self._steps):
            for earlier in step.waits_for:
                self._followers[earlier].append(position)
        own = self._schedule(self.slots)
        self._own_ms = own.end_ms + self._closing_ms
        self._driver_ms = min(self._idle_ms(own), log.span_ms)
        self._spilled = bool(log.tasks["spilled_bytes"].any())

    @property
    def own_error(self) -> float:
        """The error at the log's own size, which predictions correct for: -0.03 is 3% short."""
        return self._own_ms / self.log.span_ms - 1 if self.log.span_ms else 0.0

    def predict(self, slots: int) -> Estimate:
        """The application's duration, from its start to its end, on this many task slots."""
        require_capacity(slots)
        ms = self._corrected_ms(self._schedule(slots))
        up, down = doublings(self.slots, slots)
        driver_ms, observed_ms = min(self._driver_ms, ms), self.log.span_ms
        if up:
            unsplit_ms, split_ms = self._partition_doubt_ms(slots)
            high_ms = min(driver_ms + (ms - driver_ms + unsplit_ms) * MOST_INFLATION**up, observed_ms)
            low_ms = max(ms - split_ms, driver_ms + (observed_ms - driver_ms) * self.slots / slots)
        else:
            high_ms = driver_ms + (ms - driver_ms) * (_CLIFF_AFTER_SPILLING if self._spilled else MEMORY_CLIFF) ** down
            low_ms = max(driver_ms + (ms - driver_ms) / _USUAL_INFLATION**down, observed_ms)
        doubt = _REPEAT_NOISE + abs(self.own_error) * min(1, up + down)
        return Estimate(ms, min(low_ms, ms) / doubt, max(high_ms, ms) * doubt).scaled(1 / 1000)

    def executor_seconds(self, slots: int, executor_slots: int | None = None, idle_seconds: float = 60) -> float:
        """What auto scaling up to `slots` would hold: at least one executor, each let go after `idle_seconds` idle."""
        require_capacity(slots)
        run = self._schedule(slots)
        times_ms, running = held_over_time(np.array(run.task_starts_ms), np.array(run.task_ends_ms))
        extra = (np.ceil(running / (executor_slots or self.log.executor_slots)).astype(int) - 1).clip(0)
        extra_ms = _held_ms(times_ms, extra, idle_seconds * 1000, run.end_ms + self._closing_ms)
        total_ms = self._corrected_ms(run)
        return (total_ms + min(extra_ms, total_ms * int(extra.max(initial=0)))) / 1000

    def _schedule(self, slots: int) -> Schedule:
        return schedule(self._steps, self._followers, slots, slots / self.slots)

    def _corrected_ms(self, run: Schedule) -> float:
        """Time that the replay misses, such as executors arriving late, is the same at any size."""
        ms = run.end_ms + self._closing_ms
        return ms + self.log.span_ms - self._own_ms if self.own_error <= 0 else ms / (1 + self.own_error)

    def _idle_ms(self, run: Schedule) -> float:
        times_ms, running = held_over_time(np.array(run.task_starts_ms), np.array(run.task_ends_ms))
        return self._own_ms - float(np.diff(times_ms)[running[:-1] > 0].sum())

    def _partition_doubt_ms(self, slots: int) -> tuple[float, float]:
        """The time added if no stage is cut finer on the larger cluster, and saved if all are that might be."""
        unsplit_ms = split_ms = 0.0
        for step in self._steps:
            if step.may_follow_size and len(step.task_ms) not in self.log.elastic_partitions:
                at_stake_ms = max(0, step.task_ms.max() - step.task_ms.sum() / slots)
                unsplit_ms += at_stake_ms * step.follows_size
                split_ms += at_stake_ms * (not step.follows_size)
        return float(unsplit_ms), float(split_ms)


def _held_ms(times_ms: np.ndarray, needed: np.ndarray, linger_ms: float, end_ms: float) -> float:
    """The area under a step function that ends at 0, when each unit is kept for a while after it is last needed."""
    before = np.append(0, needed)[:-1]
    moves = abs(needed - before)
    unit = np.repeat(np.minimum(before, needed) - moves.cumsum() + moves, moves) + np.arange(moves.sum())
    order = np.argsort(unit, kind="stable")
    taken_ms, freed_ms = np.repeat(times_ms, moves)[order].reshape(-1, 2).T
    unit = unit[order][::2]
    next_ms = np.where(np.append(unit, -1)[1:] == unit, np.append(taken_ms, 0)[1:], end_ms)
    return float((np.minimum(freed_ms + linger_ms, next_ms) - taken_ms).sum())
