"""Things that are paid for while nobody uses them: endpoints, sessions, crawlers, streams and warm pools."""

import math
from collections.abc import Iterator

import msgspec
import numpy as np

from cost_core import money
from cost_core.insights.findings import actions
from cost_core.insights.findings.claims import Claim
from cost_core.insights.findings.horizon import QUIET_DAYS
from cost_core.insights.findings.month import DAY_SECONDS, LEAST_MICROS, Month, Subject
from cost_core.insights.findings.wording import count, duration
from cost_core.pricing import quotes

_SESSION_IDLE_MINUTES = 30
_WORKING_DAY_SECONDS = 8 * 3600
_CRAWLS_A_DAY = 4
_SHORT_CRAWL_SECONDS = 300
_ALWAYS_ON = 0.8
_LONGEST_BATCH_SECONDS = 7 * DAY_SECONDS
_LITTLE_USED = 0.35
_AIM_UTILISATION = 0.7
_WARM_IDLE_SHARE = 0.2

_STREAMS = """
WITH streams AS (FROM runs SEMI JOIN asked USING (run_no)),
points AS (
    SELECT run_no, name, at_ms, value FROM metrics JOIN (SELECT run_no, run_id FROM streams) USING (run_id)
    UNION ALL
    SELECT run_no, metric.name, at_ms, value FROM metrics AS metric
    JOIN streams ON metric.run_id IS NULL AND job_name = streams.name AND at_ms BETWEEN started_ms AND until_ms
)
SELECT run_no, workers, worker_type, glue_version, coalesce(
    quantile_cont(value, 0.95) FILTER (name = 'worker_utilization'),
    quantile_cont(value, 0.95) FILTER (name = 'needed_executors') / nullif(workers - 1, 0),
    quantile_cont(value, 0.95) FILTER (name = 'cpu')
) AS busy
FROM (SELECT * EXCLUDE (name) FROM streams) JOIN points USING (run_no)
WHERE at_ms >= epoch_ms($first_day::DATE) AND worker_type NOT NULL
GROUP BY run_no, workers, worker_type, glue_version HAVING busy NOT NULL AND workers > 1
"""
_LISTED_ENDPOINTS = """
WITH listed AS (SELECT run_no, name, account, region FROM runs WHERE kind = 'dev-endpoint' AND status = 'running')
SELECT name, account, region, min(day) AS first_day, max(day) AS last_day, list(DISTINCT team ORDER BY team) AS teams,
    sum(cost_micros) >= $least_micros AS had_cost
FROM listed JOIN (SELECT run_no, day, team, cost_micros FROM ledger WHERE kind = 'dev-endpoint') USING (run_no)
GROUP BY name, account, region HAVING NOT had_cost OR max(day) >= $first_day ORDER BY ALL
"""


def dev_endpoints(month: Month) -> Iterator[Claim]:
    for subject in month.of_kind("dev-endpoint"):
        evidence = (
            f"It cost {money.dollars(subject.cost_micros)} from {subject.first_day} to {subject.last_day}."
            " A dev endpoint is billed for as long as it exists, used or not."
        )
        if subject.name:
            change, command = _delete_endpoint(subject)
        else:
            change = "The bill does not name the endpoints. List them, and delete each with delete-dev-endpoint."
            command = "aws glue list-dev-endpoints"
        yield Claim("dev-endpoint", subject, subject.rows, 1, evidence, change, command)


def uncosted_endpoints(month: Month) -> Iterator[Claim]:
    """Those that may still exist: last seen some time ago, or in a listing, which does not say when it was made."""
    if not month.reader.rows("SELECT 1 FROM workloads WHERE kind = 'dev-endpoint' LIMIT 1"):
        return
    costed = {subject.name for subject in month.of_kind("dev-endpoint")}
    values = {"least_micros": LEAST_MICROS, "first_day": month.first_day}
    for row in month.reader.arrow(_LISTED_ENDPOINTS, values).to_pylist():
        deleted = row.pop("had_cost") and month.horizon.left_the_bill(row["last_day"])
        if (name := row["name"]) not in costed and not deleted:
            subject = Subject(
                *("glue", "dev-endpoint", name),
                cluster=None,
                resource=name,
                cost_micros=0,
                stated_region=row["region"],
                **row,
            )
            evidence = (
                f"It existed when it was listed, and is billed until it is deleted. Its cost after {subject.last_day}"
                " is not known: import a bill, or run `sparkcost collect`."
            )
            yield Claim("dev-endpoint", subject, subject.rows, None, evidence, *_delete_endpoint(subject))


def _delete_endpoint(subject: Subject) -> tuple[str, str]:
    change = "Delete the endpoint, and develop in interactive sessions, which stop when idle."
    return change, actions.aws(subject, "glue delete-dev-endpoint", endpoint_name=subject.name)


def idle_sessions(month: Month) -> Iterator[Claim]:
    """Glue does not say when a session was busy, except that one which timed out was idle for the whole time-out."""
    for subject in month.of_kind("session"):
        limit_minutes, rows = subject.timeout_minutes, month.runs(subject)
        if limit_minutes and limit_minutes <= 2 * _SESSION_IDLE_MINUTES:
            continue
        seconds = np.nan_to_num(month.seconds[rows])
        waited = month.timed_out[rows] * np.minimum((limit_minutes or 0) * 60, seconds)
        idle = np.maximum(waited, seconds - _WORKING_DAY_SECONDS) - _SESSION_IDLE_MINUTES * 60
        if not (left := idle > 0).any():
            continue
        evidence = (
            f"{left.sum():,} of {count(len(rows), 'session')} ran out the idle time-out or stayed up for over 8 hours,"
            f" the longest for {duration(seconds.max())}. Only the time-out, or the time past 8 hours, is counted."
        )
        change = f"Set a {_SESSION_IDLE_MINUTES}-minute idle time-out in the notebook's first cell."
        share = month.mean_share(rows[left], idle[left] / seconds[left])
        command = f"%idle_timeout {_SESSION_IDLE_MINUTES}"
        yield Claim("idle-session", subject, rows[left], share, evidence, change, command)


