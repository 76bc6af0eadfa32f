"""CloudWatch's metrics for the latest runs of Glue jobs that send them."""

from cost_core import database, times
from cost_core.collect.aws import Reply
from cost_core.collect.visit import Visit
from cost_core.records import Metric
from cost_core.sources.replies.cloudwatch import METRICS

ASKED = "CloudWatch metrics"
_RUNS_A_JOB = 5
_ARRIVAL_MS = 180_000  # points reach CloudWatch a little after they are measured
_MOST_POINTS = 1440
_PERIODS = ((15, 60), (63, 300), (455, 3600))  # for so many days, CloudWatch keeps points of so many seconds
_OBSERVABILITY = {"worker_utilization": "resource_utilization", "skew": "job_performance"}
_LATEST_RUNS = """
WITH jobs AS (
    SELECT name, arg_max(metrics_enabled, observed_ms) AS plain, arg_max(observability_enabled, observed_ms) AS observed
    FROM store.glue_jobs WHERE account = $account AND region = $region GROUP BY name HAVING plain OR observed
)
SELECT
    name, plain, observed,
    max_by({'id': run_id, 'started_ms': started_ms, 'ended_ms': ended_ms}, ended_ms, $runs) AS runs
FROM store.runs JOIN jobs USING (name)
WHERE service = 'glue' AND kind IN ('spark', 'streaming') AND account = $account AND region = $region
    AND execution_seconds > 0 AND started_ms >= $from_ms AND ended_ms <= $to_ms
GROUP BY ALL
"""


def collect(visit: Visit) -> None:
    """The jobs that have waited longest come first, so that under the cap each has its turn."""
    now_ms, left = times.now_ms(), visit.collection.settings.collect.metrics.max_runs
    from_ms = max(visit.since_ms or 0, now_ms - _PERIODS[-1][0] * times.DAY_MS + times.DAY_MS)
    jobs = visit.stored(_LATEST_RUNS, runs=_RUNS_A_JOB, from_ms=from_ms, to_ms=now_ms - _ARRIVAL_MS)
    asked_ms = {job["name"]: visit.recall(visit.key(job["name"]), int) or 0 for job in jobs}
    chosen = {}
    for job in sorted(jobs, key=lambda job: (asked_ms[job["name"]], job["name"])):
        if runs := [run for run in job["runs"] if run["ended_ms"] > asked_ms[job["name"]]]:
            if not left:
                visit.notes.append("More runs have metrics than `max_runs` allows. The next collection goes on.")
                break
            chosen[job["name"]] = job | {"runs": runs[:left]}
            left -= len(runs[:left])
    visit.each(chosen, lambda name: _job(visit, chosen[name]), threads=8)


def _job(visit: Visit, job: database.Row) -> None:
    points = [point for run in job["runs"] for point in _run(visit, job, run)]
    visit.put(*points, *visit.remember(visit.key(job["name"]), job["runs"][0]["ended_ms"]))


def _run(visit: Visit, job: database.Row, run: database.Row) -> list[Metric]:
    age_days = (times.now_ms() - run["started_ms"]) / times.DAY_MS
    finest = next(seconds for days, seconds in _PERIODS if age_days + 0.1 < days)
    period = finest * (1 + (run["ended_ms"] - run["started_ms"]) // (1000 * finest * _MOST_POINTS))
    names = [name for name, (ours, _) in METRICS.items() if job["observed" if ours in _OBSERVABILITY else "plain"]]
    visit.collection.count(ASKED, len(names))
    pages = visit.aws.pages(
        "cloudwatch",
        "get_metric_data",
        MetricDataQueries=[_query(name, job["name"], run["id"], period) for name in names],
        StartTime=times.from_ms(run["started_ms"] - run["started_ms"] % (finest * 1000)),
        EndTime=times.from_ms(run["ended_ms"] + _ARRIVAL_MS),
    )
    return [point for page in pages for point in visit.parse(page, job=job["name"])]


def _query(name: str, job: str, run_id: str, period: int) -> Reply:
    ours, statistic = METRICS[name]
    dimensions = {"JobName": job, "JobRunId": run_id, "Type": "count" if ".aggregate." in name else "gauge"}
    if ours in _OBSERVABILITY:
        dimensions["ObservabilityGroup"] = _OBSERVABILITY[ours]
    listed = [{"Name": key, "Value": value} for key, value in dimensions.items()]
    metric = {"Namespace": "Glue", "MetricName": name, "Dimensions": listed}
    return {
        "Id": ours,
        "Label": f"{run_id} {name}",
        "MetricStat": {"Metric": metric, "Period": period, "Stat": statistic},
    }
