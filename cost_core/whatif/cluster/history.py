"""What a cluster was and did over a period, read from the ledger."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cost_core import database
from cost_core.errors import InputError
from cost_core.ledger.reader import Reader, per_reader
from cost_core.pricing import catalog
from cost_core.report_table import Table
from cost_core.whatif.cluster.timeline import Grid, Series, ratio

Columns = dict[str, NDArray]

_IN = "cluster IN (SELECT unnest($clusters::VARCHAR[]))"
_DAYS = f"{_IN} AND day BETWEEN $first_day AND $last_day"
_TIMES = f"{_IN} AND from_ms < epoch_ms($last_day::DATE + 1) AND to_ms >= epoch_ms($first_day::DATE)"
_FACTS = {
    "nodes": f"SELECT * EXCLUDE (instance_id, assumed) FROM nodes WHERE {_TIMES}",
    "windows": f"SELECT cluster, from_ms, to_ms, missed FROM store.yarn_windows WHERE {_TIMES}",
    "apps": f"""
        SELECT cluster, run_no, job, started_ms, greatest(until_ms, started_ms + 1) AS until_ms,
            memory_mb_seconds::DOUBLE AS memory, vcore_seconds::DOUBLE AS vcore
        FROM runs WHERE {_IN} AND kind = 'yarn' AND first_day <= $last_day AND last_day >= $first_day""",
    "days": f"""
        SELECT cluster, day - $first_day::DATE AS day, memory_mb_seconds::DOUBLE AS capacity, yarn_seen,
            day < (SELECT coalesce(pruned_before, DATE '1970-01-01') FROM store.meta) AS pruned
        FROM cluster_days WHERE {_DAYS}""",
    "spot": f"""
        SELECT cluster, day - $first_day::DATE AS day, instance_type, hours, ec2_micros
        FROM node_days WHERE {_DAYS} AND market = 'spot' AND ec2_micros IS NOT NULL""",
    "pools": f"""
        SELECT cluster, pool_id, day - $first_day::DATE AS day, billed, cost_micros,
            coalesce(used_micros + idle_micros, 0) AS explained,
            coalesce(ec2_micros, 0) AS ec2, coalesce(fee_micros, 0) AS fee, coalesce(ebs_micros, 0) AS ebs
        FROM pools WHERE {_DAYS} AND meter = 'cluster' AND cost_micros IS NOT NULL ORDER BY pool_id""",
}


class Group(NamedTuple):
    """Nodes that are alike."""

    works: bool  # it runs containers
    instance_type: str
    spot: bool
    volume_type: str | None
    volume_gb: int | None


@dataclass(frozen=True, eq=False)
class History:
    about: database.Row  # its row of `list_clusters`
    grid: Grid
    groups: tuple[Group, ...]
    counts: Series  # nodes, by group and step
    up: Series  # the part of each step in which it had workers
    single_node: bool  # it has no core or task nodes, so its primary counts as its worker
    apps: Columns
    days: Columns
    windows: Columns
    spot: Columns
    pools: Columns

    @cached_property
    def works(self) -> NDArray[np.bool_]:
        return np.array([group.works for group in self.groups])

    @cached_property
    def workers(self) -> Series:
        return self.works @ self.counts

    @cached_property
    def capacity_mb(self) -> Series:
        return (self.works * self.each("yarn_memory_mb")) @ self.counts

    @cached_property
    def mb_per_vcpu(self) -> Series:
        return self.each("yarn_memory_mb") / self.each("vcpu")

    @cached_property
    def spot_share(self) -> float:
        on_spot = np.array([group.works and group.spot for group in self.groups]) @ self.counts
        return float(ratio(on_spot.sum(), self.workers.sum()))

    @cached_property
    def app_mb(self) -> Series:
        """What each application held on average. It is NaN where YARN gave no figure."""
        by_cores = self.apps["vcore"] * self.mb_per_vcpu[self.works].mean()
        held = np.where(self.apps["memory"] > 0, self.apps["memory"], np.fmax(self.apps["memory"], by_cores))
        return held * 1000 / (self.apps["until_ms"] - self.apps["started_ms"])

    @cached_property
    def first_steps(self) -> NDArray[np.int64]:
        """The step in which each application started."""
        return self.grid.step_of(self.apps["started_ms"])

    @cached_property
    def last_steps(self) -> NDArray[np.int64]:
        return self.grid.step_of(self.apps["until_ms"] - 1)

    @cached_property
    def container_mb(self) -> Series:
        """Each application's mean container, since YARN on EMR counts one vcore for each."""
        return ratio(self.apps["memory"], self.apps["vcore"])

    @cached_property
    def correction(self) -> Series:
        """How much more YARN had to give out than the nodes' default, at each step."""
        stated = np.bincount(self.days["day"], np.nan_to_num(self.days["capacity"]), self.grid.day_count) / 3600
        factor = ratio(stated, self.grid.daily_hours(self.capacity_mb))
        return np.where(factor > 0, factor, 1).round(4)[self.grid.day]

    @cached_property
    def unwatched(self) -> NDArray[np.bool_]:
        """The steps in which we do not know what ran."""
        grid, apps, windows, days = self.grid, self.apps, self.windows, self.days
        watched = grid.daily_hours(grid.covered(apps["started_ms"], apps["until_ms"])) > 0
        watched[days["day"][days["yarn_seen"]]] = True
        watched[days["day"][days["pruned"]]] = False
        missed, seen = (
            grid.covered(windows["from_ms"][which], windows["to_ms"][which])
            for which in (windows["missed"], ~windows["missed"])
        )
        blank = np.isnan(self.app_mb)
        unsized = grid.covered(apps["started_ms"][blank], apps["until_ms"][blank])
        return ~watched[grid.day] | ((missed > 0) & (seen < 1)) | (unsized > 0)

    @cached_property
    def today_mb(self) -> Series:
        return self.demand_mb(1.0)

    def each(self, figure: str) -> Series:
        """A figure of each group's instance type."""
        specs = catalog.instance_types()
        return np.array([getattr(specs[group.instance_type], figure) or 0 for group in self.groups], float)

    def demand_mb(self, scale: Series | float) -> Series:
        """What applications held at each step, in the nodes' default megabytes. `scale` may be for each of them."""
        held = self.grid.level(self.apps["started_ms"], self.apps["until_ms"], np.nan_to_num(self.app_mb) * scale)
        return np.where((self.up > 0) & ~self.unwatched, held / self.correction, 0)


