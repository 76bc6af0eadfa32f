"""Saved scenarios. Only the changes are kept, so whoever opens one gets figures for their own teams."""

from dataclasses import dataclass

import msgspec

from cost_core import times
from cost_core.errors import InputError
from cost_core.home import Home
from cost_core.report_table import Table
from cost_core.store import audit
from cost_core.store.saved import saved
from cost_core.whatif.scenarios.changes import Scenario

MOST_EACH = 500

_TABLES = f"""
CREATE TABLE IF NOT EXISTS scenarios (
    author TEXT NOT NULL, name TEXT NOT NULL, saved_ms INTEGER NOT NULL, changes INTEGER NOT NULL,
    content BLOB NOT NULL, PRIMARY KEY (author, name)
);
{audit.TABLES}"""


@dataclass(frozen=True)
class Library:
    """What one person can reach: their own scenarios, or for an admin, everybody's."""

    home: Home
    who: str
    is_admin: bool

    def listing(self) -> Table:
        """The newest first."""
        sql = "SELECT name, author, changes, saved_ms FROM scenarios WHERE ? OR author = ? ORDER BY saved_ms DESC, name"
        with saved(self.home, _TABLES) as con:
            found = con.execute(sql, [self.is_admin, self.who]).fetchall()
        columns = ("name", "author", "changes", "saved")
        rows = [(*rest, times.from_ms(saved_ms // 1000 * 1000)) for *rest, saved_ms in found]
        return Table(columns, [dict(zip(columns, row, strict=True)) for row in rows])

    def save(self, scenario: Scenario, *, replace: bool = False) -> None:
        if not (name := scenario.name.strip()):
            raise InputError("Give the scenario a name.")
        content = msgspec.json.encode(msgspec.structs.replace(scenario, name=name))
        with saved(self.home, _TABLES, write=True) as con:
            own = [row["name"] for row in con.execute("SELECT name FROM scenarios WHERE author = ?", [self.who])]
            if name in own and not replace:
                raise InputError(f"You already have a scenario named {name!r}. Choose another name, or replace it.")
            if name not in own and len(own) >= MOST_EACH:
                raise InputError(f"You have {MOST_EACH} saved scenarios, which is the most. Delete one first.")
            row = (self.who, name, times.now_ms(), len(scenario.changes), content)
            con.execute("INSERT OR REPLACE INTO scenarios VALUES (?, ?, ?, ?, ?)", row)

    def load(self, name: str, author: str | None = None) -> Scenario:
        key = [self._author(name, author), name]
        with saved(self.home, _TABLES) as con:
            found = con.execute("SELECT content FROM scenarios WHERE author = ? AND name = ?", key).fetchone()
        if not found:
            raise InputError(f"The scenario {name!r} has just been deleted.")
        return msgspec.json.decode(found["content"], type=Scenario)

    def delete(self, name: str, author: str | None = None) -> None:
        author = self._author(name, author)
        with saved(self.home, _TABLES, write=True) as con:
            con.execute("DELETE FROM scenarios WHERE author = ? AND name = ?", [author, name])
            audit.add(con, self.who, "delete scenario", f"{name}, by {author}")

    def _author(self, name: str, author: str | None) -> str:
        authors = [
            row["author"] for row in self.listing().rows if row["name"] == name and author in (None, row["author"])
        ]
        if not authors:
            raise InputError(f"There is no saved scenario {name!r}.")
        if len(authors) > 1 and self.who not in authors:
            raise InputError(f"{', '.join(sorted(authors))} each have a scenario {name!r}. Say whose with --author.")
        return self.who if self.who in authors else authors[0]
