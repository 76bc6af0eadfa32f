"""Tables in the sheets of an Excel workbook."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import time, timedelta
from itertools import islice
from pathlib import Path
from typing import IO

import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from cost_core.errors import InputError
from cost_core.sources.tables.header import SEARCHED_ROWS, Header, Recogniser
from cost_core.sources.tables.sheet import StreamedSheet, batch_of

MAX_UNPACKED_BYTES = 2**30
MAX_CELLS = 20_000_000
_FILLED_CELL = re.compile(rb"""r=["']([A-Za-z]+)(\d{1,12})["'][^<>]*(?<!/)>""")


@dataclass
class WorkbookSheet(StreamedSheet):
    cells: CalamineSheet
    header_line: int

    def batches(self, positions: Sequence[int]) -> Iterator[pa.RecordBatch]:
        rows = islice(_rows(self.cells), self.header_line, None)
        while chunk := list(islice(rows, 10_000)):
            yield batch_of(chunk, positions)

    def place(self, line: int) -> str:
        return f"row {line} of sheet {self.cells.name}"


def workbook_sheets(path: Path, recognises: Recogniser, notes: list[str]) -> Iterator[WorkbookSheet]:
    """Each sheet that has a header we know. The others are named in `notes`."""
    try:
        with zipfile.ZipFile(path) as archive:
            if "xl/workbook.xml" not in archive.namelist():
                return
            _check_size(archive)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            for name in (sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet):
                cells = book.get_sheet_by_name(name, load_merged_cells=False)
                if sheet := cells.height and _table_in(cells, recognises):
                    yield sheet
                elif cells.height:
                    notes.append(f"Sheet {name} holds no table that can be imported.")
    except (CalamineError, RuntimeError) as error:
        raise InputError(f"The workbook is damaged ({error}). Save it again, or save the sheet as CSV.") from error


def _table_in(cells: CalamineSheet, recognises: Recogniser) -> WorkbookSheet | None:
    for line, row in islice(_rows(cells), SEARCHED_ROWS):
        if recognises(header := Header(row)):
            return WorkbookSheet(header, False, cells, line)
    return None


def _rows(cells: CalamineSheet) -> Iterator[tuple[int, list[str]]]:
    try:
        for line, row in enumerate(cells.iter_rows(), 1):
            yield line, [_text(cell) for cell in row]
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # calamine's, which cannot be imported and is no `Exception`
            raise
        raise InputError(f"Sheet {cells.name} has a cell that cannot be read ({error}). Save it as CSV.") from None


def _text(cell: object) -> str:
    if isinstance(cell, float):
        # The extra zero keeps 1.234 from being taken for a thousand and more.
        return str(int(cell)) if cell.is_integer() else re.sub(r"(\.\d{3})$", r"\g<1>0", repr(cell))
    if isinstance(cell, time):
        return f"{cell.hour}:{cell:%M:%S}"
    if isinstance(cell, timedelta):
        return f"{cell // timedelta(hours=1)}:{cell.seconds // 60 % 60:02}:{cell.seconds % 60:02}"
    return str(cell)


def _check_size(archive: zipfile.ZipFile) -> None:
    """A sheet is held in memory as a full rectangle, so one far-off cell costs as much as a huge table."""
    members = archive.infolist()
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise InputError(f"The workbook unpacks to more than {MAX_UNPACKED_BYTES // 2**30} GB. Save it as CSV.")
    for member in members:
        if "sheets/" in member.filename:
            with archive.open(member) as xml:
                if _spans_too_many_cells(xml):
                    raise InputError(f"A sheet spans more than {MAX_CELLS:,} cells. Save the table as CSV.")


def _spans_too_many_cells(xml: IO[bytes]) -> bool:
    width = height = 0
    tail = b""
    while width * height <= MAX_CELLS and (block := xml.read(2**20)):
        if found := _FILLED_CELL.findall(tail + block):
            columns, rows = zip(*found, strict=True)
            width = max(width, *map(_column_number, set(columns)))
            height = max(height, *map(int, set(rows)))
        tail = block[-200:]
    return width * height > MAX_CELLS


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters[-7:].upper())))
