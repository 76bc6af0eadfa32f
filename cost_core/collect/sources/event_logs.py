"""Spark event logs in S3: the newest under each address that a Glue job or the settings name."""

import heapq
import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from cost_core import times
from cost_core.collect.landing import stored
from cost_core.collect.visit import HOUR_MS, Visit, digest
from cost_core.errors import InputError
from cost_core.home import Home
from cost_core.importing import s3
from cost_core.importing.files import read_file
from cost_core.sources.context import Context
from cost_core.sources.event_logs import is_event_log

_EVERY_HOURS = 24
_ROLLING = re.compile(r"(.*/)?eventlog_v2_[^/]+(?=/)")
_ADDRESS = re.compile(r"s3[an]?://([\w.-]+)/*(.*?)/*")
_PATHS = """
SELECT DISTINCT account, region, path FROM (
    SELECT account, region, arg_max_null(event_logs_path, observed_ms) AS path FROM store.glue_jobs
    GROUP BY account, region, name
) WHERE path NOT NULL
"""


@dataclass(frozen=True)
class _Log:
    """A file, or a rolling folder."""

    parts: list[s3.S3Object]

    @property
    def modified_ms(self) -> int:
        return max(part.modified_ms for part in self.parts)

    @property
    def ready_ms(self) -> int:
        """A driver that is killed leaves its log marked as in progress, so an hour's silence also ends one."""
        return self.modified_ms + HOUR_MS * any(part.key.endswith(".inprogress") for part in self.parts)


def addresses(home: Home, named: Sequence[str], place: tuple[str, str] | None = None) -> list[str]:
    """The folders that the settings name, and that the collected jobs of one place, or of all, write their logs to."""
    rows = [row for row in stored(home, _PATHS) if place in (None, (row["account"], row["region"]))]
    found = (_ADDRESS.fullmatch(url) for url in (*named, *(row["path"] for row in rows)))
    folders = sorted({f"s3://{each[1]}/{each[2]}".rstrip("/") + "/" for each in found if each})
    return [url for url in folders if not any(url != other and url.startswith(other) for other in folders)]


def collect(visit: Visit) -> None:
    named = visit.collection.settings.collect.event_logs.urls if visit.first_of_all else ()
    urls = addresses(visit.collection.home, named, (visit.aws.account, visit.aws.region))
    if urls and (turn := visit.turn(_EVERY_HOURS)) is not None and visit.each(urls, lambda url: _folder(visit, url), 2):
        visit.put(*turn)


def _folder(visit: Visit, url: str) -> None:
    limits, key, now_ms = visit.collection.settings.collect.event_logs, visit.key(url), times.now_ms()
    after_ms, known = visit.recall(key, tuple[int, list[str]]) or (visit.since_ms or 0, [])
    fresh = (log for log in _logs(visit, url) if after_ms <= log.ready_ms <= now_ms and digest(log) not in known)
    newest = heapq.nlargest(limits.max_logs + 1, fresh, key=lambda log: log.ready_ms)
    left_bytes, taken = limits.max_mb * 2**20, 0
    for log in newest[: limits.max_logs]:
        if (size_bytes := sum(part.size_bytes for part in log.parts)) <= left_bytes:
            left_bytes, taken = left_bytes - size_bytes, taken + 1
            _read(visit, log)
    if taken < len(newest):
        visit.notes.append(f"Only the newest logs under {url} were read. `sparkcost import` takes any other.")
    if newest:  # S3's times are whole seconds, so another log can still appear with the same one
        latest = [digest(log) for log in newest if log.ready_ms == newest[0].ready_ms]
        visit.put(*visit.remember(key, (newest[0].ready_ms, latest + known * (newest[0].ready_ms == after_ms))))


def _logs(visit: Visit, url: str) -> Iterator[_Log]:
    """A year of logs is too long a list to hold."""
    bucket, _, prefix = url.removeprefix("s3://").partition("/")
    objects = (
        s3.S3Object(bucket, item["Key"], item["Size"], times.to_ms(item["LastModified"]), item.get("ETag", ""))
        for page in visit.aws.client("s3").get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
        for item in page.get("Contents", ())
        if not item["Key"].endswith(("/", "_$folder$"))
    )
    for _, parts in groupby(objects, lambda part: found[0] if (found := _ROLLING.match(part.key)) else part.key):
        log = _Log(list(parts))
        if any(part.size_bytes for part in log.parts):
            yield log


def _read(visit: Visit, log: _Log) -> None:
    with tempfile.TemporaryDirectory(prefix="sparkcost-") as scratch:
        file = s3.download(visit.aws.client("s3"), log.parts, Path(scratch))[0]
        if _ROLLING.match(log.parts[0].key):
            file = replace(file, path=file.path.parent, name=file.folder)
        try:
            if is_event_log(file.path) and (batch := read_file(file, Context())):
                visit.put(views=[batch])
        except InputError as problem:
            visit.notes.append(f"{file.name} was left out: {problem}")
