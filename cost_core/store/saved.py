"""SQLite for what people save: scenarios, decisions, closed months and the audit log."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from cost_core.errors import StoreError
from cost_core.home import Home

VERSION = 1


@contextmanager
def saved(home: Home, tables: str, *, write: bool = False) -> Iterator[sqlite3.Connection]:
    """One transaction. `tables` holds the `CREATE TABLE IF NOT EXISTS` statements of the feature that asks."""
    try:
        home.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        with closing(sqlite3.connect(home.saved_file, timeout=60, isolation_level=None)) as con:
            con.row_factory = sqlite3.Row
            _check_version(con)
            con.executescript(tables)
            con.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            with con:
                yield con
    except (sqlite3.Error, OSError) as problem:
        raise StoreError(f"Cannot use {home.saved_file}: {problem}. Nothing was changed.") from None


def _check_version(con: sqlite3.Connection) -> None:
    found = con.execute("PRAGMA user_version").fetchone()[0]
    if found > VERSION:
        raise StoreError("The saved work in this home comes from a newer Spark Cost Explorer. Upgrade the product.")
    if found < VERSION:
        con.execute(f"PRAGMA user_version = {VERSION}")
