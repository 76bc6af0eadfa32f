"""The steps that every format's reader takes: load cells, give them types, report bad rows and hand over records."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import IO, Any

import pyarrow as pa

from cost_core import database
from cost_core.database import Connection
from cost_core.errors import InputError
from cost_core.records import Batch, Record
from cost_core.sources.context import Context
from cost_core.sources.tables.fields import Field, create_typed, register_text
from cost_core.sources.tables.sheet import Columns, Sheet

MAX_LISTED_ROWS = 1000
_ROWS_IN_MEMORY = 100_000


@dataclass
class Reading:
    sheet: Sheet
    con: Connection
    context: Context
    batch: Batch
    all_or_nothing: bool

    def __post_init__(self) -> None:
        self.con.execute(database.read_sql(__file__, "plain.sql"))
        self.con.execute(f"SET VARIABLE plain_decimals = {self.plain_decimals}")

    @property
    def plain_decimals(self) -> bool:
        return self.sheet.plain_decimals and self.context.decimal != "comma"

    def load(self, fields: Sequence[Field], anchor: str) -> None:
        """Make the view `typed` from the columns that have these fields' names. `anchor` is each row's date."""
        header = self.sheet.header
        header.require(*(field.name for field in fields if field.required))
        text = ", ".join(f"cleaned({field.name}::VARCHAR) AS {field.name}" for field in fields)
        columns = {field.name: header.find(field.name) for field in fields}
        self.scan(columns, columns[anchor], f"CREATE TEMP TABLE raw AS SELECT line, {text} FROM cells")
        self.give_types(fields)

    def scan(self, columns: Columns, anchor: int | None, sql: str) -> None:
        """Make the one pass over the file."""
        self.sheet.load(self.con, columns, anchor, sql)
        self.batch.skipped.update(self.sheet.skipped)
        self.reject(self.sheet.ragged[:MAX_LISTED_ROWS], len(self.sheet.ragged))

    def give_types(self, fields: Sequence[Field]) -> None:
        create_typed(self.con, fields, self.context, self.plain_decimals)

    def run(self, name: str, parameters: dict[str, Any] | None = None) -> None:
        database.run_script(self.con, database.read_sql(__file__, name), parameters)

    def rows(self, sql: str) -> list[database.Row]:
        return database.rows(self.con, sql)

    def value(self, sql: str) -> Any:
        return self.con.execute(sql).fetchall()[0][0]

    def register(self, name: str, columns: Sequence[str], rows: Sequence[Sequence[str | None]]) -> None:
        register_text(self.con, name, columns, rows)

    def reject_problems(self, relation: str) -> None:
        found = self.con.execute(
            f"SELECT line, problem, count(*) OVER () FROM {relation} WHERE problem NOT NULL ORDER BY line LIMIT ?",
            [MAX_LISTED_ROWS],
        ).fetchall()
        self.reject([(line, problem) for line, problem, _ in found], found[0][2] if found else 0)

    def reject(self, problems: Iterable[tuple[int, str]], count: int = 0) -> None:
        """List rows that cannot be used, out of `count` in all, or refuse a bill that has one."""
        listed = [f"{self.sheet.place(line)}: {problem}" for line, problem in problems]
        if listed and self.all_or_nothing:
            raise InputError(
                f"The bill cannot be read at {listed[0]}. A part of it would give wrong totals, so none of it was "
                "taken. Mend that row, or export the bill again if it was cut short."
            )
        self.batch.rejected += listed
        if count > len(listed):
            self.batch.rejected.append(f"and {count - len(listed):,} more rows")

    def skip(self, reason: str, count: int | None) -> None:
        if count:
            self.batch.skipped[reason] += count

    def add(self, record_type: type[Record], sql: str) -> None:
        """Add a query's rows as records. Many rows wait in a nameless temporary file, and not in memory."""
        reader = self.con.sql(sql).to_arrow_reader(_ROWS_IN_MEMORY)
        held: list[pa.RecordBatch] = []
        for part in reader:
            held.append(part)
            if sum(map(len, held)) > _ROWS_IN_MEMORY:
                self.batch.add_arrow(record_type, _spilled(reader.schema, chain(held, reader)))
                return
        if sum(map(len, held)):
            self.batch.add_arrow(record_type, pa.Table.from_batches(held))


def _spilled(schema: pa.Schema, parts: Iterable[pa.RecordBatch]) -> pa.RecordBatchReader:
    file = tempfile.TemporaryFile()  # noqa: SIM115 - closed once it has been read back
    with pa.ipc.new_stream(file, schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as writer:
        for part in parts:
            writer.write_batch(part)
    return pa.RecordBatchReader.from_batches(schema, _read_back(file))


def _read_back(file: IO[bytes]) -> Iterator[pa.RecordBatch]:
    with file:
        file.seek(0)
        yield from pa.ipc.open_stream(file)
