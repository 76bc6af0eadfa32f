"""A log's stages as steps to schedule: what each waits for, and the tasks that it runs."""

from dataclasses import dataclass
from heapq import heappop, heappush

import numpy as np

from cost_core.records.spark_log import Outcome, SparkLog, Stage

_SHORTEST_RECUT_MS = 20
_MOST_RECUT_TASKS = 20_000
_SPLIT_BYTES = 4 * 2**20  # Spark cuts files no finer than this


@dataclass(frozen=True)
class Step:
    priority: tuple[int, int]  # Spark serves the earliest job first, and its earliest stage
    waits_for: tuple[int, ...]  # positions of earlier steps
    gap_ms: int  # the driver's time from then to the first task
    closing_ms: int  # from the last task to the stage's end
    task_ms: np.ndarray  # in order of launch
    overhead_ms: float  # of a typical task, which cutting it finer does not shrink
    follows_size: bool  # its number of tasks follows the cluster's size
    may_follow_size: bool

    def tasks_at(self, scale: float) -> np.ndarray:
        """The tasks on a cluster `scale` times the size."""
        count = len(self.task_ms)
        if not self.follows_size or scale == 1:
            return self.task_ms
        # A task far slower than the rest has a hot key or a slow host, and stays slow however the others are cut.
        usual_ms = np.minimum(self.task_ms, 2 * np.median(self.task_ms))
        work_ms = (usual_ms - self.overhead_ms).clip(0)
        most = max(count, min(work_ms.sum() // _SHORTEST_RECUT_MS, _MOST_RECUT_TASKS))
        new_count = int(min(max(round(count * scale), 1), most))
        done_ms = np.interp(np.linspace(0, count, new_count + 1), np.arange(count + 1), np.append(0, work_ms.cumsum()))
        recut_ms = np.diff(done_ms) + self.overhead_ms
        np.add.at(recut_ms, np.arange(count) * new_count // count, self.task_ms - usual_ms)
        return recut_ms


def steps_of(log: SparkLog) -> tuple[list[Step], int]:
    """The steps, and the driver's time after the last of them."""
    tasks = log.tasks
    tasks = tasks[np.lexsort((tasks["partition"], tasks["start_ms"], tasks["stage"]))]
    bounds = np.searchsorted(tasks["stage"], np.arange(len(log.stages) + 1)).tolist()
    by_start = np.argsort(tasks["start_ms"])
    starts_ms, busy_until_ms = (
        tasks["start_ms"][by_start],
        np.append(0, np.maximum.accumulate(tasks["end_ms"][by_start])),
    )
    steps = []
    for position, (stage, waits_for) in enumerate(zip(log.stages, _dependencies(log.stages), strict=True)):
        own = tasks[bounds[position] : bounds[position + 1]]
        gap_ms = stage.start_ms - max((log.stages[each].end_ms for each in waits_for), default=0)
        last_ms = stage.start_ms
        if len(own):
            # Waiting while nothing else runs is for executors to start, not for a free slot.
            first_ms, last_ms = int(own["start_ms"][0]), int(own["end_ms"].max())
            gap_ms += max(0, first_ms - max(stage.start_ms, int(busy_until_ms[starts_ms.searchsorted(first_ms)])))
        task_ms = _time_by_partition(own, stage.end_ms)
        follows, may_follow = _follows_size(log, stage, own, len(task_ms))
        steps.append(
            Step(
                priority=(stage.start_ms if stage.job_start_ms is None else stage.job_start_ms, stage.stage_id),
                waits_for=waits_for,
                gap_ms=gap_ms,
                closing_ms=max(0, stage.end_ms - last_ms),
                task_ms=task_ms,
                overhead_ms=_overhead_ms(own, task_ms) if follows else 0,
                follows_size=follows,
                may_follow_size=may_follow,
            )
        )
    return steps, log.span_ms - max((stage.end_ms for stage in log.stages), default=0)


def _dependencies(stages: tuple[Stage, ...]) -> list[tuple[int, ...]]:
    """What each stage waited for.

    A log names a stage's parents, but not why the driver started a job. That is taken to be the job that ended last
    before it, with any others that nothing has waited for yet. So jobs on separate threads stay separate.
    """
    feeds_a_stage = {(stage.job_id, parent) for stage in stages for parent in stage.parent_ids}
    running: list[tuple[int, int]] = []
    ended: dict[int, int] = {}
    just_ended: list[int] = []
    causes: list[int] = []
    found = []
    for position, stage in enumerate(stages):
        while running and running[0][0] <= stage.start_ms:
            done = heappop(running)[1]
            ended[stages[done].stage_id] = done
            if (stages[done].job_id, stages[done].stage_id) not in feeds_a_stage:
                just_ended.append(done)
        parents = [ended[parent] for parent in stage.parent_ids if parent in ended]
        if stage.attempt:
            parents += list(ended.values())[-1:]
        if not any(stages[parent].job_id == stage.job_id for parent in parents):
            causes, just_ended = just_ended or causes, []
            parents += causes
        found.append(tuple(set(parents)))
        heappush(running, (stage.end_ms, position))
    return found


def _time_by_partition(tasks: np.ndarray, stage_end_ms: int) -> np.ndarray:
    """Each partition's time: retries add up, and a speculative copy ends the wait for the first attempt."""
    starts_ms, ends_ms = tasks["start_ms"], np.minimum(tasks["end_ms"], stage_end_ms)
    task_ms = np.maximum(ends_ms - starts_ms, 0).astype(float)
    if not (tasks["outcome"].any() or tasks["speculative"].any()) or tasks["partition"].min() < 0:
        return task_ms
    _, first, partition = np.unique(tasks["partition"], return_index=True, return_inverse=True)
    succeeded = tasks["outcome"] == Outcome.SUCCEEDED
    done_ms = np.full(len(first), stage_end_ms)
    np.minimum.at(done_ms, partition[succeeded], ends_ms[succeeded])
    return np.minimum(np.bincount(partition, task_ms), (done_ms - starts_ms[first]).clip(0))[np.argsort(first)]


def _overhead_ms(tasks: np.ndarray, task_ms: np.ndarray) -> float:
    if not tasks["run_ms"].any():
        return 0
    return float(np.clip(np.median(tasks["end_ms"] - tasks["start_ms"] - tasks["run_ms"]), 0, task_ms.min()))


def _follows_size(log: SparkLog, stage: Stage, tasks: np.ndarray, count: int) -> tuple[bool, bool]:
    """Whether a stage would have another number of tasks on another cluster: probably, and possibly."""
    if not count or not stage.finished:
        return False, False
    if count in log.elastic_partitions:
        return True, True
    if count in log.fixed_partitions and (stage.parent_ids or count != 200):
        return False, False
    if count < 0.85 * log.slots:
        return False, False
    # File scans and adaptive shuffles aim at one task a slot, and land near it.
    divisible = tasks["input_bytes"].sum() + tasks["shuffle_read_bytes"].sum() > count * _SPLIT_BYTES
    follows = count > 1 and (count == log.slots or (divisible and count <= 1.15 * log.slots))
    return bool(follows), bool(follows or divisible or count % max(log.slots, 1) == 0)
