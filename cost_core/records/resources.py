"""The things that runs belong to. Of several snapshots of one, the latest counts."""

from cost_core.records.base import Record


class Tags(Record, kw_only=True):
    """A resource's tags at one moment. No record means unknown; `{}` means none."""

    table = "tags"

    # job/NAME, crawler/NAME, session/ID, devEndpoint/NAME, cluster/ID, application/ID or virtual-cluster/ID
    resource: str
    account: str | None = None
    region: str | None = None
    observed_ms: int
    tags: str  # from `encode_tags`


class GlueJob(Record, kw_only=True):
    table = "glue_jobs"

    name: str
    account: str | None = None
    region: str | None = None
    observed_ms: int
    modified_ms: int | None = None
    command: str | None = None  # glueetl, gluestreaming, pythonshell, glueray
    worker_type: str | None = None
    workers: int | None = None
    max_capacity: float | None = None
    glue_version: str | None = None
    flex: bool | None = None
    timeout_minutes: int | None = None
    max_retries: int | None = None
    # Arguments can hold secrets, so these are all that is kept of them.
    auto_scaling: bool | None = None
    metrics_enabled: bool | None = None
    observability_enabled: bool | None = None
    bookmarks: bool | None = None
    event_logs_path: str | None = None


class Trigger(Record, kw_only=True):
    table = "triggers"

    name: str
    account: str | None = None
    region: str | None = None
    observed_ms: int
    workflow: str | None = None
    schedule: str | None = None


class Application(Record, kw_only=True):
    """An EMR Serverless application, or an EMR on EKS virtual cluster."""

    table = "applications"

    service: str
    application: str  # its id
    name: str | None = None
    account: str | None = None
    region: str | None = None
    observed_ms: int
    architecture: str | None = None  # x86_64, arm64
    initial_vcpu: float | None = None  # pre-initialized capacity, over all workers
    initial_memory_gb: float | None = None
    idle_timeout_minutes: int | None = None
