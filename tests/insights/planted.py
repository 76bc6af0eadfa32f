"""One home with every kind of waste planted, each beside a near miss. Its data ends on day 29."""

import shutil
from functools import cache

import pytest
from msgspec.structs import replace

from cost_core.home import Home
from cost_core.insights.findings.advice import advise
from cost_core.ledger.reader import open_reader
from cost_core.records import Application, Batch, GlueJob, Instance, Metric, NodeGroup
from cost_core.sources.context import Context
from cost_core.sources.event_logs import read_event_log
from tests.facts import at, cluster, cur_line, glue_run, land, serverless_run, tagged, window, yarn_app
from tests.spark_logs import Application as SparkApplication

END = 30 * 24 - 1
AWKWARD = '-it\'s $(touch x) `a` "b"; backfill'


def nightly(name, days=range(30), hours=1, team="Data", **fields):
    """$4.40 a night unless told otherwise."""
    return [glue_run(name, 24 * day + 1, hours, {"team": team}, **{"run_id": f"{name}-{day}"} | fields) for day in days]


def hourly(name, seconds, every=1, **fields):
    return [glue_run(name, hour, seconds / 3600, {"team": "Data"}, **fields) for hour in range(END - 240, END, every)]


def defined(name, **fields):
    return GlueJob(name=name, observed_ms=at(END), **{"command": "glueetl"} | fields)


