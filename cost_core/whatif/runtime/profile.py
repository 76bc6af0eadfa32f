"""Where a run's paid capacity went, from its event log."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cost_core.records.spark_log import Outcome, SparkLog, held_over_time
from cost_core.report_table import Table

LABELS = {
    "work": "Useful work",
    "driver_only": "Driver-only time",
    "skew": "Skew",
    "stragglers": "Stragglers",
    "tiny_tasks": "Tiny tasks",
    "spill": "Spill",
    "failed_tasks": "Failed and killed tasks",
    "unused_slots": "Too few tasks for the slots",
    "driver": "The driver, while tasks run",
}
_SLOW_RATIO = 2
_SLOW_MARGIN_MS = 1000
_TINY_MS = 200
_SPILL_BYTES_PER_MS = 50_000  # assumed: written at 100 MB/s, and read back as fast
_SMALL_FILE_BYTES = 8 * 2**20
_MANY_FILES = 1000
_STARTUP_MS = 60_000
_TIMELINE_POINTS = 600


@dataclass(frozen=True)
class Profile:
    shares: dict[str, float]  # of the paid capacity-time, for each key of `LABELS`; they add up to 1
    stages: Table
    timeline: Table  # `at_ms` since the start, and the mean `executors`, `slots` and `running_tasks` from then on
    driver_only_ms: int
    input_bytes: int
    spilled_bytes: int
    files_read: int | None
    mean_file_bytes: float | None
    many_small_files: bool


def profile(log: SparkLog) -> Profile:
    tasks = log.tasks[np.argsort(log.tasks["stage"], kind="stable")]
    by_stage = np.split(tasks, np.searchsorted(tasks["stage"], np.arange(len(log.stages) + 1)))[1:-1]
    rows = [_stage_row(log, position, own) for position, own in enumerate(by_stage)]
    slot_ms, driver_only_ms = _idle_slot_ms(log, rows)
    slot_ms |= _busy_slot_ms(tasks, rows)
    paid_ms = sum(slot_ms.values())
    files, mean_file_bytes = _files(log)
    return Profile(
        shares={kind: slot_ms[kind] / paid_ms if paid_ms else float(kind == "driver_only") for kind in LABELS},
        stages=Table(_STAGE_COLUMNS, rows),
        timeline=_timeline(log),
        driver_only_ms=driver_only_ms,
        input_bytes=sum(row["input_bytes"] for row in rows),
        spilled_bytes=sum(row["spilled_bytes"] for row in rows),
        files_read=log.files_read,
        mean_file_bytes=mean_file_bytes,
        many_small_files=files >= _MANY_FILES and mean_file_bytes is not None and mean_file_bytes < _SMALL_FILE_BYTES,
    )


_STAGE_COLUMNS = (
    *("stage_id", "attempt", "name", "start_ms", "end_ms", "task_count", "median_task_ms", "longest_task_ms"),
    *("input_bytes", "spilled_bytes", "problem", "tail_ms"),
)


def _stage_row(log: SparkLog, position: int, tasks: np.ndarray) -> dict:
    """A stage's figures. `tail_ms` is how long it waited for its slow tasks alone."""
    stage = log.stages[position]
    done = tasks[tasks["outcome"] == Outcome.SUCCEEDED]
    task_ms = done["end_ms"] - done["start_ms"]
    median_ms, longest_ms = _middle(task_ms), int(task_ms.max(initial=0))
    spilled_bytes, slow_ms = (
        int(tasks["spilled_bytes"].sum()),
        max(_SLOW_RATIO * median_ms, median_ms + _SLOW_MARGIN_MS),
    )
    problem, tail_ms = "spill" if spilled_bytes else None, 0
    if longest_ms > slow_ms:
        tail_from_ms = max(done["end_ms"][task_ms <= slow_ms].max(), done["start_ms"][task_ms > slow_ms].min())
        tail_ms = max(0, stage.end_ms - int(tail_from_ms)) if stage.finished else 0
    if tail_ms > _SLOW_MARGIN_MS / 2:
        read_bytes = done["input_bytes"] + done["shuffle_read_bytes"]
        problem = "skew" if read_bytes[task_ms.argmax()] > _SLOW_RATIO * _middle(read_bytes) else "stragglers"
    elif median_ms < _TINY_MS and len(done) > 2 * log.slots:
        problem = "tiny_tasks"
    figures = (len(tasks), median_ms, longest_ms, int(tasks["input_bytes"].sum()), spilled_bytes, problem, tail_ms)
    place = (stage.stage_id, stage.attempt, stage.name, stage.start_ms, stage.end_ms)
    return dict(zip(_STAGE_COLUMNS, (*place, *figures), strict=True))


