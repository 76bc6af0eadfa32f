"""Writing facts into a generation that is being built, and taking them out again.

Both note the days whose runs changed in the temporary table `changed_days`, for the ledger to build again.
"""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date, timedelta

import duckdb

from cost_core import database, times
from cost_core.errors import InputError
from cost_core.records import Batch, BillLine, Record, Run
from cost_core.records.columns import columns
from cost_core.store import schema

# Ledgers have a row for each day, so a stray 1970 or 9999 would cost far more than one bad row should.
_EARLIEST = date(2006, 1, 1)
_YEARS_AHEAD = 10
_SPANS = ("started_ms", "created_ms", "ended_ms", "from_ms", "to_ms", "observed_ms", "at_ms", "first_day", "last_day")


@dataclass
class Added:
    import_id: int
    read: Counter[str] = field(default_factory=Counter)  # records, by table
    repeated: list[str] = field(default_factory=list)  # files that the store already had
    files: int = 0


def prepare(con: database.Connection) -> None:
    con.execute(database.read_sql(__file__, "macros.sql"))
    con.execute("CREATE TEMP TABLE changed_days (first_day DATE, last_day DATE)")


def begin(con: database.Connection, origin: str, label: str) -> Added:
    con.execute(f"CREATE TEMP TABLE staged_runs ({schema.column_definitions(Run)})")
    con.execute("UPDATE store.meta SET last_import_id = last_import_id + 1")
    con.execute(
        "INSERT INTO store.imports SELECT last_import_id, $origin, $label, $now FROM store.meta",
        {"origin": origin, "label": label, "now": times.now_ms()},
    )
    return Added(database.value(con, "SELECT last_import_id FROM store.meta"))


def add(con: database.Connection, added: Added, batch: Batch) -> None:
    if _is_repeat(con, batch):
        added.repeated.append(batch.name)
        return
    file_id = database.value(con, "SELECT coalesce(max(file_id), 0) + 1 FROM store.files")
    read: Counter[str] = Counter()
    for record_type, table in batch.tables:
        con.register("incoming", table)
        insert = f"INSERT INTO {_target(record_type)} BY NAME SELECT $file_id AS file_id, * FROM incoming"
        try:
            read[record_type.table] += database.value(con, insert, {"file_id": file_id})
        except (duckdb.ConstraintException, duckdb.ConversionException) as problem:
            raise InputError(f"{batch.name}: {problem}. Nothing was imported.") from None
        con.unregister("incoming")
    spans = [_span(con, batch, record_type, file_id) for record_type in dict(batch.tables)]
    days = [day for span in spans for day in span]
    delivery = batch.delivery
    con.execute(
        "INSERT INTO store.files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [
            *(file_id, added.import_id, batch.name, batch.format, batch.digest),
            *(
                read.total(),
                batch.skipped.total(),
                len(batch.rejected),
                min(days, default=None),
                max(days, default=None),
            ),
            *(
                (delivery.key, delivery.part, list(delivery.siblings), delivery.delivered_ms)
                if delivery
                else [None] * 4
            ),
        ],
    )
    added.read.update(read)
    added.files += 1


def finish(con: database.Connection, added: Added, *, collected: bool) -> int:
    """Move the staged runs into the store, and return how many of them had been seen before."""
    if not added.read[Run.table]:
        return 0
    con.execute(
        """DELETE FROM staged_runs
        WHERE day_of(coalesce(ended_ms, observed_ms)) < (SELECT pruned_before FROM store.meta)"""
    )
    database.run_script(con, database.read_sql(__file__, "add_runs.sql"), {"collected": collected})
    return _settle(con)


def remove(con: database.Connection, file_ids: list[int]) -> None:
    files = {"files": file_ids}
    con.execute(
        """CREATE OR REPLACE TEMP TABLE unsettled AS
        SELECT DISTINCT run_no, 0::BIGINT AS polled_ms FROM (
            SELECT run_no, file_id FROM store.runs UNION ALL SELECT run_no, file_id FROM store.run_snapshots
        ) WHERE file_id IN (SELECT unnest($files))""",
        files,
    )
    tables = [record_type.table for record_type in schema.RECORD_TYPES if record_type is not Run]
    for table in [*tables, "run_snapshots", "files"]:
        con.execute(f"DELETE FROM store.{table} WHERE file_id IN (SELECT unnest($files))", files)
    _settle(con)


def _settle(con: database.Connection) -> int:
    if count := database.value(con, "SELECT count(*) FROM unsettled"):
        con.execute(database.read_sql(__file__, "settle_runs.sql"))
    return count


def _target(record_type: type[Record]) -> str:
    return "staged_runs" if record_type is Run else f"store.{record_type.table}"


def _is_repeat(con: database.Connection, batch: Batch) -> bool:
    """Whether the store has this content already. A bill must also be the last one imported, or it would not win."""
    if batch.digest is None:
        return False
    same = "SELECT max(import_id) FROM store.files WHERE digest = $digest"
    if not any(record_type.table.startswith("bill_") for record_type, _ in batch.tables):
        return database.value(con, same, {"digest": batch.digest}) is not None
    return bool(
        database.value(
            con,
            f"""SELECT ({same} AND delivery IS NOT DISTINCT FROM $delivery AND part IS NOT DISTINCT FROM $part
                AND coalesce(siblings, []) = $siblings) >= max(import_id) FROM store.files
            WHERE file_id IN (SELECT file_id FROM store.{BillLine.table} UNION SELECT file_id FROM store.bill_periods)
            """,
            {
                "digest": batch.digest,
                "delivery": batch.delivery and batch.delivery.key,
                "part": batch.delivery and batch.delivery.part,
                "siblings": list(batch.delivery.siblings) if batch.delivery else [],
            },
        )
    )


def _span(con: database.Connection, batch: Batch, record_type: type[Record], file_id: int) -> list[date]:
    """The first and last day that a file's records touch. Days that cannot be true are refused."""
    names = [column.name for column in columns(record_type) if column.name in _SPANS]
    instants = [name if name.endswith("_ms") else f"ms_of({name})" for name in names]
    if record_type is Run:
        instants.append("started_ms + execution_seconds * 1000")
    if not instants:
        return []
    listed = ", ".join(instants)
    sql = f"SELECT [min(least({listed})), max(greatest({listed}))] FROM {_target(record_type)} WHERE file_id = $file"
    span = [instant for instant in database.value(con, sql, {"file": file_id}) if instant is not None]
    latest = times.today() + timedelta(days=365 * _YEARS_AHEAD)
    if not all(times.to_ms(_EARLIEST) <= instant <= times.to_ms(latest) for instant in span):
        raise InputError(
            f"{batch.name} has a time before {_EARLIEST.year} or over {_YEARS_AHEAD} years from now. "
            "Check its dates and durations. Nothing was imported."
        )
    return [times.from_ms(int(instant)).date() for instant in span]