@per_reader
def list_clusters(reader: Reader, first_day: date, last_day: date) -> Table:
    """The EMR clusters that the reader paid for, dearest first. `problem` says why one cannot be replayed."""
    sized = [name for name, spec in catalog.instance_types().items() if spec.yarn_memory_mb]
    values = {"first_day": first_day, "last_day": last_day, "sized": sized, "sees_everything": reader.sees_everything}
    found = reader.arrow(database.read_sql(__file__, "clusters.sql"), values)
    return Table(tuple(found.column_names), found.to_pylist())


def history_of(reader: Reader, cluster: str, first_day: date, last_day: date) -> History:
    """One cluster, by its id or by a name that no other has."""
    listed = list_clusters(reader, first_day, last_day).rows
    found = [row for row in listed if row["cluster"] == cluster] or [row for row in listed if row["name"] == cluster]
    if not found:
        raise InputError(f"No EMR cluster {cluster!r} has costs from {first_day} to {last_day}.")
    if len(found) > 1:
        raise InputError(f"{len(found):,} clusters are named {cluster!r}. Give an id, such as {found[0]['cluster']}.")
    if found[0]["problem"]:
        raise InputError(f"{cluster} cannot be replayed. {found[0]['problem']}")
    # Histories are large, so only the last one is kept.
    latest: dict[tuple[str, date, date], History] = reader.remembered(history_of, dict)
    key = (found[0]["cluster"], first_day, last_day)
    if (history := latest.get(key)) is None:
        latest.clear()
        history = latest[key] = next(histories(reader, found, first_day, last_day))
    return history


def histories(reader: Reader, clusters: Sequence[database.Row], first_day: date, last_day: date) -> Iterator[History]:
    """Rows of `list_clusters` that have no problem, read together."""
    span = reader.span() or (first_day, last_day)
    first_day, last_day = max(first_day, span[0]), min(last_day, span[1])
    values = {"clusters": [row["cluster"] for row in clusters], "first_day": first_day, "last_day": last_day}
    facts = {name: reader.arrow(sql, values) for name, sql in _FACTS.items()}
    places = {name: _places(table) for name, table in facts.items()}
    for about in clusters:
        own = {name: table.take(pa.array(places[name][about["cluster"]], pa.int64())) for name, table in facts.items()}
        nodes = own.pop("nodes").to_pylist()
        yield _history(about, nodes, {name: _columns(table) for name, table in own.items()}, first_day, last_day)


def _places(table: pa.Table) -> dict[str, list[int]]:
    places = defaultdict(list)
    for place, cluster in enumerate(table["cluster"].to_pylist()):
        places[cluster].append(place)
    return places


def _columns(table: pa.Table) -> Columns:
    return {name: table[name].to_numpy() for name in table.column_names if name != "cluster"}


def _history(
    about: database.Row, nodes: list[Any], facts: dict[str, Columns], first_day: date, last_day: date
) -> History:
    alone = all(node["role"] == "primary" for node in nodes)
    spans = defaultdict(list)
    for node in nodes:
        works = alone or node["role"] != "primary"
        group = Group(works, node["instance_type"], node["market"] == "spot", node["volume_type"], node["volume_gb"])
        spans[group].append((node["from_ms"], node["to_ms"], node["instances"]))
    from_ms = min(node["from_ms"] for node in nodes)
    grid = Grid.over(from_ms, max(node["to_ms"] for node in nodes), first_day, last_day)
    counts = np.array([grid.level(*np.array(alike).T) for alike in spans.values()])
    working = np.array([span for group, alike in spans.items() if group.works for span in alike])
    return History(about, grid, tuple(spans), counts, grid.covered(working[:, 0], working[:, 1]), alone, **facts)
