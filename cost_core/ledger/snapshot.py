"""One generation of the store under one version of the settings, shared by everyone who reads it."""

import hashlib
import threading
import weakref
from collections import OrderedDict, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb

from cost_core import database, settings
from cost_core.home import Home
from cost_core.ledger import build, ownership
from cost_core.ledger.memory import Memory
from cost_core.settings import Settings
from cost_core.store import facts, generations, schema
lazy from cost_core.ledger import publish
lazy from cost_core.pricing.book import PriceBook

_KEPT = 2  # homes: the demo's and the user's
_open: OrderedDict[tuple[Home, Path | None, str], Snapshot] = OrderedDict()
_opening = threading.Lock()
_RESTING_MEMORY = "16MB"
# Snapshots that no new page is given. A tab that was left open still holds its own, for its downloads.
_retired: weakref.WeakSet[Snapshot] = weakref.WeakSet()


@dataclass(eq=False)
class Snapshot:
    """Its connection is never closed, since a page may still hold a cursor; dropping it is enough."""

    home: Home
    generation: Path | None
    settings: Settings
    con: database.Connection
    made: dict[Any, Any] = field(default_factory=dict)  # readers, views and rollups
    lock: threading.RLock = field(default_factory=threading.RLock)  # for making those
    memories: defaultdict[Any, Memory] = field(default_factory=lambda: defaultdict(Memory))  # of each reader

    def __post_init__(self) -> None:
        ownership.create_tables(self.con, self.settings)
        self._cursors: weakref.WeakSet[database.Connection] = weakref.WeakSet()
        self._cursor_lock, self._resting = threading.Lock(), False

    def cursor(self) -> database.Connection:
        with self._cursor_lock:
            self._resting = False
            self._cursors.add(cursor := self.con.cursor())
        return cursor

    def rest(self) -> None:
        """Give back its memory, unless a query may be running. It still answers, from disk."""
        with self._cursor_lock:
            if self._resting or self._cursors:
                return
            self._resting = True
            for memory in list(self.memories.values()):
                memory.clear()
            with suppress(duckdb.OutOfMemoryException, duckdb.IOException):
                self.con.execute(f"SET memory_limit = '{_RESTING_MEMORY}'")
            self.con.execute(f"SET memory_limit = '{database.READING_MEMORY}'")

    @cached_property
    def version(self) -> str:
        return hashlib.sha256(repr((self.home, self.generation, self.settings)).encode()).hexdigest()[:16]

    @cached_property
    def book(self) -> PriceBook:
        return build.price_book(self.cursor(), self.settings)

    @cached_property
    def all_plain(self) -> bool:
        return not database.value(self.cursor(), "SELECT bool_or(NOT plain) FROM main.owners")

    def under(self, other: Settings) -> Snapshot:
        """The same data under other rules, teams and policies. Prices stay as they were stored."""
        preview = Snapshot(self.home, self.generation, other, _connect(self.generation, self.settings))
        with _opening:
            _retired.add(preview)
        return preview


def current(home: Home) -> Snapshot:
    """The newest data under today's settings. A change of prices is applied to the store first."""
    text = settings.read_text(home)
    if (found := _open.get((home, generations.current(home), text))) and not _retired:
        return found
    with _opening:
        key = (home, generations.current(home), text)
        _retired.update(_open.pop(old) for old in list(_open) if old[0] == home and old != key)
        for retired in list(_retired):
            retired.rest()
        if key not in _open:
            snapshot = _load(home, settings.parse(text))
            _open[key := (home, snapshot.generation, text)] = snapshot
            while len(_open) > _KEPT:
                _retired.add(_open.popitem(last=False)[1])
        return _open[key]


def _load(home: Home, chosen: Settings) -> Snapshot:
    generation = generations.current(home)
    con = _connect(generation, chosen)
    if _is_stale(con, chosen):
        con.close()
        publish.refresh(home, chosen)
        generation = generations.current(home)
        con = _connect(generation, chosen)
    return Snapshot(home, generation, chosen, con)


def _is_stale(con: database.Connection, chosen: Settings) -> bool:
    if schema.version(con) < schema.current_version():
        return True
    return database.value(con, "SELECT ledger_fingerprint FROM store.meta") != build.fingerprint(chosen)


def _connect(generation: Path | None, chosen: Settings) -> database.Connection:
    if generation:
        return generations.read(generation)
    con = database.connect()
    con.execute("ATTACH ':memory:' AS store")
    schema.create(con)
    with con.cursor() as writer:
        facts.prepare(writer)
        build.update(writer, chosen)
    return con
