"""EMR clusters grouped by name, so that one that is started every night is one fleet, with what they would cost."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cost_core import database
from cost_core.insights.findings.month import Month, Subject
from cost_core.whatif.cluster.history import History, list_clusters
from cost_core.whatif.cluster.setup import Assumed, Luck, Setup
from cost_core.whatif.cluster.simulation import as_it_ran
from cost_core.whatif.cluster.trials import try_setup, with_luck
from cost_core.whatif.cluster.waits import waits_of
from cost_core.whatif.job_names import jobs_of

_GONE_AFTER_DAYS = 7
_SAMPLE = 3


@dataclass(frozen=True, eq=False)
class Fleet:
    subject: Subject
    clusters: list[database.Row]  # of `list_clusters` and `fleets.sql`, dearest first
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
        return sum(row.get(f"{which}_hours", 0) for row in self.clusters)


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
    nodes = {row["cluster"]: row for row in reader.rows(database.read_sql(__file__, "fleets.sql"), month.period)}
    idle = {subject.cluster: subject for subject in month.of_kind("idle")}
    named = jobs_of([row["name"] or row["cluster"] for row in listed]).to_pydict()
    jobs = dict(zip(named["name"], named["job"], strict=True))
    grouped: dict[tuple, list[database.Row]] = defaultdict(list)
    for row in listed:
        if (cluster := row["cluster"]) in nodes or cluster in idle:
            facts = row | (nodes.get(cluster) or {"account": idle[cluster].account, "last_day": idle[cluster].last_day})
            grouped[jobs[row["name"] or cluster], facts["account"], row["region"]].append(facts)
    return [
        _fleet(month, place, clusters, teams, [idle[row["cluster"]] for row in clusters if row["cluster"] in idle])
        for place, clusters in grouped.items()
        if any(row.get("alive") or (month.last_day - row["last_day"]).days <= _GONE_AFTER_DAYS for row in clusters)
        and (teams := _owners(month, clusters))
    ]


def _owners(month: Month, clusters: list[database.Row]) -> list[str] | None:
    """A cluster with no idle time has no charge of its own to name an owner. It goes to the teams that it served."""
    for row in sorted(clusters, key=lambda row: row["last_day"], reverse=True):
        if teams := month.owners.get(row["cluster"]):
            return teams
    if clusters[0]["problem"] or clusters[0]["idle_micros"]:
        return None
    sql = "SELECT team FROM ledger WHERE cluster = $cluster AND day >= $day GROUP BY ALL ORDER BY sum(cost_micros) DESC"
    return [row["team"] for row in month.reader.rows(sql, {"cluster": clusters[0]["cluster"], "day": month.first_day})]


def _fleet(month: Month, place: tuple, clusters: list[database.Row], teams: list[str], idle: list[Subject]) -> Fleet:
    rows = month.on_clusters(row["cluster"] for row in clusters)
    idle_rows = np.array([row for subject in idle for row in subject.rows], int)
    latest = max(clusters, key=lambda row: row["last_day"])
    (job, account, region), cost_micros = place, month.cost(rows)
    subject = Subject(
        *("emr", "fleet", job, account, region, latest["cluster"], None, teams, month.first_day, latest["last_day"]),
        cost_micros,
        stated_region=region,
    )
    week_micros, week_idle_micros = (sum(row.get(name) or 0 for row in clusters) for name in ("week", "week_idle"))
    recent_idle_share = week_idle_micros / week_micros if week_micros else 1
    return Fleet(subject, clusters, rows, idle_rows, cost_micros, month.cost(idle_rows), recent_idle_share)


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
