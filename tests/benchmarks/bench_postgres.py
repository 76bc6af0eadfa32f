"""Chargeback of a million YARN applications, against the same allocation as one PostgreSQL query over raw tables."""

from itertools import cycle
from pathlib import Path

import msgspec

from cost_core import demo, money
from cost_core.home import Home
from cost_core.ledger.reader import open_reader
from cost_core.ledger.selection import EVERYTHING
from tests.benchmarks import company, postgres
from tests.benchmarks.bench_ledger import allocate
from tests.benchmarks.harness import Result, scratch, seconds

ALLOCATION = """
WITH app_days AS (
    SELECT cluster, run_id, job, team, day::date AS day, memory
        * extract(epoch FROM least(ended, day + interval '1 day') - greatest(started, day))
        / extract(epoch FROM ended - started) AS weight
    FROM apps, generate_series(date_trunc('day', started), ended - interval '1 millisecond', interval '1 day') AS day
),
charges AS (
    SELECT run_id, job, team, day, cost_usd * weight / sum(weight) OVER (PARTITION BY cluster, day) AS cost_usd
    FROM app_days JOIN cluster_costs USING (cluster, day)
)
SELECT job, sum(cost_usd) FROM charges WHERE team = %s GROUP BY job
"""
_TABLES = {
    "apps (cluster text, run_id text, job text, team text, started timestamp, ended timestamp, memory bigint)": """
        SELECT cluster, run_id, job, tags ->> 'team', epoch_ms(started_ms), epoch_ms(until_ms), memory_mb_seconds
        FROM runs
    """,
    "cluster_costs (cluster text, day date, cost_usd numeric)": """
        SELECT cluster, day, sum(cost_micros) * 0.000001 FROM pools GROUP BY ALL
    """,
}


def run(sizes):
    runs = min(max(sizes), 1_000_000)
    if not postgres.programs():
        yield Result("Against PostgreSQL", "not run: PostgreSQL is not installed")
        return
    with scratch() as folder, postgres.server() as server:
        home = _yarn_home(Path(folder), runs)
        reader = open_reader(home, interactive=True)
        reader.rollups.started().result()
        _load(server, reader, Path(folder, "table.csv"))
        teams = cycle(team for team in reader.teams() if team.startswith("team-"))
        _check_same(server, reader, next(teams))
        query = seconds(lambda: server.execute(ALLOCATION, [next(teams)]).fetchall())
        chargeback = seconds(lambda: reader.slice(["job"], EVERYTHING.where("team", next(teams))), 9)
        full = seconds(lambda: allocate(home))
    for work, ours, goal in (("A team's chargeback", chargeback, 100), ("Allocating from scratch", full, 2)):
        measured = f"{query / ours:.1f}x as fast ({ours:.3f} s against {query:.2f} s)"
        yield Result(f"{work}, {runs:,} YARN runs, against PostgreSQL", measured, f"{goal}x", query / ours >= goal)


def _yarn_home(folder, runs):
    whole = company.company(round(runs / 0.7))
    on_yarn = msgspec.structs.replace(whole, rules="", jobs=tuple(job for job in whole.jobs if job.kind == "yarn"))
    demo.fill_with(home := Home(folder / "home"), on_yarn, company.SEED, company.LAST_DAY)
    return home


def _load(server, reader, file):
    for table, sql in _TABLES.items():
        reader.cursor().sql(sql).write_csv(str(file), header=False)
        server.execute(f"CREATE TABLE {table}")
        with server.cursor().copy(f"COPY {table.split()[0]} FROM STDIN (FORMAT csv)") as copy:
            copy.write(file.read_bytes())
    server.execute("VACUUM ANALYZE")


def _check_same(server, reader, team):
    theirs = dict(server.execute(ALLOCATION, [team]).fetchall())
    ours = {row["job"]: row["cost_micros"] for row in reader.slice(["job"], EVERYTHING.where("team", team)).rows}
    if not theirs or any(abs(money.micros(usd) - ours[job]) > money.CENT for job, usd in theirs.items()):
        raise AssertionError("the two allocations differ")