def crawlers(month: Month) -> Iterator[Claim]:
    for subject in month.of_kind("crawler"):
        usual, needed = subject.usual_seconds, _CRAWLS_A_DAY * ((subject.last_day - subject.first_day).days + 1)
        if usual is None or usual > _SHORT_CRAWL_SECONDS or subject.runs < 2 * needed:
            continue
        if (gap_seconds := month.latest_gap_seconds(subject)) > DAY_SECONDS / _CRAWLS_A_DAY / 2:
            continue
        evidence = (
            f"It crawled {subject.runs:,} times, about every {duration(gap_seconds)}."
            f" A crawl takes {duration(usual)} and is billed for 10 min."
        )
        change = "Crawl every 6 hours. If new partitions are needed sooner, have the job that writes them add them."
        command = actions.aws(
            subject, "glue update-crawler-schedule", crawler_name=subject.name, schedule="cron(0 0/6 * * ? *)"
        )
        yield Claim("crawler", subject, month.runs(subject), 1 - needed / subject.runs, evidence, change, command)


def streams(month: Month) -> Iterator[Claim]:
    steady = [
        subject
        for subject in month.of_kind("streaming", "spark")
        if _is_always_on(month, subject) and subject.is_up(month.horizon)
    ]
    measured = _stream_loads(month, steady)
    for subject in steady:
        rows = month.current_runs(subject)
        loads = [measured[run_no] for run_no in month.run_no[rows].tolist() if run_no in measured]
        if loads and (load := max(loads, key=lambda each: each["busy"]))["busy"] <= _LITTLE_USED:
            yield from _smaller_stream(month, subject, rows, load)


def _stream_loads(month: Month, subjects: list[Subject]) -> dict[int, dict]:
    """For each of their runs that has metrics: its size, and how busy it was at the 95th percentile."""
    if not subjects:
        return {}
    asked = month.run_table(np.concatenate([month.runs(subject) for subject in subjects]))
    found = month.reader.arrow(_STREAMS, {"first_day": month.first_day}, asked=asked)
    return {row["run_no"]: row for row in found.to_pylist()}


def _is_always_on(month: Month, subject: Subject) -> bool:
    """Without a job's definition, only a run that outlasts any batch job's time-out tells that it streams."""
    if not subject.runs or (subject.kind == "spark" and subject.longest_unfinished_seconds <= _LONGEST_BATCH_SECONDS):
        return False
    whole_days = max((subject.last_day - subject.first_day).days - 1, 1)
    return np.nansum(month.seconds[subject.rows]) >= _ALWAYS_ON * whole_days * DAY_SECONDS


def _smaller_stream(month: Month, subject: Subject, rows: np.ndarray, load: dict) -> Iterator[Claim]:
    """At most a 2x step in cores: fewer workers or, from the smallest G.1X size, the type made for quiet streams."""
    executors, worker_type = load["workers"] - 1, load["worker_type"]
    workers = 1 + math.ceil(executors * max(load["busy"] / _AIM_UTILISATION, 0.5))
    if executors == 1 and worker_type == "G.1X" and (load["glue_version"] or "3") >= "3":
        worker_type = "G.025X"
    sizes = {"workers": [load["workers"], workers], "worker_type": [load["worker_type"], worker_type]}
    before, after = quotes.price_glue(month.reader.book, kind="streaming", **sizes)["dpu"].to_pylist()
    if before and after < before:
        evidence = (
            f"It is always on with {load['workers']} × {load['worker_type']}, and for 95% of the measured time it used"
            f" at most {load['busy']:.0%} of them."
        )
        change = f"Run it on {workers} × {worker_type}, from its next restart."
        command = actions.update_job(subject, WorkerType=worker_type, NumberOfWorkers=workers)
        yield Claim("streaming", subject, rows, 1 - after / before, evidence, change, command)


def warm_pools(month: Month) -> Iterator[Claim]:
    for idle in month.of_kind("idle"):
        if idle.service != "emr-serverless" or not idle.cluster:
            continue
        if ((month.horizon.billed_until or idle.last_day) - idle.last_day).days > QUIET_DAYS:
            continue
        described = {row["application"]: row for row in month.reader.rows("FROM applications")}.get(idle.cluster)
        whole_micros = month.cost(month.on_clusters([idle.cluster]))
        if not described or not described["initial_vcpu"] or idle.cost_micros < _WARM_IDLE_SHARE * whole_micros:
            continue
        if not (teams := month.owners.get(idle.cluster)):
            continue
        subject = msgspec.structs.replace(
            idle, job=described["name"] or idle.cluster, teams=teams, stated_region=described["region"]
        )
        evidence = (
            f"It keeps {described['initial_vcpu']:,.0f} vCPUs warm. {money.dollars(idle.cost_micros)} of its"
            f" {money.dollars(whole_micros)} paid for capacity that no run held."
        )
        change = "Remove the pre-initialized capacity while the application is stopped. Runs start a little later."
        command = actions.aws(
            subject, "emr-serverless update-application", application_id=idle.cluster, initial_capacity="{}"
        )
        yield Claim("warm-pool", subject, idle.rows, 1, evidence, change, command, clusters=(idle.cluster,))
