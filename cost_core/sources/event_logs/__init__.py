"""Spark event logs: plain or compressed files, rolling folders, and zips of either."""

from collections.abc import Iterator
from pathlib import Path

from cost_core.errors import InputError
from cost_core.records import Batch, EventLog
from cost_core.records.spark_log import TASK, SparkLog, encode
from cost_core.sources.context import Context
from cost_core.sources.event_logs.assemble import assemble
from cost_core.sources.event_logs.codecs import DAMAGE, unpacked
from cost_core.sources.event_logs.gather import Gathered
from cost_core.sources.event_logs.parts import UNREADABLE, Part, logs_in

MAX_LINE_BYTES = 64 * 2**20
MAX_UNREADABLE_LINES = 100_000
MAX_TASKS = 5_000_000
MAX_LOG_BYTES = 50 * 2**30
MAX_EXPANSION = 500  # real logs shrink 10 to 50 times
ALWAYS_ALLOWED_BYTES = 2**30


def is_event_log(path: Path) -> bool:
    """Whether a file, a rolling folder or all of a zip holds Spark events, going by the first bytes."""
    try:
        with logs_in(path) as logs:
            return bool(logs) and all(parts[0].holds_events() for parts in logs)
    except UNREADABLE:
        return False


def read_event_log(path: Path, context: Context, batch: Batch) -> None:
    """Add a record for each application in a path, and a note for whatever is missing or damaged."""
    for log in read_logs(path):
        on_yarn = (log.run_id or "").startswith("application_")
        record = EventLog(
            app_id=log.app_id,
            attempt=log.attempt,
            app_name=log.app_name,
            run_id=log.run_id,
            cluster=log.cluster or (context.cluster if on_yarn else None),
            started_ms=log.started_ms,
            duration_ms=log.duration_ms,
            task_count=log.task_count,
            content=encode(log),
        )
        batch.add([record])
        batch.notes += log.problems


def read_logs(path: Path) -> Iterator[SparkLog]:
    """The applications in a path: one, except in a zip of several."""
    if not is_event_log(path):
        raise InputError(
            f"{path} is not a Spark event log, or its start is damaged. Give a log as Spark wrote it (plain, gzip, "
            "zstd, lz4 or snappy), an eventlog_v2_ folder, or a zip of those."
        )
    try:
        with logs_in(path) as logs:
            yield from map(_read, logs)
    except UNREADABLE as problem:
        raise InputError(f"Cannot read {path}: {problem}. Copy the log again.") from None


def _read(parts: list[Part]) -> SparkLog:
    seen, unreadable = Gathered(), 0
    problems = []
    if len(parts) <= parts[-1].number - parts[0].number:
        problems.append("Parts of the rolling log are missing, so their tasks are left out.")
    if parts[0].path.suffix == ".compact":
        problems.append("The log was compacted, so its earlier jobs are left out.")
    for line in _lines(parts, problems):
        if not seen.add(line):
            unreadable += 1
            if unreadable > MAX_UNREADABLE_LINES:
                raise _too_much(parts, f"has over {MAX_UNREADABLE_LINES:,} lines that are not Spark events")
        elif len(seen.tasks) > MAX_TASKS * TASK.itemsize:
            raise _too_much(parts, f"has over {MAX_TASKS:,} tasks")
        elif seen.has_second_application:
            problems.append("Only the first application in the file was read. Keep each log in a file of its own.")
            break
    return assemble(seen, str(parts[0].path), unreadable, problems)


def _lines(parts: list[Part], problems: list[str]) -> Iterator[bytes]:
    """The lines that are not blank. An overlong one comes empty, to be counted as unreadable."""
    allowed = min(MAX_LOG_BYTES, max(ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * sum(part.size_bytes for part in parts)))
    left = allowed
    for part in parts:
        try:
            with part.open() as stream:
                read_line, starts_line = unpacked(stream).readline, True
                while line := read_line(MAX_LINE_BYTES):
                    left -= max(len(line), 1024)  # so that a flood of short lines is refused as quickly
                    if left < 0:
                        raise _too_much(parts, f"unpacks to over {allowed / 2**30:,.0f} GB")
                    if starts_line and not line.isspace():
                        yield line if len(line) < MAX_LINE_BYTES else b""
                    starts_line = line.endswith(b"\n")
        except DAMAGE:
            problems.append(f"{part.path.name} is cut off or damaged, and was read up to that point.")


def _too_much(parts: list[Part], cause: str) -> InputError:
    return InputError(f"{parts[0].path} {cause}, which is past the limit. Check the file, or use a shorter run's log.")
