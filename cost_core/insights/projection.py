"""Carrying one daily series forward: a weekly pattern, a level with its steps and drift, and monthly peaks."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cost_core.insights import calendar

_SPIKE_WINDOW_DAYS = 9
_SPIKE_SPREADS = 2.5
_STEP_SPREADS = 3.5
_MOST_STEPS = 4
_LEAST_STEP_DAYS = 3
_HALF_LIFE_DAYS = 7
_DAMPING = 0.99  # of the slope, each day
_DRIFT = 0.016  # the least by which the level is taken to wander in a day, as a share of itself
_SPREADS_90 = 1.95  # more than a normal distribution's 1.645, as measured: errors have long tails


@dataclass(frozen=True)
class Projection:
    daily: np.ndarray  # for each day after the series
    noise: float  # the variance of one day about the level
    level_doubt: float  # the variance of the level now
    drift: float  # what that grows by each day

    def margin(self, first: int, stop: int) -> float:
        """Half the width of a 90% range for the sum of `daily[first:stop]`."""
        days = stop - first
        variance = self.noise * days + (self.level_doubt + self.drift * first) * days**2 + self.drift * days**3 / 3
        return _SPREADS_90 * variance**0.5


def project(series: np.ndarray, last_day: date, days: int) -> Projection:
    spent = np.flatnonzero(series)
    if len(spent) >= 3:
        series = series[spent[0] :]
    if len(series) < 14:
        return _from_few_days(series, days)
    rhythm = _weekly_rhythm(series)
    past, ahead = rhythm[np.arange(-len(series), 0) % 7], rhythm[np.arange(days) % 7]
    busy = np.flatnonzero(past > 0.2)
    levels, spikes = _without_spikes(series[busy] / past[busy])
    level, slope, level_doubt, stepping = _trend(busy - len(series) + 1, levels)
    excess = np.where(past > 0.2, 0, series - past * level)
    excess[busy] = spikes * past[busy]
    monthly, irregular = _monthly_peaks(excess, last_day, days)
    # Spikes recur, so their mean is added; the largest counts as no more than the next.
    recurring = np.clip(irregular, *np.sort(irregular)[[1, -2]]).mean()
    path = level + slope * np.cumsum(_DAMPING ** np.arange(days))
    # Spikes come in runs of days, so their variance is measured by the week.
    noise = np.mean(np.diff(levels) ** 2) / 2 + np.var(sliding_window_view(irregular, 7).sum(1)) / 7
    drift = max(stepping, (_DRIFT * level) ** 2)
    daily = np.maximum(0, path * ahead + monthly + recurring)
    return Projection(daily, float(noise), level_doubt + float(noise) / len(series), drift)


def _from_few_days(series: np.ndarray, days: int) -> Projection:
    """Repeat the last week, or the mean of less."""
    mean = max(0.0, float(series[-7:].mean()))
    daily = np.resize(series[-7:].clip(0), days) if len(series) >= 7 else np.full(days, mean)
    noise = max(float(series.var()), (0.3 * mean) ** 2)
    return Projection(daily, noise, noise / len(series), (_DRIFT * mean) ** 2)


def _weekly_rhythm(series: np.ndarray) -> np.ndarray:
    """Each weekday's cost over the mean day's, from the weekday after the series."""
    weeks = series[len(series) % 7 :].reshape(-1, 7)[-10:].clip(0)
    weeks = weeks[weeks.sum(1) > 0]
    if len(weeks) < 2:
        return np.ones(7)
    trim = len(weeks) // 3
    shares = np.sort(weeks / weeks.mean(1, keepdims=True), 0)[trim : len(weeks) - trim].mean(0)
    return shares / shares.mean() if shares.mean() > 0.5 else np.ones(7)


def _without_spikes(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The values with short excursions put back to their neighbours' median, and what was taken off."""
    width = min(_SPIKE_WINDOW_DAYS, (len(values) - 1) // 2 * 2 + 1)
    middle = np.pad(np.median(sliding_window_view(values, width), 1), width // 2, "edge")
    spread = np.quantile(np.abs(values - middle), 0.75) / 1.15
    spikes = np.where(np.abs(values - middle) > _SPIKE_SPREADS * spread, values - middle, 0)
    return values - spikes, spikes


def _trend(ago: np.ndarray, values: np.ndarray) -> tuple[float, float, float, float]:
    """Fit a line with a few steps. Returns the level now, the slope, the level's variance and the steps' per day."""
    count = len(values)
    if count < 8:
        return float(values[-4:].mean()), 0, float(values.var()) / count, 0
    design = np.column_stack([np.ones(count), ago])
    starts = np.arange(_LEAST_STEP_DAYS, count - _LEAST_STEP_DAYS + 1)
    steps, since = (np.arange(count)[:, None] >= starts).astype(float), 0
    floor = (np.abs(values).mean() * 1e-4) ** 2 + 1e-9
    while True:
        inverse = np.linalg.pinv(design)
        rest, unexplained = values - design @ (inverse @ values), steps - design @ (inverse @ steps)
        variance = max(rest @ rest / (count - design.shape[1]), floor)
        gains = (rest @ unexplained) ** 2 / np.maximum((unexplained**2).sum(0), 1e-6)
        best = int(gains.argmax())
        left = max((rest @ rest - gains[best]) / (count - design.shape[1] - 1), floor)
        if design.shape[1] == 2 + _MOST_STEPS or gains[best] < _STEP_SPREADS**2 * left:
            break
        design, since = np.column_stack([design, steps[:, best]]), max(since, int(starts[best]))
    slope, *heights = (inverse @ values)[1:]
    # A slope that noise could have made is shrunk towards none.
    slope *= slope**2 / (slope**2 + 6 * variance * (inverse[1] @ inverse[1]))
    weights = 0.5 ** (-ago[since:] / _HALF_LIFE_DAYS)
    weights /= weights.sum()
    level = weights @ (values - slope * ago)[since:]
    return (
        float(level),
        float(slope),
        float(variance * (weights @ weights)),
        float(np.sum(np.square(heights)) / (1 - ago[0])),
    )


def _monthly_peaks(excess: np.ndarray, last_day: date, days: int) -> tuple[np.ndarray, np.ndarray]:
    """The peaks to come on days of the month that had one in each of the last months, and the other spikes."""
    ahead, irregular = np.zeros(days), excess.copy()
    for place in np.flatnonzero(excess[-31:] > 0) + max(0, len(excess) - 31):
        day = last_day - timedelta(days=len(excess) - 1 - int(place))
        for from_end in (day.day > 25, day.day <= 25):
            earlier = [place + (calendar.same_day(day, -months, from_end) - day).days for months in range(1, 5)]
            earlier = [step for step in earlier if step >= 0]
            if earlier and all(1 / 3 < excess[step] / excess[place] < 3 for step in earlier[:2]):
                later = [(calendar.same_day(day, months, from_end) - last_day).days - 1 for months in range(1, 9)]
                ahead[[step for step in later if 0 <= step < days]] = (excess[place] + excess[earlier[0]]) / 2
                irregular[[place, *earlier]] = 0
                break
    return ahead, irregular
