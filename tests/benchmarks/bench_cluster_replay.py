"""A month of a 100,000-application cluster replayed and ranked, and a scenario over 10,000 Glue jobs."""

import random
from pathlib import Path

from cost_core.home import Home
from cost_core.ledger.reader import open_reader
from cost_core.whatif.cluster.replay import rank_types, replay_cluster
from cost_core.whatif.cluster.setup import Setup
from cost_core.whatif.scenarios.changes import ClusterChange, GlueChange, Scenario, UsageChange
from cost_core.whatif.scenarios.outcome import run_scenario
from tests.benchmarks.harness import Result, scratch, seconds
from tests.facts import DAY, cluster, day, glue_run, land, yarn_app

APPLICATIONS, JOBS, RUNS_EACH, HOURS = 100_000, 10_000, 10, 720
SETUP = Setup(graviton=True, spot_percent=50, min_nodes=5, max_nodes=150, idle_minutes=30)


def fill(home):
    chance = random.Random(1)

    def team(number):
        return {"team": f"team-{number % 40}"}

    apps = [
        yarn_app(
            f"app-{n % 2000}", chance.uniform(0, HOURS - 1), chance.uniform(0.02, 0.3), chance.uniform(0.2, 5), team(n)
        )
        for n in range(APPLICATIONS)
    ]
    runs = [
        glue_run(f"job{n % JOBS:x}", chance.uniform(0, HOURS - 1), chance.uniform(0.2, 0.3), team(n))
        for n in range(JOBS * RUNS_EACH)
    ]
    land(home, cluster(hours=HOURS, core=120), apps, runs)


def measure(home):
    reader = open_reader(home)
    reader.cursor()

    def replay():
        replay_cluster(reader, "j-A", DAY, day(29), SETUP)
        return rank_types(reader, "j-A", DAY, day(29), SETUP)

    wide = (GlueChange(workers=6, flex=True), UsageChange(jobs=("app-1*",), factor=0.5), ClusterChange(setup=SETUP))
    each = tuple(GlueChange(jobs=(f"job{n:x}",), workers=5 + n % 10) for n in range(JOBS))
    works = {
        f"Replay and rank a month of {APPLICATIONS:,} applications": replay,
        f"Scenario: resize {JOBS:,} jobs and change that cluster": lambda: run_scenario(reader, Scenario(changes=wide)),
        f"Then a change of its own for each of {JOBS:,} jobs": lambda: run_scenario(reader, Scenario(changes=each)),
    }
    for work, call in works.items():
        took = seconds(call, repeat=1)  # a second call would be answered from memory
        yield Result(work, f"{took:.2f} s", "under 5 s", took < 5)


def run(sizes):
    with scratch() as folder:
        fill(home := Home(Path(folder)))
        yield from measure(home)
