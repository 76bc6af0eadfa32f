"""Hourly prices of nodes for each day of a period, and the types that could stand in for them."""

from collections.abc import Iterable
from datetime import timedelta
from functools import cache
from typing import Any

import numpy as np

from cost_core.errors import InputError
from cost_core.ledger.reader import Reader
from cost_core.pricing import catalog
from cost_core.pricing.book import DEFAULT_REGION
from cost_core.pricing.quotes import price_instances
from cost_core.whatif.cluster.history import Group, History
from cost_core.whatif.cluster.setup import Setup
from cost_core.whatif.cluster.timeline import Series

ON_DEMAND, SPOT, FEE, EBS = range(4)


def hourly_rates(reader: Reader, history: History, groups: Iterable[Group]) -> Series:
    """Dollars an hour by group, kind of rate and day. An unknown price is NaN."""
    about, grid = history.about, history.grid
    place = {"region": about["region"], "release": about["release"], "root_gb": about["root_volume_gb"]}
    known: dict[Any, Series] = reader.remembered((hourly_rates, *place.values(), grid.first_day, grid.day_count), dict)
    keys = [(group.instance_type, group.volume_type, group.volume_gb) for group in groups]
    if missing := list(set(keys) - known.keys()):
        days = [grid.first_day + timedelta(days=offset) for offset in range(grid.day_count)]
        asked = [(*key, market, day) for key in missing for market in ("on-demand", "spot") for day in days]
        names = ("instance_type", "volume_type", "volume_gb", "market", "day")
        quoted = price_instances(
            reader.book, seconds=3600, **place, **dict(zip(names, zip(*asked, strict=True), strict=True))
        )
        ec2, fee, ebs = (
            quoted[f"{part}_usd"].to_numpy().reshape(len(missing), 2, -1) for part in ("ec2", "fee", "ebs")
        )
        known.update(zip(missing, np.concatenate([ec2, fee[:, :1], ebs[:, :1]], axis=1), strict=True))
    return np.array([known[key] for key in keys])


def priced_types(reader: Reader, region: str | None) -> list[catalog.InstanceType]:
    """The instance types with a size, an EC2 price and an EMR fee in a region."""
    return [
        spec
        for name, spec in catalog.instance_types().items()
        if spec.yarn_memory_mb and reader.book.rate(region, f"ec2:{name}") and reader.book.rate(region, f"emr:{name}")
    ]


def new_groups(reader: Reader, history: History, setup: Setup) -> list[Group]:
    """What takes the place of each of the cluster's groups."""
    region = history.about["region"]
    offered = reader.remembered(
        (priced_types, region), lambda: tuple(spec.name for spec in priced_types(reader, region))
    )
    if setup.instance_type and setup.instance_type not in offered:
        raise InputError(f"The price book has no price for {setup.instance_type} in {region or DEFAULT_REGION}.")
    changed = []
    for group in history.groups:
        name = setup.instance_type if group.works and setup.instance_type else group.instance_type
        if setup.graviton and (twins := [twin for twin in _graviton_twins(name) if twin in offered]):
            name = min(twins, key=lambda twin: reader.book.rate(region, f"ec2:{twin}").usd)  # type: ignore[union-attr]
        changed.append(_on_type(group, name))
    return changed


def _on_type(group: Group, name: str) -> Group:
    """Data volumes follow the vCPUs, as EMR's default ones do. A node that had only local disks gets the default."""
    old, new = (catalog.instance_types()[each] for each in (group.instance_type, name))
    loses_disks = not old.default_volume_gb and new.default_volume_gb and not group.volume_gb
    volume_gb = None if group.volume_gb is None or loses_disks else round(group.volume_gb * new.vcpu / old.vcpu)
    return group._replace(instance_type=name, volume_gb=volume_gb)


@cache
def _graviton_twins(name: str) -> list[str]:
    def shape(spec: catalog.InstanceType) -> tuple[int, float, bool]:
        return spec.vcpu, spec.memory_gib, spec.default_volume_gb > 0

    own = catalog.instance_types()[name]
    arm = (spec for spec in catalog.instance_types().values() if spec.architecture == "arm64")
    return [] if own.architecture == "arm64" else [spec.name for spec in arm if shape(spec) == shape(own)]
