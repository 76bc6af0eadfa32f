"""A large made-up company for benchmarks: a year, 50 shared clusters, 40 teams and 20,000 skewed jobs."""

import atexit
import os
import shutil
from datetime import date, timedelta
from functools import cache
from pathlib import Path

import numpy as np

from cost_core import demo
from cost_core.demo import generate
from cost_core.demo.definition import Budget, Company, Job, SharedCluster, Spell
from cost_core.home import Home
from cost_core.store import generations
from tests.benchmarks.harness import scratch

LAST_DAY = date(2026, 6, 17)  # a month's end would flatter the rollups
SEED = int(os.environ.get("BENCH_SEED", 3))
_RULES = """
[[rules]]
job = "job-*00"
split = { team-01 = 60, team-02 = 40 }

[[rules]]
queue = "queue-3"
team = "team-03"
from = 2026-01-01

[[rules]]
workflow = "flow-1*"
team = "team-04"
"""


def company(runs, seed=SEED, days=365):
    """Seven jobs in ten are on YARN and the rest on Glue. A tenth have no team tag, and some have changed size."""
    rng = np.random.default_rng(seed)
    count = int(np.clip(runs // 50, 10, 20_000))
    clusters = [
        SharedCluster(name=f"cluster-{n}", team=_team(n), task_nodes=2 * (n % 2), busy=0.3 + n % 6 / 10)
        for n in range(int(np.clip(runs // 20_000, 2, 50)))
    ]
    # Each block of ten jobs runs equally often, which keeps the services' shares of the runs.
    weights = 1 / (np.arange(count) // 10 + 1.0) ** 0.8
    per_day = weights / weights.sum() * runs / days
    jobs = [
        _job(n, float(per_day[n]), clusters[n // 10 % len(clusters) - n % 10 % len(clusters)], rng)
        for n in range(count)
    ]
    teams = {_team(n): Budget(monthly_budget_usd=max(10, runs // 400)) for n in range(40)}
    return Company(days=days, teams=teams, rules=_RULES, jobs=tuple(jobs), clusters=tuple(clusters))


def batches(runs, seed=SEED, days=365):
    """The history up to `LAST_DAY`, made lazily, with a bill that lags by two days."""
    return generate.history(company(runs, seed, days), seed, LAST_DAY)


def next_day(runs, seed=SEED, days=365, later=1):
    """The batches of one day after `LAST_DAY`, with no bill. Land them with origin="demo"."""
    return [generate.further_day(company(runs, seed, days), seed, LAST_DAY, LAST_DAY + timedelta(days=later))]


def settings_text(runs, seed=SEED):
    return company(runs, seed).settings_text()


@cache
def home_with(runs, seed=SEED):
    """A filled home that this process's benchmarks share. Change only a `copy_of` it."""
    home = Home(_folder() / f"{runs}-{seed}")
    if generations.current(home) is None:
        demo.fill_with(home, company(runs, seed), seed, LAST_DAY)
    return home


def copy_of(home, folder):
    return Home(Path(shutil.copytree(home.path, Path(folder, "home"))))


@cache
def _folder():
    """Ten million runs take minutes to make, so under BENCH_DIR homes are kept for the next run."""
    if kept := os.environ.get("BENCH_DIR"):
        return Path(kept, "homes")
    folder = scratch()
    atexit.register(folder.cleanup)
    return Path(folder.name)


def _team(number):
    return f"team-{number % 40:02d}"


def _job(number, per_day, cluster, rng):
    workers = int(rng.choice([2, 3, 5, 10, 20, 40], p=[0.25, 0.25, 0.2, 0.2, 0.07, 0.03]))
    shared = {
        "name": f"job-{number:05d}",
        "team": _team(int(rng.integers(40))) if rng.random() < 0.9 else None,
        "per_day": per_day,
        "hour": float(rng.uniform(0, 24)),
        "minutes": float(min(rng.lognormal(2.3, 0.9), 150)),
        "workers": workers,
        "failures": 0.02,
        "input_gb": float(rng.lognormal(3, 1.5)),
    }
    if number % 10 < 7:
        return Job(kind="yarn", place=cluster.name, queue=f"queue-{number % 8}", user=f"user-{number % 200}", **shared)
    return Job(
        worker_type="G.2X" if number % 7 == 0 else "G.1X",
        glue_version=str(rng.choice(["3.0", "4.0", "5.0"])),
        workflow=f"flow-{number % 97}" if number % 3 == 0 else None,
        flex=number % 11 == 0,
        timeout_minutes=480,
        spells=(Spell((999, 60), workers * 2, float(rng.uniform(0.5, 1))),) if number % 4 == 0 else (),
        **shared,
    )
