"""EMR on EC2 clusters and their parts. Of several snapshots of one, an ended one counts, else the latest."""

from cost_core.records.base import Record


class Cluster(Record, kw_only=True):
    table = "clusters"

    cluster: str
    name: str | None = None
    account: str | None = None
    region: str | None = None
    zone: str | None = None
    release: str | None = None
    state: str | None = None  # as AWS has it
    created_ms: int
    ready_ms: int | None = None
    ended_ms: int | None = None
    observed_ms: int
    auto_terminate: bool | None = None  # it ends after its last step
    idle_timeout_seconds: int | None = None  # 0 when known to have none
    root_volume_gb: int | None = None


class NodeGroup(Record, kw_only=True):
    """An instance group, or one instance type of a fleet."""

    table = "node_groups"

    cluster: str | None = None
    group_id: str
    instance_type: str | None = None
    role: str  # primary, core, task
    market: str | None = None  # on-demand, spot
    instances: int | None = None  # stands in for instances that were never listed
    volume_type: str | None = None
    volume_gb: int | None = None  # data volumes of one instance, added up
    observed_ms: int


class Instance(Record, kw_only=True):
    table = "instances"

    cluster: str | None = None  # found through `group_id` when None
    instance_id: str
    group_id: str | None = None
    instance_type: str | None = None
    market: str | None = None  # on-demand, spot
    created_ms: int
    ended_ms: int | None = None
    observed_ms: int


class Step(Record, kw_only=True):
    table = "steps"

    cluster: str
    step_id: str
    name: str | None = None
    status: str | None = None  # as for a run
    started_ms: int | None = None
    ended_ms: int | None = None
    observed_ms: int
    application_ids: str | None = None  # joined by commas


class YarnWindow(Record, kw_only=True):
    """A stretch of time for which a cluster's applications are all known or, if `missed`, known to be incomplete."""

    table = "yarn_windows"

    cluster: str
    from_ms: int
    to_ms: int
    missed: bool = False  # time that another window saw is not missed


class YarnCapacity(Record, kw_only=True):
    """What the ResourceManager said that it had to give out."""

    table = "yarn_capacity"

    cluster: str
    observed_ms: int
    memory_mb: int
    vcores: int | None = None
