"""From one file to a batch of records. A file is recognised by its content, never by its name."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from cost_core.errors import InputError
from cost_core.importing import content
from cost_core.importing.deliveries import delivery_of
from cost_core.importing.inputs import InputFile
from cost_core.importing.neighbours import JSON_START, Folder, Folders, documents, listed_files
from cost_core.records import Batch, BillPeriod, Cluster, Instance, Record, Step, Tags, Trigger, YarnWindow
from cost_core.sources.context import Context
from cost_core.sources.event_logs import is_event_log, read_event_log
from cost_core.sources.replies import parse_replies, parse_yarn
from cost_core.sources.replies.shapes import EARLIEST_MS, LATEST_MS
from cost_core.sources.replies.yarn import is_yarn
lazy from cost_core.sources.tables import read_table

_DATA_ENDINGS = {".json", ".xml", ".csv", ".tsv", ".parquet", ".xlsx", ".gz", ".zip"}


def read_file(file: InputFile, context: Context, folders: Folders | None = None) -> Batch | None:
    """A file's records, or None when it is nothing that we read. Share `folders` between the files of one import."""
    folders = Folders() if folders is None else folders
    batch = Batch(file.name, "")
    with content.explained():
        if is_event_log(file.path):
            batch.format = "Spark event log"
            read_event_log(file.path, context, batch)
            parts = (
                sorted(path for path in file.path.iterdir() if path.is_file()) if file.path.is_dir() else [file.path]
            )
            batch.digest = content.digest(parts, context)
            return batch
        with content.unzipped(file.path) as plain:
            head = content.head(plain)
            if not head and file.path.suffix.lower() in _DATA_ENDINGS:
                raise InputError("It is empty. Check that the command which saved it succeeded.")
            if JSON_START.match(head) or (head.startswith("<") and is_yarn(head)):
                known = _read_reply(file, plain, head, context, folders[file.path.parent], batch)
            else:
                known = _read_table(file, plain, context, folders, batch)
    return batch if known else None


def _read_table(file: InputFile, plain: Path, context: Context, folders: Folders, batch: Batch) -> bool:
    with content.seekable(plain) as table:
        known = read_table(table, context, batch)
    if not known:
        if plain.suffix.lower() == ".json":
            raise InputError("It is not JSON. Save the reply again with --output json.")
        return False
    batch.digest = content.digest([file.path], context)
    if any(record_type is BillPeriod for record_type, _ in batch.tables):
        batch.delivery = delivery_of(file, folders)
    if batch.delivery and batch.delivery.siblings and batch.delivery.part not in batch.delivery.siblings:
        batch.tables, batch.delivery = [], None
        batch.notes.append("Left out: its manifest does not list it, so it remains from an earlier delivery.")
    return True


def _read_reply(file: InputFile, plain: Path, head: str, given: Context, folder: Folder, batch: Batch) -> bool:
    only = next(iter(folder.clusters)) if len(folder.clusters) == 1 else None
    # Cost Explorer's reply is about a cluster only when the person says so.
    context = replace(given, cluster=only) if only and given.product != "cluster" else given
    paths = folder.pages_with(file.path) if '"ResultsByTime"' in head else [file.path]
    batch.digest = content.digest(paths, (context, list(folder.clusters)))
    if is_yarn(head):
        most_bytes = content.MAX_JSON_BYTES if head.startswith("<") else content.MAX_YARN_JSON_BYTES
        is_undated_list = parse_yarn(content.read(plain, most_bytes), context, batch)
        if only and is_undated_list and not batch.rejected:
            batch.add(_whole_life(folder.clusters[only]))
        about_cluster = True
    else:
        held = documents(plain) if len(paths) == 1 else _pages(paths, batch)
        if held and all(listed_files(document) is not None for document in held):
            batch.format = "Bill manifest"
            return True
        records = parse_replies([_with_cluster(document, folder) for document in held], context, batch)
        if records is None:
            return False
        batch.add(_completed(record, file, folder) for record in records)
        about_cluster = any(isinstance(record, Instance | Step) for record in records)
    if about_cluster and given.cluster not in (None, context.cluster):
        batch.notes.append(f"Read as {context.cluster}, which is described beside it, and not as {given.cluster}.")
    return True


def _whole_life(described: Mapping[str, Any]) -> list[YarnWindow]:
    """A saved list of applications is taken as complete for the life of the cluster that is described beside it."""
    records = parse_replies([described], Context(), Batch("", "")) or ()
    return [
        YarnWindow(cluster=life.cluster, from_ms=life.created_ms, to_ms=life.ended_ms or life.observed_ms)
        for life in records
        if isinstance(life, Cluster)
    ]


def _pages(paths: list[Path], batch: Batch) -> list[Any]:
    batch.notes.append(f"Read together as the pages of one reply: {', '.join(path.name for path in paths)}.")
    held = []
    for path in paths:
        with content.unzipped(path) as plain:
            held += documents(plain)
    return held


def _with_cluster(document: Any, folder: Folder) -> Any:
    """An auto-termination policy becomes part of the one cluster that is described beside it."""
    if isinstance(document, Mapping) and "AutoTerminationPolicy" in document and len(folder.clusters) == 1:
        return {"Cluster": next(iter(folder.clusters.values())), **document}
    return document


def _completed(record: Record, file: InputFile, folder: Folder) -> Record:
    if isinstance(record, Instance) and len(folder.clusters) > 1:
        # Among several clusters, a group's id says better than `--cluster` which one is meant.
        record.cluster = folder.cluster_of_group.get(record.group_id, record.cluster)
    if isinstance(record, Tags | Trigger) and record.observed_ms == EARLIEST_MS:
        # These replies hold no time at all, and only the file's own can tell newer tags from older.
        record.observed_ms = min(max(file.path.stat().st_mtime_ns // 10**6, EARLIEST_MS), LATEST_MS)
    return record
