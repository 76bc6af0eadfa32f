"""How many planted anomalies are found, how good the forecast is, and how long trends take."""

import time
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import numpy as np

from cost_core import demo, times
from cost_core.demo.definition import Company, Job, Spell
from cost_core.home import Home
from cost_core.insights import anomalies, calendar, changes, check
from cost_core.insights.forecast import forecast
from cost_core.ledger.reader import open_reader
from cost_core.ledger.selection import Selection
from tests.benchmarks import company
from tests.benchmarks.harness import Result, scratch

HELD_OUT_SEEDS = (9001, 9002, 9003)  # the methods were tuned on seeds below 100
LAST_DAY = date(2026, 6, 30)
DAYS, JUDGED_DAYS = 273, 150
TEAMS, JOBS_EACH = 20, 15
CUT_OFF_DAYS = range(3, 28, 2)
# Runs a day, minutes, whether started by hand, and how common: hourly, several a day, daily, weekly and ad hoc.
_SCHEDULES = (
    (24, 10, False, 0.15),
    (4, 30, False, 0.2),
    (1, 80, False, 0.5),
    (1 / 7, 200, False, 0.05),
    (6, 25, True, 0.1),
)


@dataclass(frozen=True)
class Plant:
    job: str
    first_day: date
    last_day: date
    lasting: bool  # a change of size: neither required to be found, nor a false alarm


def planted_company(seed, incidents=True):
    """Glue jobs with weekly patterns, growth, noise and failures, of which some start, end, resize or go wrong."""
    rng, jobs, plants = np.random.default_rng(seed), [], []
    for number in range(TEAMS * JOBS_EACH):
        name, spells, life = f"job-{number}", [], (999, -999)
        per_day, minutes, by_hand, _ = _SCHEDULES[rng.choice(len(_SCHEDULES), p=[kind[3] for kind in _SCHEDULES])]
        workers, fate, when = int(rng.choice([10, 15, 20, 30])), rng.random(), int(rng.integers(DAYS))
        if fate < 0.2:
            life = (when, -999) if fate < 0.12 else (999, when)
        elif fate < 0.35:
            spells.append(Spell((999, when + 1), int(workers * rng.choice([0.5, 2]))))
            plants.append(Plant(name, _day(when), _day(when - (28 if per_day < 1 else 7)), True))
        else:
            for start in rng.choice(np.arange(3, DAYS, 10), rng.integers(4), replace=False).tolist():
                end = start - int(rng.integers(3))
                spells.append(Spell((start, end), slower=float(np.exp(rng.uniform(np.log(2), np.log(12))))))
                plants.append(Plant(name, _day(start), _day(end), False))
        jobs.append(
            Job(
                name=name,
                team=f"team-{number % TEAMS}",
                per_day=per_day,
                by_hand=by_hand,
                hour=float(rng.uniform(0, 6)),
                minutes=minutes * float(rng.lognormal(0, 0.4)),
                workers=workers,
                weekend_runs=0 if by_hand or (per_day >= 1 and rng.random() < 0.3) else 1,
                weekend_data=float(rng.uniform(0.3, 1)),
                growth=float(rng.normal(0.2, 0.25)),
                noise=0.4 if by_hand else float(rng.uniform(0.03, 0.2)),
                failures=0.02,
                retries=int(rng.integers(2)),
                timeout_minutes=2880,
                days_ago=life,
                spells=tuple(spell for spell in spells if incidents or spell.workers),
            )
        )
    return Company(days=DAYS, jobs=tuple(jobs)), plants


def anomaly_counts(reader, plants):
    """Planted anomalies found and in all, then false alarms and the job-days with a cost."""
    period = Selection(_day(JUDGED_DAYS), LAST_DAY)
    flagged = {
        (row["job"], day)
        for row in anomalies.anomalies(reader, period).rows
        for day in calendar.days(row["first_day"], row["last_day"])
        if row["level"] == "job" and day >= period.first_day
    }
    job_days = {(row["job"], row["day"]): row["runs"] for row in reader.slice(("job", "day"), period).rows}
    # A slow run can pass midnight, so the day after belongs to the anomaly too.
    cells = {p: [(p.job, day) for day in calendar.days(p.first_day, p.last_day + timedelta(days=1))] for p in plants}
    real = [own for plant, own in cells.items() if not plant.lasting and any(job_days.get(cell) for cell in own[:-1])]
    false_alarms = flagged.difference(*cells.values())
    return np.array([sum(not flagged.isdisjoint(own) for own in real), len(real), len(false_alarms), len(job_days)])


