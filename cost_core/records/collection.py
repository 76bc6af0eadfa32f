"""What the collector keeps about its own work. It lands in the same publish as the rows that it describes."""

from cost_core.records.base import Record


class Checkpoint(Record, kw_only=True):
    """Where to resume. The latest row for a key counts."""

    table = "checkpoints"

    key: str
    value: str


class SourceStatus(Record, kw_only=True):
    """How one attempt to collect one source ended."""

    table = "source_status"

    source: str
    account: str | None = None
    region: str | None = None
    at_ms: int
    problem: str | None = None
