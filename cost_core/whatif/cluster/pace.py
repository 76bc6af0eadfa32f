"""How long a cluster that ends with its work takes at another size.

The job simulator's model for one run at one size says how time follows size, so the two agree about such a cluster.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cost_core.whatif.cluster.history import History
from cost_core.whatif.cluster.setup import Luck
from cost_core.whatif.cluster.timeline import Series, ratio
from cost_core.whatif.runtime.history import SizeSummaries, predict_many

_DOUBLINGS = np.arange(-14, 14.1, 0.125)  # of today's size; the model is asked at these, and read between them


class Pace(NamedTuple):
    """Factors for each step."""

    time: Series
    held: Series  # memory times time


def pace(history: History, size: Series, luck: Luck) -> Pace:
    """`size` is the new capacity against today's. Time with no YARN data is taken as full.

    YARN gives only means. A cluster that was half full is expected to have been so throughout: it can lose half of its
    nodes, and gains nothing from more. The range allows that it was full for half of the time instead.
    """
    full = np.where(history.unwatched, 1, ratio(history.today_mb, history.capacity_mb).clip(max=1))
    share = np.where(size > 1, (2 * full - 1).clip(min=0), 1)
    steady = _resized(history, share, np.where(size > 1, size, ratio(size, full, 1).clip(max=1)), luck)
    if luck == Luck.EXPECTED:
        return steady
    in_bursts = _resized(history, full, size, luck)
    return Pace(*np.where(luck * (steady.time - in_bursts.time) > 0, in_bursts, steady))


def _resized(history: History, share: Series, size: Series, luck: Luck) -> Pace:
    """That share of each step runs at the size, and the rest as it did."""
    life_seconds = max(1, round(float(history.up.sum()) * history.grid.step_ms / 1000))
    time = np.exp2(np.interp(np.log2(size.clip(min=2 ** _DOUBLINGS[0])), _DOUBLINGS, _log_times(life_seconds)[luck]))
    return Pace(1 + share * (time - 1), 1 + share * (time * size - 1))


@lru_cache(maxsize=256)
def _log_times(seconds: int) -> dict[Luck, Series]:
    """Today's size is certain, since the ledger has that very run. No other size is sure to be faster."""
    one_run = SizeSummaries(*np.array([[0, 1, 1, seconds, seconds, seconds]]).T)
    times = predict_many(one_run, np.exp2(_DOUBLINGS)[None])[:, 0] / seconds
    expected, low, high = np.log2(times) * (_DOUBLINGS != 0)
    return {Luck.EXPECTED: expected, Luck.CHEAP: low, Luck.DEAR: high.clip(min=0)}
