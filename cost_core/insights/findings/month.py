"""The last 30 days of the ledger: the subjects that spent money, and their charges as arrays."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cost_core import database, money
from cost_core.insights.findings.horizon import LAG_DAYS, QUIET_DAYS, Horizon, load_horizon
from cost_core.ledger.reader import Reader

DAYS = 30
DAY_SECONDS = 86_400
LEAST_MICROS = money.MICROS  # a smaller saving is not worth a row
_MISSED_RUNS = 3
_LATEST_RUNS = 8

_ROWS = """
SELECT micros, subject_no, run_no, coalesce(cluster, '') AS cluster, coalesce(started_ms, 0) AS started_ms,
    seconds, setup, input_bytes::DOUBLE AS input_bytes, coalesce(attempt > 0, false) AS retry,
    coalesce(status = 'succeeded', false) AS succeeded, coalesce(status IN ('failed', 'timeout'), false) AS failed,
    coalesce(status = 'timeout', false) AS timed_out
FROM month_rows ORDER BY subject_no, started_ms, run_no, cluster
"""
_PART = """
SELECT place, sum(micros)::BIGINT AS micros
FROM (SELECT * REPLACE (coalesce(cluster, '') AS cluster) FROM month_charges)
JOIN whole USING (subject_no, run_no, cluster) GROUP BY place
"""
# Idle money that runs carry is still a workload of the cluster's own, so it has the cluster's owner.
_OWNERS = """
SELECT cluster, list(team ORDER BY micros DESC, team) AS teams
FROM (
    SELECT cluster, team, sum(cost_micros) AS micros FROM ledger
    WHERE day BETWEEN $first_day AND $last_day AND kind IN ('idle', 'cluster') AND cluster NOT NULL GROUP BY ALL
)
GROUP BY cluster
"""


class Subject(msgspec.Struct, frozen=True, gc=False):
    """A job, an endpoint, a fleet of clusters, or the idle money of one. Figures are for the month."""

    service: str
    kind: str
    job: str
    account: str | None
    region: str | None
    cluster: str | None
    resource: str | None
    teams: list[str]  # the largest share first
    first_day: date
    last_day: date
    cost_micros: int
    start: int = 0
    stop: int = 0
    runs: int = 0
    successes: int = 0
    failures: int = 0
    usual_seconds: float | None = None  # the median of successful runs
    longest_seconds: float = 0  # of successful runs
    longest_unfinished_seconds: float = 0
    most_input_bytes: int | None = None
    gap_seconds: float | None = None  # between starts, on average
    name: str | None = None  # as AWS has it. This and the rest are of its latest run
    stated_region: str | None = None  # None where prices had to assume one
    timeout_minutes: int | None = None
    running: bool = False
    environment: str | None = None
    charged_until: date = date.min  # its last day, or that of money for it that the bill has and no run explains

    @property
    def rows(self) -> np.ndarray:
        return np.arange(self.start, self.stop)

    def is_up(self, horizon: Horizon) -> bool:
        """For what is paid for around the clock: it has neither stopped nor been lost from sight."""
        if self.runs and not self.running:
            return (horizon.last_day - self.charged_until).days <= LAG_DAYS
        return horizon.still_exists(self.charged_until, has_records=self.runs > 0)

    def is_at(self, account: str | None, region: str | None) -> bool:
        """An account or region that is not stated matches any."""
        return (None in (account, self.account) or account == self.account) and region in (None, self.region)


@dataclass(frozen=True, eq=False)
class Month:
    """The arrays have an entry for each run, by subject and then by time, and for money with no run (run 0)."""

    reader: Reader
    first_day: date
    last_day: date
    horizon: Horizon
    subjects: list[Subject]  # those that have not ended
    places: pa.Table  # the subject of each workload's money
    clusters: pa.Array
    micros: np.ndarray
    subject_no: np.ndarray
    run_no: np.ndarray
    started_ms: np.ndarray
    seconds: np.ndarray
    setup: np.ndarray  # equal for runs with the same size, version and class
    input_bytes: np.ndarray
    retry: np.ndarray
    succeeded: np.ndarray
    failed: np.ndarray
    timed_out: np.ndarray

    @property
    def period(self) -> dict[str, date]:
        return {"first_day": self.first_day, "last_day": self.last_day}

    def part(self, seen_by: Reader) -> Month:
        """The same rows with only the money that another reader sees. Subjects are those that keep some."""
        cursor = seen_by.cursor()
        cursor.register("month_places", self.places)
        _run(cursor, "month_charges", self.period)
        keys = {"subject_no": self.subject_no, "run_no": self.run_no, "cluster": self.clusters}
        cursor.register("whole", pa.table(keys | {"place": np.arange(len(self.micros))}))
        found, micros = cursor.sql(_PART).to_arrow_table(), np.zeros_like(self.micros)
        micros[found["place"].to_numpy()] = found["micros"].to_numpy()
        edges = np.concatenate([[0], micros.cumsum()])
        costs = edges[[each.stop for each in self.subjects]] - edges[[each.start for each in self.subjects]]
        pairs = zip(self.subjects, costs.tolist(), strict=True)
        subjects = [msgspec.structs.replace(subject, cost_micros=cost) for subject, cost in pairs if cost]
        return replace(self, subjects=subjects, micros=micros)

    def of_kind(self, *kinds: str) -> Iterator[Subject]:
        return (subject for subject in self.subjects if subject.kind in kinds)

    def runs(self, subject: Subject) -> np.ndarray:
        return subject.start + np.flatnonzero(self.run_no[subject.start : subject.stop])

    def current_runs(self, subject: Subject) -> np.ndarray:
        """Runs on the latest setup. What an earlier one wasted has been saved already."""
        rows = self.runs(subject)
        return rows[self.setup[rows] == self.setup[subject.stop - 1]]

    def latest_gap_seconds(self, subject: Subject) -> float:
        """Between the starts of its last few runs, which show today's schedule. It needs two runs."""
        return float(np.median(np.diff(self.started_ms[self.runs(subject)[-_LATEST_RUNS:]]))) / 1000

    def on_clusters(self, clusters: Iterable[str]) -> np.ndarray:
        return np.concatenate([self._by_cluster.get(cluster, np.empty(0, int)) for cluster in clusters])

    def cost(self, rows: np.ndarray) -> int:
        return int(self.micros[rows].sum())

    def mean_share(self, rows: np.ndarray, shares: np.ndarray) -> float:
        """The share of these rows' money, given the share of each."""
        return float(self.micros[rows] @ shares) / max(self.cost(rows), 1)

    def run_table(self, rows: np.ndarray) -> pa.Table:
        """These rows' runs, to join in a query."""
        return pa.table({"run_no": self.run_no[rows]})

    def by_run(self, table: pa.Table, column: str) -> np.ndarray:
        """A column of a table that has `run_no`, lined up with the arrays. NaN where a run is not in it."""
        places = pc.index_in(pa.array(self.run_no), table["run_no"].combine_chunks())
        return table[column].cast(pa.float64()).take(places).to_numpy()

    def definition(self, subject: Subject) -> database.Row:
        """A Glue job's latest definition, which is empty when it is not known."""
        found = self._definitions.get(subject.name, []) if subject.service == "glue" else []
        return next((row for row in found if subject.is_at(row["account"], row["region"])), {})

    @cached_property
    def _definitions(self) -> dict[str | None, list[database.Row]]:
        named = defaultdict(list)
        sql = "SELECT name, account, region, timeout_minutes, bookmarks, metrics_enabled FROM glue_jobs"
        for row in self.reader.arrow(f"{sql} ORDER BY observed_ms DESC").to_pylist():
            named[row["name"]].append(row)
        return named

    @cached_property
    def owners(self) -> dict[str, list[str]]:
        """The teams that own each cluster and application, whichever teams carry its idle cost."""
        return {
            row["cluster"]: row["teams"]
            for row in self.reader.with_policy(idle="owner").arrow(_OWNERS, self.period).to_pylist()
        }

    @cached_property
    def _by_cluster(self) -> dict[str, np.ndarray]:
        coded = self.clusters.dictionary_encode()
        codes = coded.indices.to_numpy()
        parts = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
        return dict(zip(coded.dictionary.to_pylist(), parts, strict=False))


