"""The instance table of AWS's EMR chargeback sample, which has a row for each instance and day."""

from cost_core.records import Cluster, Instance, NodeGroup
from cost_core.sources.tables.emr_sample import LOAD_TIME, LOADED_TWICE
from cost_core.sources.tables.fields import Field
from cost_core.sources.tables.header import Header
from cost_core.sources.tables.reading import Reading

_FIELDS = (
    Field("instancedatecollect", "time", required=True),
    Field("emr_instance_day_run_seconds", "number", required=True),
    *(Field(name, required=True) for name in ("emr_instance_type", "emr_ec2_instance_id")),
    *(Field(name, "time") for name in ("emr_ec2_creation_datetime", "emr_ec2_end_datetime")),
    LOAD_TIME,
    *map(Field, ("emr_region", "emr_clusterid", "emr_clustername", "emr_node_type", "emr_market")),
)


def recognises(header: Header) -> bool:
    return header.count(*(field.name for field in _FIELDS if field.required)) >= 3


def read(reading: Reading) -> None:
    context = reading.context
    reading.load(_FIELDS, anchor="instancedatecollect")
    reading.run("emr_instances.sql", {"cluster": context.cluster, "account": context.account, "region": context.region})
    reading.reject_problems("checked")
    reading.skip(LOADED_TWICE, reading.value("SELECT count(*) FROM checked WHERE problem IS NULL AND is_repeat"))
    reading.add(Cluster, "FROM clusters")
    reading.add(NodeGroup, "FROM node_groups")
    reading.add(Instance, "FROM instances")