def measured(name, series, metric="needed_executors", run="29", start=29 * 24 + 1):
    """An hour of metrics, in equal parts for the values given."""
    values = [value for value in series for _ in range(120 // len(series))]
    return [
        Metric(job_name=name, run_id=f"{name}-{run}", name=metric, at_ms=at(start) + 30_000 * step, value=value)
        for step, value in enumerate(values)
    ]


def sized():
    return [
        nightly("healthy"),
        nightly("healthy-measured", workers=20) + measured("healthy-measured", [19, 18]),
        nightly("oversized", workers=40, team="Growth") + measured("oversized", [4, 6]),
        nightly("history", range(10), workers=20) + nightly("history", range(10, 30), workers=40),
        nightly("scales-well", range(10), 2, workers=20) + nightly("scales-well", range(10, 30), workers=40),
        nightly("undersized", range(10), 0.25, workers=4) + nightly("undersized", range(10, 30), 2, workers=2),
        nightly("small-enough", range(10), 1, workers=4) + nightly("small-enough", range(10, 30), 2, workers=2),
        nightly("spiky", workers=21) + measured("spiky", [20, 2, 2, 2]),
        nightly("scaled", workers=21, dpu_seconds=27_000) + measured("scaled", [20, 2, 2, 2]),
        hourly("brief", 15, workers=20),
        hourly("brief-and-small", 20, workers=2, input_bytes=10**10),
        hourly("over-a-minute", 70, workers=20),
        hourly("tiny", 180, input_bytes=10**6),
        hourly("tiny-backfill", 180, 2, input_bytes=10**6, workers=40),
        nightly("retired-and-large", workers=40, glue_version="2.0") + measured("retired-and-large", [4, 6]),
        hourly("not-tiny", 180, input_bytes=10**10),
        nightly("ended", range(10), workers=40) + measured("ended", [4], run="9", start=9 * 24 + 1),
    ]


def priced():
    return [
        hourly("old", 120, glue_version="1.0"),
        hourly("new", 120, glue_version="3.0"),
        nightly("retired", glue_version="2.0"),
        nightly("upgraded", range(10), 0.03, glue_version="1.0") + nightly("upgraded", range(10, 30), 0.03),
        nightly(AWKWARD, region="eu-west-1"),
        nightly("backfill-on-large", worker_type="G.4X", workers=3),
        hourly("busy-backfill", 1800, workers=3),
        nightly("dear", hours=2, workers=20),
        nightly("dear-on-flex", hours=2, workers=20, flex=True) + measured("dear-on-flex", [19]),
    ]


def wasted():
    def growing(name, step):
        return [
            run
            for day in range(30)
            for run in nightly(name, [day], 0.5 + day * step, input_bytes=round(1e11 * (0.5 + day * step)))
        ]

    hung = {"hours": 48, "status": "timeout", "timeout_minutes": 2880}
    retried = [glue_run("flaky", 24 * day + 2, status="failed", attempt=1, error="boom") for day in range(0, 30, 5)]
    return [
        nightly("hangs", range(10, 30), timeout_minutes=2880) + nightly("hangs", [5], **hung),
        nightly("never-hangs", timeout_minutes=2880),
        nightly("limit-lowered", range(10, 30), timeout_minutes=120) + nightly("limit-lowered", [5], **hung),
        [run for day in range(30) for run in nightly("flaky", [day], status="succeeded" if day % 5 else "failed")],
        [replace(run, tags=nightly("flaky", [0])[0].tags) for run in retried],
        nightly("fails-once", range(29)) + nightly("fails-once", [29], status="failed"),
        [*growing("rereads", 0.02), defined("rereads", bookmarks=False)],
        [*growing("bookmarked", 0.02), defined("bookmarked", bookmarks=True)],
        [*growing("steady", 0), defined("steady", bookmarks=False)],
    ]


def always_on():
    def stream(name, busy):
        run = glue_run(name, 0, END, run_id=f"{name}-29", workers=5, status="running", ended_ms=None)
        return [run, defined(name, command="gluestreaming"), *measured(name, [busy], "worker_utilization")]

    def endpoint(name, days):
        return [cur_line(50, on=day, resource=f"devEndpoint/{name}", meter="dev_endpoint") for day in days]

    def application(name, billed_usd, days=30):
        about = {"service": "emr-serverless", "application": name, "name": f"app-{name}", "observed_ms": at(0)}
        bill = {"service": "emr-serverless", "resource": f"application/{name}"}
        return [
            Application(initial_vcpu=16, initial_memory_gb=64, architecture="x86_64", **about),
            tagged(f"application/{name}", {"team": "Platform"}),
            *(serverless_run(f"on-{name}", 24 * day + 1, cluster=name, tags={"team": "Data"}) for day in range(days)),
            *(cur_line(billed_usd, "emr", on=day, **bill) for day in range(days)),
        ]

    session = {"kind": "session", "workers": 5, "hours": 10, "days": range(20, 30)}
    return [
        endpoint("forgotten", range(-5, 30)) + endpoint("deleted", range(10)),
        nightly("left-open", status="timeout", timeout_minutes=480, **session),
        nightly("in-use", status="timeout", timeout_minutes=30, **session),
        hourly("eager", 60, kind="crawler", workers=2),
        hourly("patient", 60, 6, kind="crawler", workers=2),
        hourly("calmed", 60, kind="crawler", workers=2)[:180] + hourly("calmed", 60, 6, kind="crawler", workers=2)[30:],
        stream("undefined-stream", 0)[0],
        [replace(point, run_id=None) for point in measured("undefined-stream", [0.1], "worker_utilization")],
        stream("quiet-stream", 0.1) + stream("busy-stream", 0.7),
        application("warm", 27.5738) + application("used", 8) + application("retired", 27.5738, days=10),
    ]


def clusters():
    def shared(name, hours, nodes, core=4, instance_type="m5.xlarge", tasks=None):
        records = [*cluster(name, 0, END, core, {"team": "Platform"}, ended=False), window(0, END, name)]
        if tasks:
            group = {"cluster": name, "group_id": f"{name}-task", "instance_type": "m5.xlarge", "observed_ms": at(END)}
            records.append(NodeGroup(role="task", volume_gb=0, **group))
            records += [Instance(instance_id=f"{name}-t{n}", market=tasks, created_ms=at(0), **group) for n in range(2)]
        typed = [
            replace(record, instance_type=instance_type) if hasattr(record, "instance_type") else record
            for record in records
        ]
        apps = [yarn_app(f"on-{name}", 24 * day, hours, nodes, {"team": "Data"}, cluster=name) for day in range(30)]
        return typed + apps

    failing = [
        yarn_app("yarn-flaky", 24 * day + 22, 1, 2, {"team": "Growth"}, cluster="j-BUSY", status="failed")
        for day in range(30)
    ]
    return [
        shared("j-IDLE", 2, 3),
        shared("j-BUSY", 22, 4) + failing,
        shared("j-TASKS", 22, 4, core=2, tasks="on-demand"),
        shared("j-SPOT", 22, 4, core=2, tasks="spot"),
        shared("j-OLD", 22, 4, instance_type="m4.xlarge"),
    ]


def logged(folder):
    """An hour on 9 executors of 4 slots, for each of four jobs."""

    def reading(size):
        return lambda ms: {"Input Metrics": {"Bytes Read": size}}

    stages = {
        "skewed": ([3_600_000, *[600_000] * 35], reading(10**9)),
        "even": ([600_000] * 216, reading(10**9)),
        "crumbs": ([100_000] * 1296, reading(50_000)),
        "loaves": ([100_000] * 1296, reading(10**8)),
    }
    logs = Batch("logs", "test")
    for name, (task_ms, metrics) in stages.items():
        path = folder / name
        path.write_bytes(SparkApplication(9, app_id=f"spark-{name}", name=name).stage(task_ms, metrics=metrics).text())
        read_event_log(path, Context(), logs)
    return [logs, *map(nightly, stages)]


@pytest.fixture(scope="session")
def planted_home(tmp_path_factory):
    return _planted_home(tmp_path_factory.getbasetemp() / "planted")


@cache  # each folder of tests that imports the fixture would otherwise make its own
def _planted_home(folder):
    folder.mkdir()
    land(home := Home(folder / "home"), *sized(), *priced(), *wasted(), *always_on(), *clusters(), *logged(folder))
    return home


@pytest.fixture(scope="session")
def planted(planted_home):
    return advise(open_reader(planted_home))


@pytest.fixture
def own_planted_home(planted_home, home):
    shutil.copytree(planted_home.path, home.path)
    return home


def one(advice, kind, job):
    (finding,) = [each for each in advice.findings if (each.kind, each.subject.job) == (kind, job)]
    return finding


def savings(home, *records, worthless=False, team=None):
    """Dollars by kind and job, after these records land. `worthless` adds the findings that have no saving."""
    land(home, *records)
    reader = open_reader(home).for_teams([team]) if team else open_reader(home)
    found = [each for each in advise(reader).findings if worthless or each.saving_micros]
    return {(each.kind, each.subject.job): round((each.saving_micros or 0) / 1e6, 2) for each in found}
