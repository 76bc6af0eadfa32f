"""The store as a series of immutable DuckDB files, so that one process can write while others read.

A writer copies the newest generation, changes the copy, and renames it to the next number. That rename is the commit:
until then, a crash or an error leaves only a stray file for the next writer to remove.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb
lazy import filelock

from cost_core import database
from cost_core.errors import StoreError
from cost_core.files import replacing
from cost_core.home import Home
from cost_core.store import schema

LOCK_WAIT_SECONDS = 900
_KEPT = 2  # a reader may have listed the one before and not yet opened it
_WRITER_MEMORY = "700MB"
_FAULTS = (OSError, duckdb.IOException, duckdb.OutOfMemoryException, duckdb.FatalException, duckdb.TransactionException)


class Unchanged(Exception):
    """Raised inside `writing` to end it quietly, with nothing published."""


def _generations(home: Home) -> list[Path]:
    return sorted(home.store.glob("[0-9]*.duckdb"))


def current(home: Home) -> Path | None:
    """The newest generation, whose name is never used again; None for an empty home."""
    return max(_generations(home), default=None)


def read(generation: Path) -> database.Connection:
    """A connection with the generation attached, read-only, as `store`."""
    con = database.connect(database.READING_MEMORY)
    try:
        con.execute(f"ATTACH {database.literal(generation)} AS store (READ_ONLY, TYPE duckdb)")
        schema.version(con)
    except duckdb.Error as problem:
        raise StoreError(
            f"Cannot open {generation}: {problem}. Move that file away to go back to the one before, "
            "or restore a backup."
        ) from None
    return con


@contextmanager
def locked(home: Home) -> Iterator[None]:
    """Be the only writer of a home. The system frees the lock if the process dies."""
    try:
        home.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        home.store.mkdir(exist_ok=True)
        with filelock.FileLock(home.store / "writer.lock", timeout=LOCK_WAIT_SECONDS):
            for stray in home.store.glob(".*.building*"):
                shutil.rmtree(stray) if stray.is_dir() else stray.unlink()
            yield
    except filelock.Timeout:
        raise StoreError("Another import or collection is still writing. Try again when it has ended.") from None
    except _FAULTS as problem:
        raise StoreError(f"Cannot write to {home.store}: {problem}. The last good data is unchanged.") from None


@contextmanager
def next_generation(home: Home) -> Iterator[Path]:
    """Yield a path to fill, then make it the newest generation. The caller holds the lock."""
    latest = current(home)
    number = int(latest.name.partition("-")[0]) + 1 if latest else 1
    with replacing(home.store / f"{number:09d}-{os.urandom(4).hex()}.duckdb") as building:
        yield building
    for old in _generations(home)[:-_KEPT]:
        with suppress(OSError):  # Windows cannot remove a file that a reader has open
            old.unlink()


@contextmanager
def writing(home: Home) -> Iterator[database.Connection]:
    """Yield a connection whose `store` is a copy of the newest generation, and publish it if the block ends well."""
    with suppress(Unchanged), locked(home), next_generation(home) as building:
        if latest := current(home):
            _keep_before_migration(home, latest)
            shutil.copyfile(latest, building)
        with database.connect(_WRITER_MEMORY) as con:
            con.execute(f"SET temp_directory = {database.literal(f'{building}.spill')}")
            con.execute(
                f"ATTACH {database.literal(building)} AS store "
                "(STORAGE_VERSION 'v2.0.0', RECOVERY_MODE 'no_wal_writes')"
            )
            schema.migrate(con) if latest else schema.create(con)
            yield con
            con.execute("CHECKPOINT store; DETACH store")


def _keep_before_migration(home: Home, latest: Path) -> None:
    with read(latest) as con:
        found = schema.version(con)
    if found < schema.current_version():
        backups = home.path / "backups"
        backups.mkdir(exist_ok=True)
        with replacing(backups / f"format-{found}-{latest.name}") as copy:
            shutil.copyfile(latest, copy)
