"""A `Table` on a page: numbers that sort as numbers, and downloads with the exact amounts."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from functools import partial
from typing import Any

import pyarrow as pa
import streamlit as st

from cost_core import export, money
from cost_core.database import Row
from cost_core.report_table import Table
from cost_core.ui import access, text

MOST_SHOWN = 1000
_WRAPPED_PX = 62  # the grid wraps text only in rows over 4 rem high
_OPEN = "open row"
_EXCEL = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def show(
    table: Table,
    name: str,
    columns: Sequence[str] | None = None,
    *,
    labels: Mapping[str, str] | None = None,
    config: Mapping[str, Any] | None = None,
    shares: Sequence[str] = (),
    openable: bool = False,
    whole: Callable[[], Table] | None = None,
    empty: str = "There is nothing to list.",
    most: int = MOST_SHOWN,
    wrapped: bool = False,
) -> Row | None:
    """Show `columns`, and offer all of them for download. `name` names the files, and is unique on its page.

    A column that ends in `_micros` is dollars, and one that ends in `_share` or is in `shares` is a percentage.
    With `openable`, each row has a button, and the row that was just clicked is returned.
    Where `table` is only the top of a longer one, `whole` makes that one when a download is asked for.
    """
    if not table.rows:
        text.info(empty)
        return None
    rows = table.rows[:most]
    fractions = {*shares, *(column for column in table.columns if column.endswith("_share"))}
    arrays = {column: _array(column, rows, column in fractions) for column in columns or table.columns}
    styles = {
        column: _style(column, (labels or {}).get(column) or text.heading(column), array.type, column in fractions)
        for column, array in arrays.items()
    }
    if openable:
        arrays = {_OPEN: pa.array(["Open"] * len(rows))} | arrays
        styles[_OPEN] = st.column_config.ButtonColumn("", width=64, pinned=True, key=f"{name}_opened")
    st.dataframe(
        pa.table(arrays),
        column_config=styles | dict(config or {}),
        hide_index=True,
        row_height=_WRAPPED_PX if wrapped else None,
        placeholder=money.UNKNOWN,
        alt=text.heading(name.replace("-", " ")),
    )
    cut = len(table.rows) > most
    downloads(whole or (lambda: table), name, f"The first {len(rows):,} rows. Downloads have them all." * cut)
    clicked = st.session_state.get(f"{name}_opened") if openable else None
    return rows[clicked.row] if clicked and clicked.row < len(rows) else None


def top(
    table: Table,
    most: int,
    whole: Callable[[], Table],
    name: str,
    columns: Sequence[str] | None = None,
    *,
    openable: bool = True,
    **options: Any,
) -> Row | None:
    """The first rows of a long table. Give it one row more than `most`, so that it can tell if there are more."""
    return show(table, name, columns, openable=openable, whole=whole, most=most, **options)


def downloads(make: Callable[[], Table], name: str, note: str = "") -> None:
    """CSV and Excel buttons. `make` runs on a click, where there is no session state."""
    with st.container(horizontal=True, horizontal_alignment="right", vertical_alignment="center"):
        if note:
            text.caption(note)
        for label, ending, mime in (("CSV", "csv", "text/csv"), ("Excel", "xlsx", _EXCEL)):
            st.download_button(
                label,
                access.guarded(partial(_content, make, ending)),
                f"{name}.{ending}",
                mime,
                key=f"{name}_{ending}",
                on_click="ignore",
                type="tertiary",
                icon=":material/download:",
            )


def dollars(label: str, width: int | None = None) -> Any:
    return st.column_config.NumberColumn(label, format="dollar", alignment="right", width=width)


def _content(make: Callable[[], Table], ending: str) -> bytes:
    return export.WRITERS[ending](make())


def _array(column: str, rows: list[Row], is_share: bool) -> pa.Array:
    cells = [row[column] for row in rows]
    if column.endswith("_micros"):
        return pa.array([None if cell is None else _dollars(cell) for cell in cells], pa.float64())
    if column == "service":
        return pa.array([text.SERVICES.get(cell, cell) for cell in cells], pa.string())
    if column == "workflow":
        return pa.array([text.value(column, cell) for cell in cells], pa.string())
    # The grid cuts off the digits beyond a column's step, so they are rounded here.
    array = pa.array([_plain(cell, 100 if is_share else 1) for cell in cells])
    return array.cast(pa.string()) if pa.types.is_null(array.type) else array


def _dollars(micros: int) -> float:
    """The grid would show a sliver below zero as -$0.00."""
    return 0.0 if -money.MICROS / 200 < micros < 0 else micros / money.MICROS


def _plain(cell: Any, scale: int) -> Any:
    if isinstance(cell, datetime):
        return cell.replace(tzinfo=None)
    return round(round(float(cell) * scale, 1) / scale, 3) if isinstance(cell, Decimal | float) else cell


def _style(column: str, label: str, kind: pa.DataType, is_share: bool) -> Any:
    if column.endswith("_micros"):
        return dollars(label)
    if pa.types.is_timestamp(kind):
        return st.column_config.DatetimeColumn(f"{label} (UTC)", format="YYYY-MM-DD HH:mm")
    if pa.types.is_floating(kind) and is_share:
        return st.column_config.NumberColumn(label, format="percent", step=0.001, alignment="right")
    if pa.types.is_floating(kind) or pa.types.is_integer(kind):
        step = 0.1 if pa.types.is_floating(kind) else 1
        about = "A run counts on the day that it started." if column == "runs" else None
        return st.column_config.NumberColumn(label, format="localized", step=step, alignment="right", help=about)
    return st.column_config.Column(label)
