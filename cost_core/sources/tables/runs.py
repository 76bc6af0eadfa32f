"""The runs table: history kept elsewhere, one row a run."""

from cost_core.pricing.catalog import glue_workers
from cost_core.records import Run
from cost_core.sources.tables.fields import Field
from cost_core.sources.tables.header import Header, key
from cost_core.sources.tables.reading import Reading
from cost_core.sources.tables.statuses import register_statuses
from cost_core.sources.tables.values import LATEST_MS

_REQUIRED = ("run_id", "job", "service", "started_at", "duration_seconds", "workers", "worker_type")
_FIELDS = (
    *(Field(name, required=True) for name in ("run_id", "job", "service")),
    Field("started_at", "time", required=True),
    Field("duration_seconds", "number", required=True),
    *(Field(name, "number") for name in ("workers", "dpu_seconds", "input_bytes")),
    *map(Field, ("worker_type", "status", "team", "region", "cluster", "execution_class")),
    Field("glue_version", "version"),
    Field("account", "account"),
)
_KINDS = {"G.025X": "streaming", "Z.2X": "ray"}


def recognises(header: Header) -> bool:
    return header.count(*_REQUIRED) >= 4


def read(reading: Reading) -> None:
    reading.sheet.header.require(*_REQUIRED)
    reading.load(_FIELDS, anchor="started_at")
    register_statuses(reading)
    _register_worker_types(reading)
    context = reading.context
    reading.run("runs.sql", {"account": context.account, "region": context.region, "latest_ms": LATEST_MS})
    reading.reject_problems("problems")
    if unknown := reading.value("SELECT min(unknown_status) FROM checked"):
        reading.batch.notes.append(
            f'A status such as "{unknown[:60]}" is not one that we know. Those runs are charged, with the status '
            '"other", and are no evidence of speed. Write "succeeded" for those that did.'
        )
    reading.add(Run, "FROM runs")


def _register_worker_types(reading: Reading) -> None:
    """Glue's worker types by their letters, and the two words that say that `workers` holds DPUs."""
    names = [worker.name for worker in glue_workers().values()]
    rows: list[tuple[str, str | None, str]] = [
        (key(name), name, _KINDS.get(name, "spark")) for name in (*names, *(f"{name}.GRAVITON" for name in names))
    ]
    rows += [("pythonshell", None, "python-shell"), ("dpu", None, "spark")]
    reading.register("worker_types", ("word", "name", "kind"), rows)
