"""The jobs that can be simulated, each with its setup, what it was seen to do, and its best evidence."""

import difflib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import groupby
from operator import itemgetter

import numpy as np
import pyarrow as pa

from cost_core import database, money
from cost_core.errors import InputError
from cost_core.ledger.reader import Reader, per_reader
from cost_core.records import spark_log
from cost_core.whatif import evidence
from cost_core.whatif.cohorts import Cohort, setup_of, with_cohorts
from cost_core.whatif.costing import full_size_costs
from cost_core.whatif.evidence import Curve
from cost_core.whatif.job_names import jobs_of
from cost_core.whatif.job_runs import job_cursor
from cost_core.whatif.runtime.workload import Workload
from cost_core.whatif.setups import DEFAULT_GLUE_VERSION, SMALLEST_GLUE, Setup, kind_of, machine, why_not_for

SIZED_KINDS = ("spark", "cluster")
STEADY_KINDS = ("streaming", "python-shell")
_FAILING = 3  # runs in a row


@dataclass(frozen=True, eq=False)
class Job:
    name: str
    setup: Setup  # of its latest run
    service: str = "glue"
    account: str | None = None
    region: str | None = None
    cohorts: Sequence[Cohort] = ()  # the latest last; none for an event log with no run, or a typed workload
    monthly_runs: int = 0  # in the last 30 days of the data
    curves: Sequence[Callable[[], Curve | None]] = field(default=(), repr=False)  # the best first
    # A worker and the primary of its real cluster, against an on-demand worker with no EBS, as sizes are priced.
    node_factors: tuple[float, float] | None = None

    def price_factor(self, workers: int) -> float:
        worker, primary = self.node_factors or (1, 1)
        return (workers * worker + primary) / (workers + 1)

    @cached_property
    def curve(self) -> Curve | None:
        """A log is read only when this is first asked for."""
        return next(filter(None, (make() for make in self.curves)), None)

    @cached_property
    def successes(self) -> dict[tuple[str, str, int], int]:
        """By `Setup.size`, for the sizes that have any."""
        counts: dict[tuple[str, str, int], int] = {}
        for cohort in self.cohorts:
            if cohort.successes:
                counts[cohort.setup.size] = counts.get(cohort.setup.size, 0) + cohort.successes
        return counts

    @cached_property
    def failures(self) -> dict[tuple[str, str, int], int]:
        """By `Setup.size`, the runs that failed in a row at each size that looks too small.

        A size is cleared by a later success there or on fewer workers. One that has succeeded may fail now and then.
        """
        counts: dict[tuple[str, str, int], int] = {}
        for cohort in self.cohorts:
            size = cohort.setup.size
            if counts and cohort.successes:
                counts = {at: runs for at, runs in counts.items() if at[:2] != size[:2] or at < size}
            if cohort.failures:
                counts[size] = counts.get(size, 0) + cohort.failures
        return {size: runs for size, runs in counts.items() if runs >= (_FAILING if size in self.successes else 1)}

    @cached_property
    def always_full(self) -> bool:
        """Every setup was billed for all of its size."""
        return all(cohort.held_share == 1 for cohort in self.cohorts)

    def has_run_around(self, worker_type: str, workers: int) -> bool:
        """At this size, or on both sides of it."""
        seen = [count for _, name, count in self.successes if name == worker_type]
        return bool(seen) and min(seen) <= workers <= max(seen)

    @property
    def evidence(self) -> str:
        return self.curve.name if self.curve else evidence.HISTORY if self.successes else evidence.NONE

    @property
    def is_typed(self) -> bool:
        return not self.cohorts and self.evidence == evidence.WORKLOAD

    @property
    def held_share(self) -> float:
        return self.cohorts[-1].held_share if self.cohorts else 1

    @property
    def evidence_detail(self) -> str:
        runs, sizes = sum(self.successes.values()), len(self.successes)
        history = f"{runs:,} successful run{'s' * (runs != 1)} at {sizes} size{'s' * (sizes != 1)}"
        return {
            evidence.EVENT_LOG: "A replayed event log" + f", and {history}" * bool(sizes),
            evidence.METRICS: f"Glue's metrics of one run, and {history}",
            evidence.HISTORY: history,
            evidence.WORKLOAD: "A typed-in workload",
            evidence.NONE: "No successful run",
        }[self.evidence]


