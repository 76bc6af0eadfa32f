"""The ResourceManager's applications and capacity, as JSON or XML, and the snapshots that a cluster saves of both."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Annotated, Any

import msgspec
lazy import pyarrow as pa
lazy from defusedxml.ElementTree import iterparse

from cost_core.errors import InputError
from cost_core.records import Batch, Run, YarnCapacity, YarnWindow
from cost_core.records.columns import arrow_schema
from cost_core.sources.context import Context
from cost_core.sources.replies.documents import as_utf8, json_documents
from cost_core.sources.replies.emr import NO_CLUSTER
from cost_core.sources.replies.powershell import unwrapped, with_depth_advice
from cost_core.sources.replies.shapes import EARLIEST_MS, LATEST_MS, Name, run_status, short_error, span
from cost_core.tags import encode_tags

MAX_XML_DEPTH = 32
_MARK = re.compile(
    r'"(apps|clusterMetrics)"\s*:\s*(\{|null|"")|"id"\s*:\s*"application_\d|<(apps|app|clusterMetrics)[\s/>]'
)
_XML = re.compile(rb"(?:\s|\xef\xbb\xbf)*<")
_XML_APPS = re.compile(rb"<apps[\s/>]")
_PAGE = re.compile(rb'\{\s*"(apps|app|cluster|clusterMetrics|observed_ms|value|Count)"')
_NOT_YARN = (
    "It is not the ResourceManager's list of applications, or has another kind of reply joined to it. "
    "Save /ws/v1/cluster/apps in a file of its own."
)
_TAG = re.compile(r"([^:=]+)[:=](.*)", re.DOTALL)

Instant = Annotated[int, msgspec.Meta(ge=EARLIEST_MS, lt=LATEST_MS)]
Counter = Annotated[int, msgspec.Meta(ge=-1, le=10**17)]  # -1 stands for unknown


class _App(msgspec.Struct, rename="camel", gc=False):
    id: Name
    name: str | None = None
    user: str | None = None
    queue: str | None = None
    state: str | None = None
    final_status: str | None = None
    application_tags: str | None = None
    diagnostics: str | None = None
    started_time: int | None = None
    finished_time: int | None = None
    elapsed_time: Counter | None = None
    memory_seconds: Counter | None = None
    vcore_seconds: Counter | None = None


class _Metrics(msgspec.Struct):
    memory_mb: Annotated[int, msgspec.Meta(ge=0, le=10**12)] = msgspec.field(name="totalMB")
    vcores: Counter | None = msgspec.field(default=None, name="totalVirtualCores")


class _Apps(msgspec.Struct):
    app: list[msgspec.Raw] | dict[str, Any] | None = None


class _Reply(_Apps):
    id: str | None = None  # of a bare application
    value: list[msgspec.Raw] | None = None  # PowerShell's wrapper around a list
    apps: _Apps | str | msgspec.UnsetType | None = msgspec.UNSET
    metrics: _Metrics | None = msgspec.field(default=None, name="clusterMetrics")
    cluster: str | None = None
    observed_ms: Instant | None = None


@dataclass
class _Snapshot:
    """What one reply said."""

    apps: list[_App] = field(default_factory=list)
    metrics: _Metrics | None = None
    cluster: str | None = None
    observed_ms: int | None = None
    lists_apps: bool = True  # even if none; cluster metrics or one application say nothing of the others


_decode_reply = msgspec.json.Decoder(_Reply | list[msgspec.Raw], strict=False).decode
_decode_app = msgspec.json.Decoder(_App, strict=False).decode


def is_yarn(head: str) -> bool:
    """Whether the first part of a JSON or XML file is YARN's."""
    return bool(_MARK.search(head))


