"""EMR clusters grouped by name, so that one that is started every night is one fleet, with what they would cost."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import numpy as np

from cost_core import database, times
from cost_core.insights.findings.horizon import QUIET_DAYS
from cost_core.insights.findings.month import Month, Subject
from cost_core.insights.findings.resizes import first_at_present_size
from cost_core.whatif.cluster.history import History, list_clusters
from cost_core.whatif.cluster.setup import Assumed, Luck, Setup
from cost_core.whatif.cluster.simulation import as_it_ran
from cost_core.whatif.cluster.trials import try_setup, with_luck
from cost_core.whatif.cluster.waits import waits_of
from cost_core.whatif.job_names import jobs_of

_PAUSE_MS = 3_600_000
_SAMPLE = 3
_SLIVER = 0.1


@dataclass(frozen=True, eq=False)
class Fleet:
    """Its figures are for the days since it was last made smaller. Its rows are for the whole month."""

    subject: Subject
    clusters: list[database.Row]  # of `list_clusters` and their last day's in `fleets.sql`, dearest first
    days: list[database.Row]  # of `fleets.sql`
    resized_on: date | None
    rows: np.ndarray
    idle_rows: np.ndarray
    cost_micros: int
    idle_micros: int
    recent_idle_share: float  # in its last week

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(row["cluster"] for row in self.clusters)

    @property
    def latest(self) -> database.Row:
        return max(self.clusters, key=lambda row: row["last_day"])

    @property
    def sample(self) -> list[database.Row]:
        """The clusters to replay: all of a few, else some from across the range of costs."""
        able = [row for row in self.clusters if not row["problem"]]
        return able if len(able) <= _SAMPLE else able[len(able) // (2 * _SAMPLE) :: -(-len(able) // _SAMPLE)]

    def hours(self, which: str) -> float:
        return _sum(self.days, f"{which}_hours")


class Replayed(NamedTuple):
    micros: int
    node_steps: float
    wait_seconds: float  # added to when they finish, that 95% of applications stay within


def load_fleets(month: Month) -> list[Fleet]:
    """Those that still run, and that the reader's teams own."""
    reader = month.reader
    if not reader.rows("SELECT 1 FROM workloads WHERE service = 'emr' AND cluster NOT NULL LIMIT 1"):
        return []
    listed = [row for row in list_clusters(reader, month.first_day, month.last_day).rows if row["cost_micros"]]
    days = defaultdict(list)
    for day in reader.arrow(database.read_sql(__file__, "fleets.sql"), month.period).to_pylist():
        days[day["cluster"]].append(day)
    idle = {subject.cluster: subject for subject in month.of_kind("idle")}
    named = jobs_of([row["name"] or row["cluster"] for row in listed]).to_pydict()
    jobs = dict(zip(named["name"], named["job"], strict=True))
    grouped: dict[tuple, list[database.Row]] = defaultdict(list)
    for row in listed:
        own = days[cluster := row["cluster"]]
        with_nodes = [day for day in own if day["instance_types"] is not None]
        if with_nodes or cluster in idle:
            last = (with_nodes or own)[-1]
            last_day = max((day["day"] for day in own if day["cost_micros"]), default=last["day"])
            alive = last["alive"] and month.horizon.still_exists(last_day)
            account = last["account"] if with_nodes else idle[cluster].account
            facts = last | row | {"last_day": last_day, "alive": alive, "days": own}
            grouped[jobs[row["name"] or cluster], account, row["region"]].append(facts)
    going = {place: _not_shut_down(clusters) for place, clusters in grouped.items()}
    return [
        _fleet(month, place, clusters, teams, idle)
        for place, clusters in going.items()
        if any(row["alive"] or (month.last_day - row["last_day"]).days <= QUIET_DAYS for row in clusters)
        and (teams := _owners(month, clusters))
    ]


def _not_shut_down(clusters: list[database.Row]) -> list[database.Row]:
    """A cluster of over a day that ended with no successor is gone, unless its name has come back after a pause."""
    if not (known := [row for row in clusters if row["created_ms"] is not None]):
        return clusters
    last_start_ms = max(row["created_ms"] for row in known)
    if any(not row["alive"] and row["until_ms"] + _PAUSE_MS < last_start_ms for row in known):
        return clusters
    return [row for row in clusters if row["alive"] or (row["until_ms"] or 0) <= last_start_ms + times.DAY_MS]


