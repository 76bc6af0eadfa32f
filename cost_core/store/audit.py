"""Who changed what. The log only grows."""

import getpass
import sqlite3
from collections.abc import Iterable

from cost_core import times
from cost_core.home import Home
from cost_core.report_table import Table
from cost_core.store.saved import saved

TABLES = """
CREATE TABLE IF NOT EXISTS audit (
    at_ms INTEGER NOT NULL, who TEXT NOT NULL, action TEXT NOT NULL, detail TEXT NOT NULL
);
"""
Entry = tuple[int, str, str, str]


def local_user() -> str:
    """Who acts where nobody signs in: the system's account."""
    try:
        return getpass.getuser()
    except KeyError, OSError:  # a container's user may have no name
        return "unnamed account"


def add(con: sqlite3.Connection, who: str, action: str, detail: str = "") -> None:
    """Write an entry in the transaction that makes the change, so that neither stands without the other."""
    add_entries(con, [(times.now_ms(), who, action, detail)])


def record(home: Home, who: str, action: str, detail: str = "") -> None:
    with saved(home, TABLES, write=True) as con:
        add(con, who, action, detail)


def add_entries(con: sqlite3.Connection, new: Iterable[Entry]) -> None:
    con.executemany("INSERT INTO audit VALUES (?, ?, ?, ?)", new)


def entries(home: Home, limit: int = -1) -> list[Entry]:
    """The newest first."""
    with saved(home, TABLES) as con:
        return [
            tuple(row) for row in con.execute("SELECT * FROM audit ORDER BY at_ms DESC, rowid DESC LIMIT ?", [limit])
        ]


def log(home: Home, limit: int = -1) -> Table:
    columns = ("at", "who", "action", "detail")
    rows = [(times.from_ms(at_ms // 1000 * 1000), *rest) for at_ms, *rest in entries(home, limit)]
    return Table(columns, [dict(zip(columns, row, strict=True)) for row in rows])
