"""Turns gathered events into a `SparkLog` whose times are in order, whatever was lost or damaged."""

import re
import statistics
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cost_core.records.spark_log import TASK, Executor, SparkLog, Stage, held_over_time
from cost_core.sources.event_logs import events
from cost_core.sources.event_logs.environment import find_run
from cost_core.sources.event_logs.gather import Gathered

_CALL_SITE = re.compile(r"[\w$]{1,60} at [\w$<>./-]{1,200}:\d{1,9}")  # any other stage name may be a query
_MAX_NAME_LENGTH = 500
_MAX_SPAN_MS = 366 * 86_400_000


@dataclass(frozen=True)
class _Window:
    start_ms: int
    end_ms: int

    def offset(self, at_ms: int) -> int:
        return min(max(at_ms, self.start_ms), self.end_ms) - self.start_ms


def assemble(seen: Gathered, path: str, unreadable_lines: int, problems: list[str]) -> SparkLog:
    tasks = np.frombuffer(seen.tasks, TASK)
    start = seen.start or events.ApplicationStart(0)
    complete = 0 < start.timestamp <= (seen.ended_ms or 0) <= start.timestamp + _MAX_SPAN_MS
    window = _Window(start.timestamp, seen.ended_ms or 0) if complete else _window(seen, tasks, start.timestamp)
    backwards = _place_tasks(tasks, window)
    stages = _stages(seen, tasks, window)
    executors = _executors(seen, window)
    slots = _peak_slots(executors, tasks)
    run_id, cluster = find_run(seen.environment, start.app_id or "", start.app_name or "", path)
    settings = {seen.environment.default_parallelism or 0, seen.environment.shuffle_partitions} - {0}
    on_glue = (run_id or "").startswith("jr_")
    elastic = {count for count in settings if on_glue and count != 200 and slots <= count <= 4 * slots}
    return SparkLog(
        app_id=_short(start.app_id),
        attempt=_short(start.app_attempt_id),
        app_name=_short(start.app_name),
        spark_version=_short(seen.spark_version),
        run_id=run_id,
        cluster=cluster,
        started_ms=window.start_ms or None,
        duration_ms=window.offset(window.end_ms) if complete else None,
        span_ms=window.offset(window.end_ms),
        job_count=len(seen.jobs),
        failed_job_count=seen.failed_job_count,
        slots=slots,
        executor_slots=statistics.mode([each.slots for each in executors] or [1]),
        task_cpus=seen.environment.task_cpus,
        elastic_partitions=tuple(sorted(elastic)),
        fixed_partitions=tuple(sorted(settings - elastic)),
        files_read=_total(seen.file_counts),
        file_bytes=_total(seen.file_bytes),
        unreadable_lines=unreadable_lines,
        problems=(*problems, *_problems(seen, complete, unreadable_lines, backwards)),
        stages=stages,
        executors=executors,
        packed_tasks=tasks.tobytes(),
    )


def _short(text: str | None) -> str | None:
    return text[:_MAX_NAME_LENGTH] if text else None


def _total(by_accumulator: dict[int, int | None]) -> int | None:
    reported = [value for value in by_accumulator.values() if value is not None]
    return min(sum(reported), 2**62) if reported else None


def _problems(seen: Gathered, complete: bool, unreadable_lines: int, backwards: int) -> Iterator[str]:
    if unreadable_lines:
        yield f"Skipped {unreadable_lines:,} damaged or overlong line{'s' * (unreadable_lines > 1)}."
    if seen.start is None:
        yield "The application's start is missing, so its duration is unknown and the figures cover only a part."
    elif seen.ended_ms is None:
        yield "The log is incomplete (cut off, or still running), so the figures cover only the part that it holds."
    elif not complete:
        yield "The application's start and end times do not fit together, so its duration is unknown."
    if backwards:
        yield f"Tasks with impossible times count as taking none: {backwards:,}."


