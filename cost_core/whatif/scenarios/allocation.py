"""How each team's charge moves when usage and clusters change, by the ledger's rules for idle money.

Only differences are worked out, from the ledger's own amounts, so whatever a scenario leaves alone stays exact.
"""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa

from cost_core import database
from cost_core.ledger.reader import Reader
from cost_core.whatif.cluster.timeline import Series, ratio
from cost_core.whatif.scenarios.clusters import Replays
from cost_core.whatif.scenarios.factors import CASES, Factors
from cost_core.whatif.scenarios.idle_owners import idle_owners

_POOLS = """
SELECT pool_id, used_micros::DOUBLE AS used, idle_micros::DOUBLE AS idle, held / capacity AS fullness,
    meter = 'cluster' AND weight IS DISTINCT FROM 'cost' AS fixed
FROM pools WHERE day BETWEEN $first_day AND $last_day AND pool_id IN (SELECT pool_id FROM wanted)
UNION ALL SELECT 0, 0, 0, NULL, false
ORDER BY pool_id
"""
_PERCENT_SEEN = "sum(team_percent) OVER (PARTITION BY ledger.pool_id, ledger.workload_id, ledger.run_no, ledger.status)"
_NOTHING_LEFT = 1e-6  # of a pool's usage: less is the rounding of shares

Columns = dict[str, np.ndarray]


@dataclass(frozen=True)
class Moves:
    """Unrounded micro-dollars."""

    by_team: dict[str, Series]  # for each case
    to_idle: float  # usage that left a cluster whose size stays
    from_idle: float  # more usage that such a cluster takes at no cost
    with_life: float  # what auto-terminating clusters add by ending later; below 0 when they end sooner
    overfull: bool  # such a cluster would be asked for more than it has
    unpredicted_micros: int  # of Glue runs that were to change, and that the simulator has no answer for


@dataclass(frozen=True)
class _Pools:
    """Arrays by case and pool."""

    growth: Series  # of its runs' usage
    price: Series
    used: Series
    idle: Series
    freed: Series
    with_life: float
    overfull: bool


def team_moves(reader: Reader, factors: Factors, replays: Replays, first_day: date, last_day: date) -> Moves:
    period = {"first_day": first_day, "last_day": last_day}
    sql = database.read_sql(__file__, "shares.sql").replace(
        "$percent_seen", "100" if reader.sees_everything else _PERCENT_SEEN
    )
    replayed = pa.table({"pool_id": pa.array([*replays.pools, *replays.lives], pa.int64())})
    found = reader.arrow(sql, period, factors=factors.workloads, reruns=factors.runs, replayed=replayed)
    shares = {name: found[name].to_numpy() for name in found.column_names if name != "team"}
    listed = reader.arrow(_POOLS, period, wanted=found.select(["pool_id"]))
    pools = {name: listed[name].to_numpy() for name in listed.column_names}
    pool_of = np.searchsorted(pools["pool_id"], shares["pool_id"])
    after = _pools_after(pools, shares, pool_of, replays)

    spread = reader.idle == "spread"
    moves = _share_moves(pools, after, shares, pool_of, spread)
    teams = found["team"].combine_chunks().dictionary_encode()
    by_team: dict[str, Series] = defaultdict(lambda: np.zeros(len(CASES)))
    by_team.update(
        zip(teams.dictionary.to_pylist(), _sums(moves, teams.indices.to_numpy(), len(teams.dictionary)).T, strict=True)
    )

    # Idle money that no row of the ledger can carry: the last application has gone, or there was none idle before.
    homeless = after.idle * ((pools["used"] > 0) & (after.used == 0) if spread else pools["idle"] == 0)
    amounts = {int(pools["pool_id"][place]): homeless[:, place] for place in np.flatnonzero(homeless.any(axis=0))}
    for pool_id, team, share in idle_owners(reader, list(amounts)):
        by_team[team] = by_team[team] + amounts[pool_id] * share
    freed = after.freed[0]
    idled = (freed[freed > 0].sum(), -freed[freed < 0].sum())
    return Moves(dict(by_team), *idled, after.with_life, after.overfull, int(shares["unpredicted"].sum()))


def _pools_after(pools: Columns, shares: Columns, pool_of: np.ndarray, replays: Replays) -> _Pools:
    count, used, idle, fixed = len(pools["pool_id"]), pools["used"], pools["idle"], pools["fixed"]
    growth = 1 + ratio(_sums(_cases(shares, "whole"), pool_of, count), used)
    growth[growth < _NOTHING_LEFT] = 0
    price, load, elastic = np.ones_like(growth), np.ones_like(growth), np.zeros(count, bool)
    life = np.ones_like(growth)
    for place, pool_id in enumerate(pools["pool_id"].tolist()):
        if change := replays.pools.get(pool_id):
            price[:, place], load[:, place], elastic[place] = change.cost, change.load, change.elastic
        life[:, place] = replays.lives.get(pool_id, 1)

    def cluster_used(scale: Series) -> Series:
        """With its capacity unknown, a cluster is wholly used for as long as anything runs."""
        share = np.where(scale > 0, np.fmin(1, scale * pools["fullness"]), 0)
        return price * np.where((scale == 1) | (used == 0), used, (used + idle) * share)

    new_used = np.where(fixed, life * cluster_used(ratio(growth * load, life)), used * growth * price)
    warmth = 1 + ratio(_sums(_cases(shares, "idle"), pool_of, count), np.bincount(pool_of, shares["idle"], count))
    new_idle = np.where(fixed, (used + idle) * price * life - new_used, idle * warmth)
    with_life = (used + idle) * price * (life - 1) * fixed
    # Of the usage that leaves or comes, the part that a shorter or longer life does not account for.
    left = cluster_used(load) - new_used
    freed = np.clip(left + with_life, left.clip(max=0), left.clip(min=0)) * (fixed & ~elastic)
    overfull = fixed & (growth[0] > 1) & (growth[0] * load[0] * pools["fullness"] > life[0] + _NOTHING_LEFT)
    return _Pools(growth, price, new_used, new_idle, freed, with_life[0].sum(), bool(overfull.any()))


def _share_moves(pools: Columns, after: _Pools, shares: Columns, pool_of: np.ndarray, spread: bool) -> Series:
    """What each row of `shares.sql` gains, by case."""
    rate = np.where(pools["used"] == 0, 1, ratio(after.used, pools["used"] * after.growth))
    used = (shares["used"] + _cases(shares, "used")) * rate[:, pool_of]
    idle = shares["idle"] * ratio(after.idle, pools["idle"], 1)[:, pool_of]
    if spread:
        reshared = _sums(abs(_cases(shares, "used")), pool_of, len(pools["used"])) > 0
        reshared = (reshared | (after.idle != pools["idle"])) & (pools["used"] > 0)
        idle = np.where(
            reshared[:, pool_of] & shares["of_runs"], used * ratio(after.idle, after.used)[:, pool_of], idle
        )
    unmatched = (shares["unmatched"] + _cases(shares, "unmatched")) * after.price[:, pool_of]
    return (used - shares["used"]) + (idle - shares["idle"]) + (unmatched - shares["unmatched"])


def _cases(shares: Columns, name: str) -> Series:
    return np.array([shares[f"{name}_{case}"] for case in CASES])


def _sums(by_case: Series, keys: np.ndarray, count: int) -> Series:
    return np.array([np.bincount(keys, amounts, count) for amounts in by_case], float)