def forecast_errors(reader):
    """For each team and cut-off: the month's cost, our error, that of extending its average, and if our range held."""
    for months_ago in range(5):
        first_day = calendar.month_start(LAST_DAY, -months_ago)
        month = (first_day, times.month_end(first_day))
        actual = {row["team"]: row["cost_micros"] for row in reader.slice(("team",), Selection(*month)).rows}
        for cut_off in CUT_OFF_DAYS:
            for team, outlook in forecast(reader, as_of=first_day.replace(day=cut_off)).teams.items():
                ours, extended = outlook.between(*month), outlook.spent_in(*month) / cut_off * month[1].day
                cost = actual[team]
                yield cost, abs(ours.micros - cost), abs(extended - cost), ours.low_micros <= cost <= ours.high_micros


def quarter_errors(reader):
    """As for the month, from the middle of each month of the quarter before."""
    quarter = (calendar.month_start(LAST_DAY, -2), LAST_DAY)
    actual = {row["team"]: row["cost_micros"] for row in reader.slice(("team",), Selection(*quarter)).rows}
    for months_ago in (3, 4, 5):
        ahead = forecast(reader, as_of=calendar.month_start(LAST_DAY, -months_ago).replace(day=15))
        for team, outlook in ahead.teams.items():
            ours, cost = outlook.between(*quarter), actual[team]
            yield cost, abs(ours.micros - cost), ours.low_micros <= cost <= ours.high_micros


def accuracy(seeds, incidents):
    """With `incidents`, a team has one on about one day in ten. No forecast can know of those to come."""
    counts, months, quarters = np.zeros(4, int), [], []
    for seed in seeds:
        with scratch() as folder:
            made_up, plants = planted_company(seed, incidents)
            demo.fill_with(Home(Path(folder)), made_up, seed, LAST_DAY)
            reader = open_reader(Home(Path(folder)))
            counts += anomaly_counts(reader, plants) if incidents else 0
            months += forecast_errors(reader)
            quarters += quarter_errors(reader)
    if incidents:
        yield from _anomaly_results(*counts.tolist())
    yield from _forecast_results(months, quarters, "with incidents" if incidents else "with no incidents")


def _anomaly_results(found, planted, false_alarms, job_days):
    rate = 1000 * false_alarms / job_days
    yield Result("Planted anomalies found", f"{found / planted:.1%} of {planted}", "90%", found >= 0.9 * planted)
    yield Result("False alarms for each 1,000 job-days", f"{rate:.2f} in {job_days:,} job-days", "under 1", rate < 1)


def _forecast_results(months, quarters, data):
    cost, ours, extended, held = np.array(months, float).sum(0).tolist()
    quarter_cost, quarter_error, quarter_held = np.array(quarters, float).sum(0).tolist()
    yield Result(
        f"Month-end error over that of extending the average, {data}",
        f"{ours / extended:.2f} ({ours / cost:.1%} against {extended / cost:.1%}, {len(months):,} forecasts)",
        "0.5",
        ours <= extended / 2,
    )
    yield Result(f"Months within the 90% range, {data}", f"{held / len(months):.0%}")
    yield Result(
        f"Next quarter's error, and quarters within the 90% range, {data}",
        f"{quarter_error / quarter_cost:.1%}, {quarter_held / len(quarters):.0%}",
    )


def speed(home, runs):
    reader, month = open_reader(home), calendar.period(None, company.LAST_DAY)
    reader.total(month)
    works = {
        "Changes between two months": lambda: changes.changes(reader, month.previous(), month),
        "Anomalies of 30 days": lambda: anomalies.anomalies(reader, month),
        "Forecast": lambda: forecast(reader).table(),
        "Check": lambda: check.alerts(reader, company.LAST_DAY),
    }
    for work, call in works.items():
        start = time.perf_counter()
        call()
        yield Result(f"{work}, {runs:,} runs, not cached", f"{time.perf_counter() - start:.2f} s")


def run(sizes):
    for incidents in (True, False):
        yield from accuracy(HELD_OUT_SEEDS, incidents)
    for runs in sizes:
        yield from speed(company.home_with(runs), runs)


def _day(ago):
    return LAST_DAY - timedelta(days=ago)
