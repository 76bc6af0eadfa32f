"""The replies about EMR on EC2: clusters, their groups, fleets, instances and steps, and Spot prices."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from msgspec import field

from cost_core.errors import InputError
from cost_core.records import Cluster, Instance, NodeGroup, Record, SpotPrice, Step, Tags
from cost_core.sources.replies.shapes import Count, Format, Moment, Name, Reading, Shape, price_text, run_status, span
from cost_core.tags import encode_tags

NO_CLUSTER = "It does not say which cluster it is from. Add --cluster ID, or save describe-cluster's reply beside it."
_ROLES = {"MASTER": "primary", "PRIMARY": "primary", "CORE": "core", "TASK": "task"}
_MARKETS = {"ON_DEMAND": "on-demand", "SPOT": "spot"}
_REGION_OF_ZONE = re.compile(r"[a-z]+(?:-[a-z]+)+-\d+")


class _Timeline(Shape, kw_only=True):
    creation_date_time: Moment | None = None
    start_date_time: Moment | None = None
    ready_date_time: Moment | None = None
    end_date_time: Moment | None = None


class _Reason(Shape, kw_only=True):
    code: str | None = None


class _Status(Shape, kw_only=True):
    state: str | None = None
    state_change_reason: _Reason = field(default_factory=_Reason)
    timeline: _Timeline = field(default_factory=_Timeline)

    def lifetime(self) -> tuple[int, int | None]:
        """What is terminated has ended, at the last time that it states."""
        times = self.timeline
        last = (times.ready_date_time or times.creation_date_time) if self.terminated() else None
        return span(times.creation_date_time, times.end_date_time or last)

    def terminated(self) -> bool:
        return (self.state or "").startswith("TERMINATED")


class _Part(Shape, kw_only=True):
    id: Name
    status: _Status = field(default_factory=_Status)


class _Volume(Shape, kw_only=True):
    volume_type: str | None = None
    size_gb: Count = field(name="SizeInGB")


class _Device(Shape, kw_only=True):
    volume_specification: _Volume


class _Machine(Shape, kw_only=True):
    instance_type: str | None = None
    weighted_capacity: Count = 1
    ebs_block_devices: list[_Device] | None = None


def _volumes(devices: list[_Device] | None) -> dict[str, Any]:
    volumes = [device.volume_specification for device in devices or ()]
    return {
        "volume_type": volumes[0].volume_type if volumes else None,
        "volume_gb": sum(volume.size_gb for volume in volumes),
    }


def _role(name: str) -> str:
    if name not in _ROLES:
        raise ValueError(f"Its role is {name}, not MASTER, CORE or TASK")
    return _ROLES[name]


class _Group(_Part, kw_only=True):
    instance_group_type: str
    instance_type: str | None = None
    market: str = ""
    requested_instance_count: Count | None = None
    running_instance_count: Count | None = None
    ebs_block_devices: list[_Device] | None = None


def _group(group: _Group, reading: Reading, cluster: str | None = None) -> Iterator[NodeGroup]:
    yield NodeGroup(
        cluster=cluster or reading.context.cluster,
        group_id=group.id,
        instance_type=group.instance_type,
        role=_role(group.instance_group_type),
        market=_MARKETS.get(group.market),
        instances=_known(group.running_instance_count or group.requested_instance_count, group.status),
        observed_ms=0,
        **_volumes(group.ebs_block_devices),
    )


class _Fleet(_Part, kw_only=True):
    instance_fleet_type: str
    instance_type_specifications: tuple[_Machine, ...] = ()
    provisioned_on_demand_capacity: Count = 0
    provisioned_spot_capacity: Count = 0
    target_on_demand_capacity: Count = 0
    target_spot_capacity: Count = 0


def _fleet(fleet: _Fleet, reading: Reading, cluster: str | None = None) -> Iterator[NodeGroup]:
    on_demand, spot = fleet.provisioned_on_demand_capacity, fleet.provisioned_spot_capacity
    if not on_demand + spot:
        on_demand, spot = fleet.target_on_demand_capacity, fleet.target_spot_capacity
    machines = fleet.instance_type_specifications or [_Machine()]
    for machine in machines:
        # Capacity is in weighted units, which give a count only when the fleet has one type to choose.
        count = -(-(on_demand + spot) // (machine.weighted_capacity or 1)) if len(machines) == 1 else None
        yield NodeGroup(
            cluster=cluster or reading.context.cluster,
            group_id=fleet.id,
            instance_type=machine.instance_type,
            role=_role(fleet.instance_fleet_type),
            market=None if bool(on_demand) == bool(spot) else "spot" if spot else "on-demand",
            instances=_known(count, fleet.status),
            observed_ms=0,
            **_volumes(machine.ebs_block_devices),
        )


def _known(count: int | None, status: _Status) -> int | None:
    """An ended group counts no instances, whatever it had."""
    return None if status.terminated() and not count else count


class _Tag(Shape, kw_only=True):
    key: str
    value: str | None = None


class _Attributes(Shape, kw_only=True):
    zone: str | None = field(default=None, name="Ec2AvailabilityZone")


class _Policy(Shape, kw_only=True):
    idle_timeout: Count = 0


class _Cluster(_Part, kw_only=True):
    name: str | None = None
    cluster_arn: str | None = None
    release_label: str | None = None
    attributes: _Attributes = field(default_factory=_Attributes, name="Ec2InstanceAttributes")
    auto_terminate: bool | None = None
    auto_termination_policy: _Policy | None = None
    ebs_root_volume_size: Count | None = None
    tags: list[_Tag] | None = None
    instance_groups: tuple[_Group, ...] = ()
    instance_fleets: tuple[_Fleet, ...] = ()


def _cluster(cluster: _Cluster, reading: Reading) -> Iterator[Record]:
    created_ms, ended_ms = cluster.status.lifetime()
    place = reading.place(cluster.cluster_arn)
    if found := _REGION_OF_ZONE.match(cluster.attributes.zone or ""):
        place["region"] = found[0]
    policy = cluster.auto_termination_policy
    yield Cluster(
        cluster=cluster.id,
        name=cluster.name,
        zone=cluster.attributes.zone or None,
        release=cluster.release_label,
        state=cluster.status.state,
        created_ms=created_ms,
        ready_ms=cluster.status.timeline.ready_date_time,
        ended_ms=ended_ms,
        auto_terminate=cluster.auto_terminate,
        idle_timeout_seconds=None if policy is None else policy.idle_timeout,
        root_volume_gb=cluster.ebs_root_volume_size,
        **place,
    )
    if cluster.tags is not None:
        tags = encode_tags({tag.key: tag.value for tag in cluster.tags})
        yield Tags(resource=f"cluster/{cluster.id}", tags=tags, **place)
    yield from _node_groups(cluster, reading)


def _node_groups(cluster: _Cluster, reading: Reading) -> list[NodeGroup]:
    nodes = [node for group in cluster.instance_groups for node in _group(group, reading, cluster.id)]
    nodes += [node for fleet in cluster.instance_fleets for node in _fleet(fleet, reading, cluster.id)]
    if cluster.status.state_change_reason.code == "VALIDATION_ERROR" and not cluster.status.timeline.ready_date_time:
        for node in nodes:  # the instances that it asked for were never started
            node.instances = 0
    return nodes


class _Instance(Shape, kw_only=True):
    id: str | None = None
    ec2_id: str | None = field(default=None, name="Ec2InstanceId")
    status: _Status = field(default_factory=_Status)
    instance_group_id: str | None = None
    instance_fleet_id: str | None = None
    instance_type: str | None = None
    market: str = ""


def _instance(instance: _Instance, reading: Reading) -> Iterator[Record]:
    if instance.status.state == "AWAITING_FULFILLMENT":
        reading.batch.skipped["instances that EC2 has not started"] += 1
        return
    if not (instance_id := instance.ec2_id or instance.id):
        raise ValueError("It has no Ec2InstanceId")
    group_id = instance.instance_group_id or instance.instance_fleet_id or None
    if not (group_id or reading.context.cluster):
        raise InputError(NO_CLUSTER)
    created_ms, ended_ms = instance.status.lifetime()
    if not instance.instance_type:
        reading.note("Some instances have no InstanceType, so their cost is unknown unless their group states one.")
    yield Instance(
        cluster=reading.context.cluster,
        instance_id=instance_id,
        group_id=group_id,
        instance_type=instance.instance_type or None,
        market=_MARKETS.get(instance.market),
        created_ms=created_ms,
        ended_ms=ended_ms,
        observed_ms=0,
    )


class _StepInfo(Shape, kw_only=True):
    resource_manager_application_ids: tuple[str, ...] = ()


class _Step(_Part, kw_only=True):
    name: str | None = None
    additional_info: _StepInfo = field(default_factory=_StepInfo)


def _step(step: _Step, reading: Reading) -> Iterator[Record]:
    if not reading.context.cluster:
        raise InputError(NO_CLUSTER)
    yield Step(
        cluster=reading.context.cluster,
        step_id=step.id,
        name=step.name,
        status=run_status(step.status.state, step.status.timeline.end_date_time),
        started_ms=step.status.timeline.start_date_time,
        ended_ms=step.status.timeline.end_date_time,
        observed_ms=0,
        application_ids=",".join(step.additional_info.resource_manager_application_ids) or None,
    )


class _SpotPrice(Shape, kw_only=True):
    availability_zone: Name
    instance_type: Name
    product_description: str = "Linux/UNIX"
    spot_price: Decimal
    timestamp: Moment


def _spot_price(price: _SpotPrice, reading: Reading) -> Iterator[Record]:
    if not price.product_description.startswith("Linux/UNIX"):
        reading.batch.skipped["Spot prices of other operating systems"] += 1
        return
    usd = price_text(price.spot_price)
    yield SpotPrice(zone=price.availability_zone, instance_type=price.instance_type, from_ms=price.timestamp, usd=usd)


def _lone_policy(policy: _Policy, reading: Reading) -> Iterator[Record]:
    raise InputError("An auto-termination policy does not name its cluster. Save describe-cluster's reply beside it.")


_CLUSTER_MARKS = ("Status ClusterArn", "Status NormalizedInstanceHours", "Status ReleaseLabel")
CLUSTERS = Format("EMR clusters", ("Clusters", "Cluster"), _CLUSTER_MARKS, _Cluster, _cluster)
FORMATS = (
    CLUSTERS,
    Format("EMR instance groups", ("InstanceGroups",), ("InstanceGroupType",), _Group, _group),
    Format("EMR instance fleets", ("InstanceFleets",), ("InstanceFleetType",), _Fleet, _fleet),
    Format("EMR instances", ("Instances",), ("Ec2InstanceId",), _Instance, _instance),
    Format("EMR steps", ("Steps", "Step"), ("Id Status Config", "Id Status ActionOnFailure"), _Step, _step),
    Format("EMR auto-termination policy", ("AutoTerminationPolicy",), (), _Policy, _lone_policy),
    Format("Spot prices", ("SpotPriceHistory",), ("SpotPrice Timestamp",), _SpotPrice, _spot_price),
)
