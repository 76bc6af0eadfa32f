"""YARN: each running cluster's applications and capacity, and the time for which they are known."""

from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from typing import Any

import msgspec

from cost_core import times, wording
from cost_core.collect import resource_manager
from cost_core.collect.aws import Place
from cost_core.collect.visit import Visit
from cost_core.collect.yarn_gaps import Poll, missed_until_ms
from cost_core.errors import InputError
from cost_core.records import Batch, Cluster, Record, Run, YarnCapacity, YarnWindow
from cost_core.settings.collect import Yarn
from cost_core.sources.replies import parse_yarn

_THREADS = 8
_OVERLAP_MS = 60_000  # an application can be listed as finished after one that finished later
_HIDDEN = (
    "Some applications cannot be used, so the time since the last good poll is unmatched. If YARN's ACLs hide their "
    "times, let its web user view them."
)
_KNOWN = """
SELECT cluster, max(account) AS account, max(region) AS region, min(created_ms) AS created_ms, max(ended_ms) AS ended_ms
FROM store.clusters WHERE cluster IN (SELECT unnest($clusters)) GROUP BY cluster
"""


@dataclass(frozen=True)
class Target:
    cluster: str
    urls: tuple[str, ...]
    created_ms: int | None = None
    account: str | None = None
    region: str | None = None


@dataclass(frozen=True)
class _Seen:
    at_ms: int
    apps: list[Run]
    capacity: list[YarnCapacity]
    finished_count: int | None
    rejected: list[str]


class _Counts(msgspec.Struct, rename="camel"):
    apps_completed: int
    apps_failed: int = 0
    apps_killed: int = 0


def running_clusters(place: Place, chosen: Yarn) -> Iterator[str]:
    """Those to find at their own address."""
    for listed in place.items("emr", "list_clusters", "Clusters", ClusterStates=["RUNNING", "WAITING"]):
        names = (listed["Id"].lower(), listed.get("Name", "").lower())
        skipped = any(fnmatch(name, glob.lower()) for name in names for glob in chosen.skip)
        if not skipped and listed["Id"] not in chosen.urls:
            yield listed["Id"]


def target_of(place: Place, cluster: str, chosen: Yarn) -> Target | None:
    described = place.call("emr", "describe_cluster", ClusterId=cluster)["Cluster"]
    if not (url := resource_manager.own_url(described.get("MasterPublicDnsName", ""), place.host("emr"), chosen)):
        return None
    created_ms = times.to_ms(described["Status"]["Timeline"]["CreationDateTime"])
    return Target(cluster, (url,), created_ms, place.account, place.region)


def collect(visit: Visit) -> None:
    chosen = visit.collection.settings.collect.yarn

    def find_and_poll(cluster: str) -> None:
        if target := target_of(visit.aws, cluster, chosen):
            _poll(visit, target)
        else:
            visit.notes.append(f"{cluster} has no address to ask. Give one in `urls` under [collect.yarn].")

    visit.each(running_clusters(visit.aws, chosen), find_and_poll, _THREADS)


def collect_named(visit: Visit) -> None:
    """Poll the clusters whose addresses are in the settings, until EMR says that they have ended."""
    chosen = visit.collection.settings.collect.yarn
    targets = {cluster: Target(cluster, chosen.urls_of(cluster)) for cluster in chosen.urls}
    for row in visit.stored(_KNOWN, clusters=list(targets)):
        urls = targets.pop(row["cluster"]).urls
        if row.pop("ended_ms") is None:
            targets[row["cluster"]] = Target(urls=urls, **row)
    visit.each(targets, lambda cluster: _poll(visit, targets[cluster]), _THREADS)


def unwatched(visit: Visit, cluster: Cluster) -> list[Record]:
    """Mark as missed what a cluster has lived since its last poll, if this collection will not poll it."""
    last = _last_poll(visit, cluster.cluster)
    if cluster.ended_ms is not None:
        return [*_missed(cluster.cluster, last, cluster.ended_ms), *visit.remember(_key(cluster.cluster), None)]
    return [] if "yarn" in visit.collection.sources else _missed(cluster.cluster, last, cluster.observed_ms)


