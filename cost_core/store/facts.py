"""Writing facts into a generation that is being built, and taking them out again.

Both note the days whose runs changed in the temporary table `changed_days`, for the ledger to build again.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta

import duckdb
lazy import pyarrow as pa

from cost_core import database, times
from cost_core.errors import InputError
from cost_core.records import Batch, Record, Run
from cost_core.records.columns import columns
from cost_core.store import schema

STAGED_RUNS = 250_000  # runs are moved into the store about this many at a time, which bounds memory

# Ledgers have a row for each day, so a stray 1970 or 9999 would cost far more than one bad row should.
_EARLIEST = date(2006, 1, 1)
_YEARS_AHEAD = 10
_SPANS = ("started_ms", "created_ms", "ended_ms", "from_ms", "to_ms", "observed_ms", "at_ms", "first_day", "last_day")

_SAME_CONTENT = "SELECT max(import_id) FROM store.files WHERE digest = $digest"
_SAME_AS_LAST_BILL = f"""
SELECT max(import_id) <= (
    {_SAME_CONTENT} AND delivery IS NOT DISTINCT FROM $key AND part IS NOT DISTINCT FROM $part
    AND coalesce(siblings, []) = $siblings
)
FROM store.files WHERE file_id IN (SELECT file_id FROM store.bill_lines UNION SELECT file_id FROM store.bill_periods)
"""


@dataclass
class Import:
    """One import on its way into the store."""

    con: database.Connection
    import_id: int
    collected: bool
    read: Counter[str] = field(default_factory=Counter)  # records, by table
    repeated: list[str] = field(default_factory=list)  # files that the store already had
    files: int = 0
    runs_seen_before: int = 0
    _staged: int = 0

    def add(self, batch: Batch) -> None:
        if _is_repeat(self.con, batch):
            self.repeated.append(batch.name)
            return
        file_id = database.value(self.con, "SELECT coalesce(max(file_id), 0) + 1 FROM store.files")
        records_before, days = self.read.total(), []
        for record_type, table in batch.tables:
            for piece in _pieces(table):
                self._insert(batch, file_id, record_type, piece)
                days += _span(self.con, batch, record_type, file_id)
                if self._staged >= STAGED_RUNS:
                    self.store_runs()
        counts = (self.read.total() - records_before, batch.skipped.total(), len(batch.rejected))
        sent = batch.delivery
        delivery = (sent.key, sent.part, list(sent.siblings), sent.delivered_ms) if sent else (None,) * 4
        row = [file_id, self.import_id, batch.name, batch.format, batch.digest, *counts]
        row += [min(days, default=None), max(days, default=None), *delivery]
        self.con.execute(f"INSERT INTO store.files VALUES ({', '.join('?' * len(row))})", row)
        self.files += 1

    def store_runs(self) -> None:
        """Move the staged runs into the store. Call it after the last batch."""
        if self._staged:
            database.run_script(self.con, database.read_sql(__file__, "add_runs.sql"), {"collected": self.collected})
            self.runs_seen_before += _settle(self.con)
            self._staged = 0
            _new_stage(self.con)

    def _insert(self, batch: Batch, file_id: int, record_type: type[Record], piece: pa.Table) -> None:
        self.con.register("incoming", piece)
        try:
            self.con.execute(
                f"INSERT INTO {_target(record_type)} BY NAME SELECT ? AS file_id, * FROM incoming", [file_id]
            )
        except (duckdb.ConstraintException, duckdb.ConversionException) as problem:
            raise InputError(f"{batch.name}: {problem}. Nothing was imported.") from None
        self.con.unregister("incoming")
        self.read[record_type.table] += piece.num_rows
        self._staged += piece.num_rows if record_type is Run else 0


def prepare(con: database.Connection) -> None:
    con.execute(database.read_sql(__file__, "macros.sql"))
    con.execute("CREATE TEMP TABLE changed_days (first_day DATE, last_day DATE)")


def begin(con: database.Connection, origin: str, label: str, all_accounts: bool) -> Import:
    _new_stage(con)
    con.execute("UPDATE store.meta SET last_import_id = last_import_id + 1")
    con.execute(
        "INSERT INTO store.imports SELECT last_import_id, $origin, $label, $now, $all, false FROM store.meta",
        {"origin": origin, "label": label, "now": times.now_ms(), "all": all_accounts},
    )
    return Import(con, database.value(con, "SELECT last_import_id FROM store.meta"), origin == "collect")


def remove(con: database.Connection, file_ids: list[int]) -> None:
    files = {"files": file_ids}
    _new_stage(con)
    con.execute(
        """INSERT INTO unsettled
        SELECT DISTINCT run_no, 0 FROM (
            SELECT run_no, file_id FROM store.runs UNION ALL SELECT run_no, file_id FROM store.run_snapshots
        ) WHERE file_id IN (SELECT unnest($files))""",
        files,
    )
    con.execute(
        """INSERT INTO changed_ids
        SELECT DISTINCT id_of(snapshot) FROM store.run_snapshots AS snapshot SEMI JOIN unsettled USING (run_no)"""
    )
    tables = [record_type.table for record_type in schema.RECORD_TYPES if record_type is not Run]
    for table in [*tables, "run_snapshots", "files"]:
        con.execute(f"DELETE FROM store.{table} WHERE file_id IN (SELECT unnest($files))", files)
    _settle(con)


def _new_stage(con: database.Connection) -> None:
    con.execute(
        f"""CREATE OR REPLACE TEMP TABLE staged_runs ({schema.column_definitions(Run)});
        CREATE OR REPLACE TEMP TABLE sightings AS FROM staged_runs;
        CREATE OR REPLACE TEMP TABLE changed_ids (id UBIGINT);
        CREATE OR REPLACE TEMP TABLE unsettled (run_no BIGINT, polled_ms BIGINT)"""
    )


def _settle(con: database.Connection) -> int:
    """Make one row for each run whose sightings changed. Returns how many of them were seen more than once."""
    seen_before = 0
    if database.value(con, "SELECT count(*) FROM changed_ids"):
        database.run_script(con, database.read_sql(__file__, "match_runs.sql"))
        seen_before = database.value(con, "SELECT count(DISTINCT run_no) FROM matched WHERE times_seen > 1")
    if database.value(con, "SELECT count(*) FROM unsettled"):
        database.run_script(con, database.read_sql(__file__, "settle_runs.sql"))
    return seen_before


def _target(record_type: type[Record]) -> str:
    return "staged_runs" if record_type is Run else f"store.{record_type.table}"


def _pieces(table: pa.Table | pa.RecordBatchReader) -> Iterator[pa.Table]:
    held, rows = [], 0
    for part in table.to_batches(STAGED_RUNS) if isinstance(table, pa.Table) else table:
        held.append(part)
        if (rows := rows + part.num_rows) >= STAGED_RUNS:
            yield pa.Table.from_batches(held)
            held, rows = [], 0
    if rows:
        yield pa.Table.from_batches(held)


def _is_repeat(con: database.Connection, batch: Batch) -> bool:
    """Whether the store has this content already. A bill must also be the last one imported, or it would not win."""
    if batch.digest is None:
        return False
    if not any(record_type.table.startswith("bill_") for record_type, _ in batch.tables):
        return database.value(con, _SAME_CONTENT, {"digest": batch.digest}) is not None
    sent = batch.delivery
    place = {"key": sent and sent.key, "part": sent and sent.part, "siblings": list(sent.siblings) if sent else []}
    return bool(database.value(con, _SAME_AS_LAST_BILL, {"digest": batch.digest, **place}))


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
    span = database.value(con, sql, {"file": file_id})
    latest = times.today() + timedelta(days=365 * _YEARS_AHEAD)
    if not all(times.to_ms(_EARLIEST) <= instant <= times.to_ms(latest) for instant in span if instant is not None):
        raise InputError(
            f"{batch.name} has a time before {_EARLIEST.year} or over {_YEARS_AHEAD} years from now. "
            "Check its dates and durations. Nothing was imported."
        )
    return [times.from_ms(int(instant)).date() for instant in span if instant is not None]
