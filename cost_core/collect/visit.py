"""What a source is given to work with: a place to call, its checkpoints, and somewhere to put records."""

import hashlib
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

import msgspec

from cost_core import database, times
from cost_core.collect import failures
from cost_core.collect.aws import Place, Reply, Stopped
from cost_core.collect.landing import FORMAT, Landing, stored
from cost_core.home import Home
from cost_core.records import Batch, Checkpoint, Record
from cost_core.settings import Settings
from cost_core.settings.collect import Source
from cost_core.sources.context import Context
from cost_core.sources.replies import parse_reply

HOUR_MS = 3_600_000
_IN_A_ROW = 3


@dataclass
class Collection:
    """What the sources of one collection share."""

    home: Home
    settings: Settings
    sources: tuple[Source, ...]
    since: date | None
    again: bool
    named: bool  # whether these sources were asked for by name
    checkpoints: dict[str, str]  # as they were when it began
    landing: Landing
    stop: threading.Event = field(default_factory=threading.Event)
    lock: threading.Lock = field(default_factory=threading.Lock)
    counts: Counter[str] = field(default_factory=Counter)

    def count(self, what: str, more: int = 1) -> None:
        with self.lock:
            self.counts[what] += more


@dataclass
class Visit:
    """One source in one place. A ResourceManager that the settings name has no place."""

    collection: Collection
    source: Source
    place: Place | None
    first_of_account: bool = True
    first_of_all: bool = True
    problems: dict[str, list[str]] = field(default_factory=dict)  # what each cause was met at
    notes: list[str] = field(default_factory=list)
    put_off: bool = False  # it neither worked nor counts as failed

    @property
    def aws(self) -> Place:
        assert self.place
        return self.place

    @property
    def where(self) -> dict[str, Any]:
        return {"account": self.place and self.place.account, "region": self.place and self.place.region}

    @property
    def label(self) -> str:
        return f"{self.source} in {self.place.account} {self.place.region}" if self.place else self.source

    @property
    def since_ms(self) -> int | None:
        return times.to_ms(self.collection.since) if self.collection.since else None

    def context(self, **known: Any) -> Context:
        return replace(Context(observed_ms=times.now_ms(), **self.where), **known)

    def parse(self, reply: Reply, **known: Any) -> list[Any]:
        batch = Batch(self.source, "")
        records = parse_reply(reply, self.context(**known), batch)
        self.report_rejected(batch.rejected)
        return records

    def report_rejected(self, rejected: Sequence[str]) -> None:
        if rejected:
            self.problems.setdefault("Some items could not be used and were left out.", []).extend(rejected)

    def put(self, *records: Record, views: Sequence[Batch] = ()) -> None:
        self.collection.landing.put(self.source, records, views)

    def land(self, label: str, batches: Sequence[Batch], checkpoints: Sequence[Checkpoint]) -> None:
        """Land a bill now, while its files are there."""
        self.collection.landing.land(label, [*batches, Batch(self.source, FORMAT).add(checkpoints)])

    def stored(self, sql: str, **parameters: Any) -> list[database.Row]:
        """Query the store, where `$account` and `$region` are this place's."""
        here = {name: value for name, value in self.where.items() if f"${name}" in sql}
        return stored(self.collection.home, sql, here | parameters)

    def key(self, name: str) -> str:
        return f"{self.label}/{name}"

    def recall[T](self, key: str, shape: type[T]) -> T | None:
        value = None if self.collection.again else self.collection.checkpoints.get(key)
        return msgspec.json.decode(value, type=shape) if value else None

    def remember(self, key: str, value: Any) -> list[Checkpoint]:
        """The checkpoint to put, if it has changed. None drops the key."""
        text = "" if value is None else msgspec.json.encode(value, enc_hook=int).decode()
        return [] if text == self.collection.checkpoints.get(key, "") else [Checkpoint(key=key, value=text)]

    def turn(self, every_hours: int) -> list[Checkpoint] | None:
        """Ration what is dear or slow: None when it is too soon, else the checkpoint to put once it has been done.

        A few collections in a row may each have a turn, so that someone who is mending the set-up sees the result.
        """
        key, now_ms, gap_ms = self.key("turn"), times.now_ms(), every_hours * HOUR_MS
        next_ms = max(self.recall(key, int) or 0, now_ms)
        if next_ms - now_ms > (_IN_A_ROW + 1) * gap_ms:  # the clock was wrong, or the gap was longer
            next_ms = now_ms
        return None if next_ms - now_ms > (_IN_A_ROW - 1) * gap_ms else self.remember(key, next_ms + gap_ms)

    def fail(self, failure: BaseException, subject: str = "") -> None:
        cause = failures.explain(failure)
        if not failures.is_not_offered(failure):
            self.problems.setdefault(cause, []).extend(filter(None, [subject]))
        elif cause not in self.notes:
            self.notes.append(cause)

    @contextmanager
    def attempt(self, subject: str = "") -> Iterator[None]:
        """Note a failure and go on, unless nothing more could succeed."""
        try:
            yield
        except (*failures.FAILURES, *failures.ODD_REPLIES) as failure:
            if failures.ends_source(failure):
                raise
            self.fail(failure, subject)

    def each(self, names: Iterable[str], work: Callable[[str], object], threads: int) -> bool:
        """Attempt the work for every name, several at a time, and say whether it all succeeded."""
        names, succeeded, halted = list(names), [], threading.Event()
        waiting = iter(names)

        def worker() -> None:
            try:
                while not halted.is_set() and (name := next(waiting, None)) is not None:
                    if self.collection.stop.is_set():
                        raise Stopped
                    with self.attempt(name):
                        with failures.unless_deleted():
                            work(name)
                        succeeded.append(name)
                    self.collection.count("done")
            except BaseException:
                halted.set()
                raise

        self.collection.count("planned", len(names))
        with ThreadPoolExecutor(threads) as pool:
            for future in [pool.submit(worker) for _ in names[:threads]]:
                future.result()
        return len(succeeded) == len(names)

    def problem_lines(self) -> list[str]:
        return [cause + _met_at(subjects) for cause, subjects in self.problems.items()]


def digest(*things: Any) -> str:
    """A short mark of some content. When a record was observed is no part of it."""
    plain = [
        msgspec.structs.replace(thing, observed_ms=0) if hasattr(thing, "observed_ms") else thing for thing in things
    ]
    return hashlib.blake2b(msgspec.msgpack.encode(plain, enc_hook=int), digest_size=6).hexdigest()


def _met_at(subjects: list[str]) -> str:
    if not subjects:
        return ""
    return f" ({min(subjects)}{f' and {len(subjects) - 1:,} more' if subjects[1:] else ''})"