def typed_job(
    workload: Workload, worker_type: str = "G.1X", readers: int | None = None, region: str | None = None
) -> Job:
    """On the smallest size of a worker or instance type. `readers` is each executor's task slots, if not the usual."""
    if not workload.predict(1).seconds:
        raise InputError("The workload is empty. Give it serial or parallel minutes, or files and their latency.")
    name, on_glue = machine(worker_type).name, kind_of(worker_type) == "spark"
    if on_glue and (reason := why_not_for("spark", name)):
        raise InputError(f"{reason} A typed workload is a batch job.")
    setup = Setup("spark", name, 2, DEFAULT_GLUE_VERSION) if on_glue else Setup("cluster", name, 1)
    curve = partial(evidence.WorkloadCurve, workload, (readers or setup.executor_slots) / setup.executor_vcpu)
    return Job("workload", setup, "glue" if on_glue else "emr", region=region, curves=[curve])


@per_reader
def job_choices(reader: Reader, kinds: tuple[str, ...] = SIZED_KINDS) -> list[str]:
    """The names that are worth offering: the dearest jobs first, then applications known only by a log."""
    costed = reader.slice(("job", "kind")).rows
    names = [row["job"] for row in costed if row["kind"] in kinds and row["runs"] and row["job"]]
    logged = reader.arrow(
        """
        SELECT DISTINCT coalesce(job, app_name) AS name FROM event_logs LEFT JOIN runs USING (run_id)
        WHERE duration_ms > 0 AND task_count > 0 AND app_name NOT NULL AND coalesce(status, 'succeeded') = 'succeeded'
        ORDER BY ALL
        """
    )
    return list(dict.fromkeys([*names, *jobs_of(logged["name"])["job"].to_pylist()]))


def find_jobs(reader: Reader, names: Sequence[str]) -> list[Job]:
    """The jobs with these names, in any letter case. A run's full name finds its job."""
    return require(reader, names, load_jobs(reader, wanted_names(names)))


def wanted_names(names: Sequence[str]) -> tuple[str, ...]:
    return tuple(sorted(set(jobs_of([*names])["job"].to_pylist())))


def require(reader: Reader, names: Sequence[str], found: list[Job]) -> list[Job]:
    """The jobs that were found, if every name has one."""
    known = {job.name.casefold() for job in found}
    for name, job in zip(names, jobs_of([*names])["job"].to_pylist(), strict=True):
        if job.casefold() not in known:
            raise InputError(_why_missing(reader, name, job))
    return found


@per_reader
def load_jobs(reader: Reader, names: tuple[str, ...] | None = None) -> list[Job]:
    """Every job that can be simulated, by name; or those with these names, in any letter case."""
    cursor = job_cursor(reader, names)
    cohorts = cursor.sql(database.read_sql(__file__, "cohorts.sql")).to_arrow_table()
    logs: dict[int | str, list[database.Row]] = defaultdict(list)
    for row in _log_rows(reader, cursor, cohorts, names):
        logs[row["job_no"] or row["name"]].append(row)
    measured = {row["job_no"]: row for row in database.rows(cursor, database.read_sql(__file__, "job_metrics.sql"))}
    factors = _node_factors(reader, cursor) if "cluster" in cohorts["kind"].unique().to_pylist() else {}
    jobs = []
    for job_no, grouped in groupby(with_cohorts(reader.book, cohorts), itemgetter("job_no")):
        rows = list(grouped)
        own, last = [row["cohort"] for row in rows], rows[-1]
        curves: list[Callable[[], Curve | None]] = [
            partial(_log_curve, reader, row, own[-1].setup) for row in logs.pop(job_no, ())
        ]
        if run := measured.get(job_no):
            curves.append(partial(evidence.metrics_curve, run, setup_of(run)))
        place = (last["service"], last["account"], last["region"])
        monthly_runs = sum(row["recent_runs"] for row in rows)
        jobs.append(Job(last["job"], own[-1].setup, *place, own, monthly_runs, curves, factors.get(job_no)))
    return [*jobs, *filter(None, (_lone_job(reader, logs[name]) for name in sorted(logs, key=str)))]


