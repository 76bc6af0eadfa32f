"""EMR Serverless and EMR on EKS: applications or virtual clusters, and their runs."""

from collections.abc import Iterator
from functools import partial

from cost_core import times
from cost_core.collect.changes import LATE_MS, OVERDUE_EVERY_HOURS, OVERDUE_MS, Follower, if_changed
from cost_core.collect.visit import Visit
from cost_core.records import Application, Run

_THREADS = 8
_ATTEMPT = "_attempt_"
_SETTLING_MS = 900_000  # a run that has only just ended may not state all its usage
_PRICED = """
SELECT run_id FROM store.runs
WHERE service = 'emr-serverless' AND cluster = $application AND status <> 'running' AND vcpu_hours NOT NULL
    AND observed_ms - ended_ms > $settling_ms AND ended_ms >= $from_ms
"""
_OVERDUE = """
SELECT cluster || '/' || run_id AS name FROM store.runs
WHERE service = 'emr-serverless' AND account = $account AND region = $region AND vcpu_hours IS NULL
    AND ended_ms > $from_ms AND ended_ms < $to_ms
"""


def collect(visit: Visit) -> None:
    listed = visit.aws.items("emr-serverless", "list_applications", "applications", maxResults=50)
    turn = visit.turn(OVERDUE_EVERY_HOURS)
    span = {"from_ms": times.now_ms() - OVERDUE_MS, "to_ms": times.now_ms() - LATE_MS}
    overdue = [] if turn is None else visit.stored(_OVERDUE, **span)
    applications = [application["id"] for application in listed]
    visit.each(applications, partial(_application, visit), threads=2)
    names = [row["name"] for row in overdue if row["name"].partition("/")[0] in applications]
    if names and visit.each(names, partial(_late_usage, visit), _THREADS):
        visit.put(*(turn or ()))


def _late_usage(visit: Visit, name: str) -> None:
    application, _, run_id = name.partition("/")
    plain_id, _, attempt = run_id.partition(_ATTEMPT)
    get = partial(visit.aws.call, "emr-serverless", "get_job_run", applicationId=application, jobRunId=plain_id)
    reply = get()
    if (reply["jobRun"].get("attempt") or 1) != int(attempt or 1):
        reply = get(attempt=int(attempt or 1))
    visit.put(*(run for run in visit.parse(reply) if run.vcpu_hours is not None))


def _application(visit: Visit, application: str) -> None:
    """A list gives no usage and no tags, so each run takes a call of its own."""
    reply = visit.aws.call("emr-serverless", "get_application", applicationId=application)
    visit.put(*if_changed(visit, application, visit.parse(reply)))
    follower, whole = Follower(visit, application), True
    read = partial(_attempts, visit, follower, application)
    priced: set[str] | None = set() if visit.collection.again else None
    after = {"createdAtAfter": times.from_ms(follower.resume_ms)} if follower.resume_ms else {}
    for page in visit.aws.pages("emr-serverless", "list_job_runs", applicationId=application, maxResults=50, **after):
        fresh = [run.run_id for run in follower.fresh(visit.parse(page))]
        if fresh and priced is None:  # what an interrupted collection has stored
            known = {"application": application, "settling_ms": _SETTLING_MS, "from_ms": follower.resume_ms or 0}
            priced = {row["run_id"] for row in visit.stored(_PRICED, **known)}
        whole &= visit.each([run_id for run_id in fresh if run_id not in (priced or ())], read, _THREADS)
    if visit.each(follower.unlisted(), read, _THREADS) and whole:
        visit.put(*follower.checkpoint())


def _attempts(visit: Visit, follower: Follower, application: str, run_id: str) -> None:
    """A run's attempts land together. Those that had ended when we last saw the run are not read again."""
    plain_id, _, seen = run_id.partition(_ATTEMPT)
    get = partial(visit.aws.call, "emr-serverless", "get_job_run", applicationId=application, jobRunId=plain_id)
    latest = get()
    first = int(seen or 1) if run_id in follower.known.open else 1
    earlier = [get(attempt=number) for number in range(first, latest["jobRun"].get("attempt") or 1)]
    runs: list[Run] = [run for reply in (*earlier, latest) for run in visit.parse(reply)]
    visit.put(*runs)
    if runs and _may_change(runs[-1], has_usage="billedResourceUtilization" in latest["jobRun"]):
        follower.watch(runs[-1].run_id)


def _may_change(run: Run, *, has_usage: bool) -> bool:
    return run.ended_ms is None or run.observed_ms - run.ended_ms <= (_SETTLING_MS if has_usage else LATE_MS)


def collect_eks(visit: Visit) -> None:
    visit.each(_virtual_clusters(visit), partial(_eks_runs, visit), _THREADS)


def _virtual_clusters(visit: Visit) -> Iterator[str]:
    for item in visit.aws.items("emr-containers", "list_virtual_clusters", "virtualClusters"):
        records = visit.parse({"virtualCluster": item})
        visit.put(*if_changed(visit, item["id"], records))
        yield from (record.application for record in records if isinstance(record, Application))


def _eks_runs(visit: Visit, cluster: str) -> None:
    follower = Follower(visit, cluster)
    after = {"createdAfter": times.from_ms(follower.resume_ms)} if follower.resume_ms else {}
    for page in visit.aws.pages("emr-containers", "list_job_runs", virtualClusterId=cluster, **after):
        visit.put(*follower.fresh(visit.parse(page)))

    def read(run_id: str) -> None:
        reply = visit.aws.call("emr-containers", "describe_job_run", virtualClusterId=cluster, id=run_id)
        visit.put(*follower.fresh(visit.parse(reply)))

    if visit.each(follower.unlisted(), read, threads=1):
        visit.put(*follower.checkpoint())
