"""Tables in delimited text, plain or gzipped, read as a stream."""

import codecs
import csv
import gzip
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import charset_normalizer
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from cost_core.errors import InputError
from cost_core.sources.tables.header import SEARCHED_ROWS, Header, Recogniser
from cost_core.sources.tables.sheet import EMPTY_CELLS, StreamedSheet, batch_of

MAX_LINE_BYTES = 2**20
MAX_TEXT_BYTES = 50 * 2**30
MAX_GZIP_RATIO = 500
MAX_RAGGED_ROWS = 100_000
_MAX_RAGGED_BYTES = 256 * 2**20
_SAMPLE_BYTES = 16 * 2**20
_ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}
_ATHENA = "\x01"
_SEPARATORS = (",", ";", "\t", "|", _ATHENA)
# "1,5" or 1.234.567, either of which shows that a comma-separated file has decimal commas all the same.
_EUROPEAN_NUMBER = re.compile(r'"[-$]*[\d.]+,(\d{1,2}|\d{4,})"|,"?[-$]*[1-9]\d?\d?\.\d{3}\.\d{3}"?[,\r\n]')
_NUMBER_WITH_COMMA = re.compile(r'"[-$ ]*[\d.]+,\d{3}[$ ]*"')
_FIRST_LINE_PAST_ASCII = re.compile(rb"[\x80-\xff][^\r\n]*")


@dataclass
class TextSheet(StreamedSheet):
    path: Path
    gzipped: bool
    encoding: str
    separator: str
    header_line: int
    has_rows: bool
    commas_in_numbers: bool

    def is_machine_written(self, by_aws: bool) -> bool:
        return by_aws and self.plain_decimals and not self.commas_in_numbers

    def batches(self, positions: Sequence[int]) -> Iterator[pa.RecordBatch]:
        if not self.has_rows:
            return
        self._check_end()
        uneven: list[tuple[int, str]] = []
        line = self.header_line + 1
        for batch in self._blocks(positions, uneven):
            lines = _line_numbers(line, batch.num_rows, [number for number, _ in uneven])
            line = lines[-1].as_py() + 1 if len(lines) else line
            self._check_quotes(batch.columns[-1], lines)
            yield batch.append_column("line", lines)
        yield batch_of([(number, cells) for number, text in uneven if (cells := self._mend(number, text))], positions)

    def _blocks(self, positions: Sequence[int], uneven: list[tuple[int, str]]) -> Iterator[pa.RecordBatch]:
        uneven_bytes = 0

        def set_aside(row: pyarrow.csv.InvalidRow) -> str:
            nonlocal uneven_bytes
            uneven.append((row.number, row.text))
            uneven_bytes += len(row.text)
            return "skip" if len(uneven) <= MAX_RAGGED_ROWS and uneven_bytes <= _MAX_RAGGED_BYTES else "error"

        wanted = [f"c{position}" for position in positions]
        read = pyarrow.csv.ReadOptions(
            use_threads=False,  # rows are numbered only on one thread
            block_size=MAX_LINE_BYTES,
            skip_rows=self.header_line,
            column_names=[f"c{position}" for position in range(len(self.header.names))],
            encoding=self.encoding,
        )
        parse = pyarrow.csv.ParseOptions(
            delimiter=self.separator,
            quote_char=self.separator != _ATHENA and '"',
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        )
        convert = pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(wanted, pa.string()),
            include_columns=wanted,
            null_values=EMPTY_CELLS,
            strings_can_be_null=True,
        )
        stream = pa.input_stream(self.path, "gzip" if self.gzipped else None)
        try:
            for blocks, batch in enumerate(pyarrow.csv.open_csv(stream, read, parse, convert)):
                if blocks * MAX_LINE_BYTES > self._allowed_bytes:
                    raise _too_large()
                yield batch
        except pa.ArrowInvalid as error:
            raise _explained(error, uneven) from error

    @cached_property
    def _allowed_bytes(self) -> int:
        return min(MAX_TEXT_BYTES, max(self.path.stat().st_size * MAX_GZIP_RATIO, 4 * _SAMPLE_BYTES))

    def _check_end(self) -> None:
        """A file's end shows at once whether it is too large, and whether it stops inside a quoted value."""
        with self.path.open("rb") as file:
            size = file.seek(0, io.SEEK_END)
            file.seek(max(0, size - 2**16))
            end = file.read()
        if (int.from_bytes(end[-4:], "little") if self.gzipped else size) > self._allowed_bytes:
            raise _too_large()
        last_line = re.split(rb"[\r\n]", end.replace(b"\0", b""))[-1]
        if not self.gzipped and self.separator != _ATHENA and _is_left_open(last_line, self.separator):
            raise InputError("It ends inside a quoted value, so it was cut short. Copy or export it again.")

    def _mend(self, line: int, text: str) -> list[str] | None:
        """The cells of a row that only seemed uneven, through spaces before quotes or separators at its end."""
        cells, width = _split(text, self.separator), len(self.header.names)
        named = max(index for index, name in enumerate(self.header.names) if name) + 1
        if len(cells) >= named and not "".join(cells[width:]).strip():
            return cells + [""] * (width - len(cells))
        if not cells or self.is_data(dict(enumerate(cells))):
            self.ragged.append((line, f"it has {len(cells)} fields where the header has {width}"))
        return None

    def _check_quotes(self, last_column: pa.Array, lines: pa.Array) -> None:
        """A quote left open in the last column would take in the rows below it, and leave no row uneven."""
        separators = f"([^\\n]*\\x{ord(self.separator):02x}){{{min(len(self.header.names) - 1, 6)}}}"
        swallowing = lines.filter(pc.match_substring_regex(last_column, f"[\\r\\n]{separators}"))
        if len(swallowing):
            raise InputError(f"A quote on line {swallowing[0]} is never closed. Close it or take it out.")


