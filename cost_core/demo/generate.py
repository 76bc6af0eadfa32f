"""A company's history as ordinary records, a few days at a time so that memory stays bounded."""

from collections.abc import Iterator
from datetime import date, timedelta
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cost_core import database, times
from cost_core.demo import bill, fleet, telemetry
from cost_core.demo.definition import EXECUTOR_MB, Company
from cost_core.demo.schedule import Schedule, Stretch
from cost_core.pricing.book import PriceBook
from cost_core.records import Batch, Record, Run

_STRETCH_RUNS = 150_000
_MEASURED_RUNS = 3


def history(company: Company, seed: int, last_day: date) -> Iterator[Batch]:
    schedule, book = Schedule(company, seed, last_day), PriceBook()
    billed_until = last_day - timedelta(days=company.bill_lag_days)
    yield Batch("Sample job definitions", "Glue jobs").add(fleet.definitions(company, schedule.whole.to_ms - 1000))
    undelivered: list[pa.Table] = []
    for stretch in _stretches(schedule):
        runs = _runs(book, schedule, stretch)
        seen = _clusters(schedule, stretch, runs)
        yield _batch(schedule, stretch, runs, seen)
        lines = pa.concat_tables([*undelivered, bill.usage_lines(book, schedule, stretch, runs, seen)])
        for month, days in groupby(stretch.days, lambda day: day.replace(day=1)):
            if (end := max(days)) in (times.month_end(month), last_day):
                if len(due := lines.filter(pc.field("first_day") <= min(end, billed_until))):
                    yield bill.delivery(company, month, due)
                lines = lines.filter(pc.field("first_day") > end)
        undelivered = [lines]


def further_day(company: Company, seed: int, last_day: date, day: date) -> Batch:
    """What a collector would add on a day after a history's last."""
    schedule, stretch = Schedule(company, seed, last_day), Stretch(day, day)
    runs = _runs(PriceBook(), schedule, stretch)
    return _batch(schedule, stretch, runs, _clusters(schedule, stretch, runs))


def _stretches(schedule: Schedule) -> Iterator[Stretch]:
    days = schedule.whole.days
    length = max(1, int(_STRETCH_RUNS / max(1, sum(job.runs_per_day for job in schedule.company.jobs))))
    for end in reversed(range(len(days), 0, -length)):
        yield Stretch(days[max(0, end - length)], days[end - 1])


def _runs(book: PriceBook, schedule: Schedule, stretch: Stretch) -> pa.Table:
    company = schedule.company
    billed_to_ms = schedule.whole.to_ms - company.bill_lag_days * times.DAY_MS
    return book.query(
        database.read_sql(__file__, "runs.sql"),
        {"region": company.region, "executor_mb": EXECUTOR_MB, "billed_to_ms": billed_to_ms},
        scheduled=schedule.runs(stretch),
        jobs=schedule.jobs,
    )


def _clusters(schedule: Schedule, stretch: Stretch, runs: pa.Table) -> list[Record]:
    seen = list(fleet.shared_clusters(schedule, stretch))
    for run in runs.filter(pc.field("kind") == "cluster").to_pylist():
        seen += fleet.transient_cluster(schedule.company, schedule.company.jobs[run["job_no"]], run)
    return seen


def _batch(schedule: Schedule, stretch: Stretch, runs: pa.Table, seen: list[Record]) -> Batch:
    reported = runs.filter(pc.field("kind") != "cluster").drop_columns(["job_no", "is_spark"])
    batch = Batch(f"Sample runs from {stretch.first_day}", "Runs and clusters").add_arrow(Run, reported).add(seen)
    return batch.add(_telemetry(schedule, runs)) if stretch.last_day == schedule.whole.last_day else batch


def _telemetry(schedule: Schedule, runs: pa.Table) -> Iterator[Record]:
    rng = np.random.default_rng(schedule.seed)
    numbers = runs["job_no"].to_numpy()
    sound = pc.is_in(runs["status"], pa.array(["succeeded", "running"])).to_numpy()
    for number, job in enumerate(schedule.company.jobs):
        if job.demand:
            latest = [
                runs.slice(row, 1).to_pylist()[0]
                for row in np.flatnonzero(sound & (numbers == number))[-_MEASURED_RUNS:]
            ]
            for run in latest:
                yield from telemetry.metrics(job, run, rng)
            if job.event_log and latest:
                yield telemetry.event_log(job, latest[-1], rng)
