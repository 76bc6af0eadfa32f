"""What a scenario does to clusters' pools: by their set-up, and by the life of those that end with their work."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from cost_core import database
from cost_core.database import Row
from cost_core.ledger.reader import Reader
from cost_core.whatif.cluster.history import History, histories, list_clusters
from cost_core.whatif.cluster.replay import report
from cost_core.whatif.cluster.setup import AS_IT_IS, USUAL, Assumptions, Setup
from cost_core.whatif.cluster.timeline import Series, ratio
from cost_core.whatif.cluster.trials import Trial, trials
from cost_core.whatif.scenarios.changes import Change, ClusterChange
from cost_core.whatif.scenarios.factors import CASES, Factors, for_all
from cost_core.whatif.scenarios.targets import Names, Reach

_APP_FACTORS = """
SELECT run_no, cluster, min(runs_expected) AS expected, min(runs_low) AS low, min(runs_high) AS high
FROM ledger
JOIN factors ON factors.workload_id = ledger.workload_id AND factors.status IS NOT DISTINCT FROM ledger.status
WHERE day BETWEEN $first_day AND $last_day AND kind = 'yarn' AND run_no IS NOT NULL
    AND cluster IN (SELECT unnest($clusters::VARCHAR[]) UNION SELECT cluster FROM clusters WHERE auto_terminate)
    AND (runs_expected <> 1 OR runs_low <> 1 OR runs_high <> 1)
GROUP BY run_no, cluster ORDER BY run_no
"""
COLUMNS = (
    "cluster",
    "name",
    "setup",
    "baseline_micros",
    "scenario_micros",
    "utilisation",
    "p95_wait_seconds",
    "misfits",
)


class _Wish(NamedTuple):
    setup: Setup
    assumptions: Assumptions
    first_day: date


@dataclass(frozen=True)
class PoolChange:
    cost: Series  # a factor for each case
    load: Series  # on the share of its capacity that the same applications would hold
    elastic: bool  # its size follows its load


@dataclass(frozen=True)
class Replays:
    pools: dict[int, PoolChange] = field(default_factory=dict)
    lives: dict[int, Series] = field(default_factory=dict)  # by pool: a factor on its time, for each case
    rows: list[Row] = field(default_factory=list)
    reach: dict[int, Reach] = field(default_factory=dict)
    assumptions: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def replay_clusters(
    reader: Reader, changes: Sequence[Change], factors: Factors, first_day: date, last_day: date
) -> Replays:
    done, period = Replays(), {"first_day": first_day, "last_day": last_day}
    resized = any(isinstance(change, ClusterChange) for change in changes)
    listed = list_clusters(reader, first_day, last_day).rows if resized else []
    wishes = _wishes(listed, changes, first_day, done)
    scaled = reader.arrow(_APP_FACTORS, period | {"clusters": [*wishes]}, factors=factors.workloads)
    done.lives.update(_lives(reader, scaled, period))
    run_nos, scales = scaled["run_no"].to_numpy(), [scaled[case].to_numpy() for case in CASES]
    doubts = []
    for history in _histories(reader, wishes, last_day, done):
        setup, stated, _ = wishes[history.about["cluster"]]
        assumed = stated.with_defaults()
        demands = [history.demand_mb(_for_apps(history, run_nos, scale)) for scale in scales]
        tried = trials(reader, history, setup, assumed, demands)
        done.pools.update(_pool_changes(history, setup, tried))
        result = report(history, setup, assumed, tried)
        done.rows.append({name: setup.describe() if name == "setup" else getattr(result, name) for name in COLUMNS})
        done.rows[-1]["scenario_micros"] += _added_micros(history, tried[0], done.lives)
        done.assumptions.extend(result.assumptions)
        misfits = ["Some applications would no longer fit."] * bool(result.misfits)
        doubts += [(history.about, line) for line in (*misfits, *result.warnings)]
    _warn(done, doubts)
    return done


def _histories(reader: Reader, wishes: dict[str, _Wish], last_day: date, done: Replays) -> Iterator[History]:
    """Of each cluster that can be replayed, from the day on which its change starts."""
    for first_day in sorted({wish.first_day for wish in wishes.values() if wish.first_day <= last_day}):
        starting = {cluster for cluster, wish in wishes.items() if wish.first_day == first_day}
        rows = [row for row in list_clusters(reader, first_day, last_day).rows if row["cluster"] in starting]
        _warn(done, [(row, f"Left as it is. {row['problem']}") for row in rows if row["problem"]])
        if able := [row for row in rows if not row["problem"]]:
            yield from histories(reader, able, first_day, last_day)


def _lives(reader: Reader, scaled: pa.Table, period: dict[str, date]) -> dict[int, Series]:
    if not len(scaled):
        return {}
    found = reader.arrow(database.read_sql(__file__, "lives.sql"), period, changed=scaled)
    return dict(zip(found["pool_id"].to_pylist(), np.array([found[case] for case in CASES], float).T, strict=True))


def _added_micros(history: History, trial: Trial, lives: dict[int, Series]) -> int:
    pools = history.pools
    added = [lives[pool_id][0] - 1 if pool_id in lives else 0 for pool_id in pools["pool_id"].tolist()]
    return round(float((trial.pool_micros * ratio(pools["explained"], pools["cost_micros"])) @ added))


def _wishes(listed: list[Row], changes: Sequence[Change], first_day: date, done: Replays) -> dict[str, _Wish]:
    names = Names((row["cluster"], row["name"]) for row in listed)
    wishes: dict[str, _Wish] = {}
    for number, change in enumerate(changes):
        if isinstance(change, ClusterChange):
            found = [listed[place] for place in names.find(change.clusters or ["*"])]
            over = cache(partial(Setup.then, later=change.setup))
            assuming = cache(partial(Assumptions.then, later=change.assumptions))
            for row in found:
                setup, stated, day = wishes.get(row["cluster"], (AS_IT_IS, USUAL, first_day))
                wishes[row["cluster"]] = _Wish(over(setup), assuming(stated), max(day, change.first_day or day))
            done.reach[number] = Reach(len(found), sum(row["cost_micros"] or 0 for row in found))
    return {cluster: wish for cluster, wish in wishes.items() if wish.setup != AS_IT_IS}


def _for_apps(history: History, run_nos: np.ndarray, scale: Series) -> Series | float:
    if not len(run_nos):
        return 1.0
    places = np.searchsorted(run_nos, history.apps["run_no"]).clip(max=len(run_nos) - 1)
    return np.where(run_nos[places] == history.apps["run_no"], scale[places], 1)


def _pool_changes(history: History, setup: Setup, tried: Sequence[Trial]) -> dict[int, PoolChange]:
    pools, hours = history.pools, history.grid.daily_hours
    costs = np.array([ratio(trial.pool_micros, pools["cost_micros"], 1) for trial in tried])
    today = hours(history.capacity_mb)
    loads = np.array([ratio(today * trial.course.stretch, hours(trial.course.capacity_mb), 1) for trial in tried])
    elastic = bool(setup.max_nodes or setup.idle_minutes)
    return {
        int(pool_id): PoolChange(cost, load.round(9), elastic)
        for pool_id, cost, load in zip(pools["pool_id"], costs.T, loads[:, pools["day"]].T, strict=True)
    }


def _warn(done: Replays, doubts: list[tuple[Row, str]]) -> None:
    names: dict[str, list[str]] = {}
    for about, line in doubts:
        names.setdefault(line, []).append(about["name"] or about["cluster"])
    done.warnings.extend(for_all(names))
