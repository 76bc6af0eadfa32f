"""Runs, and what was measured about them."""

from cost_core.records.base import Record


class Run(Record, kw_only=True):
    """One billed execution, as seen at one moment. `store/match_runs.sql` decides which are of one run."""

    table = "runs"

    service: str  # glue, emr, emr-serverless, emr-eks
    # Glue: spark, streaming, python-shell, ray, crawler, session, dev-endpoint. EMR: yarn, or cluster for a run
    # on a cluster of its own. Otherwise serverless or eks.
    kind: str
    run_id: str  # where AWS lets an id be used again (sessions, dev endpoints), add the creation time
    name: str  # as AWS has it: the job, crawler, session id, endpoint or application name
    cluster: str | None = None  # the EMR cluster, Serverless application or virtual cluster
    account: str | None = None
    region: str | None = None
    status: str | None = None  # running (every state that is not final), succeeded, failed, stopped, timeout, other
    started_ms: int
    ended_ms: int | None = None
    observed_ms: int  # when it was seen: the time of the call, or the latest time in its file
    queue: str | None = None
    user: str | None = None
    trigger: str | None = None
    workflow: str | None = None
    tags: str | None = None  # the run's own, from `encode_tags`
    attempt: int | None = None
    error: str | None = None
    worker_type: str | None = None  # a Glue worker type, or the instance type of a `cluster` run
    workers: int | None = None
    max_capacity: float | None = None  # DPUs
    glue_version: str | None = None
    flex: bool | None = None
    timeout_minutes: int | None = None
    execution_seconds: float | None = None
    dpu_seconds: float | None = None  # only as reported; the ledger works it out otherwise
    memory_mb_seconds: int | None = None  # YARN's counters, cumulative
    vcore_seconds: int | None = None
    vcpu_hours: float | None = None  # EMR Serverless, as billed
    memory_gb_hours: float | None = None
    storage_gb_hours: float | None = None
    input_bytes: int | None = None


class Metric(Record, kw_only=True):
    """One CloudWatch point of a Glue job run."""

    table = "metrics"

    job_name: str | None = None
    run_id: str | None = None  # None for CloudWatch's `ALL`
    # active_executors, needed_executors, worker_utilization (0-1), skew, cpu (0-1), heap (0-1), bytes_read,
    # bytes_written, shuffle_bytes
    name: str
    at_ms: int
    value: float