def text_sheets(path: Path, recognises: Recogniser, gzipped: bool) -> Iterator[TextSheet]:
    """The table in a text file, if one of its first lines is a header that we know."""
    with gzip.open(path) if gzipped else path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
    # Any bytes pass for Windows-1252, so rows that were appended in it must not decide how earlier ones are read.
    end = found.end() if (found := _FIRST_LINE_PAST_ASCII.search(sample)) else len(sample)
    start = sample[: end + end % 2]  # a whole number of characters, in UTF-16 too
    # With one character to score, valid UTF-8 wins however unlike prose it is.
    match = charset_normalizer.from_bytes(start, steps=1, chunk_size=1, threshold=10, cp_isolation=[*_ENCODINGS]).best()
    if match is None:
        return
    text = sample.decode(match.encoding, errors="replace").removeprefix("\ufeff")[:MAX_LINE_BYTES]
    lines = re.split(r"\r\n|\r|\n", text, maxsplit=SEARCHED_ROWS)
    for number, line in enumerate(lines[:SEARCHED_ROWS], 1):
        for separator in sorted(filter(line.count, _SEPARATORS), key=line.count, reverse=True):
            if not line.startswith(("{", "[{")) and recognises(header := Header(_split(line, separator))):
                _check_decodes(sample, match.encoding)
                plain = separator in (",", _ATHENA) and not _EUROPEAN_NUMBER.search(text)
                has_rows = any(lines[number:]) or len(text) == MAX_LINE_BYTES
                commas = bool(_NUMBER_WITH_COMMA.search(text))
                yield TextSheet(header, plain, path, gzipped, match.encoding, separator, number, has_rows, commas)
                return


def _check_decodes(sample: bytes, encoding: str) -> None:
    """pyarrow reports bad bytes in a whole row, but fails without a cause on those in an uneven one."""
    try:
        codecs.getincrementaldecoder(encoding)().decode(sample)
    except UnicodeError:
        raise _mixed(encoding) from None


def _mixed(encoding: str) -> InputError:
    name = _ENCODINGS[encoding]
    return InputError(f"The file starts as {name} and goes on in another encoding. Save all of it as UTF-8.")


def _split(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True)) or [""]
    except csv.Error:
        return []


def _is_left_open(line: bytes, separator: str) -> bool:
    try:
        list(csv.reader([line.decode("latin-1")], delimiter=separator, strict=True))
    except csv.Error as error:
        return "end of data" in str(error)
    return False


def _line_numbers(first: int, count: int, left_out: list[int]) -> pa.Array:
    """The next `count` numbers from `first` that are not in the ascending list `left_out`."""
    if not left_out or left_out[-1] < first:
        return pa.arange(first, first + count)
    gaps = pa.array([number for number in left_out if number >= first])
    numbers = pa.arange(first, first + count + len(gaps))
    return numbers.filter(pc.invert(pc.is_in(numbers, gaps)))[:count]


def _too_large() -> InputError:
    return InputError(
        f"The table holds more than {MAX_TEXT_BYTES // 2**30} GB of text, or unpacks to more than {MAX_GZIP_RATIO} "
        "times its size. Split it, or unpack it first."
    )


def _explained(error: pa.ArrowInvalid, uneven: list[tuple[int, str]]) -> InputError:
    if "Expected" in str(error) and uneven:
        return InputError(
            f"Very many rows, from line {uneven[0][0]} on, do not have the header's number of "
            "fields. Export the table again."
        )
    if "UTF8" in str(error):
        return _mixed("utf_8")
    return InputError(
        f"A line is longer than {MAX_LINE_BYTES // 2**20} MB, or a quote is never closed. Export the table again."
    )
