"""What a simulated course would have cost, on the footing of the ledger's own pools.

Today's nodes and the new ones are both priced from the price book. Each pool's EC2, EMR fee and EBS then move in the
same proportion, so a bill's discounts carry over and no change gives the ledger's own figure.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cost_core.ledger.reader import Reader
from cost_core.whatif.cluster.history import Group, History
from cost_core.whatif.cluster.rates import EBS, FEE, ON_DEMAND, SPOT, hourly_rates, new_groups
from cost_core.whatif.cluster.setup import Assumed, Setup
from cost_core.whatif.cluster.simulation import Course
from cost_core.whatif.cluster.timeline import Series, ratio


def spot_discount_percent(reader: Reader, history: History, assumed: Assumed) -> float:
    """The one that is given, else what the cluster's own Spot nodes got, else the price book's."""
    if assumed.spot_discount_percent is not None:
        return assumed.spot_discount_percent
    rates, spot = hourly_rates(reader, history, history.groups), history.spot
    by_type = {group.instance_type: rate[ON_DEMAND] for group, rate in zip(history.groups, rates, strict=True)}
    known = [
        row
        for row in zip(*(spot[name] for name in ("instance_type", "day", "hours", "ec2_micros")), strict=True)
        if row[0] in by_type
    ]
    if full_usd := sum(by_type[name][day] * hours for name, day, hours, _ in known):
        share = sum(micros for *_, micros in known) / 1e6 / full_usd
    else:
        share = ratio(rates[history.works, SPOT].sum(), rates[history.works, ON_DEMAND].sum(), 1)
    return float(np.clip(round(100 * (1 - float(share)), 2), 0, 95))


def pool_costs(
    reader: Reader, history: History, groups: Sequence[Group], setup: Setup, course: Course, discount_percent: float
) -> NDArray[np.int64]:
    """Micro-dollars for each of the history's pools."""
    spot_price = 1 - discount_percent / 100
    scale = np.where(history.works[:, None], ratio(course.workers, history.workers), course.primary)
    pools = history.pools
    old = _listed(reader, history, history.groups, history.counts, None, spot_price)[:, pools["day"]]
    new = _listed(reader, history, groups, history.counts * scale, setup.spot_percent, spot_price)[:, pools["day"]]
    if history.single_node and setup.sets_size:  # its one node stays, as the primary of the new workers
        primary = new_groups(reader, history, Setup(graviton=setup.graviton))
        new += _listed(reader, history, primary, history.counts * course.primary, None, spot_price)[:, pools["day"]]

    old_parts, new_parts = (np.array([usd[ON_DEMAND] + usd[SPOT], usd[FEE], usd[EBS]]) for usd in (old, new))
    paid = np.array([pools["ec2"], pools["fee"], pools["ebs"]], float)
    paid += (pools["cost_micros"] - paid.sum(axis=0)) * ratio(old_parts, old_parts.sum(axis=0))  # one line for all
    footing = ratio(paid, old_parts)
    change = (footing * (new_parts - old_parts)).sum(axis=0)
    # Volumes that are new have no line to follow; they go with the pool that pays for the instances.
    change += np.where((old[EBS] == 0) & (paid[0] > 0), new[EBS] * 1e6, 0)
    # A commitment's discount on EC2 does not come on top of Spot's.
    spot_footing = np.maximum(footing[0], np.minimum(1e6, footing[0] / spot_price))
    change += (spot_footing - footing[0]) * np.maximum(new[SPOT] - old[SPOT], 0)
    return pools["cost_micros"] + change.round().astype(np.int64)


def listed_daily_usd(reader: Reader, history: History) -> Series:
    """Today's nodes at the price book's rates, by day."""
    spot_price = 1 - spot_discount_percent(reader, history, Assumed()) / 100
    return _listed(reader, history, history.groups, history.counts, None, spot_price).sum(axis=0)


def _listed(
    reader: Reader,
    history: History,
    groups: Sequence[Group],
    counts: Series,
    spot_percent: float | None,
    spot_price: float,
) -> Series:
    """Dollars at the price book's rates, by kind of rate and day."""
    hours = np.array([history.grid.daily_hours(level) for level in counts])
    rates = np.nan_to_num(hourly_rates(reader, history, groups))
    on_spot = np.array(
        [[spot_percent / 100 if g.works and spot_percent is not None else g.spot] for g in groups], float
    )
    ec2 = hours * rates[:, ON_DEMAND]
    parts = (ec2 * (1 - on_spot), ec2 * on_spot * spot_price, hours * rates[:, FEE], hours * rates[:, EBS])
    return np.array([part.sum(axis=0) for part in parts])