def _middle(values: np.ndarray) -> int:
    return int(np.sort(values)[(len(values) - 1) // 2]) if len(values) else 0


def _busy_slot_ms(tasks: np.ndarray, rows: list[dict]) -> dict[str, float]:
    task_ms = (tasks["end_ms"] - tasks["start_ms"]).astype(float)
    succeeded = tasks["outcome"] == Outcome.SUCCEEDED
    run_ms = np.minimum(tasks["run_ms"], task_ms)
    tiny = np.array([row["problem"] == "tiny_tasks" for row in rows], bool)[tasks["stage"]] & (task_ms < _TINY_MS)
    lost = {
        "failed_tasks": float(task_ms[~succeeded].sum()),
        "tiny_tasks": float((task_ms - run_ms)[succeeded & tiny].sum()),
        "spill": float(np.minimum(tasks["spilled_bytes"] / _SPILL_BYTES_PER_MS, run_ms / 2)[succeeded].sum()),
    }
    return lost | {"work": float(task_ms.sum()) - sum(lost.values())}


def _idle_slot_ms(log: SparkLog, rows: list[dict]) -> tuple[dict[str, float], int]:
    """Give each idle moment of each slot to one cause. Also returns the time in which no task ran."""
    task_spans = np.column_stack([log.tasks["start_ms"], log.tasks["end_ms"]])
    held = _paid_executors(log)
    tails = {
        kind: [(row["end_ms"] - row["tail_ms"], row["end_ms"]) for row in rows if row["problem"] == kind]
        for kind in ("skew", "stragglers")
    }
    # A log that stops in mid-stage lacks the tasks that were running, so that stage's slots are not called idle.
    unseen = [(stage.start_ms, stage.end_ms) for stage in log.stages if not stage.finished and log.duration_ms is None]
    edges: tuple[Any, ...] = (task_spans, held[:, :2], *tails.values(), unseen, [0, log.span_ms])
    times_ms = np.unique(np.concatenate([np.ravel(each) for each in edges]))
    starts_ms, lengths_ms = times_ms[:-1], np.diff(times_ms)
    running, unknown = _level(task_spans, starts_ms), _level(unseen, starts_ms) > 0
    idle_ms = (_level(held[:, :2], starts_ms, held[:, 2]) - running).clip(0) * lengths_ms * ~unknown
    driver_ms = lengths_ms * (0 if (log.app_id or "").startswith("local-") else log.executor_slots) * ~unknown
    quiet = (running == 0) & ~unknown
    causes = np.select([quiet, *(_level(spans, starts_ms) > 0 for spans in tails.values())], [0, 1, 2], 3)
    by_cause = np.bincount(causes, idle_ms + driver_ms * quiet, 4).tolist()
    slot_ms = dict(zip(("driver_only", *tails, "unused_slots"), by_cause, strict=True))
    return slot_ms | {"driver": float(driver_ms[~quiet].sum())}, int(lengths_ms[quiet].sum())


def _paid_executors(log: SparkLog) -> np.ndarray:
    """Rows of start, end and slots. Glue without auto scaling bills every worker from the start."""
    held = np.array(
        [(each.start_ms, each.end_ms, each.slots) for each in log.executors] or [(0, log.span_ms, log.slots)]
    )
    if (log.run_id or "").startswith("jr_") and np.ptp(held[:, 0]) < _STARTUP_MS and held[:, 1].min() == log.span_ms:
        held[:, 0] = 0
    return held


def _level(spans: np.ndarray | list[tuple[int, int]], at_ms: np.ndarray, amounts: np.ndarray | int = 1) -> np.ndarray:
    starts_ms, ends_ms = np.reshape(spans, (-1, 2)).T
    times_ms, totals = held_over_time(starts_ms, ends_ms, amounts)
    return np.append(0, totals)[times_ms.searchsorted(at_ms, "right")]


def _timeline(log: SparkLog) -> Table:
    edges_ms = np.unique(np.linspace(0, log.span_ms, _TIMELINE_POINTS + 1).round())

    def means(starts_ms: np.ndarray, ends_ms: np.ndarray, amounts: np.ndarray | int = 1) -> list[float]:
        times_ms, totals = held_over_time(np.append(starts_ms, 0), np.append(ends_ms, 0), amounts)
        area = np.interp(edges_ms, times_ms, np.append(0, (totals[:-1] * np.diff(times_ms)).cumsum()))
        return (np.diff(area) / np.diff(edges_ms)).round(3).tolist()

    starts_ms, ends_ms, slots = _paid_executors(log).T
    columns = {
        "at_ms": edges_ms[:-1].astype(int).tolist(),
        "executors": means(starts_ms, ends_ms),
        "slots": means(starts_ms, ends_ms, np.append(slots, 0)),
        "running_tasks": means(log.tasks["start_ms"], log.tasks["end_ms"]),
    }
    return Table(tuple(columns), [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)])


def _files(log: SparkLog) -> tuple[int, float | None]:
    """How many files were read, and their mean size. Outside Spark SQL's scans, a small file is a task of its own."""
    if log.files_read:
        return log.files_read, (log.file_bytes or float(log.tasks["input_bytes"].sum())) / log.files_read
    reads = log.tasks[log.tasks["input_bytes"] > 0]
    if not len(reads):
        return 0, None
    widest = reads[reads["stage"] == np.bincount(reads["stage"]).argmax()]
    return len(widest), float(widest["input_bytes"].mean())
