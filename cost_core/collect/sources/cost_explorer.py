"""Cost Explorer: daily net amortized cost, for as few cents as it can be had."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

import msgspec
from botocore.exceptions import ClientError

from cost_core import times
from cost_core.collect import failures, withdrawn
from cost_core.collect.aws import Reply
from cost_core.collect.months import months_before
from cost_core.collect.visit import Visit, digest
from cost_core.errors import InputError
from cost_core.records import Batch, BillLine, Record
from cost_core.sources.replies import parse_replies
from cost_core.tags import CLUSTER_TAG, encode_tags, tag_key

REQUESTS = "Cost Explorer requests"
_GLUE, _EMR = "AWS Glue", "Amazon Elastic MapReduce"
_EC2 = ("Amazon Elastic Compute Cloud - Compute", "EC2 - Other")
_NOT_USAGE = ("Credit", "Refund", "Tax")
_HISTORY_MONTHS = 13  # before this one
_PIECE_DAYS = 184
_RESTATED_DAYS = 15  # a month is asked for until so long after its end, even when it is not marked as estimated
_CLUSTERS = """
SELECT cluster, tags, min(created_ms) AS from_ms, coalesce(max(ended_ms), max(cluster.observed_ms)) AS to_ms
FROM store.clusters AS cluster JOIN (SELECT DISTINCT resource, tags FROM store.tags) ON resource = 'cluster/' || cluster
WHERE account = $account AND region = $region GROUP BY cluster, tags HAVING to_ms >= $from_ms
"""


class _Cursor(msgspec.Struct, array_like=True):
    wanted_from: date
    first_day: date  # of those fetched
    open_day: date  # the first that can still change
    days: dict[str, str] = {}  # the digest of each view's open days
    clusters: int | bool = 0  # how many the store knew of in the closed days, when those were fetched
    credits_from: date | None = None  # the first day whose credits could not be had


@dataclass(frozen=True)
class _Query:
    name: str
    services: tuple[str, ...]
    dimension: str
    tag: str | None
    product: str | None = None


@dataclass
class _View:
    name: str
    lines: list[BillLine]
    estimated_from: date | None


def collect(visit: Visit) -> None:
    """Today is left to the estimate, which a part of its bill would replace. The newest days are fetched first."""
    today, key = times.today(), visit.key("days")
    last_month = months_before(today, 1)
    oldest = max(visit.collection.since or date.min, months_before(today, _HISTORY_MONTHS))
    if visit.collection.since and visit.collection.since < oldest:
        visit.notes.append(f"Cost Explorer keeps no days before {oldest}. Import an export for earlier bills.")
    known = visit.recall(key, _Cursor) or _Cursor(oldest, max(oldest, last_month), max(oldest, last_month))
    wanted_from = min(known.wanted_from, oldest) if visit.collection.since else max(known.wanted_from, oldest)
    cursor = msgspec.structs.replace(known, wanted_from=wanted_from)
    clusters = visit.stored(_CLUSTERS, from_ms=0)

    def clusters_in_closed_days() -> int:
        return len({row["cluster"] for row in clusters if row["from_ms"] < times.to_ms(cursor.open_day)})

    def put(views: list[_View], *checkpoints: Record) -> None:
        """A period's views land together: a cluster's fee without its instances would replace its whole estimate."""
        cursor.clusters = clusters_in_closed_days()
        batches = [Batch(f"{visit.label}: {v.name}", withdrawn.FORMAT).add(v.lines) for v in views if v.lines]
        visit.put(*checkpoints, *visit.remember(key, cursor), views=batches)

    if clusters_in_closed_days() > cursor.clusters:
        cursor.first_day = cursor.open_day  # only now can their instances be found by a stand-in tag
    every_hours = visit.collection.settings.collect.cost_explorer.every_hours
    if (turn := visit.turn(every_hours)) is None:
        visit.notes.append(
            f"Cost Explorer was asked lately, and charges for each request. Recent days are fetched again within "
            f"{every_hours} hours, or at once with `--again`."
        )
    elif max(cursor.open_day, months_before(today, _HISTORY_MONTHS)) < today:
        put(_open_days(visit, cursor, today), *turn)
    while cursor.first_day > wanted_from:
        start = max(wanted_from, cursor.first_day - timedelta(_PIECE_DAYS))
        views = _views(visit, cursor, start, cursor.first_day, credits_start=start)
        cursor.first_day = start
        cursor.open_day = min([cursor.open_day, *(view.estimated_from for view in views if view.estimated_from)])
        put(views)


def _open_days(visit: Visit, cursor: _Cursor, today: date) -> list[_View]:
    """What has changed in the days that still can. The cursor moves past those that no longer can."""
    kept_from = months_before(today, _HISTORY_MONTHS)
    start = max(cursor.open_day, kept_from)
    credits_start, cursor.credits_from = max(kept_from, min(start, cursor.credits_from or start)), None
    views = _views(visit, cursor, start, today, credits_start)
    estimated = [view.estimated_from for view in views if view.estimated_from]
    cursor.open_day = max(start, min([(today - timedelta(_RESTATED_DAYS)).replace(day=1), *estimated]))
    marks = {name: mark for view in views for name, mark in _day_digests(view).items()}
    changed = {name for name, mark in marks.items() if mark != cursor.days.get(name)}
    for view in views:
        view.lines = [line for line in view.lines if f"{line.first_day} {view.name}" in changed]
    cursor.days = {name: mark for name, mark in marks.items() if name >= str(cursor.open_day)}
    return views


def _views(visit: Visit, cursor: _Cursor, start: date, end: date, credits_start: date) -> list[_View]:
    owner_tag = next(iter(visit.collection.settings.ownership.tags), None)
    views = [
        _ask(visit, _Query("Glue", (_GLUE,), "USAGE_TYPE", owner_tag, "glue"), start, end),
        fees := _ask(visit, _Query("EMR", (_EMR,), "USAGE_TYPE", CLUSTER_TAG, "emr"), start, end),
        by_cluster := _ask(visit, _Query("EC2 and EBS", _EC2, "SERVICE", CLUSTER_TAG), start, end),
    ]
    stand_ins = list(_by_other_tag(visit, {line.first_day for line in by_cluster.lines}, start, end))
    views += stand_ins
    taken_over = {line.first_day for view in stand_ins for line in view.lines}
    with_fee = {line.first_day for line in fees.lines if line.service == "emr" and line.cost_micros}
    moved = (taken_over | with_fee) - {line.first_day for line in by_cluster.lines}  # to another tag or none; not gone
    unanswered = withdrawn.unanswered(visit, [line for view in views for line in view.lines], start, end)
    views += _not_usage(visit, cursor, credits_start, end) if visit.first_of_account else ()
    for view in views:
        kept = unanswered | moved if view is by_cluster else unanswered
        zeroed = withdrawn.zeroed(visit, view.name, view.lines, start, end)
        view.lines += [line for line in zeroed if line.first_day not in kept]
    return views


def _not_usage(visit: Visit, cursor: _Cursor, start: date, end: date) -> Iterator[_View]:
    """These are charged to no one, so a request for them that is turned down does not hold back the bill."""
    try:
        view = _ask(visit, _Query("credits, refunds and tax", (_GLUE, _EMR), "SERVICE", None), start, end, usage=False)
    except ClientError as failure:
        if failures.code(failure) != "ValidationException":
            raise
        visit.fail(failure, "credits, refunds and tax")
        cursor.credits_from = min(start, cursor.credits_from or start)
        return
    view.lines = [line for line in view.lines if line.charge != "usage"]
    yield view


def _by_other_tag(visit: Visit, days_found: set[date], start: date, end: date) -> Iterator[_View]:
    """Where EMR's own tag finds nothing, it is not activated. One other tag stands in; two would count twice."""
    clusters = visit.stored(_CLUSTERS, from_ms=times.to_ms(start))
    for tag in visit.collection.settings.allocation.cluster_tags:
        wanted = {
            (day, encode_tags({tag: value}))
            for cluster in clusters
            if (value := msgspec.json.decode(cluster["tags"]).get(tag_key(tag)))
            for day in _days(
                max(start, times.from_ms(cluster["from_ms"]).date()), times.from_ms(cluster["to_ms"]).date()
            )
            if day < end and day not in days_found
        }
        if wanted:
            view = _ask(visit, _Query(f"EC2 and EBS by {tag}", _EC2, "SERVICE", tag), start, end)
            kept = [line for line in view.lines if (line.first_day, line.tags) in wanted]
            view.lines = [msgspec.structs.replace(line, complete=False) for line in kept]
            yield view
            return


