"""Which days of many daily series are far above their own history. A day is judged only by the days before it."""

import numpy as np

WEEKS = 8
HISTORY_DAYS = 7 * WEEKS
_LEAST_DAYS = 4  # with a cost, before a series is judged
_SPREADS = 3.0
_ABOVE_PEAKS = 1.15
_CHUNK = 20_000


def find(
    series: np.ndarray, start: int, least_ratio: float, least_excess: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows, columns and usual values of the outliers from column `start`, which has `HISTORY_DAYS` before it.

    A day with no cost is taken as a day off, so a weekly or occasional job is compared with the days that it ran.
    """
    ran = np.where(series > 0, series, np.nan)
    lowest = ran[:, start - 7 : -7]
    for week in range(2, WEEKS + 1):
        lowest = np.fmin(lowest, ran[:, start - 7 * week : -7 * week])
    judged = ran[:, start:]
    rows, columns = np.nonzero((judged >= least_excess) & ~(judged < lowest * least_ratio))
    columns += start
    usual, limit = np.empty(len(rows)), np.empty(len(rows))
    for first in range(0, len(rows), _CHUNK):
        part = slice(first, first + _CHUNK)
        usual[part], limit[part] = _norms(ran[rows[part, None], columns[part, None] + np.arange(-HISTORY_DAYS, 0)])
    value = ran[rows, columns]
    high = (value > limit) & (value >= usual * least_ratio) & (value - usual >= least_excess)
    return rows[high], columns[high], usual[high]


def _norms(history: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row of history: the next day's usual value, and the most that chance would give."""
    logs = np.log(history)
    by_weekday = logs.reshape(-1, WEEKS, 7).transpose(0, 2, 1)  # the next day's weekday comes first
    overall, seen = _quantile(logs, 0.5)[:, None], _count(by_weekday)
    typical = np.where(seen >= 3, _quantile(by_weekday, 0.5), np.fmax(overall, _quantile(by_weekday, 1)))
    residuals = logs - np.tile(typical, WEEKS)
    # A rise that has lasted for most of a week is the new normal. A quiet week does not lower the bar.
    last_week = residuals[:, -7:]
    risen = np.where(_count(last_week) >= 3, np.fmax(0, _quantile(last_week, 0.5)), 0)
    usual = np.where(seen[:, 0] > 0, typical[:, 0], _quantile(logs, 0.8)) + risen

    steps = np.abs(logs[:, 7:] - logs[:, :-7])
    pairs, days = _count(steps), _count(logs)
    # Three quarters of normal deviations lie within 1.15 spreads, and a difference has twice the variance.
    spread = np.where(pairs >= 6, _quantile(steps, 0.75) / 2**0.5, _quantile(np.abs(logs - overall), 0.75)) / 1.15
    doubt = 1 + 3 / np.maximum(np.where(pairs >= 6, pairs, days), 1)
    peaks = typical[:, 0] + _quantile(residuals[:, :-6], 0.95) + np.log(_ABOVE_PEAKS)
    limit = np.fmax(usual + _SPREADS * spread * doubt, np.where(days >= 28, peaks, np.nan))
    return np.exp(usual), np.where(days >= _LEAST_DAYS, np.exp(limit), np.inf)


def _count(values: np.ndarray) -> np.ndarray:
    return (~np.isnan(values)).sum(-1)


def _quantile(values: np.ndarray, share: float) -> np.ndarray:
    """Along the last axis, leaving out NaN. Many times faster than `nanquantile` on short rows."""
    ordered, place = np.sort(values), np.maximum(_count(values) - 1, 0)[..., None] * share
    below, above = (np.take_along_axis(ordered, edge(place).astype(int), -1) for edge in (np.floor, np.ceil))
    return (below + (above - below) * (place % 1))[..., 0]
