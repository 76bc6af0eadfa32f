"""The records that one file, or one piece of a collection, gave."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec
lazy import pyarrow as pa

from cost_core.records.base import Record
from cost_core.records.columns import arrow_schema

type _Rows = pa.Table | pa.RecordBatchReader  # named in a dataclass's own field, they would load pyarrow at start-up


@dataclass(frozen=True)
class Delivery:
    """Says that a bill's file is one part of several."""

    key: str  # shared by the parts: the manifest's id, else the folder and the name without its number
    part: str  # this file's name
    siblings: tuple[str, ...] = ()  # the parts that the manifest lists, or that lie in the folder
    delivered_ms: int | None = None  # by the manifest


@dataclass
class Batch:
    name: str  # the path or source, as shown to people
    format: str  # such as "Glue job runs"
    digest: str | None = None  # of the content and the options that it was read with; a repeat is skipped
    delivery: Delivery | None = None
    skipped: Counter[str] = field(default_factory=Counter)  # rows that are not ours, counted by reason
    rejected: list[str] = field(default_factory=list)  # rows that could not be used, each with its place and cause
    notes: list[str] = field(default_factory=list)
    tables: list[tuple[type[Record], _Rows]] = field(default_factory=list)

    def add(self, records: Iterable[Record]) -> Batch:
        by_type: dict[type[Record], list[Sequence[Any]]] = {}
        for record in records:
            by_type.setdefault(type(record), []).append(msgspec.structs.astuple(record))
        for record_type, values in by_type.items():
            columns = list(zip(*values, strict=True))
            self.add_arrow(record_type, pa.table(columns, schema=arrow_schema(record_type)))
        return self

    def add_arrow(self, record_type: type[Record], table: pa.Table | pa.RecordBatchReader) -> Batch:
        """Add many records at once. Columns go by name, and optional ones may be left out."""
        self.tables.append((record_type, table))
        return self
