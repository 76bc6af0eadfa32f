"""Spark's first-in, first-out scheduler, on a fixed number of task slots."""

from collections.abc import Sequence
from dataclasses import dataclass
from heapq import heappop, heappush, heapreplace
from math import inf

import numpy as np

from cost_core.whatif.runtime.stage_graph import Step

_MANY_TASKS = 1000
_WAVES_KEPT = 4


@dataclass(frozen=True)
class Schedule:
    end_ms: float
    task_starts_ms: list[float]
    task_ends_ms: list[float]


def schedule(steps: Sequence[Step], followers: Sequence[Sequence[int]], slots: int, scale: float) -> Schedule:
    """Run the steps. Whenever a slot comes free, it goes to the first in priority of the steps that are ready."""
    queues = [_coarsened(step.tasks_at(scale), slots).tolist()[::-1] for step in steps]
    free_ms = [0.0] * max(1, min(slots, sum(map(len, queues))))
    blockers = [len(step.waits_for) for step in steps]
    clock_ms = [0.0] * len(steps)  # when a step's last blocker ends; once it is ready, when its last task does
    coming = sorted((float(step.gap_ms), at) for at, step in enumerate(steps) if not step.waits_for)
    ready: list[tuple[tuple[int, int], int]] = []
    starts_ms: list[float] = []
    ends_ms: list[float] = []
    now_ms = 0.0
    while coming or ready:
        now_ms = max(now_ms, free_ms[0], 0 if ready else coming[0][0])
        while coming and coming[0][0] <= now_ms:
            ready_ms, at = heappop(coming)
            clock_ms[at] = ready_ms
            heappush(ready, (steps[at].priority, at))
        at = ready[0][1]
        queue, last_ms, next_ready_ms = queues[at], clock_ms[at], coming[0][0] if coming else inf
        while queue and free_ms[0] < next_ready_ms:
            if free_ms[0] > now_ms:
                now_ms = free_ms[0]
            end_ms = now_ms + queue.pop()
            heapreplace(free_ms, end_ms)
            starts_ms.append(now_ms)
            ends_ms.append(end_ms)
            if end_ms > last_ms:
                last_ms = end_ms
        clock_ms[at] = last_ms
        if not queue:
            heappop(ready)
            clock_ms[at] += steps[at].closing_ms
            for follower in followers[at]:
                clock_ms[follower] = max(clock_ms[follower], clock_ms[at])
                blockers[follower] -= 1
                if not blockers[follower]:
                    heappush(coming, (clock_ms[follower] + steps[follower].gap_ms, follower))
    return Schedule(max(clock_ms, default=0), starts_ms, ends_ms)


def _coarsened(task_ms: np.ndarray, slots: int) -> np.ndarray:
    """Merge the early waves of a stage of very many short tasks. Only the last waves decide when it ends."""
    if len(task_ms) < max(_MANY_TASKS, 4 * _WAVES_KEPT * slots):
        return task_ms
    early_ms, late_ms = np.split(task_ms, [-_WAVES_KEPT * slots])
    merged_ms = early_ms.sum() / (_WAVES_KEPT * slots)
    if early_ms.max() > merged_ms:
        return task_ms
    return np.append(np.full(_WAVES_KEPT * slots, merged_ms), late_ms)