def _window(seen: Gathered, tasks: np.ndarray, started_ms: int) -> _Window:
    """The time that an incomplete log covers, leaving out times that are far from all the others."""
    others = [started_ms, seen.ended_ms or 0, seen.last_job_end_ms, *seen.removed_ms.values()]
    others += [job.submission_time for job in seen.jobs] + [each.timestamp for each in seen.added.values()]
    others += [at or 0 for stage in seen.stages.values() for at in (stage.submission_time, stage.completion_time)]
    times = np.concatenate([others, tasks["start_ms"], tasks["end_ms"]])
    if not len(times := times[times > 0]):
        return _Window(0, 0)
    times = times[abs(times - np.quantile(times, 0.5, method="lower")) <= _MAX_SPAN_MS]
    return _Window(started_ms if started_ms in times else int(times.min()), int(times.max()))


def _place_tasks(tasks: np.ndarray, window: _Window) -> int:
    """Move the tasks into the window, and count those whose times cannot be right."""
    backwards = (tasks["end_ms"] < tasks["start_ms"]) | (tasks["start_ms"] < window.start_ms)
    tasks["start_ms"][backwards] = tasks["end_ms"][backwards] = np.maximum(tasks["start_ms"], tasks["end_ms"])[
        backwards
    ]
    for name in ("start_ms", "end_ms"):
        tasks[name] = tasks[name].clip(window.start_ms, window.end_ms) - window.start_ms
    for name in ("run_ms", "input_bytes", "shuffle_read_bytes", "spilled_bytes", "written_bytes"):
        tasks[name] = tasks[name].clip(0)
    return int(backwards.sum())


def _stages(seen: Gathered, tasks: np.ndarray, window: _Window) -> tuple[Stage, ...]:
    """The stages in order of start. Renumbers the tasks to match."""
    span_ms = window.offset(window.end_ms)
    first_ms, last_ms = np.full(len(seen.stage_positions), span_ms), np.zeros(len(seen.stage_positions), np.int64)
    np.minimum.at(first_ms, tasks["stage"], tasks["start_ms"])
    np.maximum.at(last_ms, tasks["stage"], tasks["end_ms"])
    jobs = {stage_id: job for job in reversed(seen.jobs) for stage_id in job.stage_ids}
    stages = []
    for key, first, last in zip(seen.stage_positions, first_ms.tolist(), last_ms.tolist(), strict=True):
        info, job = seen.stages.get(key) or events.StageInfo(*key), jobs.get(key[0])
        still_running = key in seen.stages and key not in seen.finished_stages and seen.ended_ms is None
        end_ms = window.offset(info.completion_time) if info.completion_time else span_ms if still_running else last
        start_ms = min(first, window.offset(info.submission_time) if info.submission_time else end_ms)
        stages.append(
            Stage(
                *key,
                name=info.stage_name if _CALL_SITE.fullmatch(info.stage_name) else "",
                parent_ids=info.parent_ids,
                job_id=job.job_id if job else None,
                job_start_ms=window.offset(job.submission_time) if job else None,
                start_ms=start_ms,
                end_ms=max(start_ms, end_ms),
                finished=key in seen.finished_stages,
            )
        )
    order = sorted(range(len(stages)), key=lambda at: (stages[at].start_ms, stages[at].stage_id))
    tasks["stage"] = np.argsort(order)[tasks["stage"]]
    return tuple(stages[at] for at in order)


def _executors(seen: Gathered, window: _Window) -> tuple[Executor, ...]:
    return tuple(
        Executor(
            slots=max(1, added.executor_info.total_cores // seen.environment.task_cpus),
            start_ms=window.offset(added.timestamp),
            end_ms=window.offset(max(added.timestamp, seen.removed_ms.get(name, window.end_ms))),
        )
        for name, added in seen.added.items()
        if added.executor_info.total_cores
    )


def _peak_slots(executors: tuple[Executor, ...], tasks: np.ndarray) -> int:
    """By the executors, or by the tasks that ran at once where the log has lost its executors."""
    if executors:
        starts, ends, slots = np.array([(e.start_ms, max(e.end_ms, e.start_ms + 1), e.slots) for e in executors]).T
        return int(held_over_time(starts, ends, slots)[1].max())
    return int(held_over_time(tasks["start_ms"], tasks["end_ms"])[1].max(initial=min(1, len(tasks))))
