"""The only way to read the ledger. A reader is fixed to one version of the data and to the teams that it may see."""

import functools
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from datetime import date
from itertools import repeat
from typing import Any, Concatenate

lazy import pyarrow as pa

from cost_core import database
from cost_core.errors import InputError
from cost_core.home import Home
from cost_core.ledger import rollups, slices, snapshot, views
from cost_core.ledger.ownership import owner_key
from cost_core.ledger.selection import EVERYTHING, Selection
from cost_core.report_table import Table
from cost_core.settings import Settings
from cost_core.settings.ledger import IdlePolicy, Weight
from cost_core.store import latest
lazy from cost_core.pricing.book import PriceBook

MOST_ROWS = 1_000_000
_background = ThreadPoolExecutor(1, "rollups")


def per_reader[**P, R](function: Callable[Concatenate[Reader, P], R]) -> Callable[Concatenate[Reader, P], R]:
    """Remember results on the reader, so they are never stale and never reach someone with another scope.

    Arguments must be hashable, and callers must not change what is returned.
    """

    @functools.wraps(function)
    def wrapper(reader: Reader, /, *args: P.args, **kwargs: P.kwargs) -> R:
        return reader.remembered((function, args, tuple(kwargs.items())), lambda: function(reader, *args, **kwargs))

    return wrapper


def open_reader(home: Home, *, interactive: bool = False) -> Reader:
    """A reader of everything. An interactive one builds rollups on first use, which pays off over many slices."""
    current = snapshot.current(home)
    allocation = current.settings.allocation
    return _reader(current, views.Scope(allocation.weight, allocation.idle), interactive)


def _reader(current: snapshot.Snapshot, scope: views.Scope, interactive: bool) -> Reader:
    return current.made.setdefault((scope, interactive), Reader(current, scope, interactive))


class Reader:
    def __init__(self, current: snapshot.Snapshot, scope: views.Scope, interactive: bool) -> None:
        self._snapshot, self._scope, self._interactive = current, scope, interactive
        self._memory = current.memories[scope, interactive]
        self.home: Home = current.home
        self.settings: Settings = current.settings
        self.weight: Weight = scope.weight
        self.idle: IdlePolicy = scope.idle
        self.sees_everything = scope.teams is None

    @property
    def version(self) -> str:
        """Changes with the data and the settings."""
        return self._snapshot.version

    @property
    def book(self) -> PriceBook:
        return self._snapshot.book

    @property
    def rollups(self) -> _Rollups | None:
        return _Rollups(self) if self._interactive else None

    def for_teams(self, teams: Iterable[str]) -> Reader:
        """A reader that sees only these teams. It can never see more than this one."""
        allowed = {owner_key(self.settings, team) for team in teams if self.sees(team)}
        return _reader(self._snapshot, replace(self._scope, teams=tuple(sorted(allowed))), self._interactive)

    def sees(self, team: str) -> bool:
        return self._scope.teams is None or owner_key(self.settings, team) in self._scope.teams

    def with_policy(self, weight: Weight | None = None, idle: IdlePolicy | None = None) -> Reader:
        scope = replace(self._scope, weight=weight or self.weight, idle=idle or self.idle)
        return _reader(self._snapshot, scope, self._interactive)

    def with_settings(self, other: Settings) -> Reader:
        """The same data under rules, teams and policies that are not saved."""
        scope = replace(self._scope, weight=other.allocation.weight, idle=other.allocation.idle)
        return _reader(self._snapshot.under(other), scope, False)

    def slice(
        self, by: Sequence[str] = ("team",), selection: Selection = EVERYTHING, limit: int | None = None
    ) -> Table:
        """Sums by dimensions, in time order and then dearest first. With no dimension, one row of totals."""
        return _slice(self, tuple(dict.fromkeys(by)), selection, limit)

    def total(self, selection: Selection = EVERYTHING) -> database.Row:
        return self.slice((), selection).rows[0]

    def teams(self) -> list[str]:
        return [row["team"] for row in self.rows("SELECT DISTINCT team FROM owners ORDER BY lower(team)")]

    def span(self) -> tuple[date, date] | None:
        """The first and last day of the whole ledger, or None when it is empty."""
        first_day, last_day = self.rows("SELECT min(day) AS first, max(day) AS last FROM store.charges")[0].values()
        return (first_day, last_day) if first_day else None

    def where(self, selection: Selection) -> tuple[str, dict[str, Any]]:
        """A selection as a condition on the `ledger` view, with the values to bind."""
        query = slices.SliceQuery(self.settings)
        return query.where(selection), query.values

    def by_workload(self, first_day: date, last_day: date) -> str:
        """A relation with a period's sums by workload, team, basis and status, and the columns of `workloads`."""
        source = rollups.by_workload(Selection(first_day, last_day), self.rollups)
        return f"(FROM {source} WHERE day BETWEEN '{first_day.isoformat()}' AND '{last_day.isoformat()}')"

    def rows(self, sql: str, parameters: dict[str, Any] | None = None) -> list[database.Row]:
        """Query the views that `ledger.views` describes. The answer is remembered, so keep it small and unchanged."""
        return self.remembered((sql, repr(parameters)), lambda: database.rows(self.cursor(), sql, parameters))

    def arrow(self, sql: str, parameters: dict[str, Any] | None = None, **tables: Any) -> pa.Table:
        """As `rows`, for large answers, and with Arrow tables or DataFrames to join by name. Nothing is remembered."""
        cursor = self.cursor()
        for name, table in tables.items():
            cursor.register(name, table)
        return cursor.sql(sql, params=parameters).to_arrow_table()

    def cursor(self) -> database.Connection:
        """A connection of the caller's own. Naming `store.` or `main.` tables on it goes around the scope."""
        self._once("latest", lambda: latest.create_views(self._snapshot.cursor()))
        cursor = self._ledger_cursor()
        self._once(("others", self._scope), lambda: cursor.execute(views.other_views(self._scope)) and None)
        return cursor

    def remembered[R](self, key: Any, make: Callable[[], R]) -> R:
        return self._memory.get(key, make)

    def _once[R](self, key: Any, make: Callable[[], R]) -> R:
        made = self._snapshot.made
        if key not in made:
            with self._snapshot.lock:
                if key not in made:
                    made[key] = make()
        return made[key]

    def _new_name(self) -> str:
        self._snapshot.made["names"] = number = self._snapshot.made.get("names", 0) + 1
        return f"made_{number}"

    def _ledger_cursor(self) -> database.Connection:
        def create() -> str:
            name = self._new_name()
            self._snapshot.cursor().execute(views.ledger_views(name, self._scope, self._snapshot.all_plain))
            return name

        return self._snapshot.cursor().execute(f"USE memory.{self._once(('ledger', self._scope), create)}")


