"""Getting what was fetched into the store, in pieces of bounded size."""

import threading
import time
from collections import Counter
from collections.abc import Iterable

from cost_core import database
from cost_core.errors import SparkCostError, StoreError
from cost_core.home import Home
from cost_core.ledger import publish
from cost_core.records import Batch, Record
from cost_core.store import generations

PIECE_RECORDS = 40_000
PIECE_SECONDS = 30  # the most fetching that a killed collection loses, unless landing itself is slow
_LANDING_SHARE = 0.2  # of the time, at most, when pieces are cut by the clock
_RECORD_BYTES = 500


def stored(home: Home, sql: str, parameters: database.Parameters = None) -> list[database.Row]:
    """Query the newest generation. An empty home has no rows."""
    if (generation := generations.current(home)) is None:
        return []
    with generations.read(generation) as con:
        return database.rows(con, sql, parameters)


def checkpoints(home: Home) -> dict[str, str]:
    """Landing keeps only each key's latest row, and drops a key whose value is empty."""
    return {row["key"]: row["value"] for row in stored(home, "SELECT key, value FROM store.checkpoints")}


class Landing:
    """Records land in the order given, so a checkpoint never lands before the rows that it vouches for.

    Whoever fills a piece lands it, and the other threads wait meanwhile. That keeps memory flat.
    """

    def __init__(self, home: Home) -> None:
        self.read: Counter[str] = Counter()
        self.warnings: list[str] = []  # the last piece's, since a later piece can mend what an earlier one lacked
        self._home, self._lock = home, threading.Lock()
        self._records: dict[str, list[Record]] = {}
        self._views: list[Batch] = []
        self._size, self._due = 0, time.monotonic() + PIECE_SECONDS
        self._broken: str | None = None

    def put(self, source: str, records: Iterable[Record], views: Iterable[Batch] = ()) -> None:
        """Add things that land together. `views` stay batches of their own, as a bill's must."""
        records, views = list(records), list(views)
        with self._lock:
            self._views += views
            if records:
                self._records.setdefault(source, []).extend(records)
            self._size += (
                len(records) + sum(table.nbytes for view in views for _, table in view.tables) // _RECORD_BYTES
            )
            if self._broken or self._size >= PIECE_RECORDS or time.monotonic() > self._due:
                self._flush()

    def flush(self) -> None:
        with self._lock:
            self._flush()

    def land(self, label: str, batches: Iterable[Batch]) -> None:
        """Land batches now, apart from the rest."""
        landed = publish.land(self._home, label, batches, origin="collect", any_account=True)
        self.read.update(landed.read)
        self.warnings = landed.warnings

    def _flush(self) -> None:
        if self._broken:  # a later checkpoint would vouch for the piece that was lost
            raise StoreError(self._broken)
        records, self._records, views, self._views, self._size = self._records, {}, self._views, [], 0
        if not (records or views):
            return
        started = time.monotonic()
        self._broken = "The collection was cut short while it was writing. Collect again."
        batches = [*views, *(Batch(source, "Collected replies").add(some) for source, some in records.items())]
        label = ", ".join(sorted(records)) or views[0].name
        records.clear()
        try:
            self.land(label, batches)
        except SparkCostError as problem:
            self._broken = str(problem)
            raise StoreError(self._broken) from None
        self._broken = None
        self._due = time.monotonic() + max(PIECE_SECONDS, (time.monotonic() - started) / _LANDING_SHARE)