def read_log(reader: Reader, app_id: str | None, attempt: str | None) -> spark_log.SparkLog:
    sql = "SELECT content FROM event_logs WHERE app_id IS NOT DISTINCT FROM ? AND attempt IS NOT DISTINCT FROM ?"
    return spark_log.decode(database.value(reader.cursor(), sql, [app_id, attempt]))


def _log_rows(
    reader: Reader, cursor: database.Connection, cohorts: pa.Table, names: tuple[str, ...] | None
) -> list[database.Row]:
    if not (log_names := _log_names(reader)):
        return []
    cursor.register("sized_jobs", cohorts.select(["job_no"]))
    cursor.register("log_names", log_names)
    return database.rows(cursor, database.read_sql(__file__, "job_logs.sql"), {"names": names and list(names)})


@per_reader
def _log_names(reader: Reader) -> pa.Table:
    return jobs_of(reader.arrow("SELECT DISTINCT app_name FROM event_logs")["app_name"])


def _node_factors(reader: Reader, cursor: database.Connection) -> dict[int, tuple[float, float]]:
    rows = database.rows(cursor, database.read_sql(__file__, "job_clusters.sql"))
    names = ("seconds", "workers", "micros", "primary_micros")
    seconds, workers, micros, primary = (np.array([row[name] for row in rows], float) for name in names)
    plain = full_size_costs(reader.book, [setup_of(row) for row in rows], [row["region"] for row in rows], seconds)
    factors = np.array([(micros - primary) / workers, primary]) / (plain.usd * money.MICROS / (workers + 1))
    return {row["job_no"]: (*own,) for row, own in zip(rows, factors.T.tolist(), strict=True) if np.isfinite(own).all()}


def _log_curve(reader: Reader, row: database.Row, usual: Setup) -> evidence.LogCurve | None:
    """A log in which a Spark job failed counts only if its run is known to have succeeded."""
    log = read_log(reader, row["app_id"], row["attempt"])
    if row["seconds"] is not None:
        return evidence.log_curve(log, setup_of(row), row["seconds"])
    return None if log.failed_job_count else evidence.log_curve(log, usual, None)


def _lone_job(reader: Reader, rows: list[database.Row]) -> Job | None:
    """An application that is known only by its log, as a Glue job with as many task slots."""
    for row in rows:
        if not (log := read_log(reader, row["app_id"], row["attempt"])).failed_job_count:
            setup = SMALLEST_GLUE.with_vcpu(max(log.slots, 1) * log.task_cpus)
            return Job(row["name"], setup, curves=[partial(_log_curve, reader, row, setup)])
    return None


def _why_missing(reader: Reader, name: str, job: str) -> str:
    steady = "SELECT kind FROM workloads WHERE lower(job) = lower($job) AND kind IN ('streaming', 'python-shell')"
    if kinds := reader.rows(steady, {"job": job}):
        what = "streaming" if kinds[0]["kind"] == "streaming" else "Python shell"
        return f"{name!r} is a {what} job. Where its runs state a size, the Job tab and `simulate` price its others."
    if kinds := reader.rows("SELECT DISTINCT kind FROM runs WHERE lower(job) = lower($job)", {"job": job}):
        advice = "Replay its cluster, or import" if kinds[0]["kind"] == "yarn" else "For a Spark job, import"
        return (
            f"{name!r} is not a Glue Spark batch job or an EMR job with a cluster of its own, or its runs state no"
            f" size. {advice} its event log."
        )
    known = [row["job"] for row in reader.rows("SELECT DISTINCT job FROM workloads WHERE job NOT NULL")]
    nearest = difflib.get_close_matches(name, known, 1)
    return f"There is no job {name!r}. " + (f"Did you mean {nearest[0]!r}?" if nearest else "Import its runs first.")
