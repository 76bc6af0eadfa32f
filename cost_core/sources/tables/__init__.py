"""Every table that we read, recognised by its header: bills, the tables of AWS's EMR sample, and the runs table."""

import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import duckdb
import pyarrow as pa

from cost_core.database import connect
from cost_core.errors import InputError
from cost_core.records import Batch
from cost_core.sources.context import Context
from cost_core.sources.tables import bill, console, emr_instances, emr_sample, runs
from cost_core.sources.tables.header import Header
from cost_core.sources.tables.reading import Reading
from cost_core.sources.tables.sheet import ParquetSheet, Sheet
from cost_core.sources.tables.text import text_sheets
from cost_core.sources.tables.workbook import workbook_sheets


@dataclass(frozen=True)
class _Format:
    name: str
    recognises: Callable[[Header], bool]
    read: Callable[[Reading], None]
    is_bill: bool = False  # a part of one would be a wrong total, so one bad row refuses it
    by_aws: bool = True


_FORMATS = (
    _Format("Cost and Usage Report", bill.is_cur, bill.read_cur, is_bill=True),
    _Format("FOCUS bill", bill.is_focus, bill.read_focus, is_bill=True),
    _Format("EMR sample applications", emr_sample.is_applications, emr_sample.read_applications),
    _Format("EMR sample costs", emr_sample.is_costs, emr_sample.read_costs, is_bill=True),
    _Format("EMR sample instances", emr_instances.recognises, emr_instances.read),
    _Format("Runs table", runs.recognises, runs.read, by_aws=False),
    _Format("Cost Explorer CSV", console.recognises, console.read, is_bill=True),
)


def read_table(path: Path, context: Context, batch: Batch) -> bool:
    """Add a file's records to `batch`. False when it is no table of ours; `InputError` when it is but is unusable."""
    formats: list[_Format] = []
    try:
        for sheet in _sheets(path, batch):
            if found := _format_of(sheet.header):
                if found.is_bill and found in formats:
                    raise InputError("Two sheets hold a bill, perhaps the same one. Save each as a file of its own.")
                formats.append(found)
                # --decimal is for the files that people saved, which may lie beside AWS's own.
                told = replace(context, decimal=None) if sheet.is_machine_written(found.by_aws) else context
                with connect("600MB") as con:
                    found.read(Reading(sheet, con, told, batch, all_or_nothing=found.is_bill))
    except (duckdb.Error, pa.ArrowException, OSError, EOFError, UnicodeError, zlib.error, zipfile.BadZipFile) as error:
        cause = str(error).strip().partition("\n")[0][:200]
        raise InputError(
            f"It cannot be read to its end ({cause}). If it is cut short or damaged, export it again."
        ) from error
    if formats:
        batch.format = " and ".join(dict.fromkeys(found.name for found in formats))
    return bool(formats)


def _format_of(header: Header) -> _Format | None:
    return next((found for found in _FORMATS if found.recognises(header)), None)


def _sheets(path: Path, batch: Batch) -> Iterator[Sheet]:
    with path.open("rb") as file:
        magic = file.read(4)
    if magic == b"PAR1":
        yield ParquetSheet.open(path)
    elif magic == b"PK\x03\x04":
        yield from workbook_sheets(path, _format_of, batch.notes)
    else:
        yield from text_sheets(path, _format_of, gzipped=magic.startswith(b"\x1f\x8b"))
