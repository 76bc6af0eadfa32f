"""A table as CSV, JSON, Excel or Parquet, with exact money and with text that stays text."""

import csv
import io
import traceback
from collections.abc import Callable, Mapping
from datetime import date
from decimal import Decimal
from typing import Any

import msgspec
lazy import pyarrow as pa
lazy import pyarrow.parquet as pq
lazy import xlsxwriter

from cost_core.errors import InputError
from cost_core.report_table import Table

_EXCEL_ROWS = 1_048_575


def _csv_cell(cell: Any) -> Any:
    if isinstance(cell, Decimal | date):
        return format(cell, "f") if isinstance(cell, Decimal) else cell.isoformat()
    # Spreadsheets run a cell that starts with one of these as a formula.
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def to_csv(table: Table) -> bytes:
    shown, text = table.in_dollars(), io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_csv_cell, shown.columns))
    writer.writerows(map(_csv_cell, row.values()) for row in shown.rows)
    return text.getvalue().encode()


def to_json(table: Table) -> bytes:
    # numpy's scalars are the only cells that msgspec does not know.
    compact = msgspec.json.encode(table.in_dollars().rows, enc_hook=lambda cell: cell.item())
    return msgspec.json.format(compact, indent=1) + b"\n"


def to_workbook(sheets: Mapping[str, Table]) -> bytes:
    """An Excel file with a sheet for each table."""
    content = io.BytesIO()
    options = {"strings_to_formulas": False, "strings_to_urls": False, "remove_timezone": True}
    try:
        with xlsxwriter.Workbook(content, options | {"default_date_format": "yyyy-mm-dd"}) as book:
            _add_sheets(book, sheets)
    except xlsxwriter.exceptions.FileCreateError as problem:
        failure = problem.args[0]  # the OSError of its temporary files
        traceback.clear_frames(failure.__traceback__)  # so its unfinished zip closes before `content` does
        raise failure from None
    return content.getvalue()


def _add_sheets(book: Any, sheets: Mapping[str, Table]) -> None:
    bold, amount = book.add_format({"bold": True}), book.add_format({"num_format": "$#,##0.00"})
    instant = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
    for title, table in sheets.items():
        if len(table.rows) > _EXCEL_ROWS:
            raise InputError(f"Excel holds {_EXCEL_ROWS:,} rows and this has {len(table.rows):,}. Use CSV.")
        shown, sheet = table.in_dollars(), book.add_worksheet(title)
        # `write` would take `{=...}` for an array formula whatever the options say.
        sheet.add_write_handler(str, lambda target, *cell: target.write_string(*cell))
        sheet.write_row(0, 0, shown.columns, bold)
        for line, row in enumerate(shown.rows, 1):
            for place, (name, cell) in enumerate(row.items()):
                style = amount if name.endswith("_usd") else instant if hasattr(cell, "hour") else None
                sheet.write(line, place, cell, style)
        sheet.freeze_panes(1, 0)
        sheet.autofit()


def to_xlsx(table: Table) -> bytes:
    return to_workbook({"Costs": table})


def to_parquet(table: Table) -> bytes:
    shown, content = table.in_dollars(), io.BytesIO()
    columns = {
        name: pa.array([row[name] for row in shown.rows], pa.decimal128(18, 6) if name.endswith("_usd") else None)
        for name in shown.columns
    }
    pq.write_table(pa.table(columns), content)
    return content.getvalue()


WRITERS: dict[str, Callable[[Table], bytes]] = {"csv": to_csv, "json": to_json, "xlsx": to_xlsx, "parquet": to_parquet}
