"""Checks of the set-up: credentials, each permission, cost allocation tags and YARN."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any

from botocore import xform_name
from botocore.exceptions import ClientError

from cost_core import settings, times
from cost_core.collect import failures, resource_manager
from cost_core.collect.aws import Place, Reply
from cost_core.collect.permissions import CALLS, action
from cost_core.collect.places import find_places
from cost_core.collect.sources import athena, event_logs, yarn
from cost_core.errors import InputError
from cost_core.home import Home
from cost_core.records import Batch
from cost_core.settings.collect import Cur, Source, Yarn
from cost_core.sources.context import Context
from cost_core.sources.replies import parse_yarn
from cost_core.tags import CLUSTER_TAG

_NAME, _ID = "sparkcost-doctor", "00sparkcostdoctor"
_NOT_THERE = ("EntityNotFound", "ResourceNotFound", "InvalidRequest", "Validation", "InvalidInput")


@dataclass(frozen=True)
class Check:
    place: str
    what: str
    advice: str | None = None  # None when all is well
    fails: bool = False  # collecting would fail, and not just give less


def examine(home: Home, sources: Sequence[Source] = ()) -> Iterator[Check]:
    everything = settings.load(home)
    chosen = everything.collect
    sources = sources or chosen.usual_sources
    places = find_places(chosen, sources, threading.Event())
    for login in places.usage | places.bill:
        yield Check("credentials", login, places.problems.get(login), login in places.problems)
    for place in places.all:
        yield from _permissions(place, sources)
        if "yarn" in sources:
            yield from _clusters(place, chosen.yarn)
        if "event-logs" in sources:
            named = chosen.event_logs.urls if place is places.all[0] else ()
            urls = event_logs.addresses(home, named, (place.account, place.region))
            yield from (_check(_label(place), url, partial(_read_bucket, place, url)) for url in urls)
    if "cost-explorer" in sources:
        for place in {place.account: place for place in places.all}.values():
            yield from _tags(place, [CLUSTER_TAG, *everything.ownership.tags[:1]])
    for cluster in chosen.yarn.urls if "yarn" in sources else ():
        yield _check("yarn", cluster, partial(_reach, chosen.yarn.urls_of(cluster), chosen.yarn))
    for place in places.for_bill:
        yield _check(_label(place), f"the export {chosen.cur.url or ''}", partial(_read_export, place, chosen.cur))


def _label(place: Place) -> str:
    return f"{place.account} {place.region}"


def _check(place: str, what: str, test: Callable[[], object]) -> Check:
    try:
        test()
    except failures.FAILURES as failure:
        return Check(place, what, failures.explain(failure), fails=True)
    return Check(place, what)


def _permissions(place: Place, sources: Sequence[Source]) -> Iterator[Check]:
    calls = dict.fromkeys(
        (service, operation)
        for source in sources
        for service, operations in CALLS.get(source, {}).items()
        for operation in operations
        if operation != "ListCostAllocationTags"  # only `_tags` needs it, and a member account never has it
    )
    with ThreadPoolExecutor(8) as pool:
        yield from pool.map(lambda call: _check(_label(place), action(*call), partial(_probe, place, *call)), calls)


def _probe(place: Place, service: str, operation: str) -> None:
    """Ask about something that does not exist. To be told so is to have been allowed to ask."""
    shape = place.client(service).meta.service_model.operation_model(operation).input_shape
    examples = _examples(place)
    names = [*shape.required_members, *({"ClusterId", "InstanceTypes", "StartTime"} & set(shape.members))]
    try:
        place.call(service, xform_name(operation), **{name: examples[name] for name in names})
    except ClientError as failure:
        if not (failures.code(failure).startswith(_NOT_THERE) or failures.is_not_offered(failure)):
            raise


def _examples(place: Place) -> dict[str, Any]:
    now = times.from_ms(times.now_ms())
    metric = {"Metric": {"Namespace": "Glue", "MetricName": _NAME}, "Period": 60, "Stat": "Sum"}
    return {
        **dict.fromkeys(("JobName", "RunId", "CrawlerName"), _NAME),
        **dict.fromkeys(("applicationId", "jobRunId", "virtualClusterId", "id"), _ID),
        "ResourceArn": f"arn:{place.partition}:glue:{place.region}:{place.account}:job/{_NAME}",
        "ClusterId": "j-0000000000000",
        "InstanceTypes": ["m5.xlarge"],
        "StartTime": now - timedelta(minutes=5),
        "EndTime": now,
        "MetricDataQueries": [{"Id": "probe", "MetricStat": metric}],
        "ServiceCode": "AWSGlue",
        "TimePeriod": {"Start": str(now.date() - timedelta(days=1)), "End": str(now.date())},
        "Granularity": "DAILY",
        "Metrics": ["NetAmortizedCost"],
    }


def _tags(place: Place, keys: list[str]) -> Iterator[Check]:
    try:
        listed: list[Reply] = list(place.items("ce", "list_cost_allocation_tags", "CostAllocationTags", TagKeys=keys))
    except failures.FAILURES as failure:
        advice = f"{failures.explain(failure)} Only the management account can see them: check {', '.join(keys)} there."
        yield Check(place.account, "cost allocation tags", advice)
        return
    active = {tag["TagKey"] for tag in listed if tag["Status"] == "Active"}
    advice = (
        "It is not active, so the bill cannot be split by it. Activate it in the management account, under Billing, "
        "Cost allocation tags, and ask for a backfill there."
    )
    yield from (Check(place.account, f"cost allocation tag {key}", None if key in active else advice) for key in keys)


def _clusters(place: Place, chosen: Yarn) -> Iterator[Check]:
    def reach(cluster: str) -> None:
        if not (target := yarn.target_of(place, cluster, chosen)):
            raise InputError("It has no address to ask. Give one in `urls` under [collect.yarn].")
        _reach(target.urls, chosen)

    try:
        clusters = list(yarn.running_clusters(place, chosen))
    except failures.FAILURES:
        return  # the permission's own check has said why
    with ThreadPoolExecutor(8) as pool:
        yield from pool.map(lambda each: _check(_label(place), f"YARN on {each}", partial(reach, each)), clusters)


def _reach(urls: Sequence[str], chosen: Yarn) -> None:
    parse_yarn(resource_manager.fetch(urls, "metrics", chosen), Context(cluster=_NAME), Batch("", ""))


def _read_bucket(place: Place, url: str) -> bool:
    """Whether anything lies there."""
    bucket, _, prefix = url.removeprefix("s3://").partition("/")
    listed = place.call("s3", "list_objects_v2", Bucket=bucket, Prefix=prefix, MaxKeys=10).get("Contents", [])
    if key := next((item["Key"] for item in listed if item["Size"]), None):
        place.call("s3", "get_object", Bucket=bucket, Key=key, Range="bytes=0-0")["Body"].close()
    return bool(listed)


def _read_export(place: Place, chosen: Cur) -> None:
    if not (chosen.url and _read_bucket(place, chosen.url)):
        raise InputError("Nothing lies there. Set `url` under [collect.cur] to where the export is delivered.")
    if chosen.athena_table:
        columns = athena.table_columns(place.call("athena", "get_table_metadata", **athena.table_request(chosen)))
        sql = athena.month_query(chosen.athena_table, columns, times.today())
        _read_bucket(place, athena.run_query(place, chosen, f"EXPLAIN {sql}"))
