"""From what a person named to local files: folders are walked, zips unpacked and S3 prefixes downloaded."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from cost_core.errors import InputError
from cost_core.importing import content
from cost_core.sources.event_logs import is_event_log

MAX_ZIP_DEPTH = 3
Progress = Callable[[str, int, int], None]


@dataclass(frozen=True)
class InputFile:
    path: Path  # a local file, or the folder of a rolling event log
    name: str  # as shown to people
    folder: str  # where it lies for good, which `path` does not say for a download or an upload
    named: bool = False  # asked for by itself, so not to be skipped
    alone: bool = False  # other files of its folder may be missing beside `path`


@dataclass
class Finder:
    """Lists files. What it downloads or unzips goes under `scratch`, and what it cannot into `failed`."""

    scratch: Path
    failed: dict[InputFile, str] = field(default_factory=dict)
    _visited: set[Path] = field(default_factory=set)
    _unzip_bytes: int = 0  # what the outermost zip, with those inside it, may still expand to

    def files(self, entry: InputFile, depth: int = 0) -> Iterator[InputFile]:
        try:
            with content.explained():
                inside, depth = self._inside(entry, depth)
        except InputError as problem:
            self.failed[entry] = str(problem)
            return
        if inside is None:
            yield entry
        for child in inside or ():
            yield from self.files(child, depth)

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def _inside(self, entry: InputFile, depth: int) -> tuple[list[InputFile] | None, int]:
        """What a folder or zip holds, and how many zips deep that is. None for what is read as one file."""
        path = entry.path
        if path.is_dir():
            return (None if is_event_log(path) else self._children(entry)), depth
        if not path.is_file():
            raise InputError("It is not an ordinary file." if path.exists() else "There is no such file or folder.")
        members = content.zip_members(path)
        if members is None or is_event_log(path):
            return None, depth
        if depth == MAX_ZIP_DEPTH:
            raise InputError(f"It is past the limit of {MAX_ZIP_DEPTH} zips inside each other. Unzip it first.")
        if len(members) == 1 and not members[0].filename.lower().endswith(".zip"):
            return None, depth  # it belongs with the files beside it, as a gzipped file does
        if depth == 0:
            self._unzip_bytes = content.allowed_bytes(path.stat().st_size)
        folder = self.new_folder()
        content.unzip(path, members, folder, self._unzip_bytes)
        self._unzip_bytes -= sum(member.file_size for member in members)
        return self._children(replace(entry, path=folder, alone=False), path.name), depth + 1

    def _children(self, entry: InputFile, own_name: str | None = None) -> list[InputFile]:
        if (real := entry.path.resolve()) in self._visited:  # named twice, or reached again through a link
            return []
        self._visited.add(real)
        folder = f"{entry.folder}/{own_name or entry.path.name}"
        return [
            InputFile(path, f"{entry.name.rstrip('/')}/{path.name}", folder, alone=entry.alone)
            for path in sorted(entry.path.iterdir())
            if not content.is_hidden(path.name)
        ]


def local(given: str) -> InputFile:
    path = Path(given).expanduser()
    path = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    return InputFile(path, given, path.parent.as_posix().rstrip("/"), named=True)


def uploaded(given: str) -> InputFile:
    """Uploads all count as one folder, so that a bill's parts add up however many go at a time."""
    return InputFile(Path(given), Path(given).name, "uploads", named=True, alone=True)
