"""Noticing applications that YARN dropped before we saw them.

A ResourceManager numbers its applications in order, and forgets finished ones in the order in which they finished.
"""

import re
from collections.abc import Sequence

import msgspec

from cost_core.records import Run

_ID = re.compile(r"application_(\d+)_(\d+)")
_START_UP_MS = 1_800_000  # a ResourceManager that began later than this after its cluster has been restarted


class Poll(msgspec.Struct, array_like=True):
    """What the next poll needs to know of this one."""

    at_ms: int
    finished_ms: int = 0  # the latest finish, by the ResourceManager's clock
    highest: tuple[int, int] = (0, 0)  # of the ids: the ResourceManager's start, and the number
    running: frozenset[str] = frozenset()

    def followed_by(self, apps: Sequence[Run], at_ms: int) -> Poll:
        return Poll(
            at_ms,
            max([self.finished_ms, *(app.ended_ms or 0 for app in apps)]),
            max(_numbers(apps), default=(0, 0)),
            frozenset(app.run_id for app in apps if app.ended_ms is None),
        )


def missed_until_ms(last: Poll, apps: Sequence[Run], finished_count: int | None, now_ms: int) -> int:
    """The end of the time since the last poll in which unseen applications may have run; `last.at_ms` for none.

    `finished_count` is how many the ResourceManager says have ever finished.
    """
    finishes = [app.ended_ms for app in apps if app.ended_ms is not None]
    if finishes and min(finishes) <= last.finished_ms:  # it still has one that we saw, and so all that ended later
        return last.at_ms
    numbers = _numbers(apps)
    if not numbers:
        return now_ms if last.highest != (0, 0) else last.at_ms
    began_ms, until_ms = min(numbers)[0], last.at_ms
    if began_ms > (last.highest[0] or last.at_ms + _START_UP_MS):  # restarted, with nothing recovered
        until_ms = min(began_ms, *(app.started_ms for app in apps))
    # A client can take a number and never submit, so a hole counts only if something was or may have been forgotten.
    has_forgotten = bool(last.finished_ms) or finished_count != len(finishes)
    vanished = began_ms <= last.highest[0] and last.running - {app.run_id for app in apps}
    if finishes and (vanished or (has_forgotten and _has_holes(numbers, last.highest))):
        until_ms = max(until_ms, min(finishes))
    return min(max(until_ms, last.at_ms), now_ms)


def _numbers(apps: Sequence[Run]) -> list[tuple[int, int]]:
    return [(int(found[1]), int(found[2])) for app in apps if (found := _ID.fullmatch(app.run_id))]


def _has_holes(numbers: list[tuple[int, int]], highest: tuple[int, int]) -> bool:
    for began_ms, number in sorted(each for each in numbers if each > highest):
        if number != (highest[1] if began_ms == highest[0] else 0) + 1:
            return True
        highest = (began_ms, number)
    return False
