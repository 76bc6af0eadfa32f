"""Glue: jobs and their runs, triggers, crawls, interactive sessions, dev endpoints, and the tags of them all."""

from functools import partial

from botocore.exceptions import ClientError

from cost_core import times
from cost_core.collect import failures
from cost_core.collect.aws import MAX_THREADS, Reply
from cost_core.collect.changes import (
    LATE_MS,
    OVERDUE_EVERY_HOURS,
    OVERDUE_MS,
    WATCHED_RUNS,
    Follower,
    changed_tags,
    if_changed,
    tags_read_ms,
)
from cost_core.collect.visit import HOUR_MS, Visit
from cost_core.database import Row
from cost_core.records import GlueJob, Run

_PAGE_RUNS = 200
_LONGEST_RUN_MS = 7 * times.DAY_MS
_TAGS_EVERY_MS = 12 * HOUR_MS
_ENDING = 10  # so much of a run's id tells it from its job's other runs, in a seventh of the memory
# For each job, the ended runs that may have used less than their ceiling and do not yet say how much.
_OVERDUE = """
WITH runs AS (
    FROM store.runs WHERE service = 'glue' AND kind IN ('spark', 'ray') AND account = $account AND region = $region
        AND ended_ms > $from_ms AND execution_seconds > 0
),
jobs AS (FROM store.glue_jobs WHERE account = $account AND region = $region),
scaling AS (
    SELECT name FROM jobs WHERE auto_scaling
    UNION
    SELECT name FROM runs WHERE NOT flex AND dpu_seconds < 0.9 * coalesce(max_capacity, workers) * execution_seconds
)
SELECT name, min(started_ms) AS from_ms, string_agg(right(run_id, $ending), ' ') AS endings FROM runs
WHERE dpu_seconds IS NULL AND (flex OR name IN (FROM scaling))
    AND name NOT IN (SELECT name FROM jobs WHERE command = 'gluestreaming')
GROUP BY name
"""


def collect(visit: Visit) -> None:
    for part in (_triggers, _jobs, _crawlers, _sessions, _dev_endpoints):
        with visit.attempt():
            part(visit)


def _triggers(visit: Visit) -> None:
    """A run names its trigger, and the trigger its workflow."""
    for page in visit.aws.pages("glue", "get_triggers", MaxResults=200):
        for trigger in visit.parse(page):
            visit.put(*if_changed(visit, f"trigger/{trigger.name}", [trigger]))


def _jobs(visit: Visit) -> None:
    pages = visit.aws.pages("glue", "get_jobs", MaxResults=1000)
    jobs = {job.name: job for page in pages for job in visit.parse(page)}
    turn = visit.turn(OVERDUE_EVERY_HOURS)
    rows = [] if turn is None else visit.stored(_OVERDUE, from_ms=times.now_ms() - OVERDUE_MS, ending=_ENDING)
    overdue = {row["name"]: row for row in rows}
    if visit.each(jobs, lambda name: _job(visit, jobs[name], overdue.get(name)), MAX_THREADS) and overdue:
        visit.put(*(turn or ()))


def _job(visit: Visit, job: GlueJob, overdue: Row | None) -> None:
    visit.put(*(described := if_changed(visit, f"job/{job.name}", [job])))
    has_news = _job_runs(visit, job, overdue)
    _tags(visit, f"job/{job.name}", at_once=has_news or bool(described))


