"""Turns the text in the table `raw` into the view `typed`, in which each unusable row has a `problem`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain
from typing import Literal

import pyarrow as pa
from duckdb.func import FunctionNullHandling

from cost_core.database import Connection, literal
from cost_core.sources.context import Context
from cost_core.sources.tables import values

Kind = Literal["text", "version", "account", "number", "money", "time", "month"]
_READERS: dict[Kind, Callable[[str], values.Numbers | values.Times]] = {
    "number": values.read_number,
    "money": values.read_number,
    "time": values.read_time,
    "month": values.read_month,
}
_DATE_CHECK = (f"{{}} BETWEEN {values.EARLIEST_MS} AND {values.LATEST_MS}", "is_never", "a date from 2006 to about now")
# What a value must meet, the macro that excuses an optional one, and what a message says that it should be.
_CHECKS = {
    "number": ("abs({}) < 1e18", "is_blank", "a number"),
    "money": ("{} NOT NULL", "is_blank", "an amount in US dollars"),
    "time": _DATE_CHECK,
    "month": _DATE_CHECK,
}
_WHICH_DECIMAL = (
    'The number "{}" may have a decimal mark or a thousands separator, and the file does not show which. '
    "Import it with --decimal point or --decimal comma."
)
_WHICH_ORDER = (
    'The date "{}" may have the day or the month first, and the file does not show which. '
    "Import it with --date-order day-first or --date-order month-first."
)


@dataclass(frozen=True)
class Field:
    name: str
    kind: Kind = "text"
    required: bool = False
    label: str | None = None  # what messages call it, if not its name
    checked: bool = True  # else a value that cannot be read is taken as empty


def create_typed(con: Connection, fields: Sequence[Field], context: Context, plain_decimals: bool) -> None:
    """Columns of `raw` that are not among `fields` pass through as they are."""
    usual = values.AMERICAN if plain_decimals else None
    numbers = _unusual(con, [field for field in fields if field.kind in ("number", "money")])
    decimal = values.choose(chain(numbers, _comma_versions(con, fields)), context.decimal, usual, _WHICH_DECIMAL)
    times = _unusual(con, [field for field in fields if field.kind in ("time", "month")])
    order = values.choose(times, context.date_order, None, _WHICH_ORDER)
    _define_readers(con, decimal, order)

    accounts = [field.name for field in fields if field.kind == "account"]
    for name in accounts:
        _create_accounts(con, name)
    joins = " ".join(f"LEFT JOIN {name}_ids ON {name}_ids.written = raw.{name}" for name in accounts)
    parsed = ", ".join(f"{_value(field)} AS {field.name}_value" for field in fields)
    problems = ", ".join(problem for field in fields for problem in _problems(field))
    con.execute(f"""
        CREATE TEMP VIEW typed AS
        SELECT * EXCLUDE ({", ".join(f"{field.name}, {field.name}_value" for field in fields)}),
            {", ".join(f"{field.name}_value AS {field.name}" for field in fields)}
        FROM (SELECT *, coalesce({problems}) AS problem FROM (SELECT raw.*, {parsed} FROM raw {joins}))
    """)


def register_text(con: Connection, name: str, columns: Sequence[str], rows: Sequence[Sequence[str | None]]) -> None:
    """Offer rows of text to SQL as a table."""
    cells = {column: pa.array([row[index] for row in rows], pa.string()) for index, column in enumerate(columns)}
    con.register(name, pa.table(cells))


def _plain(field: Field) -> str:
    if field.kind in ("time", "month"):
        return f"plain_time({field.name})"
    return f"plain_{field.kind}({field.name})"


def _unusual(con: Connection, fields: Sequence[Field]) -> Iterator[tuple[str, values.Numbers | values.Times]]:
    """Each distinct value that is not in a plain form, with its readings."""
    for field in fields:
        where = f"{field.name} IS NOT NULL AND {_plain(field)} IS NULL"
        result = con.execute(f"SELECT DISTINCT {field.name} FROM raw WHERE {where}")
        while found := result.fetchmany(10_000):
            yield from ((text, _READERS[field.kind](text)) for (text,) in found)


def _comma_versions(con: Connection, fields: Sequence[Field]) -> Iterator[tuple[str, values.Numbers]]:
    """Version 4,0 shows a decimal comma. 4.0 shows nothing, since it may be text."""
    for name in (field.name for field in fields if field.kind == "version"):
        found = con.execute(f"SELECT DISTINCT {name} FROM raw WHERE {name} LIKE '_,_'").fetchall()
        yield from ((text, values.read_number(text)) for (text,) in found)


def _define_readers(con: Connection, decimal: int, order: int) -> None:
    def number(text: str | None) -> str | None:
        readings = values.read_number(text or "")
        found: Decimal | None = readings[1 - decimal] if readings[decimal] is None else readings[decimal]
        return None if found is None else format(found, "f")

    def instant(text: str | None) -> int | None:
        return values.read_time(text or "")[order]

    con.create_function("read_number", number, null_handling=FunctionNullHandling.SPECIAL)
    con.create_function("read_time", instant, null_handling=FunctionNullHandling.SPECIAL)


def _create_accounts(con: Connection, name: str) -> None:
    written = [text for (text,) in con.execute(f"SELECT DISTINCT {name} FROM raw WHERE {name} NOT NULL").fetchall()]
    register_text(con, f"{name}_ids", ("written", "id"), [(text, values.read_account(text)) for text in written])


def _value(field: Field) -> str:
    name, plain = field.name, _plain(field)
    if field.kind not in _READERS:
        return f"{name}_ids.id" if field.kind == "account" else name
    if field.kind in ("time", "month"):
        return f"CASE WHEN NOT is_never({name}) THEN coalesce({plain}, read_time({name})) END"
    exact = "DOUBLE" if field.kind == "number" else "DECIMAL(22, 10)"
    return f"CASE WHEN NOT is_blank({name}) THEN coalesce({plain}, TRY_CAST(read_number({name}) AS {exact})) END"


def _problems(field: Field) -> Iterator[str]:
    name, label = field.name, literal(field.label or field.name)
    if field.required:
        yield f"CASE WHEN {name} IS NULL THEN {label} || ' is empty' END"
    if field.checked and field.kind in _CHECKS:
        test, unstated, expected = _CHECKS[field.kind]
        excused = "false" if field.required else f"{unstated}({name})"
        message = f"{label} || ' ' || quoted({name}) || ' is not {expected}'"
        yield f"CASE WHEN ({test.format(f'{name}_value')}) IS NOT TRUE AND NOT {excused} THEN {message} END"
