"""Glue's replies: jobs, triggers and tags, and everything that Glue bills as a run."""

from collections.abc import Iterator
from typing import Any

from msgspec import field

from cost_core.errors import InputError
from cost_core.records import GlueJob, Record, Run, Tags, Trigger
from cost_core.sources.replies.shapes import (
    Capacity,
    Count,
    Format,
    Moment,
    Name,
    Reading,
    Seconds,
    Shape,
    TagMap,
    Usage,
    run_status,
    short_error,
    span,
)
from cost_core.tags import encode_tags

_RESOURCES = ("job/", "crawler/", "session/", "devEndpoint/")


class _Sized(Shape, kw_only=True):
    worker_type: str | None = None
    number_of_workers: Count | None = None
    max_capacity: Capacity | None = None
    glue_version: str | None = None

    def size(self) -> dict[str, Any]:
        return {
            "worker_type": self.worker_type or None,
            "workers": self.number_of_workers or None,
            "max_capacity": self.max_capacity or None,
            "glue_version": self.glue_version or None,
        }


class _Command(Shape, kw_only=True):
    name: str | None = None


class _Job(_Sized, kw_only=True):
    name: Name
    command: _Command | None = None
    created_on: Moment | None = None
    last_modified_on: Moment | None = None
    execution_class: str | None = None
    timeout: Count | None = None
    max_retries: Count | None = None
    default_arguments: dict[str, Any] | None = None
    non_overridable_arguments: dict[str, Any] | None = None
    tags: TagMap | None = None  # not in AWS's reply, but scripts often add it


def _job(job: _Job, reading: Reading) -> Iterator[Record]:
    arguments = {**(job.default_arguments or {}), **(job.non_overridable_arguments or {})}
    logs = arguments.get("--spark-event-logs-path")

    def enabled(feature: str) -> bool:
        return str(arguments.get(f"--enable-{feature}")).lower() == "true"

    yield GlueJob(
        name=job.name,
        modified_ms=job.last_modified_on or job.created_on,
        command=job.command.name if job.command else None,
        flex=job.execution_class == "FLEX",
        timeout_minutes=job.timeout,
        max_retries=job.max_retries,
        auto_scaling=enabled("auto-scaling"),
        metrics_enabled="--enable-metrics" in arguments,  # Glue looks only for the key
        observability_enabled=enabled("observability-metrics"),
        bookmarks=arguments.get("--job-bookmark-option") == "job-bookmark-enable",
        event_logs_path=logs if enabled("spark-ui") and isinstance(logs, str) else None,
        **job.size(),
        **reading.place(),
    )
    if job.tags is not None:
        yield Tags(resource=f"job/{job.name}", tags=encode_tags(job.tags), **reading.place())


class _Metered(_Sized, kw_only=True):
    id: Name
    completed_on: Moment | None = None
    execution_time: Seconds | None = None
    dpu_seconds: Usage | None = field(default=None, name="DPUSeconds")
    error_message: str | None = None

    def usage(self, started: Moment | None, state: str | None, reading: Reading) -> dict[str, Any]:
        started_ms, ended_ms = span(started, self.completed_on)
        status = run_status(state, ended_ms)
        seconds = self.execution_time
        if status == "running" and not seconds:
            # Glue may give no time until the end. A run under way counts to when it was seen; a queued one is free.
            seconds = None if state in ("RUNNING", "READY", "STOPPING") else 0
        if ended_ms is None:
            reached_ms = reading.saw(started_ms + round((self.execution_time or 0) * 1000))
            ended_ms = None if status == "running" else reached_ms
        return {
            "service": "glue",
            "status": status,
            "started_ms": started_ms,
            "ended_ms": ended_ms,
            "execution_seconds": seconds,
            "dpu_seconds": self.dpu_seconds or None,
            "error": short_error(self.error_message),
            **self.size(),
            **reading.place(),
        }


class _JobRun(_Metered, kw_only=True):
    job_name: str | None = None
    job_run_state: str | None = None
    started_on: Moment | None = None
    last_modified_on: Moment | None = None
    attempt: Count | None = None
    execution_class: str | None = None
    timeout: Count | None = None
    trigger_name: str | None = None
    log_group_name: str | None = None

    def kind(self) -> str:
        """A run does not state its job's type, and only the job's definition tells streaming from batch."""
        if (self.log_group_name or "").startswith("/aws-glue/python-jobs"):
            return "python-shell"
        if not self.number_of_workers and 0 < (self.max_capacity or 0) <= 1:
            return "python-shell"
        return "ray" if (self.worker_type or "").startswith("Z.") else "spark"


def _job_run(run: _JobRun, reading: Reading, workflow: str | None = None) -> Iterator[Record]:
    yield Run(
        kind=run.kind(),
        run_id=run.id,
        name=run.job_name or _named("job", reading),
        attempt=run.attempt,
        flex=run.execution_class == "FLEX",
        timeout_minutes=run.timeout,
        trigger=run.trigger_name,
        workflow=workflow,
        **run.usage(run.started_on, run.job_run_state, reading),
    )


class _Session(_Metered, kw_only=True):
    status: str | None = None
    created_on: Moment | None = None
    idle_timeout: Count | None = None


