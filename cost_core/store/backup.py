"""A home in one zip file, and putting it back. Both hold the writer's lock, and neither disturbs a reader."""

import json
import shutil
import sqlite3
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from cost_core import database, times
from cost_core.errors import InputError, StoreError
from cost_core.files import replacing
from cost_core.home import Home
from cost_core.settings import editing
from cost_core.store import audit, generations, saved, schema

FORMAT = 1
_MANIFEST, _STORE, _SAVED, _SETTINGS = "backup.json", "store.duckdb", "saved.sqlite", "sparkcost.toml"
_MOST_MANIFEST_BYTES = 100_000
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, RuntimeError)


def back_up(home: Home, target: Path | None = None) -> Path:
    """Write a backup to a file, or under a new name in a folder. Only another backup is ever overwritten."""
    if not _has_content(home):
        raise InputError(f"There is nothing to back up in {home.path}.")
    if target is None or target.is_dir() or not (target.suffix or target.exists()):
        target = _new_name(target or home.path / "backups", "sparkcost")
    elif target.exists() and not _is_backup(target):
        raise InputError(f"{target} exists and is not a backup. Choose another name.")
    with generations.locked(home), _scratch(home) as folder:
        parts = _gather(home, folder)
        _check(parts, f"{home.path} cannot be backed up")
        _pack(parts, target)
    return target


def restore(home: Home, source: Path, who: str) -> Path | None:
    """Check the whole backup, keep what the home holds, then replace it. Returns where that was kept."""
    with generations.locked(home), _scratch(home) as folder, _scratch(home) as other:
        only_store = source.suffix == ".duckdb"  # the copy that is taken before a migration
        parts = {_STORE: Path(shutil.copyfile(source, folder / _STORE))} if only_store else _unpack(source, folder)
        _check(parts, f"{source} cannot be restored")
        kept = _new_name(home.path / "backups", "before-restore") if _has_content(home) else None
        if kept:
            _pack(_gather(home, other), kept)
        _put_store(home, parts.get(_STORE))
        if not only_store:
            _put_saved(home, Home(folder))
        with saved.saved(home, audit.TABLES, write=True) as con:
            if not only_store:
                editing.overwrite(home, parts[_SETTINGS].read_bytes() if _SETTINGS in parts else b"")
            audit.add(
                con, who, "Restored a backup", f"From {source}" + (f"; replaced data is in {kept}" if kept else "")
            )
    return kept


def _has_content(home: Home) -> bool:
    return bool(generations.current(home)) or home.saved_file.exists() or home.settings_file.exists()


def _new_name(folder: Path, prefix: str) -> Path:
    return folder / f"{prefix}-{times.from_ms(times.now_ms()).strftime('%Y%m%d-%H%M%S-%f')[:-3]}.zip"


@contextmanager
def _scratch(home: Home) -> Iterator[Path]:
    """On the store's disk, and named so that the next writer clears it after a crash."""
    with tempfile.TemporaryDirectory(prefix=".", suffix=".building", dir=home.store) as folder:
        yield Path(folder)


def _gather(home: Home, folder: Path) -> dict[str, Path]:
    parts = {_STORE: generations.current(home), _SAVED: home.saved_file, _SETTINGS: home.settings_file}
    if home.saved_file.exists():
        with suppress(sqlite3.DatabaseError):  # a damaged file is taken as it is
            _copy_sqlite(home.saved_file, folder / _SAVED)
            parts[_SAVED] = folder / _SAVED
    return {name: path for name, path in parts.items() if path and path.exists()}


def _copy_sqlite(source: Path, target: Path) -> None:
    """SQLite's own copy is one transaction on each side, so others may have either file open."""
    with closing(sqlite3.connect(source, timeout=60)) as old, closing(sqlite3.connect(target, timeout=60)) as new:
        old.backup(new)


def _pack(parts: dict[str, Path], target: Path) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with replacing(target) as building:
            building.touch(0o600)
            with zipfile.ZipFile(
                building, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
            ) as packed:
                packed.writestr(_MANIFEST, json.dumps({"format": FORMAT, "parts": list(parts)}))
                for name, path in parts.items():
                    packed.write(path, name)
    except OSError as problem:
        raise StoreError(f"Cannot write {target}: {problem.strerror}. Nothing was changed.") from None


def _is_backup(path: Path) -> bool:
    with suppress(OSError, *_UNREADABLE), zipfile.ZipFile(path) as packed:
        return _MANIFEST in packed.namelist()
    return False


def _unpack(source: Path, folder: Path) -> dict[str, Path]:
    """Reading a member checks its CRC. Only the three known names are ever written."""
    try:
        with zipfile.ZipFile(source) as packed, packed.open(_MANIFEST) as listing:
            manifest = json.loads(listing.read(_MOST_MANIFEST_BYTES))
            if manifest["format"] > FORMAT:
                raise StoreError(
                    f"{source} comes from a newer Spark Cost Explorer. Upgrade first. Nothing was changed."
                )
            names = [name for name in (_STORE, _SAVED, _SETTINGS) if name in manifest["parts"]]
            if not names:
                raise ValueError("it lists no content")
            if sum(packed.getinfo(name).file_size for name in names) > shutil.disk_usage(folder).free:
                raise StoreError(f"There is not enough free space to unpack {source}. Nothing was changed.")
            return {name: Path(packed.extract(name, folder)) for name in names}
    except (OSError, *_UNREADABLE) as problem:
        raise InputError(
            f"{source} is damaged, or was not made by `sparkcost backup` ({problem}). Nothing was changed."
        ) from None


def _check(parts: dict[str, Path], refusal: str) -> None:
    try:
        if _STORE in parts:
            generations.read(parts[_STORE]).close()
        if _SAVED in parts:
            with closing(sqlite3.connect(parts[_SAVED])) as con:
                if (verdict := con.execute("PRAGMA quick_check").fetchone()[0]) != "ok":
                    raise sqlite3.DatabaseError(verdict)
                if con.execute("PRAGMA user_version").fetchone()[0] > saved.VERSION:
                    raise StoreError("newer")
    except sqlite3.Error as problem:
        raise StoreError(f"{refusal}: its saved work is damaged ({problem}). Nothing was changed.") from None
    except StoreError as problem:
        damaged = str(problem).startswith("Cannot open")
        cause = "its store is damaged" if damaged else "it comes from a newer Spark Cost Explorer, so upgrade first"
        raise StoreError(f"{refusal}: {cause}. Nothing was changed.") from None


def _put_store(home: Home, store: Path | None) -> None:
    with generations.next_generation(home) as building:
        if store:
            store.replace(building)
            return
        with database.connect() as con:
            con.execute(f"ATTACH {database.literal(building)} AS store")
            schema.create(con)


def _put_saved(home: Home, unpacked: Home) -> None:
    """The audit log is not rolled back: entries made since the backup are carried over."""
    since: list[audit.Entry] = []
    with suppress(StoreError):  # the present file may be why the person is restoring
        since = audit.entries(home)
    known = set(audit.entries(unpacked))
    with saved.saved(unpacked, audit.TABLES, write=True) as con:
        audit.add_entries(con, [entry for entry in reversed(since) if entry not in known])
    try:
        _copy_sqlite(unpacked.saved_file, home.saved_file)
    except sqlite3.OperationalError as problem:
        raise StoreError(f"Cannot write {home.saved_file}: {problem}. Run the restore again.") from None
    except sqlite3.DatabaseError:
        unpacked.saved_file.replace(home.saved_file)
