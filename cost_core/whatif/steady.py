"""Glue jobs that more capacity does not make shorter.

A streaming job runs all the time, so its cost follows its capacity; one of its "runs" here is a day. A Python shell job
is one process, on one of two machines.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import groupby
from operator import itemgetter

import msgspec
import numpy as np

from cost_core import database
from cost_core.ledger.reader import Reader, per_reader
from cost_core.pricing.book import PriceBook
from cost_core.whatif import evidence, jobs, setups, shifts
from cost_core.whatif.cohorts import SCALED_BELOW, Cohort, padded, spread
from cost_core.whatif.costing import full_size_costs
from cost_core.whatif.jobs import Job
from cost_core.whatif.prediction import predict
from cost_core.whatif.setups import PYTHON_SHELL, SMALL_SHELL, Change, Setup
from cost_core.whatif.simulation import Outcome

STREAMING = "streaming"
SHELL_SIZES = (SMALL_SHELL, PYTHON_SHELL)
DAY_SECONDS, MONTH_DAYS = 86_400, 30
_SHELL_STEP = 16  # the larger machine against the smaller
_NO_HEADROOM = 0.85
_NAMES = """
SELECT lower(job) AS job FROM workloads WHERE kind IN ('streaming', 'python-shell')
UNION SELECT lower(job) FROM runs WHERE worker_type ILIKE 'G.025X'
"""
_STREAM_RUNS = """
SELECT run_no, job, region, is_shell, machine, size, glue_version, dpu_seconds, seconds AS last_seconds,
    name IN (SELECT name FROM glue_jobs WHERE auto_scaling) AS auto_scaling
FROM steady_runs WHERE NOT is_shell AND last_day >= $first_day AND first_day <= $last_day
"""


@dataclass(frozen=True, eq=False)
class SteadyJob(Job):
    day_seconds: float = DAY_SECONDS  # that a streaming job runs
    busy: float | None = None  # the share of its executors that a streaming job used, at the 95th percentile

    @property
    def streams(self) -> bool:
        return self.setup.kind == STREAMING

    @property
    def evidence(self) -> str:
        return STREAMING if self.streams else evidence.HISTORY if self.successes else evidence.NONE

    @property
    def evidence_detail(self) -> str:
        if not self.streams:
            return super().evidence_detail
        return "No metrics" if self.busy is None else "Glue's metrics of its latest run"

    @property
    def about(self) -> str:
        if not self.streams:
            return "A Python shell job has 0.0625 DPU (1 GB) or 1 DPU (16 GB), and is billed for at least a minute."
        hours = self.day_seconds / 3600
        when = "all the time" if hours == 24 else f"{hours:.1f} hours a day"
        return f"A streaming job runs {when} whatever its size, so its cost follows its capacity."

    def load(self, setup: Setup, growth: float = 1) -> float | None:
        """The share of a setup's executors that it would need when busy."""
        return None if self.busy is None else self.busy * growth * self.setup.vcpu / setup.vcpu


def all_jobs(reader: Reader, names: Sequence[str] = ()) -> list[Job]:
    """Batch and steady jobs: those with these names, or every one."""
    if not names:
        return _joined(jobs.load_jobs(reader), steady_jobs(reader))
    wanted = jobs.wanted_names(names)
    return jobs.require(reader, names, _joined(jobs.load_jobs(reader, wanted), steady_jobs(reader, wanted)))


def _joined(batch: list[Job], steady: list[SteadyJob]) -> list[Job]:
    """A stream's event log does not make it a batch job too."""
    taken = {job.name.casefold() for job in steady}
    return [*(job for job in batch if job.cohorts or job.name.casefold() not in taken), *steady]


