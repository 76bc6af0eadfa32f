"""A record type's fields as DuckDB and Arrow columns."""

from dataclasses import dataclass
from datetime import date
from functools import cache
from types import NoneType
from typing import Any, get_args

import msgspec
lazy import pyarrow as pa

from cost_core.records.base import Record

_TYPES = {
    str: ("VARCHAR", "string"),
    int: ("BIGINT", "int64"),
    float: ("DOUBLE", "float64"),
    bool: ("BOOLEAN", "bool"),
    date: ("DATE", "date32"),
    bytes: ("BLOB", "binary"),
}


@dataclass(frozen=True)
class Column:
    name: str
    sql_type: str
    arrow_type: str
    nullable: bool
    default: Any


@cache
def columns(record_type: type[Record]) -> tuple[Column, ...]:
    found = []
    for field in msgspec.structs.fields(record_type):
        options = get_args(field.type) or (field.type,)
        default = None if field.required else field.default
        found.append(Column(field.name, *_TYPES[options[0]], NoneType in options, default))
    return tuple(found)


@cache
def arrow_schema(record_type: type[Record]) -> pa.Schema:
    return pa.schema([(column.name, column.arrow_type) for column in columns(record_type)])
