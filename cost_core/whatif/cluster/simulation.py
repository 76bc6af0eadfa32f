"""How many nodes a set-up would have run, step by step, and how long work would have waited for them.

Work is a fluid: each application asks for its mean memory from its real start to its real end, and what the nodes
cannot take waits its turn. An application is late by as long as the last of its work waits. A cluster that ends
with its work has no queue: its life is longer or shorter instead.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cost_core.pricing import catalog
from cost_core.whatif.cluster.history import Group, History
from cost_core.whatif.cluster.pace import pace
from cost_core.whatif.cluster.setup import AS_IT_IS, Assumed, Luck, Setup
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
    mean_nodes: float  # workers, over its new life
    peak_mb: float
    overtime_seconds: float


class _Work(NamedTuple):
    """How the work gets done. Times are in steps."""

    workers: Series
    on: Series
    starting: Series
    paid: Series  # the time that each step takes, against today
    late: Series  # how late the work of each step is done
    demand_mb: Series
    stretch: float
    overtime: float


def simulate(
    history: History,
    groups: Sequence[Group],
    setup: Setup,
    assumed: Assumed,
    demand_mb: Series,
    luck: Luck = Luck.EXPECTED,
) -> Course:
    node_mb = ratio((usable_mb(history, groups, assumed) * history.works) @ history.counts, history.workers)
    stretch, most = _stretch(history, groups, setup, assumed), _most_nodes(history, setup, node_mb)
    if history.about["auto_terminate"]:
        work = _paced(history, setup, assumed, most, node_mb, demand_mb, stretch, luck)
    else:
        work = _queued(history, setup, assumed, most, node_mb, demand_mb, stretch)
    running, step_seconds = work.workers * node_mb, history.grid.step_ms / 1000
    start_seconds = work.starting[history.first_steps] * assumed.start_minutes * 60
    return Course(
        workers=work.workers * work.paid,
        primary=work.on * work.paid,
        capacity_mb=running * work.paid,
        running_mb=running,
        demand_mb=work.demand_mb,
        wait_seconds=work.late[history.last_steps] * step_seconds + start_seconds,
        stretch=work.stretch,
        mean_nodes=float(ratio((work.workers * work.paid).sum(), (history.up * work.paid).sum())),
        peak_mb=float(ratio(most * node_mb * history.correction, history.up).max()),
        overtime_seconds=work.overtime * step_seconds,
    )


def _queued(
    history: History, setup: Setup, assumed: Assumed, most: Series, node_mb: Series, demand_mb: Series, stretch: float
) -> _Work:
    """A cluster that stays up is fuller when its work is slower."""
    demand, room = demand_mb * stretch, np.where(history.unwatched, 0, most * node_mb)
    waiting = backlog(demand, room)
    served = np.maximum(demand - np.diff(waiting, prepend=0), 0).round(3)
    workers, on, starting = _nodes_needed(history, setup, assumed, most, ratio(served, node_mb))
    paid = _with_overtime(history, waiting, workers * node_mb)
    overtime = float(((paid - 1) * history.up).sum())
    return _Work(workers, on, starting, paid, _waits(history, waiting, room), demand, stretch, overtime)


def _paced(
    history: History,
    setup: Setup,
    assumed: Assumed,
    most: Series,
    node_mb: Series,
    demand_mb: Series,
    stretch: float,
    luck: Luck,
) -> _Work:
    """A cluster that ends with its work lives as long as that takes.

    There an application whose usage changes holds as much as before, for another time. The caller moves each day's
    cost with that time, so here it only decides how much of the day the new size acts on.
    """
    grid, today_mb = history.grid, history.today_mb
    workers, on, starting = _nodes_needed(history, setup, assumed, most, np.minimum(ratio(today_mb, node_mb), most))
    # Nodes that scaling has taken away are there again when they are wanted.
    offered_mb = np.maximum(workers * node_mb, np.minimum(most * node_mb, history.capacity_mb))
    size = ratio(offered_mb, history.capacity_mb, 1).round(9)
    paid, added = np.full(grid.size, stretch), np.zeros(grid.size)
    if (size != 1).any():
        time, held = pace(history, size, luck)
        lasts = ratio(demand_mb, today_mb, 1) * history.up
        added = (time - 1) * lasts
        day_lasts = ratio(grid.daily_hours(lasts), grid.daily_hours(history.up))[grid.day]
        paid *= 1 + ratio(added, day_lasts * history.up)
        stretch *= float(ratio((held * demand_mb).sum(), demand_mb.sum(), 1))
    late = (added * ~history.unwatched).cumsum().clip(min=0)
    return _Work(workers, on, starting, paid, late, today_mb * stretch, stretch, max(0, float(added.sum())))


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


def _with_overtime(history: History, waiting: Series, capacity_mb: Series) -> Series:
    """Work that is left at the end keeps the last nodes running, so that too small a cluster shows no false saving."""
    paid, room_today = np.ones(history.grid.size), np.where(history.unwatched, 0, history.capacity_mb)
    left_mb = waiting[-1] - (backlog(history.today_mb, room_today)[-1] if waiting[-1] > 1 else 0)
    if left_mb > 1 and capacity_mb.any():
        last = np.flatnonzero(capacity_mb)[-1]
        paid[last] += left_mb / capacity_mb[last]
    return paid


def _waits(history: History, waiting: Series, room: Series) -> Series:
    """In steps: how long the nodes take to clear what waits at the end of each step. Only watched time counts."""
    waits = np.zeros(len(room))
    if (queued := np.flatnonzero(waiting > 1)).size and room.any():
        offered, clock = room.cumsum(), (~history.unwatched).cumsum()
        due = offered[queued] + waiting[queued]
        cleared = np.interp(due, offered, clock) + np.maximum(due - offered[-1], 0) / room.max()
        waits[queued] = np.maximum(cleared - clock[queued], 0)
    return waits
