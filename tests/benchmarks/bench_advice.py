"""How long advice takes: for the large company, and for a month that is all Glue runs with waste in most jobs."""

import time
from pathlib import Path

from cost_core import demo
from cost_core.demo.definition import Company, Job, Spell
from cost_core.home import Home
from cost_core.insights.findings.advice import advise
from cost_core.insights.realised import realised
from cost_core.ledger.reader import open_reader
from tests.benchmarks import company, harness
from tests.benchmarks.harness import Result

GOAL_RUNS, GOAL_SECONDS = 1_000_000, 5
_WASTE = (
    {},
    {},
    {"spells": (Spell((999, 15), 5, 1.1),)},
    {"spells": (Spell((999, 15), 20, 0.3),)},
    {"glue_version": "1.0", "minutes": 2},
    {"minutes": 0.3},
    {"failures": 0.3},
    {"input_gb": 0.01, "minutes": 3},
    {"name": "backfill"},
    {},
)


def wasteful_month(runs):
    """A hundred runs for each job, all in the last 30 days."""
    usual = {"name": "job", "per_day": 100 / 30, "minutes": 20, "workers": 10, "input_gb": 50}
    jobs = [usual | _WASTE[n % len(_WASTE)] for n in range(max(runs // 100, len(_WASTE)))]
    named = (job | {"name": f"{job['name']}-{n:05d}", "team": f"team-{n % 40}"} for n, job in enumerate(jobs))
    return Company(days=30, jobs=tuple(Job(**job) for job in named))


def run(sizes):
    for runs in sizes:
        yield from _measure(f"{runs:,} runs in a year", runs, company.home_with(runs))
        if runs <= GOAL_RUNS:
            with harness.scratch() as folder:
                demo.fill_with(home := Home(Path(folder, "home")), wasteful_month(runs), company.SEED, company.LAST_DAY)
                yield from _measure(f"{runs:,} Glue runs in a month", runs, home)


def _measure(label, runs, home):
    reader = open_reader(home)
    started = time.perf_counter()
    count = len(advise(reader).findings)
    first = time.perf_counter() - started
    goal = (f"under {GOAL_SECONDS} s", first < GOAL_SECONDS) if runs <= GOAL_RUNS else ()
    yield Result(f"Advice, {label}", f"{first:.2f} s for {count:,} findings", *goal)
    again = harness.seconds(lambda: advise(open_reader(home)))
    yield Result(f"Advice again, {label}", f"{again / first:.2%} of the first", "under 5%", again < first / 20)
    yield Result(f"Realised savings, {label}", f"{harness.seconds(lambda: realised(reader), 1):.2f} s")
    whole = harness.command(harness.SPARKCOST, "--home", home.path, "advise", "--format", "json")
    yield Result(f"sparkcost advise, {label}", f"{whole.seconds:.2f} s, {whole.peak_mb:,.0f} MB")
