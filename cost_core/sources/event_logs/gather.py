"""Gathers one application's events, a line at a time."""

import re
import struct
from collections.abc import Callable
from typing import Any

import msgspec

from cost_core.records.spark_log import TASK, Outcome
from cost_core.sources.event_logs import events
from cost_core.sources.event_logs.environment import Environment, read_environment

_NAME = re.compile(rb'\{"Event": ?"([\w.$]+)"')
_FILE_METRIC = re.compile(rb' of files(?: read)?", ?"accumulatorId": ?(\d{1,18})')
_pack_task = struct.Struct(f"<{TASK.itemsize // 8}q").pack
_decode_name = msgspec.json.Decoder(events.Named).decode
_NO_METRICS = events.TaskMetrics()
_SQL = b"org.apache.spark.sql.execution.ui.SparkListener"
_PLANS = (_SQL + b"SQLExecutionStart", _SQL + b"SQLAdaptiveExecutionUpdate")

StageKey = tuple[int, int]  # its id and attempt


class Gathered:
    """What the lines so far have said, with Spark's own times."""

    def __init__(self) -> None:
        self.spark_version: str | None = None
        self.environment = Environment()
        self.start: events.ApplicationStart | None = None
        self.has_second_application = False
        self.ended_ms: int | None = None
        self.last_job_end_ms = 0
        self.jobs: list[events.JobStart] = []
        self.failed_job_count = 0
        self.stage_positions: dict[StageKey, int] = {}
        self.stages: dict[StageKey, events.StageInfo] = {}
        self.finished_stages: set[StageKey] = set()
        self.added: dict[str, events.ExecutorChange] = {}
        self.removed_ms: dict[str, int] = {}
        self.tasks = bytearray()
        self.file_counts: dict[int, int | None] = {}  # by accumulator
        self.file_bytes: dict[int, int | None] = {}

    def add(self, line: bytes) -> bool:
        """Take in one line, and say whether it could be read."""
        try:
            named = _NAME.match(line)
            name = named[1] if named else _decode_name(line.removeprefix(b"\xef\xbb\xbf")).event.encode()
            if handler := _HANDLERS.get(name):
                handler[1](self, handler[0](line if named else line.removeprefix(b"\xef\xbb\xbf")))
            elif name in _PLANS:
                self._plan(line)
            elif name == b"SparkListenerEnvironmentUpdate" and self.ended_ms is None:
                self.environment = read_environment(line)
        except msgspec.DecodeError, UnicodeError, RecursionError:
            return False
        return bool(handler) or line[-8:].rstrip().endswith(b"}")

    def _log_start(self, event: events.LogStart) -> None:
        self.spark_version = event.spark_version

    def _application_start(self, event: events.ApplicationStart) -> None:
        self.has_second_application = self.start is not None
        self.start = self.start or event

    def _application_end(self, event: events.ApplicationEnd) -> None:
        self.ended_ms = event.timestamp

    def _executor_added(self, event: events.ExecutorChange) -> None:
        self.added[event.executor_id] = event

    def _executor_removed(self, event: events.ExecutorChange) -> None:
        self.removed_ms.setdefault(event.executor_id, event.timestamp)

    def _job_start(self, event: events.JobStart) -> None:
        self.jobs.append(event)

    def _job_end(self, event: events.JobEnd) -> None:
        self.last_job_end_ms = max(self.last_job_end_ms, event.completion_time)
        self.failed_job_count += event.job_result.result == "JobFailed"

    def _stage_submitted(self, event: events.StageChange) -> StageKey:
        key = event.stage_info.stage_id, event.stage_info.stage_attempt_id
        self.stage_positions.setdefault(key, len(self.stage_positions))
        self.stages[key] = event.stage_info
        return key

    def _stage_completed(self, event: events.StageChange) -> None:
        self.finished_stages.add(self._stage_submitted(event))

    def _task_end(self, event: events.TaskEnd) -> None:
        info, metrics, reason = event.task_info, event.task_metrics or _NO_METRICS, event.task_end_reason.reason
        if info.killed or reason == "TaskKilled":
            outcome = Outcome.KILLED
        else:
            outcome = Outcome.FAILED if info.failed or reason != "Success" else Outcome.SUCCEEDED
        self.tasks += _pack_task(
            self.stage_positions.setdefault((event.stage_id, event.stage_attempt_id), len(self.stage_positions)),
            info.index,
            info.launch_time,
            info.finish_time,
            metrics.executor_run_time,
            outcome,
            info.speculative,
            metrics.input_metrics.bytes_read,
            metrics.shuffle_read_metrics.remote_bytes_read + metrics.shuffle_read_metrics.local_bytes_read,
            metrics.disk_bytes_spilled,
            metrics.output_metrics.bytes_written + metrics.shuffle_write_metrics.shuffle_bytes_written,
        )

    def _plan(self, line: bytes) -> None:
        """A query plan names the accumulators in which the driver later reports the files that it scans."""
        for found in _FILE_METRIC.finditer(line):
            if line.endswith(b'"number', 0, found.start()):
                self.file_counts.setdefault(int(found[1]), None)
            elif line.endswith(b'"size', 0, found.start()):
                self.file_bytes.setdefault(int(found[1]), None)

    def _driver_metrics(self, event: events.DriverMetrics) -> None:
        for accumulator, value in event.updates:
            for metric in (self.file_counts, self.file_bytes):
                if accumulator in metric:
                    metric[accumulator] = max(value, 0)


_HANDLERS: dict[bytes, tuple[Callable[[bytes], Any], Callable[[Gathered, Any], object]]] = {
    name: (msgspec.json.Decoder(fields).decode, handle)
    for name, fields, handle in (
        (b"SparkListenerLogStart", events.LogStart, Gathered._log_start),
        (b"SparkListenerApplicationStart", events.ApplicationStart, Gathered._application_start),
        (b"SparkListenerApplicationEnd", events.ApplicationEnd, Gathered._application_end),
        (b"SparkListenerExecutorAdded", events.ExecutorChange, Gathered._executor_added),
        (b"SparkListenerExecutorRemoved", events.ExecutorChange, Gathered._executor_removed),
        (b"SparkListenerJobStart", events.JobStart, Gathered._job_start),
        (b"SparkListenerJobEnd", events.JobEnd, Gathered._job_end),
        (b"SparkListenerStageSubmitted", events.StageChange, Gathered._stage_submitted),
        (b"SparkListenerStageCompleted", events.StageChange, Gathered._stage_completed),
        (b"SparkListenerTaskEnd", events.TaskEnd, Gathered._task_end),
        (_SQL + b"DriverAccumUpdates", events.DriverMetrics, Gathered._driver_metrics),
    )
}
