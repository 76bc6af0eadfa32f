"""When a company's jobs ran, for how long and at what size."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pyarrow as pa

from cost_core import times
from cost_core.demo.definition import Company

HOUR_MS = 3_600_000
_WEEKDAY_DATA = np.array([1.12, 1.02, 1.0, 1.0, 0.95, 1, 1])
_DESCRIBED = (
    *("name", "kind", "service", "cluster", "resource", "account", "tags", "queue", "user", "workflow", "worker_type"),
    *("glue_version", "flex", "auto_scaling", "timeout_minutes"),
)
_NUMBERS = (
    *("per_day", "hour", "by_hand", "weekend_runs", "weekend_data", "minutes", "serial", "growth", "noise", "input_gb"),
    *("failures", "retries", "workers", "timeout_minutes", "days_ago"),
)
Columns = dict[str, np.ndarray]


@dataclass(frozen=True)
class Stretch:
    """Some days, both included."""

    first_day: date
    last_day: date

    @property
    def days(self) -> list[date]:
        return [self.first_day + timedelta(days=n) for n in range((self.last_day - self.first_day).days + 1)]

    @property
    def from_ms(self) -> int:
        return times.to_ms(self.first_day)

    @property
    def to_ms(self) -> int:
        return times.to_ms(self.last_day) + times.DAY_MS


class Schedule:
    def __init__(self, company: Company, seed: int, last_day: date) -> None:
        self.company, self.seed = company, seed
        self.whole = Stretch(last_day - timedelta(days=company.days - 1), last_day)
        jobs = company.jobs
        described = {name: pa.array([getattr(job, name) for job in jobs]) for name in _DESCRIBED}
        texts = {name: column.cast(pa.string()) for name, column in described.items() if column.type == pa.null()}
        self.jobs = pa.table(described | texts | {"job_no": np.arange(len(jobs))})
        self._of = {name: np.array([getattr(job, name) for job in jobs], float) for name in _NUMBERS}
        self._timed = np.array([job.kind in ("spark", "python-shell") for job in jobs])
        # Evenly spread phases keep the number of runs close to what was asked, however rare they are.
        self._phase = np.arange(len(jobs)) * 0.618034 % 1

    def runs(self, stretch: Stretch) -> pa.Table:
        """The runs that started in a stretch, and those that are always on as they stood at its end."""
        rng = np.random.default_rng([self.seed, stretch.first_day.toordinal()])
        runs = self._with_retries(self._with_outcomes(self._starts(stretch, rng), rng), rng)
        ends_by = max(stretch.to_ms, self.whole.to_ms) - 1000
        runs["started_ms"] = np.minimum(runs["started_ms"], ends_by - runs["seconds"] * 1000)
        always = self._always_on(stretch)
        return pa.table({name: np.concatenate([runs[name], always[name]]) for name in always})

    def _starts(self, stretch: Stretch, rng: np.random.Generator) -> Columns:
        of = self._of
        ordinal = np.array([day.toordinal() for day in stretch.days])[:, None]
        ago, weekday = self.whole.last_day.toordinal() - ordinal, (ordinal - 1) % 7
        alive = (ago <= of["days_ago"][:, 0]) & (ago >= of["days_ago"][:, 1])
        rate = of["per_day"] * np.where(weekday >= 5, of["weekend_runs"], 1) * alive
        due = np.floor(rate * (ordinal + 1) + self._phase) - np.floor(rate * ordinal + self._phase)
        counts = np.where(of["by_hand"], rng.poisson(rate), due).astype(np.int64).ravel()
        cell = np.repeat(np.arange(len(counts)), counts)
        day, job = np.divmod(cell, len(self._phase))
        turn = np.arange(len(cell)) - (np.cumsum(counts) - counts)[cell]
        on_time = (of["hour"][job] + turn * 24 / counts[cell] + rng.uniform(0, 0.01, len(cell))) % 24
        hour = np.where(of["by_hand"][job], rng.uniform(8, 20, len(cell)), on_time)
        return {
            "job_no": job,
            "serial_no": ordinal[day, 0] % 10_000 * 10**6 + np.arange(len(cell)) - np.searchsorted(day, day),
            "ago": ago[day, 0],
            "weekday": weekday[day, 0],
            "started_ms": stretch.from_ms + day * times.DAY_MS + (hour * HOUR_MS).astype(np.int64),
        }

    def _with_outcomes(self, runs: Columns, rng: np.random.Generator) -> Columns:
        job, count = runs["job_no"], len(runs["job_no"])
        of = {name: self._of[name][job] for name in _NUMBERS if name != "days_ago"}
        rhythm = np.where(runs["weekday"] >= 5, of["weekend_data"], _WEEKDAY_DATA[runs["weekday"]])
        data = np.where(of["weekend_data"] == 1, 1, rhythm) * np.exp(-of["growth"] * runs["ago"] / 180)
        data *= rng.lognormal(0, of["noise"])
        seconds = of["minutes"] * 60 * (of["serial"] + (1 - of["serial"]) * data) * rng.lognormal(0, 0.03, count)
        order = np.argsort(job, kind="stable")
        bounds = np.searchsorted(job[order], np.arange(len(self._phase) + 1))
        for number, described in enumerate(self.company.jobs):
            for spell in described.spells:
                own = order[bounds[number] : bounds[number + 1]]
                own = own[(runs["ago"][own] <= spell.days_ago[0]) & (runs["ago"][own] >= spell.days_ago[1])]
                seconds[own] *= spell.slower
                of["workers"][own] = spell.workers or of["workers"][own]
        limit = np.where(self._timed[job], of["timeout_minutes"] * 60, np.inf)
        failed = (rng.random(count) < of["failures"]) & (seconds < limit)
        spent = np.minimum(seconds, limit) * np.where(failed, rng.uniform(0.4, 0.95, count), 1)
        return runs | {
            "whole_seconds": np.ceil(seconds).astype(np.int64),
            "seconds": np.ceil(spent).astype(np.int64),
            "workers": of["workers"].astype(np.int64),
            "input_gb": of["input_gb"] * data,
            "outcome": np.where(seconds >= limit, 2, failed),  # as listed in runs.sql
            "attempt": np.zeros(count, np.int64),
        }

    def _with_retries(self, runs: Columns, rng: np.random.Generator) -> Columns:
        attempts = [runs]
        while True:
            last = attempts[-1]
            again = (last["outcome"] == 1) & (last["attempt"] < self._of["retries"][last["job_no"]])
            if not again.any():
                return {name: np.concatenate([attempt[name] for attempt in attempts]) for name in runs}
            retry = {name: column[again] for name, column in last.items()}
            failed = rng.random(again.sum()) < 0.5
            retry["started_ms"] += retry["seconds"] * 1000 + 45_000
            retry["attempt"] += 1
            retry["seconds"] = np.where(failed, retry["seconds"], retry["whole_seconds"])
            attempts.append(retry | {"outcome": failed.astype(np.int64)})

    def _always_on(self, stretch: Stretch) -> Columns:
        ago = np.minimum(self._of["days_ago"][:, 0], self.company.days - 1).astype(np.int64)
        started_ms = times.to_ms(self.whole.last_day) - ago * times.DAY_MS
        job = np.flatnonzero((self._of["per_day"] == 0) & (started_ms < stretch.to_ms))
        return {
            "job_no": job,
            "serial_no": job,
            "started_ms": started_ms[job],
            "seconds": (stretch.to_ms - started_ms[job]) // 1000,
            "workers": self._of["workers"][job].astype(np.int64),
            "input_gb": self._of["input_gb"][job],
            "outcome": np.full(len(job), 3),
            "attempt": np.zeros(len(job), np.int64),
        }