def parse_yarn(content: bytes, context: Context, batch: Batch) -> bool:
    """Add a file's or a live reply's applications and capacity to the batch.

    True for a list of applications that, unlike a snapshot, does not say when it was taken.
    """
    content = as_utf8(content)
    if _XML.match(content):
        snapshots = [_from_xml(content, batch)]
    else:
        snapshots = [one for some in json_documents(content, partial(_from_json, batch=batch)) for one in some]
    if not snapshots:
        raise InputError("The ResourceManager's reply is empty.")
    batch.format = batch.format or "YARN applications"
    seen: dict[str, list[int]] = {}
    latest_ms = max((_latest_ms(snapshot.apps) for snapshot in snapshots), default=0)
    for snapshot in snapshots:
        if not (snapshot.apps or snapshot.metrics):
            continue
        if not (cluster := snapshot.cluster or context.cluster):
            raise InputError(NO_CLUSTER)
        observed_ms = snapshot.observed_ms or context.observed_ms or _latest_ms(snapshot.apps) or latest_ms
        if snapshot.apps:
            _add_runs(snapshot.apps, cluster, observed_ms, context, batch)
            seen.setdefault(cluster, []).extend((min(app.started_time or 0 for app in snapshot.apps), observed_ms))
        if snapshot.metrics:
            _add_capacity(snapshot.metrics, cluster, observed_ms, batch)
    if context.observed_ms is None:
        batch.add(YarnWindow(cluster=cluster, from_ms=min(times), to_ms=max(times)) for cluster, times in seen.items())
    is_list = any(one.lists_apps for one in snapshots) or sum(len(one.apps) for one in snapshots) > 1
    return is_list and not any(one.observed_ms for one in snapshots)


def _from_json(document: memoryview | msgspec.Raw, batch: Batch) -> list[_Snapshot]:
    reply = _decode_reply(document)
    if isinstance(reply, _Reply) and reply.value is not None:
        reply = reply.value
    if isinstance(reply, list):
        if reply and _PAGE.match(memoryview(reply[0])):
            return [snapshot for page in reply for snapshot in _from_json(page, batch)]
        return [_Snapshot(_checked(reply, _decode_app, batch))]
    lists_apps = reply.apps is not msgspec.UNSET or isinstance(reply.app, list)
    if not (lists_apps or reply.app or reply.id or reply.metrics):
        raise InputError(_NOT_YARN)
    apps = _checked([document] if reply.id else _listed(reply), _decode_app, batch)
    return [_Snapshot(apps, reply.metrics, reply.cluster, reply.observed_ms, lists_apps)]


def _listed(reply: _Reply) -> Iterable[msgspec.Raw | bytes]:
    listed = reply.apps.app if isinstance(reply.apps, _Apps) else reply.app
    if not isinstance(listed, dict):
        return listed or []
    held = unwrapped(listed)
    return map(msgspec.json.encode, held if isinstance(held, list) else [held])


def _from_xml(content: bytes, batch: Batch) -> _Snapshot:
    snapshot = _Snapshot(lists_apps=bool(_XML_APPS.search(content)))

    def apps() -> Iterator[dict[str, str]]:
        for tag, fields in _xml_elements(content):
            if tag == "app":
                yield fields
            else:
                snapshot.metrics = msgspec.convert(fields, _Metrics, strict=False)

    try:
        snapshot.apps = _checked(apps(), partial(msgspec.convert, type=_App, strict=False), batch)
    except (SyntaxError, ValueError) as problem:
        raise InputError(f"The XML is cut short or damaged: {problem}. Save the reply again.") from None
    return snapshot


def _xml_elements(content: bytes) -> Iterator[tuple[str, dict[str, str]]]:
    if not is_yarn(content[:4096].decode(errors="replace")):
        raise InputError(_NOT_YARN)
    # One root around everything lets pages be joined, and leaves no place for a document type and its entities.
    joined = b"<pages>%b</pages>" % re.sub(rb"<\?xml[^<>]*>", b"", content)
    depth = 0
    for event, element in iterparse(io.BytesIO(joined), events=("start", "end")):
        depth += 1 if event == "start" else -1
        if depth > MAX_XML_DEPTH:
            raise InputError(f"The XML is nested past the limit of {MAX_XML_DEPTH} levels.")
        if event == "end" and element.tag in ("app", "clusterMetrics"):
            yield element.tag, {child.tag: child.text.strip() for child in element if (child.text or "").strip()}
            element.clear()


