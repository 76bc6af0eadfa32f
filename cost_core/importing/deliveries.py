"""Which files of a bill add up: those that a manifest lists, else one folder's numbered parts."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Any

from cost_core.importing.inputs import InputFile
from cost_core.importing.neighbours import Folders, listed_files
from cost_core.ledger.deliveries import part_name
from cost_core.records import Delivery
from cost_core.times import to_ms

_DOWNLOAD = re.compile(r"\((\d{1,9})\)(\.\w+)*$")
# cur-00001.csv, cur-1.csv, cur_part2.csv and Spark's part-00000-UUID.parquet
_NUMBERED = re.compile(r"(part[-_]?)\d+(.*)|(|.*[-_. ]|.*part)(?:0\d{2,5}|\d{1,3})((?:\.[a-z]\w*)*)", re.IGNORECASE)
# Copies of a month that were saved on two days are not its parts.
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|january|february|march|april|june|july|august|september"
_DATED = re.compile(
    rf"(20\d\d([-_.]?\d\d)?[-_.]\d\d|[-_ ](0[1-9][0-3]\d)|(^|[-_. ])({_MONTHS}|october|november|december)[-_. ]\d\d)"
    r"(\.[a-z]\w*)*$",
    re.IGNORECASE,
)
_STAMP = re.compile(r"20\d\d-?[01]\d-?[0-3]\dT[0-2]\d[:_]?[0-5]\d[:_]?[0-5]\d")


@dataclass(frozen=True)
class _Manifest:
    path: Path
    id: str
    keys: list[PurePosixPath]

    def written_ms(self) -> int:
        """The time in its id or its files' folder, else the time of its own file."""
        stamp = _STAMP.search(f"{self.id} {self.keys[0].parent.name}")
        try:
            return to_ms(datetime.fromisoformat(re.sub(r"[-:_]", "", stamp[0]) if stamp else ""))
        except ValueError:
            return self.path.stat().st_mtime_ns // 10**6


def delivery_of(file: InputFile, folders: Folders) -> Delivery | None:
    """The delivery that a bill's file is part of. `siblings` lacks the part when its manifest has dropped it."""
    part = part_name(file.path.name)
    manifests = list(_manifests_for(file.path, folders))
    series = _series(part)
    listing = [manifest for manifest in manifests if part in _parts(manifest)]
    listing = listing or [manifest for manifest in manifests if series and series in map(_series, _parts(manifest))]
    if listing:
        manifest = max(listing, key=_Manifest.written_ms)
        return Delivery(manifest.id, part, _parts(manifest), _delivered_ms(manifest, file.path, folders))
    if series is None:
        return None
    beside = {part_name(path.name) for path in folders[file.path.parent].files}
    siblings = () if file.alone else tuple(sorted({part} | {name for name in beside if _series(name) == series}))
    return Delivery(f"{file.folder}/{series}", part, siblings)


def download_number(name: str) -> int:
    """A browser saves `cur-1 (2).csv` after `cur-1 (1).csv`, and that after `cur-1.csv`."""
    return int(found[1]) if (found := _DOWNLOAD.search(name)) else 0


def _parts(manifest: _Manifest) -> tuple[str, ...]:
    return tuple(part_name(key.name) for key in manifest.keys)


def _series(part: str) -> str | None:
    found = None if _DATED.search(part) else _NUMBERED.fullmatch(part)
    return "*".join(group for group in found.groups() if group is not None) if found else None


def _manifests_in(folder: Path, folders: Folders) -> Iterator[_Manifest]:
    for path, document in folders[folder].manifests:
        yield _Manifest(path, _id(document), [PurePosixPath(key) for key in listed_files(document) or ()])


def _id(document: Mapping[str, Any]) -> str:
    return str(document.get("assemblyId") or document.get("executionId") or (listed_files(document) or [""])[0])


def _places(folder: Path) -> list[Path]:
    """Data Exports keep manifests under `metadata`, in the same folders as their files have under `data`."""
    names = folder.parts
    twins = [Path(*names[:at], "metadata", *names[at + 1 :]) for at in range(len(names))[-3:] if names[at] == "data"]
    return [folder, *twins]


def _manifests_for(path: Path, folders: Folders) -> Iterator[_Manifest]:
    for folder in _places(path.parent):
        yield from _manifests_in(folder, folders)
    yield from (manifest for manifest in _above(path, folders) if manifest.keys[0].parent.name == path.parent.name)


def _above(path: Path, folders: Folders) -> Iterator[_Manifest]:
    """AWS keeps a copy of the newest delivery's manifest above the folders of all of them."""
    for folder in _places(path.parent.parent):
        yield from _manifests_in(folder, folders)


def _delivered_ms(manifest: _Manifest, path: Path, folders: Folders) -> int:
    """Copying loses files' times, so a delivery is never counted as newer than the one that the copy above names."""
    current = [
        above
        for above in _above(path, folders)
        if (path.parent.parent / above.keys[0].parent.name).is_dir() and _parts(above)[0] == _parts(manifest)[0]
    ]
    if not current:
        return manifest.written_ms()
    newest = max(current, key=_Manifest.written_ms)
    return newest.written_ms() if newest.id == manifest.id else min(manifest.written_ms(), newest.written_ms() - 1)
