"""What is kept of a Spark event log, and its encoding as `EventLog.content`.

Times are milliseconds since the application started, and lie between 0 and `SparkLog.span_ms`. No Spark property,
query or error text is kept, because those hold secrets.
"""

from enum import IntEnum
lazy from compression import zstd

import msgspec
import numpy as np


class Outcome(IntEnum):
    SUCCEEDED = 0
    FAILED = 1
    KILLED = 2


TASK = np.dtype(
    [
        (name, "<i8")
        for name in (
            "stage",  # a position in `SparkLog.stages`
            "partition",
            "start_ms",
            "end_ms",
            "run_ms",  # in the job's own code; the rest of the task's time is overhead
            "outcome",
            "speculative",
            "input_bytes",
            "shuffle_read_bytes",
            "spilled_bytes",  # to disk
            "written_bytes",  # output and shuffle
        )
    ]
)


class Stage(msgspec.Struct, frozen=True, gc=False):
    """One attempt at a stage that ran."""

    stage_id: int
    attempt: int
    name: str  # the call site, such as `save at job.py:12`
    parent_ids: tuple[int, ...]
    job_id: int | None
    job_start_ms: int | None
    start_ms: int
    end_ms: int
    finished: bool  # False when the log stops first


class Executor(msgspec.Struct, frozen=True, gc=False):
    slots: int
    start_ms: int
    end_ms: int


class SparkLog(msgspec.Struct, frozen=True, kw_only=True):
    app_id: str | None = None
    attempt: str | None = None
    app_name: str | None = None
    spark_version: str | None = None
    run_id: str | None = None
    cluster: str | None = None
    started_ms: int | None = None  # UTC epoch
    duration_ms: int | None = None  # None without both the application's start and its end
    span_ms: int = 0  # the time that the log covers
    job_count: int = 0
    failed_job_count: int = 0
    slots: int = 0  # the most task slots held at once
    executor_slots: int = 1  # of the usual executor
    task_cpus: int = 1  # the cores in a slot
    elastic_partitions: tuple[int, ...] = ()  # partition counts that Glue derived from the number of workers
    fixed_partitions: tuple[int, ...] = ()  # partition counts that are settings, whatever the cluster's size
    files_read: int | None = None  # by Spark SQL's file scans
    file_bytes: int | None = None
    unreadable_lines: int = 0
    problems: tuple[str, ...] = ()  # sentences on what is missing or damaged
    stages: tuple[Stage, ...] = ()  # in order of start
    executors: tuple[Executor, ...] = ()
    packed_tasks: bytes = b""

    @property
    def tasks(self) -> np.ndarray:
        """Every attempt at a task that ended, as an array of `TASK`."""
        return np.frombuffer(self.packed_tasks, TASK)

    @property
    def task_count(self) -> int:
        return len(self.packed_tasks) // TASK.itemsize

    @property
    def stage_count(self) -> int:
        return len({stage.stage_id for stage in self.stages if stage.finished})


def encode(log: SparkLog) -> bytes:
    return zstd.compress(msgspec.msgpack.encode(log))


def decode(content: bytes) -> SparkLog:
    return msgspec.msgpack.decode(zstd.decompress(content), type=SparkLog)


def held_over_time(
    starts: np.ndarray, ends: np.ndarray, amounts: np.ndarray | int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """The times at which the total of some overlapping spans changes, and that total from each time on."""
    each = np.broadcast_to(amounts, len(starts))
    times, position = np.unique(np.concatenate([starts, ends]), return_inverse=True)
    return times, np.cumsum(np.bincount(position, np.concatenate([each, -each]), len(times)))
