"""Telling what is new since the last collection, so that only that is fetched and stored."""

from collections.abc import Iterable, Sequence

import msgspec

from cost_core import times
from cost_core.collect.visit import Visit, digest
from cost_core.records import Record, Run, Tags

WATCHED_RUNS = 50  # a change to one of the newest is noticed, however late it comes
LATE_MS = times.DAY_MS  # for so long, every collection looks for the usage that an ended run lacks
OVERDUE_MS, OVERDUE_EVERY_HOURS = 90 * times.DAY_MS, 12  # and for so long after that, this often
_OVERLAP_MS = 300_000  # a run can be listed after one that began later


class _Cursor(msgspec.Struct, array_like=True):
    from_ms: int = 0  # runs that ended earlier were not asked for
    newest_ms: int = 0  # the latest start seen
    watched_from_ms: int = 0
    watched: frozenset[str] = frozenset()  # the digests of the runs that began since then
    open: frozenset[str] = frozenset()  # the ids of the runs to read again


class Follower:
    """Follows one list of runs from collection to collection, in a checkpoint that does not grow with the list."""

    def __init__(self, visit: Visit, name: str) -> None:
        self._visit, self._key = visit, visit.key(f"runs/{name}")
        known, since_ms = visit.recall(self._key, _Cursor), visit.since_ms
        goes_on = known and (since_ms is None or since_ms >= known.from_ms)
        self.known = known if known and goes_on else _Cursor(from_ms=since_ms or 0)
        self._listed: list[tuple[int, str]] = []
        self._unlisted, self._open = set(self.known.open), set[str]()

    @property
    def resume_ms(self) -> int | None:
        """Where a list that takes a time filter can start; None the first time."""
        return self.known.newest_ms - _OVERLAP_MS if self.known.newest_ms else None

    def fresh(self, runs: Iterable[Run]) -> list[Run]:
        """The runs of a page that the store may not have in this state."""
        found = []
        for run in runs:
            mark = digest(run)
            self._listed.append((run.started_ms, mark))
            self._unlisted.discard(run.run_id)
            if run.status == "running":
                self.watch(run.run_id)
            is_new = run.started_ms >= self.known.watched_from_ms and mark not in self.known.watched
            is_wanted = run.ended_ms is None or run.ended_ms >= self.known.from_ms
            if run.status == "running" or run.run_id in self.known.open or (is_new and is_wanted):
                found.append(run)
        self._listed.sort(reverse=True)
        start_ms = self._watched_from_ms()
        self._listed = [each for each in self._listed if each[0] >= start_ms]
        return found

    def watch(self, run_id: str) -> None:
        """Have the next collection read a run again."""
        self._open.add(run_id)

    def unlisted(self) -> list[str]:
        """The runs to read again that no page had."""
        return sorted(self._unlisted)

    def checkpoint(self) -> Sequence[Record]:
        newest_ms = max(self.known.newest_ms, self._listed[0][0] if self._listed else 0)
        marks = sorted(mark for _, mark in self._listed)
        value = (self.known.from_ms, newest_ms, self._watched_from_ms(), marks, sorted(self._open))
        return self._visit.remember(self._key, value)

    def _watched_from_ms(self) -> int:
        if len(self._listed) < WATCHED_RUNS:
            return 0
        return min(self._listed[WATCHED_RUNS - 1][0], self._listed[0][0] - _OVERLAP_MS)


def if_changed(visit: Visit, name: str, records: Sequence[Record]) -> list[Record]:
    """A resource's description, with its checkpoint, unless the store has just that."""
    tags = [record for record in records if isinstance(record, Tags)]
    others = [record for record in records if not isinstance(record, Tags)]
    key, mark = visit.key(f"described/{name}"), digest(*others)
    found = [] if visit.recall(key, str) == mark else [*others, *visit.remember(key, mark)]
    return found + [record for each in tags for record in changed_tags(visit, each)]


def tags_read_ms(visit: Visit, resource: str) -> int:
    known = visit.recall(visit.key(f"tags/{resource}"), tuple[int, str])
    return known[0] if known else 0


def changed_tags(visit: Visit, tags: Tags, *, for_good: bool = False) -> list[Record]:
    """A day takes the tags seen nearest to it, so a change comes with the last sighting of what was there before."""
    key = visit.key(f"tags/{tags.resource}")
    known = visit.recall(key, tuple[int, str])
    found: list[Record] = [*visit.remember(key, None if for_good else (tags.observed_ms, tags.tags))]
    if known and known[1] != tags.tags:
        found.append(msgspec.structs.replace(tags, observed_ms=known[0], tags=known[1]))
    return found if known and known[1] == tags.tags else [*found, tags]
