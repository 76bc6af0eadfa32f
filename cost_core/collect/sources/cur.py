"""A CUR or FOCUS export in S3: the newest delivery of each month that has changed."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from cost_core.collect.sources import athena
from cost_core.collect.visit import Visit, digest
from cost_core.errors import InputError
from cost_core.importing import s3
from cost_core.importing.inputs import InputFile
from cost_core.importing.neighbours import documents, listed_files
from cost_core.importing.paths import read_files
from cost_core.importing.result import ImportResult
from cost_core.sources.context import Context

_MONTH = re.compile(r"(?:^|/)(?:billing_period=(\d{4})-(\d\d)|(\d{4})(\d\d)01-\d{8}|year=(\d{4})/month=(\d\d?))/", re.I)
_DATA = (".csv", ".gz", ".zip", ".parquet")


def collect(visit: Visit) -> None:
    chosen, since = visit.collection.settings.collect.cur, visit.collection.since
    if chosen.athena_table:
        athena.collect(visit)
        return
    months: dict[str, list[s3.S3Object]] = {}
    for found in s3.list_objects(visit.aws.client("s3"), chosen.url or ""):
        if _is_manifest(found) or found.key.lower().endswith(_DATA):
            months.setdefault(_month(found.key), []).append(found)
    if not months:
        raise InputError(f"No export lies under {chosen.url}. Check `url` under [collect.cur]; a new one takes a day.")
    wanted = [month for month in months if not (since and month[:1].isdigit() and month < f"{since:%Y-%m}")]
    visit.each(sorted(wanted, reverse=True), lambda month: _fetch(visit, month, months[month]), threads=1)


def _month(key: str) -> str:
    """The billing month in a key; else its folder."""
    if not (found := _MONTH.search(key)):
        return f"/{key.rpartition('/')[0]}"
    year, month = filter(None, found.groups())
    return f"{year}-{int(month):02d}"


def _is_manifest(found: s3.S3Object) -> bool:
    return found.key.lower().endswith(("-manifest.json", "/manifest.json"))


def _fetch(visit: Visit, month: str, objects: list[s3.S3Object]) -> None:
    key, mark = visit.key(f"month/{month}"), digest(sorted((found.key, found.etag) for found in objects))
    if visit.recall(key, str) == mark:
        return
    with tempfile.TemporaryDirectory(prefix="sparkcost-") as scratch:
        client, result = visit.aws.client("s3"), ImportResult()
        manifests = s3.download(client, _newest_manifests(objects), Path(scratch))
        files = s3.download(client, _parts(manifests, objects), Path(scratch))
        batches = list(read_files(files, Context(), result))
        if result.rejected_files:  # some of a delivery would replace all of the one before
            raise InputError(result.problems()[0])
        visit.report_rejected(result.rejected_rows)
        visit.land(f"cur {month}", batches, visit.remember(key, mark))


def _newest_manifests(objects: Sequence[s3.S3Object]) -> list[s3.S3Object]:
    """One for each export. The copy nearest the top always describes the current delivery."""
    ranked = sorted(filter(_is_manifest, objects), key=lambda found: (-found.key.count("/"), found.modified_ms))
    return list({_MONTH.split(found.key)[0]: found for found in ranked}.values())


def _parts(manifests: Sequence[InputFile], objects: Sequence[s3.S3Object]) -> list[s3.S3Object]:
    data = [found for found in objects if not _is_manifest(found)]
    listed = [key for manifest in manifests for each in documents(manifest.path) for key in listed_files(each) or ()]
    return list(_found(listed, data)) if listed else data


def _found(keys: Sequence[str], objects: Sequence[s3.S3Object]) -> Iterator[s3.S3Object]:
    """An export that was copied to another prefix still lists its old one, so a key is known from its month on."""
    by_ending: dict[str, list[s3.S3Object]] = {}
    for found in objects:
        by_ending.setdefault(_ending(found.key), []).append(found)
    for key in keys:
        if not (alike := by_ending.get(_ending(key))):
            raise InputError("A part that the manifest lists is not there yet. The next collection tries again.")
        yield next((found for found in alike if key in (found.key, found.url)), alike[0])


def _ending(key: str) -> str:
    return key[found.start() :].lstrip("/") if (found := _MONTH.search(key)) else key.rpartition("/")[2]
