"""One home with a job for each kind of evidence. Ten G.1X workers cost $4.40 an hour."""

import pytest
from click.testing import CliRunner

from cost_core.cli import main
from cost_core.home import Home
from cost_core.ledger.reader import open_reader
from cost_core.records import EventLog, GlueJob, Metric, spark_log
from cost_core.whatif.jobs import find_jobs
from cost_core.whatif.setups import Change
from cost_core.whatif.simulation import simulate
from tests import facts
from tests.facts import at, glue_run
from tests.spark_logs import Application


def emr_run(name, worker_type="m5.xlarge", **fields):
    return glue_run(name, service="emr", kind="cluster", worker_type=worker_type, glue_version=None, **fields)


def series(run_id, name, value, **fields):
    return [Metric(run_id=run_id, name=name, at_ms=at(1) + 30_000 * n, value=value, **fields) for n in range(120)]


def log(folder, name, run_id=None, start=1, **changes):
    """On 4 executors: 100 s on the driver, then 64 tasks of 200 s in four waves."""
    read = Application(executors=4, app_id=f"app-{name}", name=name).wait(100_000).stage([200_000] * 64).read(folder)
    fields = {"app_id": read.app_id, "app_name": name, "started_ms": at(start), "duration_ms": read.duration_ms}
    return EventLog(run_id=run_id, task_count=64, content=spark_log.encode(read), **fields | changes)


def records(folder):
    # Amdahl's law: 0.1 h on the driver, and 8 h of work on one executor.
    yield [glue_run("sized", start=n, hours=0.1 + 8 / (n - 1), workers=n) for n in (17, 5, 9)]
    yield glue_run("sized", start=20, hours=1.1, workers=9)
    yield glue_run("sized", start=18, hours=0.01, workers=9, status="failed")
    yield [glue_run(f"once-2026-04-1{n}", start=n, tags={"team": "Data"}) for n in range(3)]
    yield glue_run("broken", status="failed")
    yield glue_run("idle", run_id="idle"), series("idle", "needed_executors", 2)
    yield glue_run("busy", run_id="busy"), series("busy", "needed_executors", 40)
    yield glue_run("all"), series(None, "worker_utilization", 0.2, job_name="all")
    yield glue_run("both"), glue_run("both", start=1.5), series(None, "worker_utilization", 0.2, job_name="both")
    yield glue_run("sampled", run_id="sampled"), series("sampled", "needed_executors", 40)[:10]
    yield glue_run("scaled", dpu_seconds=12_000.0)
    yield glue_run("scaled-twice", start=0, workers=40, hours=0.5, dpu_seconds=50_000.0)
    yield glue_run("scaled-twice", workers=20, run_id="st", dpu_seconds=36_000.0), series("st", "needed_executors", 9)
    yield glue_run("old", hours=2 / 60, glue_version="1.0", worker_type=None, workers=None, max_capacity=10.0)
    yield glue_run("short", hours=20 / 3600, dpu_seconds=120.0, workers=50)
    yield glue_run("logged", hours=960 / 3600, workers=5, run_id="jr_1"), series("jr_1", "needed_executors", 1)
    yield log(folder, "nativespark-logged", "jr_1")
    yield glue_run("named", hours=900 / 3600, workers=5), log(folder, "NAMED_20260301", start=-500)
    yield (
        glue_run("crashed", run_id="jr_2", status="failed"),
        glue_run("crashed", start=5),
        log(folder, "crashed", "jr_2"),
    )
    yield glue_run("cut"), log(folder, "cut", duration_ms=None)
    yield log(folder, "lone")
    yield glue_run("grew", input_bytes=100, workers=5), glue_run("grew", start=5, input_bytes=200, workers=9)
    yield glue_run("twin", account="111111111111"), glue_run("twin", account="222222222222", workers=4)
    yield glue_run("blank", account="111111111111"), glue_run("blank", start=3)
    yield emr_run("emr", workers=4), emr_run("unpriced", "zz9.2xlarge", workers=4)
    yield glue_run("stream"), GlueJob(name="stream", observed_ms=at(0), command="gluestreaming")
    yield facts.yarn_app("shared")


def flat(items):
    for item in items:
        yield from flat(item) if isinstance(item, list | tuple) else [item]


@pytest.fixture(scope="package")
def jobs_home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jobs")
    facts.land(home := Home(folder / "home"), *flat(records(folder)))
    return home


@pytest.fixture(scope="package")
def reader(jobs_home):
    return open_reader(jobs_home)


@pytest.fixture
def job(reader):
    return lambda name: find_jobs(reader, [name])[0]


@pytest.fixture
def outcome(reader, job):
    return lambda name, **change: simulate(reader.book, [(job(name), Change(**change))])[0]


@pytest.fixture
def run(jobs_home):
    return lambda words: CliRunner().invoke(
        main, ["--home", str(jobs_home.path), *words.split()], catch_exceptions=False
    )