class _Rollups:
    """Rollups are of all teams, made once and shared; each reader sees its own rows of them."""

    def __init__(self, reader: Reader) -> None:
        self._scope = reader._scope
        self._everyone = _reader(reader._snapshot, replace(reader._scope, teams=None), True)

    def by_day(self) -> str:
        return self._own(self._everyone._once(("days", self._everyone), lambda: rollups.make_days(*self._place())))

    def by_workload(self) -> list[rollups.Blocks]:
        """These take seconds on a large ledger, and until then, or if memory runs out, its charges answer."""
        made = self.started()
        if not made.done() or made.exception():
            return []
        return [replace(blocks, table=self._own(blocks.table)) for blocks in made.result()]

    def started(self) -> Future[list[rollups.Blocks]]:
        def start() -> Future[list[rollups.Blocks]]:
            span = self._everyone.span() or (date(2000, 1, 1),) * 2
            return _background.submit(rollups.make_blocks, *self._place(), span)

        return self._everyone._once(("blocks", self._everyone), start)

    def _place(self) -> tuple[database.Connection, str]:
        return self._everyone._ledger_cursor(), f"main.{self._everyone._new_name()}"

    def _own(self, table: str) -> str:
        return table if self._scope.teams is None else f"(FROM {table} WHERE {self._scope.team_test})"


@per_reader
def _slice(reader: Reader, by: tuple[str, ...], selection: Selection, limit: int | None) -> Table:
    too_long = InputError(f"That slice has over {MOST_ROWS:,} rows. Choose a shorter period or fewer dimensions.")
    if "run" in by and not limit and reader.total(selection)["runs"] > 2 * MOST_ROWS:  # some may share an id
        raise too_long
    query = slices.SliceQuery(reader.settings)
    sql = query.sums(by, selection, not reader.sees_everything, reader.rollups)
    cursor = reader._ledger_cursor()
    found = cursor.execute(f"{sql} LIMIT {int(limit or MOST_ROWS + 1)}", query.values).fetchall()
    if len(found) > MOST_ROWS:
        raise too_long
    columns = (*by, *slices.MEASURES)
    return Table(columns, list(map(dict, map(zip, repeat(columns), found))))
