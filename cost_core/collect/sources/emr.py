"""EMR on EC2: clusters with their groups or fleets, instances, steps and termination policy."""

from functools import partial

import msgspec
from botocore.exceptions import ClientError

from cost_core import times, wording
from cost_core.collect import failures
from cost_core.collect.aws import Reply
from cost_core.collect.changes import changed_tags
from cost_core.collect.sources import yarn
from cost_core.collect.visit import HOUR_MS, Visit, digest
from cost_core.records import Cluster, Instance, Record, Tags

_THREADS = 4  # EMR allows about a call a second
_LISTED_MS = 30 * times.DAY_MS  # how long EMR lists an instance that has ended
_ACTIVE = ["STARTING", "BOOTSTRAPPING", "RUNNING", "WAITING", "TERMINATING"]
_STEPS_OVER = ("COMPLETED", "CANCELLED", "FAILED", "INTERRUPTED")
_ENDED = """
SELECT DISTINCT cluster FROM store.clusters JOIN store.files USING (file_id) JOIN store.imports USING (import_id)
WHERE origin = 'collect' AND account = $account AND region = $region AND ended_ms NOT NULL
    AND cluster IN (SELECT unnest($clusters::VARCHAR[]))
"""


class _Listed(msgspec.Struct, array_like=True):
    from_ms: int = 0  # clusters that ended earlier were not asked for
    newest_ms: int = 0  # the latest creation seen


class _Running(msgspec.Struct, array_like=True):
    """What the store has of a cluster that had not ended."""

    parts: frozenset[str] = frozenset()  # digests
    steps_from_ms: int = 0  # steps created earlier had all ended


def collect(visit: Visit) -> None:
    key, since_ms = visit.key("listed"), visit.since_ms
    known = visit.recall(key, _Listed)
    if not known or (since_ms is not None and since_ms < known.from_ms):
        known = _Listed(from_ms=since_ms or 0)
    from_ms = max(0, known.newest_ms - HOUR_MS)
    # The filter is on creation, so clusters that are older and still running need a list of their own.
    filters: list[Reply] = [{"CreatedAfter": times.from_ms(from_ms)}, {"ClusterStates": _ACTIVE}] if from_ms else [{}]
    pages = (page for each in filters for page in visit.aws.pages("emr", "list_clusters", **each))
    listed = sorted((cluster for page in pages for cluster in visit.parse(page)), key=lambda each: -each.created_ms)
    wanted = [each.cluster for each in listed if each.ended_ms is None or each.ended_ms >= known.from_ms]
    ended = set() if visit.collection.again else {row["cluster"] for row in visit.stored(_ENDED, clusters=wanted)}
    clusters = dict.fromkeys([*_noted(visit, "running"), *(cluster for cluster in wanted if cluster not in ended)])
    if visit.each(clusters, partial(_cluster, visit), _THREADS):
        newest_ms = max(known.newest_ms, listed[0].created_ms if listed else 0)
        visit.put(*visit.remember(key, _Listed(known.from_ms, newest_ms)))
    owed = [cluster for cluster in _noted(visit, "steps") if cluster not in clusters]
    if visit.each(owed[:1], partial(_owed_steps, visit), 1):  # while they are still denied, one call says so
        visit.each(owed[1:], partial(_owed_steps, visit), _THREADS)


def _noted(visit: Visit, kind: str) -> list[str]:
    """The clusters that have a checkpoint of this kind."""
    prefix = visit.key(f"{kind}/")
    return [name.removeprefix(prefix) for name in visit.collection.checkpoints if name.startswith(prefix)]


