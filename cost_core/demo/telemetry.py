"""Glue metrics and Spark event logs for a job's latest runs."""

import heapq
from collections.abc import Iterator
from typing import Any

import numpy as np

from cost_core.demo.definition import Job
from cost_core.pricing import catalog
from cost_core.records import EventLog, Metric, spark_log

_STEP_MS = 30_000
_MOST_POINTS = 240
_START_UP_MS = 20_000
# For each stage: its name, tasks for each slot, and how many times longer its first task takes than the others.
_STAGES = {
    "skew": (("parquet at job.py:31", 6, 1), ("join at job.py:58", 3, 16), ("save at job.py:74", 2, 1)),
    "small-files": (("json at job.py:18", 40, 1), ("save at job.py:42", 4, 1)),
}
_SMALL_FILE_BYTES = 90_000


def metrics(job: Job, run: dict[str, Any], rng: np.random.Generator) -> Iterator[Metric]:
    executors = catalog.glue_worker(run["worker_type"]).executors(run["workers"])
    at_ms = np.arange(run["started_ms"] + _STEP_MS, run["observed_ms"] + 1, _STEP_MS)[-_MOST_POINTS:]
    share = np.array(job.demand)[np.arange(len(at_ms)) * len(job.demand) // max(1, len(at_ms))]
    needed = np.maximum(1, np.round(share * executors * rng.lognormal(0, 0.04, len(at_ms))))
    active = np.minimum(needed, executors) if job.auto_scaling else np.full(len(at_ms), executors)
    series = {
        "needed_executors": needed,
        "active_executors": active,
        "worker_utilization": np.minimum(needed / active, 1) * 0.95,
    }
    for name, values in series.items():
        for instant, value in zip(at_ms.tolist(), values.tolist(), strict=True):
            yield Metric(job_name=job.name, run_id=run["run_id"], name=name, at_ms=instant, value=value)


def event_log(job: Job, run: dict[str, Any], rng: np.random.Generator) -> EventLog:
    worker = catalog.glue_worker(run["worker_type"])
    executors, span_ms = worker.executors(run["workers"]), run["observed_ms"] - run["started_ms"] - _START_UP_MS
    slots, plan = executors * worker.slots_per_executor, _STAGES[job.event_log or ""]
    tasks = _tasks(plan, slots, span_ms, run["input_bytes"], rng)
    stages = []
    for number, (name, _, _) in enumerate(plan):
        own = tasks[tasks["stage"] == number]
        start_ms, end_ms = int(own["start_ms"].min()), int(own["end_ms"].max())
        parents = (number - 1,) if number else ()
        stages.append(spark_log.Stage(number, 0, name, parents, 0, _START_UP_MS, start_ms, end_ms, True))
    file_bytes = _SMALL_FILE_BYTES if job.event_log == "small-files" else 128 * 2**20
    named: dict[str, Any] = {
        "app_id": f"spark-application-{run['started_ms']}",
        "app_name": job.name,
        "run_id": run["run_id"],
        "started_ms": run["started_ms"] + _START_UP_MS,
        "duration_ms": span_ms,
    }
    log = spark_log.SparkLog(
        spark_version="3.5.4",
        span_ms=span_ms,
        job_count=1,
        slots=slots,
        executor_slots=worker.slots_per_executor,
        files_read=run["input_bytes"] // file_bytes,
        file_bytes=run["input_bytes"],
        stages=tuple(stages),
        executors=(spark_log.Executor(worker.slots_per_executor, 0, span_ms),) * executors,
        packed_tasks=tasks.tobytes(),
        **named,
    )
    return EventLog(task_count=len(tasks), content=spark_log.encode(log), **named)


def _tasks(
    plan: tuple[tuple[str, int, int], ...], slots: int, span_ms: int, input_bytes: int, rng: np.random.Generator
) -> np.ndarray:
    """Run each stage's tasks on the first free slot, then stretch the whole to the run's time."""
    rows, clock = [], 0.0
    for stage, (_, waves, skew) in enumerate(plan):
        lengths = rng.lognormal(0, 0.12, waves * slots)
        lengths[0] *= skew
        free = [clock] * slots
        for partition, length in enumerate(lengths):
            rows.append((stage, partition, free[0], free[0] + length, input_bytes * length / lengths.sum()))
            heapq.heapreplace(free, free[0] + length)
        clock = max(free)
    stages, partitions, starts, ends, read_bytes = np.array(rows).T
    scale = (span_ms - 2 * _START_UP_MS) / clock
    tasks = np.zeros(len(rows), spark_log.TASK)
    tasks["stage"], tasks["partition"] = stages, partitions
    tasks["start_ms"], tasks["end_ms"] = _START_UP_MS + starts * scale, _START_UP_MS + ends * scale
    tasks["run_ms"] = (tasks["end_ms"] - tasks["start_ms"]) * 0.97
    tasks["input_bytes"] = np.where(stages == 0, read_bytes, 0)
    tasks["shuffle_read_bytes"] = np.where(stages == 0, 0, read_bytes * 0.4)
    tasks["written_bytes"] = read_bytes * 0.4
    return tasks
