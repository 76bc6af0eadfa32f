"""The replies of EMR Serverless and EMR on EKS, which describe their runs in the same words."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import field

from cost_core.records import Application, Record, Run, Tags
from cost_core.sources.replies.shapes import (
    Count,
    Format,
    Moment,
    Name,
    Reading,
    Seconds,
    TagMap,
    Usage,
    run_status,
    short_error,
    span,
)
from cost_core.tags import encode_tags

_NO_BILLED_USAGE = (
    "Some runs state total but not billed usage. Their storage is left out, since the total includes the free 20 GB "
    "of each worker."
)


class _Shape(msgspec.Struct, rename="camel", kw_only=True):
    pass


class _Switch(_Shape, kw_only=True):
    enabled: bool | None = None
    idle_timeout_minutes: Count = 15


class _Usage(_Shape, kw_only=True):
    vcpu_hours: Usage | None = field(default=None, name="vCPUHour")
    memory_gb_hours: Usage | None = field(default=None, name="memoryGBHour")
    storage_gb_hours: Usage | None = field(default=None, name="storageGBHour")


class _Resource(_Shape, kw_only=True):
    id: str | None = None
    application_id: str | None = None
    name: str | None = None
    arn: str | None = None
    state: str | None = None
    created_at: Moment | None = None
    updated_at: Moment | None = None
    tags: TagMap | None = None


class _JobRun(_Resource, kw_only=True):
    job_run_id: str | None = None
    virtual_cluster_id: str | None = None
    state_details: str | None = None
    attempt: Count | None = None
    attempt_created_at: Moment | None = None
    started_at: Moment | None = None
    ended_at: Moment | None = None
    finished_at: Moment | None = None
    execution_timeout_minutes: Count | None = None
    total_execution_duration_seconds: Seconds | None = None
    billed_resource_utilization: _Usage | None = None
    total_resource_utilization: _Usage | None = None
    flex_execution: _Switch = field(default_factory=_Switch)


def _job_run(run: _JobRun, reading: Reading) -> Iterator[Record]:
    run_id, cluster = run.job_run_id or run.id, run.virtual_cluster_id or run.application_id
    if not (run_id and cluster):
        raise ValueError("It lacks its own id, or that of its application or virtual cluster")
    status = run_status(run.state, run.ended_at or run.finished_at)
    started = run.started_at or run.attempt_created_at or run.created_at
    ended = None if status == "running" else run.ended_at or run.finished_at or run.updated_at or started
    started_ms, ended_ms = span(started, ended)
    yield Run(
        service="emr-eks" if run.virtual_cluster_id else "emr-serverless",
        kind="eks" if run.virtual_cluster_id else "serverless",
        # Each attempt reports its own usage under the one id.
        run_id=f"{run_id}_attempt_{run.attempt}" if (run.attempt or 1) > 1 else run_id,
        name=run.name or cluster,
        cluster=cluster,
        status=status,
        started_ms=started_ms,
        ended_ms=ended_ms,
        tags=None if run.tags is None else encode_tags(run.tags),
        attempt=run.attempt - 1 if run.attempt else None,  # from 0, as Glue counts
        error=short_error(run.state_details) if status == "failed" else None,
        flex=run.flex_execution.enabled,
        timeout_minutes=run.execution_timeout_minutes or None,
        execution_seconds=run.total_execution_duration_seconds,
        **_usage(run, reading),
        **reading.place(run.arn),
    )


def _usage(run: _JobRun, reading: Reading) -> dict[str, Any]:
    billed, total = run.billed_resource_utilization, run.total_resource_utilization
    if billed and billed.vcpu_hours is not None:
        return msgspec.structs.asdict(billed) | {"storage_gb_hours": billed.storage_gb_hours or 0.0}
    if total and total.vcpu_hours is not None:
        reading.note(_NO_BILLED_USAGE)
        return msgspec.structs.asdict(total) | {"storage_gb_hours": 0.0}
    if not run.virtual_cluster_id:
        reading.note("Some runs state no usage, so their cost is unknown. get-job-run has it once a run has ended.")
    return {}


class _Worker(_Shape, kw_only=True):
    cpu: Name  # "4 vCPU"
    memory: Name  # "16 GB"


class _Pool(_Shape, kw_only=True):
    worker_count: Count
    worker_configuration: _Worker


class _Application(_Resource, kw_only=True):
    architecture: str | None = None
    initial_capacity: dict[str, _Pool] | None = None
    auto_stop_configuration: _Switch | None = None


def _application(application: _Application, reading: Reading) -> Iterator[Record]:
    pools, stop = application.initial_capacity, application.auto_stop_configuration
    details: dict[str, Any] = {"architecture": (application.architecture or "").lower() or None}
    if pools is not None:
        workers = [(pool.worker_count, pool.worker_configuration) for pool in pools.values()]
        details["initial_vcpu"] = sum(count * _number(worker.cpu) for count, worker in workers)
        details["initial_memory_gb"] = sum(count * _number(worker.memory) for count, worker in workers)
    if stop is not None:
        details["idle_timeout_minutes"] = 0 if stop.enabled is False else stop.idle_timeout_minutes
    return _described(application, "emr-serverless", "application", reading, details)


def _virtual_cluster(cluster: _Resource, reading: Reading) -> Iterator[Record]:
    return _described(cluster, "emr-eks", "virtual-cluster", reading, {})


def _described(item: _Resource, service: str, kind: str, reading: Reading, details: dict[str, Any]) -> Iterator[Record]:
    if not (its_id := item.application_id or item.id):
        raise ValueError("It has no id")
    place = reading.place(item.arn)
    yield Application(service=service, application=its_id, name=item.name, **details, **place)
    if item.tags is not None:
        yield Tags(resource=f"{kind}/{its_id}", tags=encode_tags(item.tags), **place)


def _number(size: str) -> float:
    if not (found := re.match(r"\d{1,6}(\.\d+)?", size)):
        raise ValueError(f"{size} is not a worker size")
    return float(found[0])


_RUN_MARKS = ("applicationId jobRunId state", "applicationId id state", "virtualClusterId id state")
_APPLICATION_MARKS = ("arn releaseLabel type",)
FORMATS = (
    Format("EMR Serverless or EKS job runs", ("jobRuns", "jobRun", "jobRunAttempts"), _RUN_MARKS, _JobRun, _job_run),
    Format(
        "EMR Serverless applications", ("applications", "application"), _APPLICATION_MARKS, _Application, _application
    ),
    Format(
        "EKS virtual clusters",
        ("virtualClusters", "virtualCluster"),
        ("containerProvider",),
        _Resource,
        _virtual_cluster,
    ),
)
