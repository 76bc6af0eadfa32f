"""The job simulator's speed, on Glue jobs with a hundred runs each at three sizes."""

import time
from pathlib import Path

from cost_core import database
from cost_core.home import Home
from cost_core.ledger.reader import open_reader
from cost_core.whatif import sweeps
from cost_core.whatif.jobs import find_jobs, load_jobs
from cost_core.whatif.recommendation import recommend
from cost_core.whatif.reruns import rerun
from cost_core.whatif.setups import NO_CHANGE, Change
from tests.benchmarks.harness import SPARKCOST, Result, command, scratch, seconds

MOST_RUNS = 1_000_000
_RUNS = """
SELECT
    'jr_' || n AS run_id, 'job-' || n % {jobs} AS job, 'glue' AS service,
    TIMESTAMP '2026-01-01' + to_days((n // {jobs})::INTEGER) AS started_at, 'G.1X' AS worker_type,
    (2 + n % {jobs} % 9) * (1 + n // {jobs} // 34) AS workers,
    round((120 + (1000 + n % {jobs}) / (workers - 1)) * (0.95 + hash(n) % 100 / 1000)) AS duration_seconds
FROM range({runs}) AS runs(n)
"""


def run(sizes):
    for runs in sorted({min(size, MOST_RUNS) for size in sizes}):
        with scratch() as folder:
            yield from measure(Path(folder), runs, max(runs // 100, 1))


def once(call):
    start = time.perf_counter()
    return call(), time.perf_counter() - start


def measure(folder, runs, count):
    table, home = folder / "runs.parquet", Home(folder / "home")
    database.connect().execute(f"COPY ({_RUNS.format(runs=runs, jobs=count)}) TO {database.literal(table)}")
    command(SPARKCOST, "--home", home.path, "import", table)
    reader, scale = open_reader(home), f"{count:,} jobs, {runs:,} runs"
    sweeps.sweep(reader.book, find_jobs(reader, ["job-0"]), NO_CHANGE)

    one, took = once(lambda: find_jobs(reader, [f"job-{count - 1}"]))
    yield Result(f"Read one job's evidence ({scale})", f"{took * 1000:.0f} ms")
    took = seconds(lambda: sweeps.sweep_table(sweeps.sweep(reader.book, one, NO_CHANGE, range(2, 42))), 5)
    yield Result(f"Sweep one job over 40 sizes ({scale})", f"{took * 1000:.0f} ms", "under 100 ms", took < 0.1)
    _, took = once(lambda: recommend(reader.book, load_jobs(reader)))
    yield Result(f"Read and recommend a size for every job ({scale})", f"{took:.1f} s", "under 5 s", took < 5)
    _, took = once(lambda: rerun(reader, dict.fromkeys(load_jobs(reader), Change(workers=8))))
    yield Result(f"Price every run again at another size ({scale})", f"{took:.1f} s", "under 5 s", took < 5)
    used = command(SPARKCOST, "--home", home.path, "simulate", "--workers", "4,8,16", "--format", "json")
    measured = f"{used.seconds:.1f} s, {used.peak_mb:.0f} MB"
    yield Result(f"`sparkcost simulate` at 3 sizes ({scale})", measured, "under 5 s", used.seconds < 5)
