"""Closed months, as they are kept in SQLite."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from cost_core.home import Home
from cost_core.settings import Settings
from cost_core.statements.model import Closing, Line, Statement
from cost_core.store import audit
from cost_core.store.saved import saved

_TABLES = """
CREATE TABLE IF NOT EXISTS closed_months (
    month TEXT PRIMARY KEY, closed_ms INTEGER NOT NULL, closed_by TEXT NOT NULL,
    rules TEXT NOT NULL, previous TEXT NOT NULL
);
-- `month` is the statement that the line stands on; `for_month` is when the money was spent.
CREATE TABLE IF NOT EXISTS statement_lines (
    month TEXT NOT NULL, for_month TEXT NOT NULL, adjustment INTEGER NOT NULL, team TEXT NOT NULL,
    service TEXT NOT NULL, account TEXT, region TEXT, job TEXT, reason TEXT NOT NULL,
    runs INTEGER NOT NULL, unknown INTEGER NOT NULL,
    estimated_micros INTEGER NOT NULL, exact_micros INTEGER NOT NULL, used_micros INTEGER NOT NULL,
    idle_micros INTEGER NOT NULL, unmatched_micros INTEGER NOT NULL
);
CREATE INDEX IF NOT EXISTS lines_by_statement ON statement_lines (month);
CREATE INDEX IF NOT EXISTS lines_by_spend ON statement_lines (for_month, team, exact_micros);
"""
_LINES = f"SELECT {', '.join(Line._fields)} FROM statement_lines"


class Books:
    """The closed months, within one transaction."""

    def __init__(self, con: sqlite3.Connection) -> None:
        self.con = con
        found = con.execute("SELECT month, closed_ms, closed_by FROM closed_months ORDER BY month")
        self.closed = {month: Closing(at_ms, by) for month, at_ms, by in found}

    def statement(self, month: str) -> Statement:
        rules, previous = self.con.execute(
            "SELECT rules, previous FROM closed_months WHERE month = ?", [month]
        ).fetchone()
        return Statement(
            month,
            tuple(self._lines("month", month)),
            msgspec.json.decode(rules, type=Settings),
            msgspec.json.decode(previous),
            self.closed[month],
        )

    def charged(self, for_month: str) -> list[Line]:
        """What all closed statements have charged for one month's spend."""
        return self._lines("for_month", for_month)

    def charged_by_team(self, for_month: str) -> list[tuple[str, int]]:
        """The same, as each team's sum before rounding."""
        sums = "SELECT team, sum(exact_micros) FROM statement_lines WHERE for_month = ? GROUP BY team"
        return self.con.execute(sums, [for_month]).fetchall()

    def freeze(self, statement: Statement, closing: Closing) -> None:
        rules, previous = rule_tables(statement.rules), statement.previous_micros
        self.con.execute(
            "INSERT INTO closed_months VALUES (?, ?, ?, ?, ?)",
            [
                statement.month,
                closing.at_ms,
                closing.by,
                *(msgspec.json.encode(it).decode() for it in (rules, previous)),
            ],
        )
        self.con.executemany(
            f"INSERT INTO statement_lines VALUES (?{', ?' * len(Line._fields)})",
            ((statement.month, *line) for line in statement.lines),
        )

    def thaw(self, month: str) -> None:
        self.con.execute("DELETE FROM closed_months WHERE month = ?", [month])
        self.con.execute("DELETE FROM statement_lines WHERE month = ?", [month])

    def _lines(self, column: str, month: str) -> list[Line]:
        return list(map(Line._make, self.con.execute(f"{_LINES} WHERE {column} = ? ORDER BY rowid", [month])))


@contextmanager
def opened(home: Home, *, write: bool = False) -> Iterator[Books]:
    with saved(home, _TABLES + audit.TABLES, write=write) as con:
        yield Books(con)


def closed_months(home: Home) -> dict[str, Closing]:
    with opened(home) as books:
        return books.closed


def rule_tables(settings: Settings) -> dict[str, object]:
    """The settings that decide charges. The others hold addresses and secrets that a statement should not keep."""
    return {name: getattr(settings, name) for name in ("allocation", "ownership", "teams", "rules", "pricing")}