def load_month(reader: Reader, last_day: date) -> Month:
    first_day, cursor = last_day - timedelta(days=DAYS - 1), reader.cursor()
    for step in ("month_places", "month_charges", "month_rows"):
        _run(cursor, step, {"first_day": first_day, "last_day": last_day})
    places = cursor.sql("SELECT workload_id, idle, subject_no, cluster FROM month_places").to_arrow_table()
    values = {"first_day": first_day, "least_micros": LEAST_MICROS}
    listed = cursor.sql(database.read_sql(__file__, "subjects.sql"), params=values).to_arrow_table()
    subjects = map(Subject, *(listed[name].to_pylist() for name in Subject.__struct_fields__), strict=True)
    rows = cursor.sql(_ROWS).to_arrow_table()
    arrays = {name: rows[name].to_numpy() for name in rows.column_names if name != "cluster"}
    horizon = load_horizon(reader, first_day, last_day)
    going = [subject for subject in subjects if not _has_ended(subject, horizon)]
    return Month(reader, first_day, last_day, horizon, going, places, rows["cluster"].combine_chunks(), **arrays)


def _run(cursor: database.Connection, step: str, period: dict[str, date]) -> None:
    database.run_script(cursor, database.read_sql(__file__, f"{step}.sql"), period)


def _has_ended(subject: Subject, horizon: Horizon) -> bool:
    """A job that has missed several of its usual runs has nothing left to save."""
    if subject.kind == "dev-endpoint" or (subject.running and not subject.gap_seconds):
        return not subject.is_up(horizon)
    if not subject.gap_seconds or (subject.running and subject.is_up(horizon)):
        return False
    quiet_days = (horizon.last_day - subject.last_day).days
    return quiet_days > max(QUIET_DAYS, _MISSED_RUNS * subject.gap_seconds / DAY_SECONDS)