def _owners(month: Month, clusters: list[database.Row]) -> list[str] | None:
    """A cluster with no idle time has no charge of its own to name an owner. It goes to the teams that it served."""
    for row in sorted(clusters, key=lambda row: row["last_day"], reverse=True):
        if teams := month.owners.get(row["cluster"]):
            return teams
    if clusters[0]["problem"] or clusters[0]["idle_micros"]:
        return None
    sql = "SELECT team FROM ledger WHERE cluster = $cluster AND day >= $day GROUP BY ALL ORDER BY sum(cost_micros) DESC"
    return [row["team"] for row in month.reader.rows(sql, {"cluster": clusters[0]["cluster"], "day": month.first_day})]


def _fleet(
    month: Month, place: tuple, clusters: list[database.Row], teams: list[str], idle: dict[str | None, Subject]
) -> Fleet:
    whole = [day for row in clusters for day in row["days"]]
    resized_on = _resized_on(whole)
    since = resized_on or month.first_day
    # A replay needs nodes in its days.
    clusters = [row for row in clusters if row["day"] >= since]
    whole = [day for row in clusters for day in row["days"]]
    days = [day for day in whole if day["day"] >= since]
    rows = month.on_clusters(row["cluster"] for row in clusters)
    idle_rows = np.array([n for row in clusters if row["cluster"] in idle for n in idle[row["cluster"]].rows], int)
    latest = max(clusters, key=lambda row: row["last_day"])
    job, account, region = place
    subject = Subject(
        *("emr", "fleet", job, account, region, latest["cluster"], None, teams, month.first_day, latest["last_day"]),
        month.cost(rows),
        stated_region=region,
    )
    # The reader may see only a part of each day's money.
    cost_micros, idle_micros = (
        round(month.cost(own) * _sum(days, name) / (_sum(whole, name) or 1))
        for own, name in ((rows, "cost_micros"), (idle_rows, "idle_micros"))
    )
    week = [day for day in days if (month.last_day - day["day"]).days < 7]
    recent_idle_share = _sum(week, "idle_micros") / week_micros if (week_micros := _sum(week, "cost_micros")) else 1
    return Fleet(subject, clusters, days, resized_on, rows, idle_rows, cost_micros, idle_micros, recent_idle_share)


def _resized_on(days: list[database.Row]) -> date | None:
    """A size is the price of the nodes for the time that they were up, so a cheaper type or market is a fall too."""
    micros, alive_ms = Counter[date](), Counter[date]()
    for row in days:
        if row["node_micros"] and row["alive_ms"] and row["cost_micros"]:
            micros[row["day"]] += row["node_micros"]
            alive_ms[row["day"]] += row["alive_ms"]
    # A cluster has few nodes as it starts and ends, so a sliver of a day says nothing.
    least_ms = max(alive_ms.values(), default=0) * _SLIVER
    dates = sorted(day for day in micros if alive_ms[day] >= least_ms)
    first = first_at_present_size([micros[day] / alive_ms[day] for day in dates])
    return dates[first] if first else None


def _sum(days: list[database.Row], name: str) -> float:
    return sum(day[name] or 0 for day in days)


def replay(month: Month, histories: Sequence[History], setup: Setup) -> Replayed:
    """A cautious replay: Graviton is slower than assumed, and Spot's discount smaller."""
    micros, node_steps, wait_seconds = 0, 0.0, 0.0
    for history in histories:
        dear = with_luck(month.reader, history, setup, Assumed(), Luck.DEAR)
        speed = dear.relative_speed if setup.graviton else 1
        assumed = Assumed(spot_discount_percent=dear.spot_discount_percent, relative_speed=speed)
        trial = try_setup(month.reader, history, setup, assumed, history.today_mb)
        micros += int(trial.pool_micros.sum())
        node_steps += float(trial.course.workers.sum())
        wait_seconds = max(wait_seconds, waits_of(trial.course, beyond=as_it_ran(history)).p95_wait_seconds or 0)
    return Replayed(micros, node_steps, wait_seconds)
