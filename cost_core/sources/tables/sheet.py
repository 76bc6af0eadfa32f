"""One table in a file, offered to SQL as the view `cells`, whatever kind of file holds it."""

import glob
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from cost_core.database import Connection, connect, identifier, literal
from cost_core.errors import InputError
from cost_core.sources.tables.header import Header, key

MAX_ROWS = 200_000_000
EMPTY_CELLS = ("", " ", "\\N", "NULL")
_TOTAL = re.compile(r"(grand|sub)?totals?|sum|summe|gesamt|合計")
_FRAME = re.compile(r"```\w*|\(\d+ rows?\)")

Columns = Mapping[str, int | None]  # a name in `cells`, and its position in the file where the file has it


@dataclass
class Sheet(ABC):
    header: Header
    plain_decimals: bool  # 1.234 is known to be less than two
    skipped: Counter[str] = field(default_factory=Counter, init=False)
    ragged: list[tuple[int, str]] = field(default_factory=list, init=False)

    @abstractmethod
    def load(self, con: Connection, columns: Columns, anchor: int | None, sql: str) -> None:
        """Run `sql`, which reads `cells` once. Every row of data has a value in the column at `anchor`."""

    def place(self, line: int) -> str:
        return f"line {line}"

    def is_machine_written(self, by_aws: bool) -> bool:
        """Whether its numbers are as a program wrote them, given whether AWS writes tables with this header."""
        return False

    def is_data(self, cells: Mapping[int, str | None]) -> bool:
        """False for a row, by position, that only frames the table. All but blank ones are counted."""
        filled = [cell.strip() for cell in cells.values() if cell and cell.strip()]
        if not filled:
            return False
        is_total = any(_TOTAL.fullmatch(key(cell)) for cell in filled[:2])
        if is_total or _FRAME.fullmatch(filled[0]) or self.header.is_repeated(cells):
            self.skipped["totals and headings"] += 1
            return False
        return True


@dataclass
class ParquetSheet(Sheet):
    source: str
    text_columns: set[int]
    has_fractions: bool  # in columns of numbers

    @classmethod
    def open(cls, path: Path) -> ParquetSheet:
        source = f"read_parquet({literal(glob.escape(str(path.resolve())))}, hive_partitioning = false)"
        with connect() as con:
            described = con.execute(f"DESCRIBE FROM {source}").fetchall()
        text_columns = {index for index, column in enumerate(described) if column[1] == "VARCHAR"}
        has_fractions = any(column[1].startswith(("DOUBLE", "FLOAT", "DECIMAL")) for column in described)
        return cls(Header(column[0] for column in described), True, source, text_columns, has_fractions)

    def load(self, con: Connection, columns: Columns, anchor: int | None, sql: str) -> None:
        cells = {
            index: f"nullif(#{index + 1}, '')" if index in self.text_columns else f"#{index + 1}"
            for index in range(len(self.header.names))
        }
        _create_view(con, columns, cells, f"file_row_number + 1 AS line FROM {self.source}")
        con.execute(sql)

    def place(self, line: int) -> str:
        return f"row {line}"

    def is_machine_written(self, by_aws: bool) -> bool:
        return by_aws or self.has_fractions


@dataclass
class StreamedSheet(Sheet):
    """A table of text that a person may have edited, so it can hold blank rows, totals and repeated headers."""

    @abstractmethod
    def batches(self, positions: Sequence[int]) -> Iterator[pa.RecordBatch]:
        """The rows below the header, as in `schema`."""

    def load(self, con: Connection, columns: Columns, anchor: int | None, sql: str) -> None:
        # A total's label is in the first column, and a quote that is never closed can hide in the last.
        wanted = {0, len(self.header.names) - 1, *columns.values()}
        positions = sorted(position for position in wanted if position is not None)
        failures: list[Exception] = []
        stream = pa.RecordBatchReader.from_batches(schema(positions), self._data(positions, anchor, failures))
        con.register("stream", stream.__arrow_c_stream__())
        _create_view(con, columns, {position: f"c{position}" for position in positions}, "line FROM stream")
        con.execute(sql)
        if failures:
            raise failures[0]

    def _data(self, positions: list[int], anchor: int | None, failures: list[Exception]) -> Iterator[pa.RecordBatch]:
        """Keep an error aside, since DuckDB would pass on only its text."""
        rows = 0
        try:
            for batch in self.batches(positions):
                rows += batch.num_rows
                if rows > MAX_ROWS:
                    raise InputError(f"The table has more than {MAX_ROWS:,} rows. Split it into several files.")
                yield batch if anchor is None else self._without_frame(batch, positions, anchor)
        except Exception as error:
            failures.append(error)

    def _without_frame(self, batch: pa.RecordBatch, positions: list[int], anchor: int) -> pa.RecordBatch:
        dated = pc.match_substring_regex(batch[f"c{anchor}"], r"\d")
        if dated.true_count == batch.num_rows:
            return batch
        cells = batch.drop_columns("line")
        filled = pc.is_valid(pc.coalesce(*cells.columns))
        doubtful = pc.and_not(filled, dated.fill_null(False))
        rows = cells.filter(doubtful).to_pylist()
        verdicts = [self.is_data(dict(zip(positions, row.values(), strict=True))) for row in rows]
        return batch.filter(pc.replace_with_mask(filled, doubtful, pa.array(verdicts, pa.bool_())))


def schema(positions: Sequence[int]) -> pa.Schema:
    return pa.schema([*((f"c{position}", pa.string()) for position in positions), ("line", pa.int64())])


def batch_of(rows: Sequence[tuple[int, Sequence[str]]], positions: Sequence[int]) -> pa.RecordBatch:
    """Numbered rows as Arrow."""
    columns = [[None if cells[at] in EMPTY_CELLS else cells[at] for _, cells in rows] for at in positions]
    return pa.record_batch([*columns, [line for line, _ in rows]], schema=schema(positions))


def _create_view(con: Connection, columns: Columns, cells: Mapping[int, str], rest: str) -> None:
    named = (f"{'NULL' if at is None else cells[at]} AS {identifier(name)}" for name, at in columns.items())
    con.execute(f"CREATE TEMP VIEW cells AS SELECT {', '.join(named)}, {rest}")
