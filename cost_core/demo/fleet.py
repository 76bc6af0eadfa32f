"""The company's clusters, applications and job definitions, as a collector would have seen them."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

from cost_core import times
from cost_core.demo.definition import (
    EXECUTOR_MB,
    Company,
    Job,
    Owned,
    SharedCluster,
    application_id,
    cluster_id,
    digest,
)
from cost_core.demo.schedule import HOUR_MS, Schedule, Stretch
from cost_core.pricing import catalog
from cost_core.records import Application, Cluster, GlueJob, Instance, NodeGroup, Record, Tags, Trigger, YarnWindow

RELEASE, ROOT_GB, VOLUME_TYPE, VOLUME_GB = "emr-7.8.0", 15, "gp3", 128
_PRIMARY_TYPE = "m6g.xlarge"
_COMMANDS = {"spark": "glueetl", "streaming": "gluestreaming", "python-shell": "pythonshell"}


def definitions(company: Company, observed_ms: int) -> Iterator[Record]:
    seen: dict[str, Any] = {"region": company.region, "observed_ms": observed_ms}
    for job in company.jobs:
        if job.service == "glue":
            yield Tags(resource=job.resource or "", account=job.account, tags=job.tags, **seen)
        if job.kind in _COMMANDS:
            yield _glue_job(job, seen)
    for account, workflow in sorted({(job.account, job.workflow) for job in company.jobs if job.workflow}):
        yield Trigger(name=f"{workflow}-start", account=account, workflow=workflow, **seen)
    for app in company.applications:
        kind = "virtual-cluster" if app.service == "emr-eks" else "application"
        yield Tags(resource=f"{kind}/{application_id(app.name)}", account=app.account, tags=app.tags, **seen)
        yield Application(
            service=app.service,
            application=application_id(app.name),
            name=app.name,
            account=app.account,
            architecture=app.architecture,
            initial_vcpu=app.warm_vcpu,
            initial_memory_gb=app.warm_vcpu * 4,
            **seen,
        )


def shared_clusters(schedule: Schedule, stretch: Stretch) -> Iterator[Record]:
    company, born_ms = schedule.company, schedule.whole.from_ms
    held_mb: Counter[str | None] = Counter()  # on a mean weekday
    for job in company.jobs:
        held_mb[job.place] += round(job.per_day * job.minutes / 1440 * job.workers * EXECUTOR_MB)
    for shared in company.clusters:
        cluster, seen_ms = cluster_id(shared.name), stretch.to_ms
        yield from _cluster(company, shared, cluster, born_ms, None, seen_ms)
        yield YarnWindow(cluster=cluster, from_ms=stretch.from_ms, to_ms=stretch.to_ms)
        core = _core_nodes(shared, held_mb[shared.name])
        yield from _group(cluster, "primary", _PRIMARY_TYPE, "on-demand", 1, [(born_ms, None)], seen_ms)
        yield from _group(cluster, "core", shared.instance_type, "on-demand", core, [(born_ms, None)], seen_ms)
        if shared.task_nodes:
            start_ms, end_ms = (hour * HOUR_MS for hour in shared.task_hours)
            shifts = [(times.to_ms(day) + start_ms, times.to_ms(day) + end_ms) for day in stretch.days]
            yield from _group(
                cluster, "task", shared.instance_type, shared.task_market, shared.task_nodes, shifts, seen_ms
            )


def transient_cluster(company: Company, job: Job, run: dict[str, Any]) -> Iterator[Record]:
    cluster, life, ended_ms = cluster_id(run["run_id"]), [(run["started_ms"], run["ended_ms"])], run["ended_ms"]
    yield from _cluster(company, job, cluster, run["started_ms"], ended_ms, ended_ms, run["status"] == "failed")
    yield from _group(cluster, "primary", _PRIMARY_TYPE, "on-demand", 1, life, ended_ms)
    yield from _group(cluster, "core", run["worker_type"], "on-demand", 2, life, ended_ms)
    yield from _group(cluster, "task", run["worker_type"], job.market, run["workers"] - 2, life, ended_ms)


def _glue_job(job: Job, seen: dict[str, Any]) -> GlueJob:
    spark = job.kind != "python-shell"
    return GlueJob(
        name=job.name,
        account=job.account,
        command=_COMMANDS[job.kind],
        worker_type=job.worker_type if spark else None,
        workers=job.workers if spark else None,
        max_capacity=None if spark else 0.0625,
        glue_version=job.glue_version if spark else None,
        flex=job.flex,
        timeout_minutes=job.timeout_minutes if job.per_day else None,
        max_retries=job.retries,
        auto_scaling=job.auto_scaling,
        metrics_enabled=bool(job.demand),
        observability_enabled=bool(job.demand),
        bookmarks=job.bookmarks,
        event_logs_path=job.event_log and f"s3://example-spark-logs/{job.name}/",
        **seen,
    )


def _core_nodes(shared: SharedCluster, held_mb: float) -> int:
    node_mb = catalog.instance_types()[shared.instance_type].yarn_memory_mb or 1
    task_nodes = shared.task_nodes * (shared.task_hours[1] - shared.task_hours[0]) / 24
    return max(1, math.ceil(held_mb / shared.busy / node_mb - task_nodes))


def _cluster(
    company: Company, owned: Owned, cluster: str, born_ms: int, ended_ms: int | None, seen_ms: int, failed: bool = False
) -> Iterator[Record]:
    seen: dict[str, Any] = {"account": owned.account, "region": company.region, "observed_ms": seen_ms}
    yield Tags(resource=f"cluster/{cluster}", tags=owned.tags, **seen)
    yield Cluster(
        cluster=cluster,
        name=owned.name,
        zone=f"{company.region}a",
        release=RELEASE,
        state="WAITING" if ended_ms is None else "TERMINATED_WITH_ERRORS" if failed else "TERMINATED",
        created_ms=born_ms,
        ready_ms=born_ms + 300_000,
        ended_ms=ended_ms,
        auto_terminate=ended_ms is not None,
        idle_timeout_seconds=0,
        root_volume_gb=ROOT_GB,
        **seen,
    )


def _group(
    cluster: str, role: str, instance_type: str, market: str, count: int, lives: list[Any], seen_ms: int
) -> Iterator[Record]:
    group_id = f"ig-{digest(cluster + role, 13).upper()}"
    shared: dict[str, Any] = {
        "cluster": cluster,
        "group_id": group_id,
        "instance_type": instance_type,
        "market": market,
        "observed_ms": seen_ms,
    }
    yield NodeGroup(role=role, instances=count, volume_type=VOLUME_TYPE, volume_gb=VOLUME_GB, **shared)
    for created_ms, ended_ms in lives:
        for number in range(count):
            instance_id = f"i-0{digest(f'{group_id} {created_ms} {number}', 16)}"
            yield Instance(instance_id=instance_id, created_ms=created_ms, ended_ms=ended_ms, **shared)
