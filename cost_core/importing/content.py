"""A file's bytes, through gzip or zip and within the limits."""

import errno
import gzip
import hashlib
import io
import json
import lzma
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from cost_core.errors import InputError

MB = 2**20
MAX_JSON_BYTES = 256 * MB
MAX_YARN_JSON_BYTES = 1024 * MB
MAX_ZIP_BYTES = 50 * 1024 * MB
MAX_ZIP_MEMBERS = 100_000
MAX_EXPANSION = 500  # real replies and bills shrink 10 to 60 times
ALWAYS_ALLOWED_BYTES = 64 * MB
_HASHED_WHOLE_BYTES = 32 * MB
_HEAD_BYTES = 64 * 1024
_GZIP = b"\x1f\x8b"
_DAMAGE = (
    EOFError,
    zlib.error,
    lzma.LZMAError,
    gzip.BadGzipFile,
    zipfile.BadZipFile,
    NotImplementedError,
    UnicodeError,
)


@contextmanager
def explained() -> Iterator[None]:
    """Turn the ways in which reading a file can fail into a message."""
    try:
        yield
    except _DAMAGE as problem:
        raise InputError(f"It is cut short or damaged ({problem}). Copy it again.") from None
    except OSError as problem:
        if problem.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            folder = tempfile.gettempdir()
            raise InputError(f"There is no room to unpack it in {folder}. Make some, or set TMPDIR.") from None
        raise InputError(f"It cannot be read: {problem.strerror or problem}.") from None


def head(path: Path) -> str:
    """The first part of a file as text, to tell what it is."""
    with _opened(path) as stream:
        start = stream.read(_HEAD_BYTES)
    return start.decode(json.detect_encoding(start), errors="replace").lstrip("\ufeff \t\r\n")


def read(path: Path, most_bytes: int) -> bytes:
    if path.stat().st_size > most_bytes:
        raise _too_big("It is", most_bytes)
    if not _starts_with(path, _GZIP):
        return path.read_bytes()
    whole = io.BytesIO()
    _gunzip(path, whole, most_bytes)
    return whole.getvalue()


def _gunzip(path: Path, target: BinaryIO, most_bytes: int) -> None:
    most_bytes = min(most_bytes, allowed_bytes(path.stat().st_size))
    with gzip.open(path) as stream:
        while chunk := stream.read(MB):
            target.write(chunk)
            if target.tell() > most_bytes:
                raise _too_big("Unpacked, it is", most_bytes)


def allowed_bytes(packed_bytes: int) -> int:
    """How far a compressed file may expand."""
    return min(MAX_ZIP_BYTES, max(ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * packed_bytes))


def digest(paths: list[Path], options: object) -> str:
    """Tells a repeat. A huge file is known by its size, time of change and two ends, which spares a pass over it."""
    hashed = hashlib.sha256(repr(options).encode(errors="replace"))
    for path in paths:
        facts = path.stat()
        with path.open("rb") as stream:
            if facts.st_size <= _HASHED_WHOLE_BYTES:
                hashed.update(stream.read())
            else:
                hashed.update(f"{facts.st_size} {facts.st_mtime_ns}".encode() + stream.read(MB))
                stream.seek(-MB, io.SEEK_END)
                hashed.update(stream.read())
    return hashed.hexdigest()


def is_hidden(name: str) -> bool:
    """What operating systems and editors leave beside people's files."""
    return name.startswith((".", "~$", "__MACOSX")) or name in ("Thumbs.db", "desktop.ini")


def zip_members(path: Path) -> list[zipfile.ZipInfo] | None:
    """The files in a zip, or None for anything else. A workbook is a zip only in form."""
    if not _starts_with(path, b"PK\x03\x04"):
        return None
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
    if any(member.filename in ("[Content_Types].xml", "mimetype") for member in members):
        return None
    if len(members) > MAX_ZIP_MEMBERS:
        raise InputError(f"It holds more than the limit of {MAX_ZIP_MEMBERS:,} files. Unzip it and import the folder.")
    if any(member.flag_bits & 1 for member in members):
        raise InputError("It is locked with a password. Unzip it and import the folder.")
    return [
        member
        for member in members
        if member.filename and not member.is_dir() and not any(map(is_hidden, _names(member.filename)))
    ]


def unzip(path: Path, members: list[zipfile.ZipInfo], folder: Path, most_bytes: int) -> list[Path]:
    """Sizes are checked first. `zipfile` stops at the size that a member declares, and keeps it inside the folder."""
    if sum(member.file_size for member in members) > most_bytes:
        raise InputError(f"It unzips to over {most_bytes // MB:,} MB, the limit for its size. Import it unzipped.")
    with zipfile.ZipFile(path) as archive:
        return [Path(archive.extract(member, folder)) for member in members]


@contextmanager
def unzipped(path: Path) -> Iterator[Path]:
    """The one file in a zip, or the path itself when it is no such zip."""
    members = zip_members(path) if path.is_file() else None
    if members is None or len(members) != 1:
        yield path
        return
    with tempfile.TemporaryDirectory(prefix="sparkcost-") as folder:
        yield unzip(path, members, Path(folder), allowed_bytes(path.stat().st_size))[0]


@contextmanager
def seekable(path: Path) -> Iterator[Path]:
    """Parquet files and workbooks are read from their end, so a gzipped one is unpacked first."""
    if not (_starts_with(path, _GZIP) and head(path).startswith(("PAR1", "PK\x03\x04"))):
        yield path
        return
    with tempfile.TemporaryDirectory(prefix="sparkcost-") as folder:
        with (plain := Path(folder, path.stem)).open("wb") as target:
            _gunzip(path, target, MAX_ZIP_BYTES)
        yield plain


def _names(member: str) -> list[str]:
    return [name for name in PurePosixPath(member).parts if name != ".."]


def _starts_with(path: Path, magic: bytes) -> bool:
    with path.open("rb") as stream:
        return stream.read(len(magic)) == magic


def _opened(path: Path) -> BinaryIO | gzip.GzipFile:
    return gzip.open(path) if _starts_with(path, _GZIP) else path.open("rb")


def _too_big(subject: str, most_bytes: int) -> InputError:
    return InputError(
        f"{subject} over the limit of {most_bytes // MB:,} MB. Save the reply in pages or shorter periods."
    )