def _ask(visit: Visit, query: _Query, start: date, end: date, *, usage: bool = True) -> _View:
    """Credits and tax often have no region, so they are asked for once for the whole account."""
    place, not_usage = visit.aws, _dimension("RECORD_TYPE", *_NOT_USAGE)
    filters = [_dimension("LINKED_ACCOUNT", place.account), _dimension("SERVICE", *query.services)]
    filters += [_dimension("REGION", place.region), {"Not": not_usage}] if usage else [not_usage]
    groups = [{"Type": "DIMENSION", "Key": query.dimension}]
    groups += [{"Type": "TAG", "Key": query.tag}] if query.tag else []
    groups += [] if usage else [{"Type": "DIMENSION", "Key": "RECORD_TYPE"}]
    request = {
        "TimePeriod": {"Start": str(start), "End": str(end)},
        "Granularity": "DAILY",
        "Metrics": ["NetAmortizedCost", "UsageQuantity"],
        "Filter": {"And": filters},
        "GroupBy": groups,
    }
    pages = list(_paid_pages(visit, request))
    context = visit.context(product=query.product, region=place.region if usage else None)
    parsed = parse_replies(pages, context, Batch(query.name, "")) or []
    lines = [line for line in parsed if isinstance(line, BillLine) and start <= line.first_day < end]
    for line in lines:
        line.complete = True  # nothing was filtered out that belongs to this account, region and service
    results = [result for page in pages for result in page.get("ResultsByTime", ()) if result.get("Estimated")]
    estimated = min((date.fromisoformat(result["TimePeriod"]["Start"][:10]) for result in results), default=None)
    return _View(query.name, lines, estimated)


def _paid_pages(visit: Visit, request: Reply) -> Iterator[Reply]:
    collection, pages = visit.collection, visit.aws.pages("ce", "get_cost_and_usage", **request)
    cap, is_last = collection.settings.collect.cost_explorer.max_requests, False
    while not is_last:
        with collection.lock:
            if collection.counts[REQUESTS] >= cap:
                raise InputError(
                    f"Stopped at the cap of {cap:,} requests. The next collection goes on; to go further at once, "
                    "raise `max_requests` under [collect.cost_explorer]."
                )
            collection.counts[REQUESTS] += 1
        page = next(pages)
        is_last = not page.get("NextPageToken")
        yield page


def _day_digests(view: _View) -> dict[str, str]:
    days: dict[date, list[str]] = {}
    for line in view.lines:
        days.setdefault(line.first_day, []).append(digest(line))
    return {f"{day} {view.name}": digest(sorted(marks)) for day, marks in days.items()}


def _dimension(key: str, *values: str) -> Reply:
    return {"Dimensions": {"Key": key, "Values": list(values)}}


def _days(first: date, last: date) -> list[date]:
    return [first + timedelta(offset) for offset in range((last - first).days + 1)]