@per_reader
def steady_jobs(reader: Reader, names: tuple[str, ...] | None = None) -> list[SteadyJob]:
    known = {row["job"] for row in reader.rows(_NAMES)}
    if not known or (names and known.isdisjoint(name.lower() for name in names)):
        return []
    sql = database.read_sql(__file__, "steady_jobs.sql")
    table = _cursor(reader).sql(sql, params={"names": names and list(names)}).to_arrow_table()
    rows, seconds = table.to_pylist(), padded(table["times"])
    old = shifts.before(seconds, shifts.RUNTIME)
    seconds[old | shifts.outdated(padded(table["times_ms"]), old, table["job_no"].to_numpy())] = np.nan
    for row, setup, share, figures in zip(rows, *_as_run(reader.book, rows), spread(seconds).T, strict=True):
        successes = 0 if setup.kind == STREAMING or np.isnan(figures[0]) else len(row["times"])
        median, low, high = figures.tolist() if successes else (None, None, None)
        row["cohort"] = Cohort(setup, row["runs"], successes, median, low, high, None, share)
    return [_job(list(own)) for _, own in groupby(rows, itemgetter("job_no"))]


def _job(rows: list[database.Row]) -> SteadyJob:
    last, cohorts = rows[-1], [row["cohort"] for row in rows]
    about = (last["job"], cohorts[-1].setup, "glue", last["account"], last["region"], cohorts)
    if last["is_shell"]:
        return SteadyJob(*about, sum(row["recent_runs"] for row in rows))
    on_ms, known_ms = sum(row["on_ms"] for row in rows), max(row["known_ms"] for row in rows)
    share = round(on_ms / known_ms, 3) if on_ms else 1
    return SteadyJob(*about, MONTH_DAYS * bool(on_ms), day_seconds=DAY_SECONDS * share, busy=last["busy"])


def simulate_streams(book: PriceBook, job: SteadyJob, changes: Sequence[Change]) -> list[Outcome]:
    """A day of a streaming job after each change."""
    after, refused = zip(*(setups.changed(job.setup, change) for change in changes), strict=True)
    costs = full_size_costs(book, [job.setup, *after], [job.region] * (1 + len(after)), np.full(1 + len(after), 3600.0))
    outcomes, hours = [], job.day_seconds / 3600
    for place, (setup, change) in enumerate(zip(after, changes, strict=True), 1):
        share = _held(job.held_share * change.growth, costs.hours[place] / costs.hours[0], setup, job.held_share < 1)
        usd, billed = (_known(each[place] * share * hours) for each in (costs.usd, costs.hours))
        about = (job, setup, refused[place - 1], costs.assumed[place])
        seconds, doubts = job.day_seconds, _stream_doubts(job, setup, change.growth)
        outcomes.append(Outcome(*about, seconds, seconds, seconds, usd, usd, usd, billed, share, doubts))
    return outcomes


def _stream_doubts(job: SteadyJob, setup: Setup, growth: float) -> tuple[str, ...]:
    load, doubts = job.load(setup, growth), []
    if load is None and setup.vcpu < job.setup.vcpu * growth:
        doubts.append("It may fall behind its source. With no metrics, nothing says how much room it has.")
    elif load is not None and load > _NO_HEADROOM:
        verb = "is likely to" if load > 1 else "may"
        doubts.append(f"It {verb} fall behind its source: when busy, it would need {load:.0%} of these executors.")
    if setup.auto_scaling and job.held_share == 1:
        doubts.append("Glue does not report what a stream's auto scaling holds, so this is the cost at the ceiling.")
    return tuple(doubts)