def _job_runs(visit: Visit, job: GlueJob, overdue: Row | None) -> bool:
    """Runs come newest first and take no time filter, so we page until we meet what we have, and any overdue runs."""
    follower, has_news = Follower(visit, f"job/{job.name}"), False
    stop_ms = follower.known.newest_ms or follower.known.from_ms - _LONGEST_RUN_MS
    awaited = set(overdue["endings"].split()) if overdue else set()

    def keep(reply: Reply) -> bool:
        """Store what is new in a reply, and say whether it reaches back to what we have."""
        nonlocal has_news
        runs = visit.parse(reply, job=job.name)
        visit.put(*(fresh := follower.fresh(runs)))
        visit.put(*(run for run in runs if run.dpu_seconds and run.run_id[-_ENDING:] in awaited and run not in fresh))
        awaited.difference_update(run.run_id[-_ENDING:] for run in runs)
        has_news |= bool(fresh)
        for run in fresh:
            if _awaits_usage(run, job):
                follower.watch(run.run_id)
        if not runs or (runs[-1] in fresh and runs[-1].run_id not in follower.known.open):
            return False  # runs that began in the same instant come in any order
        if overdue and awaited and runs[-1].started_ms >= overdue["from_ms"]:
            return False
        return runs[-1].started_ms <= min(stop_ms, runs[0].started_ms)

    size = WATCHED_RUNS if follower.resume_ms and not overdue else _PAGE_RUNS
    pages = visit.aws.pages("glue", "get_job_runs", JobName=job.name, MaxResults=size)
    any(map(keep, pages))
    try:
        for run_id in follower.unlisted():
            with failures.unless_deleted():
                keep(visit.aws.call("glue", "get_job_run", JobName=job.name, RunId=run_id))
    except ClientError:  # the list has them too, further back
        while follower.unlisted() and (page := next(pages, None)):
            keep(page)
    visit.put(*follower.checkpoint())
    return has_news


def _awaits_usage(run: Run, job: GlueJob) -> bool:
    """Until `DPUSeconds` arrives, a Flex or auto-scaled run is priced at its ceiling."""
    is_recent = (run.ended_ms or 0) > run.observed_ms - LATE_MS
    return bool((run.flex or job.auto_scaling) and run.execution_seconds and not run.dpu_seconds and is_recent)


def _crawlers(visit: Visit) -> None:
    names = visit.aws.items("glue", "list_crawlers", "CrawlerNames", MaxResults=1000)
    visit.each(names, partial(_crawls, visit), MAX_THREADS)


def _crawls(visit: Visit, crawler: str) -> None:
    """A crawler has one crawl at a time, so one that was running is the newest that we saw."""
    follower, has_news = Follower(visit, f"crawler/{crawler}"), False
    since = {"FieldName": "START_TIME", "FilterOperator": "GE", "FieldValue": str(follower.resume_ms)}
    narrowed = {"Filters": [since]} if follower.resume_ms else {}
    for page in visit.aws.pages("glue", "list_crawls", CrawlerName=crawler, MaxResults=100, **narrowed):
        visit.put(*(fresh := follower.fresh(visit.parse(page, job=crawler))))
        has_news |= bool(fresh)
    visit.put(*follower.checkpoint())
    _tags(visit, f"crawler/{crawler}", at_once=has_news)


def _sessions(visit: Visit) -> None:
    follower, fresh = Follower(visit, "sessions"), dict[str, Run]()

    def read_tags(resource: str) -> None:
        run = fresh[resource]
        if not _tags(visit, resource, at_once=True, for_good=run.status != "running"):
            follower.watch(run.run_id)

    for page in visit.aws.pages("glue", "list_sessions", MaxResults=1000):
        runs = follower.fresh(visit.parse({"Sessions": page.get("Sessions", [])}))
        visit.put(*runs)
        fresh |= {f"session/{run.name}": run for run in runs}
    visit.each(fresh, read_tags, MAX_THREADS)
    visit.put(*follower.checkpoint())


def _dev_endpoints(visit: Visit) -> None:
    endpoints = [run for page in visit.aws.pages("glue", "get_dev_endpoints") for run in visit.parse(page)]
    visit.put(*endpoints)
    for endpoint in endpoints:
        _tags(visit, f"devEndpoint/{endpoint.name}", at_once=False)


def _tags(visit: Visit, resource: str, *, at_once: bool, for_good: bool = False) -> bool:
    """Tags take a call for each resource, so a quiet one's are read twice a day. False if they could not be."""
    failed = visit.key(f"unread/{resource}")
    if not (at_once or visit.recall(failed, bool)) and times.now_ms() - tags_read_ms(visit, resource) < _TAGS_EVERY_MS:
        return True
    place = visit.aws
    arn = f"arn:{place.partition}:glue:{place.region}:{place.account}:{resource}"
    was_read = False
    try:
        with visit.attempt(resource):
            with failures.unless_deleted():
                reply = place.call("glue", "get_tags", ResourceArn=arn)
                for tags in visit.parse({"Tags": reply.get("Tags", {})}, job=resource):
                    visit.put(*changed_tags(visit, tags, for_good=for_good))
            was_read = True
    finally:
        visit.put(*visit.remember(failed, None if was_read else True))
    return was_read