def _cluster(visit: Visit, cluster_id: str) -> None:
    """All of a cluster lands at once, because one that is stored as ended is never asked about again."""
    key = visit.key(f"running/{cluster_id}")
    if not (reply := _describe(visit, cluster_id)):
        visit.put(*visit.remember(key, None))
        return
    described = visit.parse(reply)
    if not (cluster := next((record for record in described if isinstance(record, Cluster)), None)):
        return
    known, ended = visit.recall(key, _Running) or _Running(), cluster.ended_ms is not None
    groups, instances = _groups(visit, reply["Cluster"]), _instances(visit, cluster_id)
    if instances and not known.parts and cluster.created_ms < (listed_from_ms := cluster.observed_ms - _LISTED_MS):
        visit.notes.append(
            f"EMR no longer lists instances that ended before {wording.day(times.from_ms(listed_from_ms))}, so the "
            f"estimate for {cluster.name or cluster_id} may be low until then. A bill for those days replaces it."
        )
    steps, steps_from_ms, owes_steps = list[Record](), known.steps_from_ms, False
    with visit.attempt(cluster_id):
        try:
            steps, steps_from_ms = _steps(visit, cluster_id, steps_from_ms)
        except failures.FAILURES as failure:
            owes_steps = ended and not failures.is_not_offered(failure)
            raise
    parts = {digest(part): part for part in (*groups, *instances, *steps)}
    fresh = {mark: part for mark, part in parts.items() if mark not in known.parts}
    running = {digest(instance): instance for instance in instances if instance.ended_ms is None}
    listing = digest(sorted(running))
    if listing not in known.parts or any(isinstance(part, Instance) for part in fresh.values()):
        fresh |= running  # an instance runs on only while it is in the latest listing
    tags = [each for tags in described if isinstance(tags, Tags) for each in changed_tags(visit, tags, for_good=ended)]
    visit.put(
        cluster,
        *tags,
        *fresh.values(),
        *yarn.unwatched(visit, cluster),
        *visit.remember(key, None if ended else (sorted([*parts, listing]), steps_from_ms)),
        *visit.remember(visit.key(f"steps/{cluster_id}"), steps_from_ms if owes_steps else None),
    )


def _owed_steps(visit: Visit, cluster_id: str) -> None:
    """The steps of an ended cluster, which could not be read with the rest of it."""
    key = visit.key(f"steps/{cluster_id}")
    try:
        steps, _ = _steps(visit, cluster_id, visit.recall(key, int) or 0)
    except ClientError as failure:
        if failures.code(failure) != "InvalidRequestException":
            raise
        steps = []  # EMR has forgotten the cluster
    visit.put(*steps, *visit.remember(key, None))


def _describe(visit: Visit, cluster_id: str) -> Reply | None:
    try:
        reply = visit.aws.call("emr", "describe_cluster", ClusterId=cluster_id)
    except ClientError as failure:
        if failures.code(failure) != "InvalidRequestException":
            raise
        visit.notes.append(f"EMR has forgotten {cluster_id}, so it counts up to when it was last seen.")
        return None
    if reply["Cluster"]["Status"]["State"] in _ACTIVE:
        with visit.attempt(cluster_id):
            reply["AutoTerminationPolicy"] = _policy(visit, cluster_id)
    return reply


def _policy(visit: Visit, cluster_id: str) -> Reply:
    try:
        reply = visit.aws.call("emr", "get_auto_termination_policy", ClusterId=cluster_id)
    except ClientError as failure:
        if failures.code(failure) not in ("InvalidRequestException", "ValidationException"):
            raise
        return {}  # its release is too old to have one
    return reply.get("AutoTerminationPolicy", {})


def _groups(visit: Visit, cluster: Reply) -> list[Record]:
    has_fleets = cluster.get("InstanceCollectionType") == "INSTANCE_FLEET"
    operation = "list_instance_fleets" if has_fleets else "list_instance_groups"
    key = "InstanceFleets" if has_fleets else "InstanceGroups"
    whole = cluster | {key: list(visit.aws.items("emr", operation, key, ClusterId=cluster["Id"]))}
    return [record for record in visit.parse({"Cluster": whole}) if not isinstance(record, Cluster | Tags)]


def _instances(visit: Visit, cluster_id: str) -> list[Instance]:
    listed = list(visit.aws.items("emr", "list_instances", "Instances", ClusterId=cluster_id))
    return visit.parse({"Instances": listed}, cluster=cluster_id)


def _steps(visit: Visit, cluster_id: str, from_ms: int) -> tuple[list[Record], int]:
    """The steps back to `from_ms`, which come newest first, and where the next collection can stop."""
    steps: list[Reply] = []
    for page in visit.aws.pages("emr", "list_steps", ClusterId=cluster_id):
        steps += page.get("Steps", ())
        if steps and _created_ms(steps[-1]) < from_ms:
            break
    unfinished = [_created_ms(step) for step in steps if step["Status"]["State"] not in _STEPS_OVER]
    next_ms = min(unfinished, default=max(map(_created_ms, steps), default=from_ms))
    wanted = [step for step in steps if _created_ms(step) >= from_ms]
    return visit.parse({"Steps": wanted}, cluster=cluster_id), next_ms


def _created_ms(step: Reply) -> int:
    created = step["Status"].get("Timeline", {}).get("CreationDateTime")
    return times.to_ms(created) if created else 0
