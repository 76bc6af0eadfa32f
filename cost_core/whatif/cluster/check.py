"""The replay's error on a cluster's own history.

A replay with no change equals the ledger by construction, which proves nothing. These checks can fail.
"""

from dataclasses import dataclass, fields
from datetime import date

import numpy as np

from cost_core.ledger.reader import Reader, per_reader
from cost_core.report_table import Table
from cost_core.whatif.cluster.costing import listed_daily_usd
from cost_core.whatif.cluster.history import History, history_of
from cost_core.whatif.cluster.setup import MOST_NODES, USUAL, Assumed, Assumptions, Setup
from cost_core.whatif.cluster.simulation import as_it_ran, simulate
from cost_core.whatif.cluster.waits import waits_of


@dataclass(frozen=True)
class Check:
    """An error of 0.1 is 10% too high. A figure is None where the cluster's history cannot give it."""

    billed_days: int
    list_price_error: float | None  # of its nodes at the price book's rates, against the bill
    day_cost_error: float | None  # absolute: each billed day, predicted from its nodes and the other days' bills
    applications: int
    falsely_delayed: int | None  # applications that the replay makes wait on the nodes that really ran them
    false_p95_wait_seconds: float | None
    least_nodes: int | None
    most_nodes: int | None
    scaling_error: float | None  # in node-hours, of managed scaling between those two

    def table(self) -> Table:
        names = tuple(each.name for each in fields(self))
        return Table(names, [{name: getattr(self, name) for name in names}])

    def sentences(self) -> list[str]:
        return [self._cost(), self._waits(), *([] if self.scaling_error is None else [self._scaling()])]

    def _cost(self) -> str:
        if self.list_price_error is None:
            return "Cost is not checked: no day of this cluster has a bill."
        listed = f"The price book alone is {_against(self.list_price_error)} its bill."
        if self.day_cost_error is None:
            return f"{listed} One billed day is too few to check the discount that the replay carries over."
        return (
            f"Each of {self.billed_days:,} billed days, predicted from its nodes and the other days' bills, is off by "
            f"{self.day_cost_error:.1%} on average. {listed}"
        )

    def _waits(self) -> str:
        if self.falsely_delayed is None:
            return "Waits are not checked: there is no YARN data."
        return (
            f"On the nodes that really ran them, the replay delays {self.falsely_delayed:,} of {self.applications:,} "
            "applications by over a minute, where none should be. A wait that it misses cannot be seen."
        )

    def _scaling(self) -> str:
        return (
            f"It really ran {self.least_nodes:,} to {self.most_nodes:,} nodes. Replayed with managed scaling between "
            f"those, its node-hours are {_against(self.scaling_error or 0)} the real ones. If it uses "
            "managed scaling today, that is the replay's error, and no saving."
        )


@per_reader
def check_cluster(reader: Reader, cluster: str, first_day: date, last_day: date, stated: Assumptions = USUAL) -> Check:
    history = history_of(reader, cluster, first_day, last_day)
    waits = waits_of(as_it_ran(history))
    false_waits = (len(history.app_mb), waits.delayed, waits.p95_wait_seconds)
    return Check(*_costs(reader, history), *false_waits, *_scaling(history, stated.with_defaults()))


def _costs(reader: Reader, history: History) -> tuple[int, float | None, float | None]:
    pools, days, listed = history.pools, history.grid.day_count, listed_daily_usd(reader, history)
    paid = np.bincount(pools["day"], pools["cost_micros"], days) / 1e6
    billed = (np.bincount(pools["day"], ~pools["billed"], days) == 0) & (paid > 0) & (listed > 0)
    paid, listed = paid[billed], listed[billed]
    if not paid.size:
        return 0, None, None
    list_error = round(float(listed.sum() / paid.sum() - 1), 4)
    if paid.size == 1:
        return 1, list_error, None
    predicted = listed * (paid.sum() - paid) / (listed.sum() - listed)
    return paid.size, list_error, round(float(abs(predicted - paid).sum() / paid.sum()), 4)


def _scaling(history: History, assumed: Assumed) -> tuple[int | None, int | None, float | None]:
    """Only for a cluster whose size moved. The odd minute in which a node was replaced is no move."""
    nodes = history.workers[(history.up >= 1) & ~history.unwatched]
    least, most = np.percentile(nodes, (1, 99)).round().astype(int).tolist() if nodes.size else (0, 0)
    if history.about["auto_terminate"] or not 0 < least < most <= MOST_NODES:
        return None, None, None
    scaled = simulate(history, history.groups, Setup(min_nodes=least, max_nodes=most), assumed, history.today_mb)
    return least, most, round(float(scaled.workers.sum() / history.workers.sum() - 1), 4)


def _against(error: float) -> str:
    return "within 0.1% of" if abs(error) < 0.001 else f"{abs(error):.1%} {'above' if error > 0 else 'below'}"
