"""Getting what was fetched into the store, piece by piece and in flat memory."""

import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pyarrow as pa

from cost_core import database
from cost_core.errors import SparkCostError, StoreError
from cost_core.home import Home
from cost_core.ledger import publish
from cost_core.records import Batch, Checkpoint, Record
from cost_core.records.columns import arrow_schema
from cost_core.store import generations

FORMAT = "Collected replies"
HELD_RECORDS = 5_000
PIECE_SECONDS = 30  # the most fetching that a killed collection loses, unless landing itself is slow
FETCHING_TO_LANDING = 5  # the least ratio of their times
_HELD_VIEW_BYTES = 32 * 2**20
_PIECES = "pieces"  # the checkpoint of how many imports collections have made


def stored(home: Home, sql: str, parameters: database.Parameters = None) -> list[database.Row]:
    """Query the newest generation. An empty home has no rows."""
    if (generation := generations.current(home)) is None:
        return []
    with generations.read(generation) as con:
        return database.rows(con, sql, parameters)


class _Spool:
    """One source's records of one type, on disk until they land. The file has no name, so a crash leaves nothing."""

    def __init__(self, folder: Path, record_type: type[Record]) -> None:
        self.file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self.writer = pa.ipc.new_stream(self.file, arrow_schema(record_type))

    def reader(self) -> pa.RecordBatchReader:
        self.writer.close()
        self.file.seek(0)
        return pa.ipc.open_stream(self.file)


class Landing:
    """A piece is all that was put since the last one, so a checkpoint never lands before the rows it vouches for.

    Each piece allocates again every day that it touches, and a job's history touches them all. Pieces are therefore
    cut by the clock, and wait on disk.
    """

    def __init__(self, home: Home) -> None:
        self.read: Counter[str] = Counter()
        self.warnings: list[str] = []  # the last piece's, since a later piece can mend what an earlier one lacked
        self._home, self._lock = home, threading.Lock()
        self._held: dict[str, list[Record]] = {}
        self._spools: dict[tuple[str, type[Record]], _Spool] = {}
        self._views: list[Batch] = []
        self._view_bytes, self._due = 0, time.monotonic() + PIECE_SECONDS
        self._broken: str | None = None
        self._pieces = len(stored(home, "SELECT import_id FROM store.imports WHERE origin = 'collect'"))
        self._counting, self._void = threading.Lock(), list[Checkpoint]()

    def checkpoints(self) -> dict[str, str]:
        """Where to go on from. Once a piece has been forgotten none can be trusted, and the next piece drops them."""
        known = {row["key"]: row["value"] for row in stored(self._home, "SELECT key, value FROM store.checkpoints")}
        if int(known.get(_PIECES, 0)) == self._pieces:
            return known
        kept = {key: value for key, value in known.items() if key.startswith("login/")}
        self._void = [Checkpoint(key=key, value="") for key in known if key not in kept]
        return kept

    def put(self, source: str, records: Sequence[Record], views: Sequence[Batch] = ()) -> None:
        """Add things that land together. `views` stay batches of their own, as a bill's must."""
        with self._writing():
            self._views += views
            self._view_bytes += sum(table.nbytes for view in views for _, table in view.tables)
            self._held.setdefault(source, []).extend(records)
            if len(self._held[source]) >= HELD_RECORDS:
                self._spool(source)
            if self._view_bytes > _HELD_VIEW_BYTES or time.monotonic() > self._due:
                self._flush()

    def flush(self) -> None:
        with self._writing():
            self._flush()

    def land(self, label: str, batches: Sequence[Batch]) -> None:
        """Land batches now, apart from the rest. The last must be one that the store cannot have already."""
        with self._counting:
            void = [Batch(label, FORMAT).add(self._void)] if self._void else []
            *others, last = batches
            last.add([Checkpoint(key=_PIECES, value=str(self._pieces + 1))])
            landed = publish.land(self._home, label, [*void, *others, last], origin="collect", any_account=True)
            self._pieces, self._void = self._pieces + 1, []
        self.read.update(landed.read)
        self.warnings = landed.warnings

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """Once something is lost nothing more is taken, since a later checkpoint would vouch for it."""
        with self._lock:
            if self._broken:
                raise StoreError(self._broken)
            self._broken = "The collection was cut short while it was writing. Collect again."
            try:
                yield
            except (SparkCostError, OSError) as problem:
                full = f"Cannot write to {self._home.path}: {problem}. The last good data is unchanged."
                self._broken = full if isinstance(problem, OSError) else str(problem)
                raise StoreError(self._broken) from None
            self._broken = None

    def _spool(self, source: str) -> None:
        for record_type, table in Batch(source, "").add(self._held.pop(source)).tables:
            if (source, record_type) not in self._spools:
                self._spools[source, record_type] = _Spool(self._home.path, record_type)
            self._spools[source, record_type].writer.write_table(table)

    def _flush(self) -> None:
        started = time.monotonic()
        for source in list(self._held):
            self._spool(source)
        spools, self._spools, views, self._views, self._view_bytes = self._spools, {}, self._views, [], 0
        batches = {source: Batch(source, FORMAT) for source, _ in spools}
        with ExitStack() as files:
            for (source, record_type), spool in spools.items():
                files.enter_context(spool.file)
                batches[source].add_arrow(record_type, spool.reader())
            if batches or views:
                label = ", ".join(sorted(batches)) or views[0].name
                self.land(label, [*views, *(batches.values() or [Batch(label, FORMAT)])])
        self._due = time.monotonic() + max(PIECE_SECONDS, (time.monotonic() - started) * FETCHING_TO_LANDING)