def simulate_shell(book: PriceBook, job: SteadyJob) -> list[Outcome]:
    """A run on each of `SHELL_SIZES`. On one that it has not run on, it takes as long, or up to 16 times either way."""
    seen = {cohort.setup: cohort for cohort in job.cohorts if cohort.successes}
    times = np.full((2, 3), np.nan)
    for place, setup in enumerate(SHELL_SIZES) if seen else ():
        cohort = seen.get(setup) or seen[SHELL_SIZES[1 - place]]
        reach = (1, 1, 1) if setup in seen else (1, 1, _SHELL_STEP) if setup == SMALL_SHELL else (1, 1 / _SHELL_STEP, 1)
        times[place] = predict([(replace(job, cohorts=[cohort]), cohort.setup, 1)])[:, 0] * reach
    costs = full_size_costs(book, SHELL_SIZES, [job.region] * 2, times.ravel(), np.repeat([0, 1], 3))
    figures = np.hstack([times, costs.usd.reshape(2, 3), costs.hours[::3, None], np.ones((2, 1))])
    untried = ("It has not run at this size, so it is taken to need the same time. One run would tell.",)
    rows = np.where(np.isnan(figures), np.array(None), figures).tolist()
    return [
        msgspec.structs.replace(
            Outcome(job, setup, (), assumed, *row), doubts=untried * (bool(seen) and setup not in seen)
        )
        for setup, assumed, row in zip(SHELL_SIZES, costs.assumed, rows, strict=True)
    ]


def rerun_streams(reader: Reader, changes: Mapping[str, Change], first_day: date, last_day: date) -> list[np.ndarray]:
    """For the runs of these streaming jobs: `run_no`, and the likely, low and high factors on their cost."""
    rows = database.rows(_cursor(reader), _STREAM_RUNS, {"first_day": first_day, "last_day": last_day})
    rows = [row for row in rows if row["job"] in changes]
    before, shares = _as_run(reader.book, rows)
    after = [setups.changed(setup, changes[row["job"]])[0] for setup, row in zip(before, rows, strict=True)]
    regions, seconds = [row["region"] for row in rows], np.array([max(row["last_seconds"], 1) for row in rows], float)
    old, new = (full_size_costs(reader.book, each, regions, seconds) for each in (before, after))
    sizes = new.hours / old.hours
    held = [
        _held(share, size, setup, share < 1) / share for share, size, setup in zip(shares, sizes, after, strict=True)
    ]
    likely = new.usd / old.usd * held
    # Under a ceiling that it never reached, another ceiling changes nothing.
    unseen = [
        was.auto_scaling and now.auto_scaling and n == 1 for was, now, n in zip(before, after, shares, strict=True)
    ]
    same_usage = np.where(unseen, likely / sizes, likely)
    run_nos = np.array([row["run_no"] for row in rows], np.int64)
    return [run_nos, likely, np.minimum(likely, same_usage), np.maximum(likely, same_usage)]


def _held(share: float, size_factor: float, after: Setup, reported: bool) -> float:
    """Auto scaling keeps the usage that was reported, up to the new ceiling."""
    return min(1, float(share / size_factor)) if reported and after.auto_scaling else 1


def _as_run(book: PriceBook, rows: list[database.Row]) -> tuple[list[Setup], list[float]]:
    """Each row's setup, and the share of its full size that a stream reported."""
    sizes = [
        Setup(kind, setups.machine(row["machine"]).name, row["size"], row["glue_version"])
        for row in rows
        for kind in ["python-shell" if row["is_shell"] else STREAMING]
    ]
    seconds, reported = (np.array([row[name] or np.nan for row in rows]) for name in ("last_seconds", "dpu_seconds"))
    shares = reported / 3600 / full_size_costs(book, sizes, [row["region"] for row in rows], seconds).hours
    found, held = [], []
    for row, setup, share in zip(rows, sizes, shares.tolist(), strict=True):
        scales = bool(row["auto_scaling"] or share < SCALED_BELOW) and not setups.why_no_auto_scaling(setup)
        found.append(msgspec.structs.replace(setup, auto_scaling=scales))
        held.append(share if scales and share < 1 else 1)
    return found, held


def _cursor(reader: Reader) -> database.Connection:
    database.run_script(cursor := reader.cursor(), database.read_sql(__file__, "steady.sql"), {})
    return cursor


def _known(figure: float) -> float | None:
    return None if np.isnan(figure) else float(figure)
