"""Recognises AWS's replies by their content and hands each item to its format."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import msgspec

from cost_core.errors import InputError
from cost_core.records import Batch, Record
from cost_core.sources.context import Context
from cost_core.sources.replies import cloudwatch, cost_explorer, emr, glue, price_list, serverless
from cost_core.sources.replies.powershell import with_depth_advice
from cost_core.sources.replies.shapes import Format, Reading

_FORMATS = (*glue.FORMATS, *emr.FORMATS, *serverless.FORMATS, *cloudwatch.FORMATS, *price_list.FORMATS)
_PAGING = {"ResponseMetadata", "NextToken", "nextToken", "Marker"}
_ID_KEYS = ("Id", "id", "jobRunId", "CrawlId", "EndpointName", "Name", "Label")


def parse_reply(reply: Mapping[str, Any], context: Context, batch: Batch | None = None) -> list[Record]:
    """The records in one live reply. Items that cannot be used are listed in `batch`, or with none are an error."""
    report = batch or Batch("", "")
    records = parse_replies([reply], context, report)
    if records is None:
        raise InputError(f"This is no reply that we read. Its keys are {', '.join(sorted(reply))}.")
    if report.rejected and batch is None:
        raise InputError(report.rejected[0])
    return records


def parse_replies(documents: Iterable[Any], context: Context, batch: Batch) -> list[Record] | None:
    """The records in the pages of one file or call, or None when no page is a reply that we know."""
    reading = Reading(context, batch)
    records: list[Record] = []
    pages, names, unknown = [], {}, []
    for number, document in enumerate(flatten(documents), 1):
        if not isinstance(document, Mapping):
            unknown.append(number)
        elif page := cost_explorer.page_of(document, reading):
            pages.append(page)
            names[cost_explorer.NAME] = True
        elif contents := list(_contents(document)):
            for form, items in contents:
                names[form.name] = True
                records += _records(form, items, reading)
        elif not document.keys() <= _PAGING:
            unknown.append(number)
    if unknown and not names:
        return None
    batch.rejected += [
        f"Item {number} is not an AWS reply that we know. Save it in a file of its own." for number in unknown
    ]
    batch.format = batch.format or ", ".join(names) or "An empty reply"
    if pages:
        records += cost_explorer.bill_lines(pages, reading)
    for record in records:
        if hasattr(record, "observed_ms"):
            record.observed_ms = context.observed_ms or reading.latest_ms
    return records


def flatten(documents: Iterable[Any]) -> Iterator[Any]:
    """The objects in any arrays, which the CLI's `--query` and `jq` leave behind."""
    waiting = [iter(documents)]
    while waiting:
        for document in waiting[-1]:
            if isinstance(document, list):
                waiting.append(iter(document))
                break
            yield document
        else:
            waiting.pop()


def described_cluster(document: Any) -> Mapping[str, Any] | None:
    """The cluster in a `describe-cluster` reply, wrapped or bare."""
    if not isinstance(document, Mapping):
        return None
    cluster = document if _is_bare(document, emr.CLUSTERS) else document.get("Cluster")
    return cluster if isinstance(cluster, Mapping) and isinstance(cluster.get("Id"), str) else None


def _is_bare(document: Mapping[str, Any], form: Format) -> bool:
    return any(all(key in document for key in mark.split()) for mark in form.marks)


def _contents(document: Mapping[str, Any]) -> Iterator[tuple[Format, list[Any]]]:
    if "AutoTerminationPolicy" in document and isinstance(document.get("Cluster"), Mapping):
        document = dict(document)
        document["Cluster"] = {**document["Cluster"], "AutoTerminationPolicy": document.pop("AutoTerminationPolicy")}
    if bare := next((form for form in _FORMATS if _is_bare(document, form)), None):
        yield bare, [document]
    elif document.keys() - _PAGING == {"Tags"} and isinstance(document["Tags"], Mapping):
        yield glue.TAGS, [document["Tags"]]
    else:
        for form in _FORMATS:
            for key in form.wrappers:
                if isinstance(held := document.get(key), list | Mapping):
                    yield form, held if isinstance(held, list) else [held]


def _records(form: Format, items: list[Any], reading: Reading) -> Iterator[Record]:
    for number, item in enumerate(items, 1):
        try:
            yield from list(form.build(reading.convert(item, form.shape), reading))
        except (ValueError, OverflowError, RecursionError, msgspec.MsgspecError) as problem:
            its_id = next((item[key] for key in _ID_KEYS if item.get(key)), None) if isinstance(item, Mapping) else None
            label = its_id if isinstance(its_id, str) else f"Item {number}"
            reading.batch.rejected.append(f"{label}: {with_depth_advice(problem)}.")
