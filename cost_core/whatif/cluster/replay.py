"""A cluster's period as it was and as it would have been: cost, utilisation, queueing and what would not fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from cost_core.ledger.reader import Reader, per_reader
from cost_core.pricing import catalog
from cost_core.report_table import Table
from cost_core.whatif.cluster import wording
from cost_core.whatif.cluster.history import Group, History, history_of
from cost_core.whatif.cluster.rates import hourly_rates, new_groups, priced_types
from cost_core.whatif.cluster.setup import AS_IT_IS, MOST_NODES, USUAL, Assumed, Assumptions, Luck, Setup
from cost_core.whatif.cluster.simulation import NEAR_ENOUGH, Course, as_it_ran, usable_mb, whole_nodes
from cost_core.whatif.cluster.timeline import ratio
from cost_core.whatif.cluster.trials import Trial, trials, try_setup, with_luck
from cost_core.whatif.cluster.waits import waits_of

_CHART_POINTS = 180


@dataclass(frozen=True)
class ClusterReplay:
    """Figures about load are None where it is not known what ran."""

    cluster: str
    name: str | None
    fleet: str  # today's workers, in words
    basis: str  # billed, estimated or partly billed
    baseline_micros: int
    scenario_micros: int
    low_micros: int
    high_micros: int
    baseline_nodes: float  # workers, on average; none while a time-out has ended the cluster
    nodes: float
    baseline_peak_nodes: int
    baseline_utilisation: float | None
    utilisation: float | None
    applications: int
    delayed: int | None  # applications that finish over a minute later
    mean_wait_seconds: float | None  # added, over all applications
    p95_wait_seconds: float | None
    longest_wait_seconds: float | None
    misfits: int  # applications that would no longer fit
    unwatched_share: float  # of its node time
    misfit_jobs: Table
    load: Table  # at_ms, demand_gb, baseline_gb, scenario_gb
    assumptions: tuple[str, ...]
    warnings: tuple[str, ...]

    @property
    def difference_micros(self) -> int:
        return self.scenario_micros - self.baseline_micros

    def summary(self) -> Table:
        names = (
            *("cluster", "basis", "baseline_micros", "scenario_micros", "difference_micros", "low_micros"),
            *("high_micros", "baseline_nodes", "nodes", "baseline_utilisation", "utilisation", "applications"),
            *("delayed", "mean_wait_seconds", "p95_wait_seconds", "misfits"),
        )
        return Table(names, [{name: getattr(self, name) for name in names}])


@per_reader
def replay_cluster(
    reader: Reader, cluster: str, first_day: date, last_day: date, setup: Setup = AS_IT_IS, stated: Assumptions = USUAL
) -> ClusterReplay:
    """Replay one cluster. It raises `InputError` for one that `list_clusters` gives a problem for."""
    history, assumed = history_of(reader, cluster, first_day, last_day), stated.with_defaults()
    return report(history, setup, assumed, trials(reader, history, setup, assumed, [history.today_mb] * 3))


def report(history: History, setup: Setup, assumed: Assumed, tried: Sequence[Trial]) -> ClusterReplay:
    today, trial = as_it_ran(history), tried[0]
    costs = [int(each.pool_micros.sum()) for each in tried]
    billed = history.pools["billed"]
    unwatched = float(ratio(history.workers.sum(where=history.unwatched), history.workers.sum()))
    return ClusterReplay(
        cluster=history.about["cluster"],
        name=history.about["name"],
        fleet=wording.fleet(history),
        basis="billed" if billed.all() else "partly billed" if billed.any() else "estimated",
        baseline_micros=int(history.pools["cost_micros"].sum()),
        low_micros=min(costs),
        high_micros=max(costs),
        baseline_nodes=round(today.mean_nodes, 2),
        baseline_peak_nodes=_peak_nodes(history),
        baseline_utilisation=_utilisation(history, today),
        applications=len(history.app_mb),
        unwatched_share=unwatched,
        misfit_jobs=_misfit_jobs(history, today, trial),
        load=_load(history, today, trial.course),
        assumptions=wording.assumptions(history, trial.groups, setup, assumed, trial.spot_discount_percent),
        warnings=wording.warnings(history, trial.groups, setup, trial.course, unwatched),
        **_figures(history, today, trial),
    )


@per_reader
def rank_types(
    reader: Reader, cluster: str, first_day: date, last_day: date, setup: Setup = AS_IT_IS, stated: Assumptions = USUAL
) -> Table:
    """Every priced type at the set-up's capacity, cheapest first. Types too small for some application come last."""
    history, assumed = history_of(reader, cluster, first_day, last_day), stated.with_defaults()
    today, assumed = as_it_ran(history), with_luck(reader, history, setup, assumed, Luck.EXPECTED)
    baseline = int(history.pools["cost_micros"].sum())
    specs = [
        spec
        for spec in priced_types(reader, history.about["region"])
        if spec.architecture == "arm64" or not setup.graviton
    ]
    chosen_mb = _worker_mb(history, new_groups(reader, history, setup), assumed)
    choices = [new_groups(reader, history, replace(setup, instance_type=spec.name)) for spec in specs]
    hourly_rates(reader, history, [group for groups in choices for group in groups])  # one query for all of them
    rows: list[dict[str, Any]] = []
    for spec, groups in zip(specs, choices, strict=True):
        sized = _resized(setup, spec.name, chosen_mb / _worker_mb(history, groups, assumed))
        figures = _figures(history, today, try_setup(reader, history, sized, assumed, history.today_mb))
        about = {"instance_type": spec.name, "vcpu": spec.vcpu, "memory_gib": spec.memory_gib}
        rows.append(
            about
            | {"architecture": spec.architecture, "difference_micros": figures["scenario_micros"] - baseline}
            | figures
        )
    rows.sort(key=lambda row: (row["misfits"] > 0, row["scenario_micros"], row["instance_type"]))
    columns = (
        *("instance_type", "architecture", "vcpu", "memory_gib", "nodes", "scenario_micros", "difference_micros"),
        *("utilisation", "p95_wait_seconds", "misfits"),
    )
    return Table(columns, [{name: row[name] for name in columns} for row in rows])


