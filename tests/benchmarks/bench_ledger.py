"""Allocation, slices, small changes and whole commands, at each size."""

import sys
import time
from datetime import timedelta
from itertools import count
from pathlib import Path

from cost_core import settings
from cost_core.home import Home
from cost_core.ledger import build, publish
from cost_core.ledger.reader import open_reader
from cost_core.ledger.selection import Selection
from tests.benchmarks import company
from tests.benchmarks.harness import SPARKCOST, Result, command, scratch, seconds

MOST_MB = 2000
SLICES = (("team",), ("team", "day"), ("team", "job"), ("cluster", "month"), ("queue", "tag:team"))
COMMANDS = (
    *("report", "report --by team,day", "report --by job", "reconcile", "imports", "simulate", "advise", "changes"),
    *("anomalies", "forecast", "budgets", "realised", "backtest", "compare job-00017", "replay cluster-0 --graviton"),
    *("scenario run PLAN", "scenario run PLAN --from 2025-06-18", "statement 2026-05", "close 2026-05"),
    *("reopen 2026-05 --reason test", "backup ZIP", "restore ZIP", "prune --before 2025-10-01"),
)
_PANDAS = """
import sys, time, pandas
frame = pandas.read_parquet(sys.argv[1])
start = time.perf_counter()
frame.groupby(["team", "day"])[["runs", "used_micros", "idle_micros", "unmatched_micros"]].sum()
open(sys.argv[2], "w").write(str(time.perf_counter() - start))
"""


def allocate(home):
    with publish.changing(home) as con:
        build.update(con, settings.load(home), everything=True)


def run(sizes):
    for runs in sizes:
        with scratch() as folder:
            home = company.copy_of(company.home_with(runs), folder)
            yield from _slices(home, runs)
            if runs == max(sizes):
                yield from _against_pandas(home, runs, Path(folder))
            yield from _changes(home, runs)
            yield from _commands(home, runs)
    yield _start_up(min(max(sizes), 500_000))


def _periods():
    """Never the same one twice, since a reader remembers its answers."""
    return (Selection(company.LAST_DAY - timedelta(days=364 - n), company.LAST_DAY) for n in count())


def _slices(home, runs):
    reader, periods = open_reader(home, interactive=True), _periods()
    first = seconds(lambda: ([reader.slice(by, next(periods)) for by in SLICES], reader.rollups.started().result()), 1)
    times = {by: seconds(lambda by=by: reader.slice(by, next(periods), 1000), 5) for by in SLICES}
    measured = (
        f"{min(times.values()) * 1000:.0f} to {max(times.values()) * 1000:.0f} ms, after {first:.1f} s to warm up"
    )
    goal = ("under 100 ms", max(times.values()) < 0.1) if runs == 1_000_000 else ()
    yield Result(f"Five slices of a year, {runs:,} runs", measured, *goal)


def _against_pandas(home, runs, folder):
    reader, periods = open_reader(home, interactive=True), _periods()
    next(periods)
    ours = seconds(lambda: reader.slice(("day", "team"), next(periods)), 5)
    columns = "team, day::TIMESTAMP AS day, runs, used_micros, idle_micros, unmatched_micros"
    reader.cursor().sql(f"SELECT {columns} FROM ledger").write_parquet(str(folder / "ledger.parquet"))
    their_mb = command(sys.executable, "-c", _PANDAS, folder / "ledger.parquet", folder / "seconds").peak_mb
    theirs = float((folder / "seconds").read_text())
    our_mb = command(SPARKCOST, "--home", home.path, "report", "--by", "team,day").peak_mb
    yield Result(
        f"Team by day, {runs:,} runs, against pandas in memory",
        f"{theirs / ours:.1f}x as fast ({ours * 1000:.0f} ms), "
        f"in {our_mb / their_mb:.0%} of the memory ({our_mb:.0f} MB)",
        "20x, in a third",
        theirs / ours >= 20 and our_mb <= their_mb / 3,
    )


def _changes(home, runs):
    full = command(sys.executable, "-m", __name__, home.path)
    most = 1000 if runs <= 1_000_000 else MOST_MB
    measured = f"{full.seconds:.1f} s, {full.peak_mb:,.0f} MB"
    yield Result(f"Full allocation, {runs:,} runs", measured, f"under {most:,} MB", full.peak_mb < most)

    batches = company.next_day(runs)
    day = seconds(lambda: publish.land(home, "next day", batches, origin="demo"), 1)
    start = time.perf_counter()
    home.settings_file.write_text(f'{settings.read_text(home)}\n[[rules]]\njob = "job-001*"\nteam = "team-05"\n')
    open_reader(home, interactive=True).slice(("team", "day"))
    for work, took in (("Adding one day", day), ("Editing a rule, to the first slice", time.perf_counter() - start)):
        goal = ("under 10%", took < full.seconds / 10) if runs >= 10_000_000 else ()
        yield Result(f"{work}, {runs:,} runs", f"{took / full.seconds:.0%} of a full allocation ({took:.1f} s)", *goal)


def _commands(home, runs):
    files = {"PLAN": home.path / "plan.toml", "ZIP": home.path / "backup.zip"}
    files["PLAN"].write_text('[[changes]]\nchange = "glue"\nflex = true\n')
    for words in COMMANDS:
        used = command(SPARKCOST, "--home", home.path, *(files.get(word, word) for word in words.split()))
        measured = f"{used.seconds:.1f} s, {used.peak_mb:,.0f} MB"
        yield Result(f"`{words}`, {runs:,} runs", measured, f"under {MOST_MB:,} MB", used.peak_mb < MOST_MB)


def _start_up(runs):
    home = company.home_with(runs)
    ours = seconds(lambda: command(SPARKCOST, "--home", home.path, "report"), 7)
    bare = seconds(lambda: command(sys.executable, "-c", "import duckdb, pandas"), 7)
    work = f"`report`, {runs:,} runs, against importing duckdb and pandas"
    return Result(work, f"{ours / bare:.2f}x ({ours:.2f} s)", "within 1.5x", ours <= 1.5 * bare)


if __name__ == "__main__":
    allocate(Home(Path(sys.argv[1])))