def _session(session: _Session, reading: Reading) -> Iterator[Record]:
    yield Run(
        kind="session",
        run_id=_lifetime_id(session.id, session.created_on),
        name=session.id,
        timeout_minutes=session.idle_timeout,
        **session.usage(session.created_on, session.status, reading),
    )


class _Crawl(Shape, kw_only=True):
    crawl_id: Name
    state: str | None = None
    start_time: Moment | None = None
    end_time: Moment | None = None
    dpu_hour: Capacity | None = field(default=None, name="DPUHour")
    log_stream: str | None = None  # Glue names it after the crawler
    error_message: str | None = None


def _crawl(crawl: _Crawl, reading: Reading) -> Iterator[Record]:
    started_ms, ended_ms = span(crawl.start_time, crawl.end_time)
    yield Run(
        service="glue",
        kind="crawler",
        run_id=crawl.crawl_id,
        name=(reading.context.job or crawl.log_stream or _named("crawler", reading)).removeprefix("crawler/"),
        status=run_status(crawl.state, ended_ms),
        started_ms=started_ms,
        ended_ms=ended_ms,
        execution_seconds=(ended_ms - started_ms) / 1000 if ended_ms else None,
        dpu_seconds=round(crawl.dpu_hour * 3600, 6) if crawl.dpu_hour else None,
        error=short_error(crawl.error_message),
        **reading.place(),
    )


class _DevEndpoint(_Sized, kw_only=True):
    endpoint_name: Name
    status: str | None = None
    max_capacity: Capacity | None = field(default=None, name="NumberOfNodes")
    created_timestamp: Moment | None = None
    last_modified_timestamp: Moment | None = None
    failure_reason: str | None = None


def _dev_endpoint(endpoint: _DevEndpoint, reading: Reading) -> Iterator[Record]:
    started_ms, _ = span(endpoint.created_timestamp, None)
    failed = endpoint.status == "FAILED"  # it was never provisioned
    yield Run(
        service="glue",
        kind="dev-endpoint",
        run_id=_lifetime_id(endpoint.endpoint_name, started_ms),
        name=endpoint.endpoint_name,
        status="failed" if failed else "running",
        started_ms=started_ms,
        ended_ms=started_ms if failed else None,
        execution_seconds=0 if failed else None,
        error=short_error(endpoint.failure_reason),
        **endpoint.size(),
        **reading.place(),
    )


class _Trigger(Shape, kw_only=True):
    name: Name
    workflow_name: str | None = None
    schedule: str | None = None


def _trigger(trigger: _Trigger, reading: Reading, workflow: str | None = None) -> Iterator[Record]:
    workflow = trigger.workflow_name or workflow
    yield Trigger(name=trigger.name, workflow=workflow, schedule=trigger.schedule, **reading.place())


class _Details(Shape, kw_only=True):
    job_runs: tuple[_JobRun, ...] = ()
    trigger: _Trigger | None = None


class _Node(Shape, kw_only=True):
    name: str | None = None
    job_details: _Details = field(default_factory=_Details)
    trigger_details: _Details = field(default_factory=_Details)


class _Graph(Shape, kw_only=True):
    nodes: tuple[_Node, ...] = ()


class _WorkflowRun(Shape, kw_only=True):
    name: Name
    workflow_run_id: str
    graph: _Graph | None = None


def _workflow_run(workflow: _WorkflowRun, reading: Reading) -> Iterator[Record]:
    if workflow.graph is None:
        reading.batch.skipped["workflow runs saved without --include-graph"] += 1
        return
    for node in workflow.graph.nodes:
        for run in node.job_details.job_runs:
            run.job_name = run.job_name or node.name
            yield from _job_run(run, reading, workflow.name)
        if node.trigger_details.trigger:
            yield from _trigger(node.trigger_details.trigger, reading, workflow.name)


def _tags(tags: TagMap, reading: Reading) -> Iterator[Record]:
    name = _named("job", reading)
    yield Tags(
        resource=name if name.startswith(_RESOURCES) else f"job/{name}", tags=encode_tags(tags), **reading.place()
    )


def _named(what: str, reading: Reading) -> str:
    if not reading.context.job:
        raise InputError(f"The reply does not say which {what} it is about. Name it with --job.")
    return reading.context.job


def _lifetime_id(name: str, created_ms: int | None) -> str:
    """A name can be used again once it is deleted. Whole seconds, since tools differ in the fraction that they keep."""
    return f"{name}@{(created_ms or 0) // 1000}"


FORMATS = (
    Format("Glue job runs", ("JobRuns", "JobRun"), ("JobRunState", "JobName StartedOn"), _JobRun, _job_run),
    Format("Glue sessions", ("Sessions", "Session"), ("Id CreatedOn Status",), _Session, _session),
    Format("Glue jobs", ("Jobs", "Job"), ("Name Command",), _Job, _job),
    Format("Glue crawls", ("Crawls",), ("CrawlId",), _Crawl, _crawl),
    Format(
        "Glue dev endpoints", ("DevEndpoints", "DevEndpoint"), ("EndpointName RoleArn",), _DevEndpoint, _dev_endpoint
    ),
    Format("Glue triggers", ("Triggers", "Trigger"), ("Name Type Actions",), _Trigger, _trigger),
    Format("Glue workflow runs", ("Runs", "Run"), ("WorkflowRunId Name",), _WorkflowRun, _workflow_run),
)
TAGS = Format("Glue tags", ("Tags",), (), TagMap, _tags)