@per_reader
def usual_changes(
    reader: Reader, cluster: str, first_day: date, last_day: date, stated: Assumptions = USUAL
) -> list[tuple[Setup, ClusterReplay]]:
    """The changes that people try first, each by itself, that would move this cluster's cost. Cheapest first."""
    history = history_of(reader, cluster, first_day, last_day)
    peak = min(max(_peak_nodes(history), 1), MOST_NODES)
    wishes = [Setup(graviton=True), *[Setup(spot_percent=50)] * (history.spot_share < 0.5)]
    if not history.about["auto_terminate"]:
        wishes += [*[Setup(min_nodes=1, max_nodes=peak)] * (not history.single_node), Setup(idle_minutes=60)]
    tried = [(setup, replay_cluster(reader, cluster, first_day, last_day, setup, stated)) for setup in wishes]
    return sorted((each for each in tried if each[1].difference_micros), key=lambda each: each[1].scenario_micros)


def _peak_nodes(history: History) -> int:
    return round(float(ratio(history.workers, history.up).max()))


def _worker_mb(history: History, groups: Sequence[Group], assumed: Assumed) -> float:
    hours = history.counts.sum(axis=1) * history.works
    return float(ratio(usable_mb(history, groups, assumed) @ hours, hours.sum(), 1))


def _resized(setup: Setup, instance_type: str, factor: float) -> Setup:
    counts = {name: getattr(setup, name) for name in ("nodes", "min_nodes", "max_nodes")}
    scaled = {name: min(int(whole_nodes(np.array(n * factor))), MOST_NODES) for name, n in counts.items() if n}
    return replace(setup, instance_type=instance_type, **scaled)


def _figures(history: History, today: Course, trial: Trial) -> dict[str, Any]:
    return {
        "scenario_micros": int(trial.pool_micros.sum()),
        "nodes": round(trial.course.mean_nodes, 2),
        "utilisation": _utilisation(history, trial.course),
        **waits_of(trial.course, beyond=today)._asdict(),
        "misfits": int(np.logical_or(*_too_large(history, today, trial)).sum()),
    }


def _utilisation(history: History, course: Course) -> float | None:
    offered = course.capacity_mb.sum(where=~history.unwatched)
    return round(min(1.0, float(course.demand_mb.sum() / offered)), 4) if offered else None


def _too_large(history: History, today: Course, trial: Trial) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """The applications whose containers no longer fit a node, and those that no longer fit the whole cluster."""
    old_mb, new_mb = (
        max(catalog.instance_types()[group.instance_type].yarn_memory_mb or 0 for group in groups if group.works)
        * history.correction.max()
        for groups in (history.groups, trial.groups)
    )
    return (
        np.minimum(history.container_mb, old_mb) > new_mb + 1,
        np.minimum(history.app_mb, today.peak_mb) * NEAR_ENOUGH > trial.course.peak_mb,
    )


def _misfit_jobs(history: History, today: Course, trial: Trial) -> Table:
    reasons = {
        "Its containers are larger than a node": history.container_mb,
        "It held more than the whole cluster has": history.app_mb,
    }
    rows = []
    for (reason, sizes_mb), too_large in zip(reasons.items(), _too_large(history, today, trial), strict=True):
        jobs, which, counts = np.unique(history.apps["job"][too_large], return_inverse=True, return_counts=True)
        largest = np.zeros(len(jobs))
        np.maximum.at(largest, which, sizes_mb[too_large])
        rows += [
            {"job": job, "applications": int(count), "needs_gb": round(float(size) / 1024, 1), "reason": reason}
            for job, count, size in zip(jobs, counts, largest, strict=True)
        ]
    return Table(("job", "applications", "needs_gb", "reason"), sorted(rows, key=lambda row: -row["applications"]))


def _load(history: History, today: Course, course: Course) -> Table:
    starts = np.arange(0, history.grid.size, -(-history.grid.size // _CHART_POINTS))
    widths = np.diff(starts, append=history.grid.size)
    series = {"demand_gb": course.demand_mb, "baseline_gb": today.capacity_mb, "scenario_gb": course.running_mb}
    columns = {"at_ms": history.grid.at_ms[starts]} | {
        name: (np.add.reduceat(level * history.correction, starts) / widths / 1024).round(1)
        for name, level in series.items()
    }
    values = zip(*(column.tolist() for column in columns.values()), strict=True)
    return Table(tuple(columns), [dict(zip(columns, row, strict=True)) for row in values])
