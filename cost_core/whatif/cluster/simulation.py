"""How many nodes a set-up would have run, step by step, and how long work would have waited for them.

Work is a fluid: each application asks for its mean memory from its real start to its real end, and what the nodes
cannot take waits its turn. An application is late by as long as the last of its work waits.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cost_core.pricing import catalog
from cost_core.whatif.cluster.history import Group, History
from cost_core.whatif.cluster.setup import AS_IT_IS, Assumed, Setup
from cost_core.whatif.cluster.timeline import Series, backlog, ratio, recent_peak

NEAR_ENOUGH = 0.95  # of today's capacity, rather than one more node for a sliver


@dataclass(frozen=True, eq=False)
class Course:
    """Series have a value for each step, unless they say otherwise."""

    workers: Series  # that are paid for
    primary: Series  # the time that it is paid for, against today
    capacity_mb: Series  # that is paid for
    running_mb: Series  # the same, without time that is added to the cluster's life
    demand_mb: Series
    wait_seconds: Series  # for each application: how long after its real end its work is done
    stretch: float  # the work to be done, against today
    peak_mb: float
    overtime_seconds: float


def simulate(history: History, groups: Sequence[Group], setup: Setup, assumed: Assumed, demand_mb: Series) -> Course:
    node_mb = ratio((usable_mb(history, groups, assumed) * history.works) @ history.counts, history.workers)
    stretch = _stretch(history, groups, setup, assumed)
    # A cluster that ends with its work lives longer when the work is slower; any other is fuller.
    transient = history.about["auto_terminate"]
    demand = demand_mb * (1 if transient else stretch)
    most = _most_nodes(history, setup, node_mb)
    room = np.where(history.unwatched, 0, most * node_mb)
    waiting = backlog(demand, room)
    served = np.maximum(demand - np.diff(waiting, prepend=0), 0).round(3)
    workers, on, starting = _nodes_needed(history, setup, assumed, most, ratio(served, node_mb))

    running, step_seconds = workers * node_mb, history.grid.step_ms / 1000
    paid = np.full(history.grid.size, stretch if transient else 1.0)
    if transient:
        paid *= np.where(history.unwatched, ratio(history.capacity_mb, running, 1), 1)
    overtime_steps = _add_overtime(history, paid, waiting, running)
    queued_seconds = _waits(history, waiting, room) * step_seconds
    waits = queued_seconds[history.last_steps] + starting[history.first_steps] * assumed.start_minutes * 60
    peak_mb = float(ratio(most * node_mb * history.correction, history.up).max())
    return Course(
        workers=workers * paid,
        primary=on * paid,
        capacity_mb=running * paid,
        running_mb=running,
        demand_mb=demand_mb * stretch,
        wait_seconds=waits,
        stretch=stretch,
        peak_mb=peak_mb,
        overtime_seconds=overtime_steps * step_seconds,
    )


def as_it_ran(history: History) -> Course:
    return simulate(history, history.groups, AS_IT_IS, Assumed(), history.today_mb)


def usable_mb(history: History, groups: Sequence[Group], assumed: Assumed) -> Series:
    """The memory of each group's node that applications can use without getting fewer vCPUs than they need."""
    specs = [catalog.instance_types()[group.instance_type] for group in groups]
    by_cores = np.array([spec.vcpu for spec in specs]) * history.mb_per_vcpu * 100 / assumed.cpu_need_percent
    return np.minimum([spec.yarn_memory_mb or 0 for spec in specs], by_cores)


def whole_nodes(exact: Series) -> Series:
    exact = exact.round(3)
    return np.where(np.floor(exact) >= NEAR_ENOUGH * exact, np.floor(exact), np.ceil(exact))


def _stretch(history: History, groups: Sequence[Group], setup: Setup, assumed: Assumed) -> float:
    hours = history.counts.sum(axis=1) * history.works
    swapped = np.array(
        [new.instance_type != old.instance_type for new, old in zip(groups, history.groups, strict=True)]
    )
    slower = 1 + float(ratio(hours @ swapped, hours.sum())) * (1 / assumed.relative_speed - 1)
    more_spot = max(0, (setup.spot_percent or 0) / 100 - history.spot_share)
    return slower * (1 + more_spot * assumed.interruption_percent / 100)


def _most_nodes(history: History, setup: Setup, node_mb: Series) -> Series:
    """The workers that the set-up allows. Where we do not know what ran, managed scaling keeps today's capacity."""
    same = history.workers
    swapped = setup.instance_type and any(g.works and g.instance_type != setup.instance_type for g in history.groups)
    if swapped and not history.single_node:
        same = whole_nodes(ratio(history.capacity_mb, node_mb * history.up)) * history.up
    if setup.max_nodes and setup.min_nodes:
        most = setup.max_nodes * history.up
        return np.where(history.unwatched, np.clip(same, setup.min_nodes * history.up, most), most)
    return setup.nodes * history.up if setup.nodes else same


def _nodes_needed(
    history: History, setup: Setup, assumed: Assumed, most: Series, busy_nodes: Series
) -> tuple[Series, Series, Series]:
    """The workers that are paid for, whether the cluster is on, and whether new work waits for something to start."""
    grid, workers = history.grid, most
    on, starting = np.ones(grid.size), np.zeros(grid.size)
    if setup.min_nodes:
        wanted = np.maximum(np.ceil(ratio(busy_nodes, history.up).round(3)), setup.min_nodes)
        kept = recent_peak(wanted, grid.steps(assumed.start_minutes + assumed.scale_down_minutes))
        workers = np.where(history.unwatched, most, np.minimum(kept * history.up, most))
        starting = _rises(kept)
    if setup.idle_minutes:
        needed = (busy_nodes > 0) | history.unwatched
        needed[0] = True
        on = recent_peak(needed.astype(float), grid.steps(setup.idle_minutes + assumed.start_minutes))
        starting = np.maximum(starting, _rises(on))
    return workers * on, on, starting


def _rises(series: Series) -> Series:
    """An application's first step is a part of one, so a rise in the step after it is its doing too."""
    rises = np.diff(series, prepend=series[0]) > 0
    return (rises | np.r_[rises[1:], False]).astype(float)


def _add_overtime(history: History, paid: Series, waiting: Series, capacity_mb: Series) -> float:
    """Work that is left at the end keeps the last nodes running, so that too small a cluster shows no false saving."""
    room_today = np.where(history.unwatched, 0, history.capacity_mb)
    # The time that an auto-terminating cluster takes to end comes after its work, so it clears none of it.
    busy = np.flatnonzero(history.today_mb)
    end = busy[-1] if history.about["auto_terminate"] and busy.size else -1
    left_mb = waiting[end] - (backlog(history.today_mb, room_today)[end] if waiting[end] > 1 else 0)
    if left_mb <= 1 or not capacity_mb.any():
        return 0
    last = np.flatnonzero(capacity_mb)[-1]
    paid[last] *= 1 + left_mb / capacity_mb[last]
    return float(left_mb / capacity_mb[last] * history.up[last])


def _waits(history: History, waiting: Series, room: Series) -> Series:
    """In steps: how long the nodes take to clear what waits at the end of each step. Only watched time counts."""
    waits = np.zeros(len(room))
    if (queued := np.flatnonzero(waiting > 1)).size and room.any():
        offered, clock = room.cumsum(), (~history.unwatched).cumsum()
        due = offered[queued] + waiting[queued]
        cleared = np.interp(due, offered, clock) + np.maximum(due - offered[-1], 0) / room.max()
        waits[queued] = np.maximum(cleared - clock[queued], 0)
    return waits
