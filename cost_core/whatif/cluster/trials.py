"""A set-up simulated and priced: as expected, and at the cheap and the dear end of its range."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np
from numpy.typing import NDArray

from cost_core.ledger.reader import Reader
from cost_core.whatif.cluster.costing import pool_costs, spot_discount_percent
from cost_core.whatif.cluster.history import Group, History
from cost_core.whatif.cluster.rates import new_groups
from cost_core.whatif.cluster.setup import Assumed, Luck, Setup
from cost_core.whatif.cluster.simulation import Course, simulate
from cost_core.whatif.cluster.timeline import Series

SPEED_ERROR = 1.25  # another type may be this much faster or slower than assumed
SPOT_ERROR_POINTS = 15
DELAY_ERROR = 2  # starting and scaling down may take this many times as long, or as short


@dataclass(frozen=True, eq=False)
class Trial:
    groups: Sequence[Group]
    course: Course
    pool_micros: NDArray[np.int64]
    spot_discount_percent: float


def trials(
    reader: Reader, history: History, setup: Setup, assumed: Assumed, demands_mb: Sequence[Series]
) -> list[Trial]:
    """The expected, the cheap and the dear outcome, each for its own demand."""
    return [
        try_setup(reader, history, setup, with_luck(reader, history, setup, assumed, luck), demand_mb, luck)
        for luck, demand_mb in zip(Luck, demands_mb, strict=True)
    ]


def try_setup(
    reader: Reader, history: History, setup: Setup, assumed: Assumed, demand_mb: Series, luck: Luck = Luck.EXPECTED
) -> Trial:
    if history.single_node and not setup.sets_size:
        setup = msgspec.structs.replace(setup, spot_percent=None)  # its only node is a primary
    groups, discount = new_groups(reader, history, setup), spot_discount_percent(reader, history, assumed)
    course = simulate(history, groups, setup, assumed, demand_mb, luck)
    return Trial(groups, course, pool_costs(reader, history, groups, setup, course, discount), discount)


def with_luck(reader: Reader, history: History, setup: Setup, assumed: Assumed, luck: Luck) -> Assumed:
    """The assumptions at one end of their range, with the Spot discount looked up."""
    spread = SPOT_ERROR_POINTS if setup.spot_percent is not None else 0
    return replace(
        assumed,
        spot_discount_percent=min(max(spot_discount_percent(reader, history, assumed) + luck * spread, 0), 95),
        relative_speed=min(max(assumed.relative_speed * SPEED_ERROR**luck, 0.1), 10),
        start_minutes=min(assumed.start_minutes / DELAY_ERROR**luck, 120),
        scale_down_minutes=min(assumed.scale_down_minutes / DELAY_ERROR**luck, 1440),
    )
