"""Spark event logs, reduced to what replay and the profile need."""

from cost_core.records.base import Record


class EventLog(Record, kw_only=True):
    table = "event_logs"

    app_id: str | None = None
    attempt: str | None = None
    app_name: str | None = None
    run_id: str | None = None  # the run that the log names
    cluster: str | None = None
    started_ms: int | None = None
    duration_ms: int | None = None
    task_count: int = 0
    content: bytes