def _poll(visit: Visit, target: Target) -> None:
    cluster, last = target.cluster, _last_poll(visit, target.cluster)
    try:
        seen = _read(visit, target)
    except InputError:
        visit.put(*_missed(cluster, last, times.now_ms()))
        raise
    last = last or Poll(min([target.created_ms or seen.at_ms, *(app.started_ms for app in seen.apps)]))
    has_until_ms = 0 if visit.collection.again else last.finished_ms - _OVERLAP_MS
    fresh = [app for app in seen.apps if not app.ended_ms or app.ended_ms > has_until_ms or app.run_id in last.running]
    if seen.rejected:  # or the other applications would pay for these
        visit.put(*fresh, *seen.capacity, *_missed(cluster, last, seen.at_ms))
        raise InputError(f"{_HIDDEN} The first is {seen.rejected[0]}")
    poll = visit.remember(_key(cluster), last.followed_by(seen.apps, seen.at_ms))
    visit.put(*fresh, *seen.capacity, *_windows(visit, cluster, last, seen), *poll)


def _windows(visit: Visit, cluster: str, last: Poll, seen: _Seen) -> list[Record]:
    from_ms = missed_until_ms(last, seen.apps, seen.finished_count, seen.at_ms)
    if missed := _missed(cluster, last, from_ms):
        span = " to ".join(f"{wording.day(at)} {at:%H:%M}" for at in map(times.from_ms, (last.at_ms, from_ms)))
        visit.notes.append(
            f"YARN on {cluster} dropped applications before they were seen, so {span} UTC is unmatched. "
            "Collect more often, or raise yarn.resourcemanager.max-completed-applications."
        )
    return [*missed, YarnWindow(cluster=cluster, from_ms=min(from_ms, seen.at_ms), to_ms=seen.at_ms)]


def _read(visit: Visit, target: Target) -> _Seen:
    """One unfiltered list has no seam for an application to slip through as it finishes."""
    chosen, batch = visit.collection.settings.collect.yarn, Batch(target.cluster, "")
    metrics = resource_manager.fetch(target.urls, "metrics", chosen)
    now_ms = times.now_ms()
    listed = resource_manager.fetch(target.urls, "apps?deSelects=resourceRequests", chosen)
    context = visit.context(cluster=target.cluster, account=target.account, region=target.region, observed_ms=now_ms)
    for content in (metrics, listed):
        parse_yarn(content, context, batch)
    return _Seen(now_ms, _records(batch, Run), _records(batch, YarnCapacity), _finished_count(metrics), batch.rejected)


def _records(batch: Batch, wanted: type[Record]) -> list[Any]:
    return [wanted(**row) for kind, table in batch.tables if kind is wanted for row in table.to_pylist()]


def _finished_count(metrics: bytes) -> int | None:
    try:
        counts = msgspec.json.decode(metrics, type=dict[str, _Counts])["clusterMetrics"]
    except msgspec.DecodeError, KeyError:
        return None
    return counts.apps_completed + counts.apps_failed + counts.apps_killed


def _key(cluster: str) -> str:
    return f"yarn/{cluster}"


def _last_poll(visit: Visit, cluster: str) -> Poll | None:
    """Even a collection that starts again must know what was seen, since YARN cannot be asked for it."""
    value = visit.collection.checkpoints.get(_key(cluster))
    return msgspec.json.decode(value, type=Poll) if value else None


def _missed(cluster: str, last: Poll | None, until_ms: int) -> list[Record]:
    if last is None or until_ms <= last.at_ms:
        return []
    return [YarnWindow(cluster=cluster, from_ms=last.at_ms, to_ms=until_ms, missed=True)]
