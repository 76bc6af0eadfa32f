"""Telling a cluster that was made smaller from one that scales with its load."""

from collections.abc import Sequence

_WEEK = 7
_SAME = 1.05
_BEYOND_SCALING = 2


def first_at_present_size(sizes: Sequence[float]) -> int:
    """The place of the first whole day after the last lasting fall in daily sizes, or 0 if there was none."""
    for first in reversed(range(1, len(sizes))):
        if _fell(sizes[max(0, first - _WEEK) : first], sizes[first:]):
            resized_that_day = sizes[first] > _SAME * max(sizes[first + 1 :], default=sizes[first])
            return first + resized_that_day
    return 0


def _fell(week: Sequence[float], since: Sequence[float]) -> bool:
    """A cluster that scales has quiet days, so for that one the whole week before must have been larger."""
    settled = len(since) >= _WEEK
    if settled and _is_fixed(since):
        return week[-1] > _SAME * max(since)
    plain = len(week) == _WEEK and (settled or _is_fixed(week))
    return min(week) > (_SAME if plain else _BEYOND_SCALING) * max(since)


def _is_fixed(sizes: Sequence[float]) -> bool:
    return max(sizes) <= _SAME * min(sizes)