def _checked(items: Iterable[Any], decode: Callable[[Any], _App], batch: Batch) -> list[_App]:
    """The applications that can be used, each with `finished_time` None unless it has ended."""
    apps = []
    for number, item in enumerate(items, 1):
        app = None
        try:
            app = decode(item)
            started_ms, ended_ms = span(app.started_time or None, app.finished_time or None)
            reached_ms = ended_ms or started_ms + max(app.elapsed_time or 0, 0)
            if started_ms < EARLIEST_MS or reached_ms >= LATEST_MS:
                raise ValueError("Its times are not epoch milliseconds from 2006 to the next few years")
        except ValueError as problem:
            if type(problem) is msgspec.DecodeError:  # a fault of the file, not of one application
                raise
            batch.rejected.append(f"{app.id if app else f'Application {number}'}: {with_depth_advice(problem)}.")
            continue
        app.elapsed_time = reached_ms - started_ms
        app.finished_time = reached_ms if ended_ms or app.state in ("FINISHED", "FAILED", "KILLED") else None
        apps.append(app)
    return apps


def _latest_ms(apps: list[_App]) -> int:
    return max(((app.started_time or 0) + (app.elapsed_time or 0) for app in apps), default=0)


def _add_runs(apps: list[_App], cluster: str, observed_ms: int, context: Context, batch: Batch) -> None:
    statuses = [_status(app.state, app.final_status) if app.finished_time else "running" for app in apps]
    columns: dict[str, list[Any]] = {
        "run_id": [app.id for app in apps],
        "name": [app.name or app.id for app in apps],
        "status": statuses,
        "started_ms": [app.started_time for app in apps],
        "ended_ms": [app.finished_time for app in apps],
        "queue": [app.queue or None for app in apps],
        "user": [app.user or None for app in apps],
        "tags": [_tags(app.application_tags) for app in apps],
        "error": [
            short_error(app.diagnostics) if is_ == "failed" else None for app, is_ in zip(apps, statuses, strict=True)
        ],
        "memory_mb_seconds": [None if app.memory_seconds == -1 else app.memory_seconds for app in apps],
        "vcore_seconds": [None if app.vcore_seconds == -1 else app.vcore_seconds for app in apps],
    }
    shared = {"service": "emr", "kind": "yarn", "cluster": cluster, "observed_ms": observed_ms}
    shared |= {"account": context.account, "region": context.region}
    schema = arrow_schema(Run)
    arrays = {name: pa.array(values, schema.field(name).type) for name, values in columns.items()}
    arrays |= {name: pa.repeat(pa.scalar(value, schema.field(name).type), len(apps)) for name, value in shared.items()}
    batch.add_arrow(Run, pa.table(arrays))


def _add_capacity(metrics: _Metrics, cluster: str, observed_ms: int, batch: Batch) -> None:
    if not observed_ms:
        batch.skipped["cluster metrics with no time; save them in one file with the applications"] += 1
        return
    batch.add(
        [YarnCapacity(cluster=cluster, observed_ms=observed_ms, memory_mb=metrics.memory_mb, vcores=metrics.vcores)]
    )


@lru_cache(maxsize=64)
def _status(state: str | None, final_status: str | None) -> str | None:
    """FINISHED says only that the application ended; the outcome is what it reported itself."""
    return next((outcome for outcome in map(run_status, (state, final_status)) if outcome != "running"), None)


@lru_cache(maxsize=4096)
def _tags(joined: str | None) -> str | None:
    pairs = {found[1]: found[2] for tag in (joined or "").split(",") if (found := _TAG.fullmatch(tag.strip()))}
    return encode_tags(pairs) if pairs else None
