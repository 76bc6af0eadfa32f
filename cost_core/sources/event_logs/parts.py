"""Finds the files that make up each log in a file, a rolling folder or a zip."""

import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from typing import IO

from cost_core.sources.event_logs.codecs import DAMAGE, unpacked

_ROLLED = re.compile(r"events_(\d+)_(.+?)(\.(lz4|snappy|zstd|gz|compact))*")
_FIRST_EVENT = re.compile(rb'(\xef\xbb\xbf)?\s*\{[^\n]*?"Event"\s*:\s*"(SparkListener|org\.apache\.spark\.|DBCEvent)')
# zipfile raises RuntimeError for a password or an unknown method, and ValueError for a damaged directory.
UNREADABLE = (OSError, RuntimeError, ValueError, *DAMAGE)


@dataclass(frozen=True)
class Part:
    path: PurePath
    size_bytes: int
    open: Callable[[], IO[bytes]]

    @property
    def number(self) -> int:
        """The place in a rolling log, from 1."""
        rolled = _ROLLED.fullmatch(self.path.name)
        return int(rolled[1]) if rolled else 1

    def holds_events(self) -> bool:
        with self.open() as stream:
            return bool(_FIRST_EVENT.match(unpacked(stream).peek()[:512]))


@contextmanager
def logs_in(path: Path) -> Iterator[list[list[Part]]]:
    """Yield the parts of each would-be log, in order. Only a rolling folder is looked into."""
    if path.is_dir():
        files = [file for file in path.iterdir() if not _is_marker(file)]
        rolling = all(_ROLLED.fullmatch(file.name) for file in files) or path.name.startswith("eventlog_v2_")
        yield _grouped([_part(file) for file in files if rolling and _ROLLED.fullmatch(file.name)])
    elif _is_zip(path):
        with zipfile.ZipFile(path) as archive:
            members = [
                each for each in archive.infolist() if each.file_size and not _is_marker(PurePath(each.filename))
            ]
            yield _grouped([Part(path / m.filename, m.compress_size, partial(archive.open, m)) for m in members])
    else:
        yield [[_part(path)]]


def _part(file: Path) -> Part:
    return Part(file, file.stat().st_size, lambda: file.open("rb"))


def _is_zip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PK\x03\x04"


def _is_marker(path: PurePath) -> bool:
    return path.name.startswith((".", "appstatus_"))


def _grouped(parts: list[Part]) -> list[list[Part]]:
    logs: dict[PurePath, dict[int, Part]] = {}
    for part in sorted(parts, key=lambda part: (part.number, part.path)):
        rolled = _ROLLED.fullmatch(part.path.name)
        numbered = logs.setdefault(part.path.parent / rolled[2] if rolled else part.path, {})
        if part.path.suffix == ".compact":  # it stands for every part up to its own number
            numbered.clear()
        numbered.setdefault(part.number, part)
    return [list(numbered.values()) for numbered in logs.values()]
