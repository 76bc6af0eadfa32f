"""Cost Explorer's `get-cost-and-usage`. Its pages are read together, since one day's groups can span them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from itertools import pairwise
from typing import Any

import msgspec

from cost_core import money
from cost_core.errors import InputError
from cost_core.records import BillLine, Detail
from cost_core.sources import billing_terms
from cost_core.sources.billing_terms import Terms
from cost_core.sources.replies.powershell import with_depth_advice
from cost_core.sources.replies.shapes import Moment, Reading, Shape
from cost_core.tags import CLUSTER_TAG, encode_tags, tag_key
from cost_core.times import from_ms

NAME = "Cost Explorer"
_METRICS = {  # best first
    "NetAmortizedCost": "net-amortized",
    "AmortizedCost": "amortized",
    "NetUnblendedCost": "net-unblended",
    "BilledCost": "net-unblended",
    "UnblendedCost": "unblended",
    "BlendedCost": "blended",
}
# For a reply that was saved without its GroupDefinitions: what one of a dimension's values is sure to look like.
_DIMENSIONS = {
    "TAG": r"[^$]+\$.*",
    "LINKED_ACCOUNT": r"\d{12}",
    "REGION": r"[a-z]{2,4}(-[a-z]+)+-\d+",
    "RECORD_TYPE": r"Usage|Credit|Refund",
    "SERVICE": r"(Amazon|AWS|EC2 -) .*",
    "USAGE_TYPE": r"\S+[-:]\S+",
}
_NO_SERVICE = (
    "The reply does not say which service its costs are for. Ask for it again grouped by SERVICE, or name the one "
    "that it was filtered to with --service."
)

Cell = tuple[int, int, tuple[str, ...]]  # a period's start and end, and a group's keys


class _Amount(Shape, kw_only=True):
    amount: Decimal
    unit: str = "USD"

    def __post_init__(self) -> None:
        if not (self.amount.is_finite() and self.amount.adjusted() < 18):
            raise ValueError(f"{self.amount} is not an amount")


class _Group(Shape, kw_only=True):
    keys: tuple[str, ...] = ()
    metrics: dict[str, _Amount]


class _Period(Shape, kw_only=True):
    start: Moment
    end: Moment  # excluded

    def __post_init__(self) -> None:
        if not 0 < self.end - self.start <= 32 * 86_400_000:
            raise ValueError("A period must run forwards, for a month at most")


class _Result(Shape, kw_only=True):
    time_period: _Period
    estimated: bool = False
    total: dict[str, _Amount] | None = None
    groups: list[_Group] | None = None


class _Definition(msgspec.Struct, rename="pascal", frozen=True):
    type: str
    key: str


class Page(Shape, kw_only=True):
    group_definitions: tuple[_Definition, ...] | None = None
    results_by_time: list[_Result]
    next_page_token: str | None = None

    def groups(self) -> Iterator[tuple[Cell, _Result, _Group]]:
        """Each group of each period."""
        for result in self.results_by_time:
            for group in result.groups or ([_Group(metrics=result.total)] if result.total else []):
                yield (result.time_period.start, result.time_period.end, group.keys), result, group

    def cells(self) -> set[Cell]:
        return {cell for cell, _, _ in self.groups()}


@dataclass(frozen=True)
class _Keys:
    dimensions: dict[str, str]
    tags: dict[str, str]


def page_of(document: Any, reading: Reading) -> Page | None:
    """The reply, or one of its periods that was saved alone. None for anything else."""
    if "ResultsByTime" not in document:
        if not ("TimePeriod" in document and ("Groups" in document or "Total" in document)):
            return None
        document = {"ResultsByTime": [document]}
    try:
        return reading.convert(document, Page)
    except msgspec.ValidationError as problem:
        raise InputError(f"Cost Explorer's reply must be saved again: {with_depth_advice(problem)}.") from None


def bill_lines(pages: Sequence[Page], reading: Reading) -> Iterator[BillLine]:
    """One line for each distinct thing on each day or month. A page that is given twice counts once."""
    cells = _distinct_cells(pages)
    if any(earlier[1] > later[0] for earlier, later in pairwise(sorted({key[:2] for key in cells}))):
        raise InputError("Its periods overlap, so some days would count twice. Save each reply in a file of its own.")
    if pages[-1].next_page_token:
        reading.note("The last page has a NextPageToken, so costs are missing. Save the next page beside it.")
    definitions = _definitions(pages, {key[2] for key in cells})
    keyed = {keys: _keys(definitions, keys) for _, _, keys in cells}
    view = _view(definitions, list(keyed.values()), reading)
    sums: dict[tuple[tuple[str, Any], ...], list[tuple[Decimal, Decimal | None]]] = defaultdict(list)
    for result, group in cells.values():
        metric, cost = _cost(group)
        if not (group.keys or cost) and definitions:  # the total of a period that has no groups
            continue
        if line := _line(keyed[group.keys], metric, reading):
            used = group.metrics.get("UsageQuantity") if line["meter"] else None
            sums[tuple((view | line | _days(result)).items())].append((cost, used.amount if used else None))
    for line_fields, amounts in sums.items():
        quantities = [quantity for _, quantity in amounts if quantity is not None]
        yield BillLine(
            cost_micros=money.micros(sum((cost for cost, _ in amounts), Decimal())),
            quantity=float(sum(quantities)) if quantities else None,
            **dict(line_fields),
        )


def _distinct_cells(pages: Sequence[Page]) -> dict[Cell, tuple[_Result, _Group]]:
    cells: dict[Cell, tuple[_Result, _Group]] = {}
    for cell, result, group in (found for page in pages for found in page.groups()):
        if cell in cells and (one := _cost(cells[cell][1])[1]) != (other := _cost(group)[1]):
            raise InputError(
                f"It gives both {money.dollars(money.micros(one))} and {money.dollars(money.micros(other))} for "
                f"{', '.join(group.keys) or 'the total'} on {from_ms(cell[0]).date()}. Save each reply in a file of "
                "its own. If they are for different accounts, import each with --account ID."
            )
        cells[cell] = result, group
    return cells


def _definitions(pages: Sequence[Page], all_keys: set[tuple[str, ...]]) -> tuple[_Definition, ...]:
    stated = {page.group_definitions for page in pages if page.group_definitions}
    widths = {len(keys) for keys in all_keys if keys} | {len(definitions) for definitions in stated}
    if len(stated) > 1 or len(widths) > 1:
        raise InputError("It holds replies that are grouped in different ways. Save each in a file of its own.")
    if stated:
        return stated.pop()
    return tuple(_guess(values) for values in zip(*sorted(all_keys - {()}), strict=True))


def _guess(values: tuple[str, ...]) -> _Definition:
    for name, pattern in _DIMENSIONS.items():
        if found := next((value for value in values if re.fullmatch(pattern, value)), None):
            return (
                _Definition(type="TAG", key=found.split("$")[0])
                if name == "TAG"
                else _Definition(type="DIMENSION", key=name)
            )
    return _Definition(type="DIMENSION", key="")


def _keys(definitions: tuple[_Definition, ...], keys: tuple[str, ...]) -> _Keys:
    pairs = list(zip(definitions, keys, strict=False))  # a period with no groups has only its total
    return _Keys(
        {definition.key: key for definition, key in pairs if definition.type == "DIMENSION"},
        {definition.key: key.partition("$")[2].strip() for definition, key in pairs if definition.type == "TAG"},
    )


def _view(definitions: tuple[_Definition, ...], keyed: list[_Keys], reading: Reading) -> dict[str, Any]:
    """The fields that every line of the reply shares."""
    tags = [definition.key for definition in definitions if definition.type == "TAG"]
    if _filtered_cluster(reading):
        return {"detail": Detail.BY_TAG, "complete": False, "tag_key": tag_key(CLUSTER_TAG)}
    if not tags:
        return {"detail": Detail.BY_SERVICE}
    return {
        "detail": Detail.BY_TAG,
        "complete": any(keys.tags and not any(keys.tags.values()) for keys in keyed),
        "tag_key": tag_key(CLUSTER_TAG if CLUSTER_TAG in tags else tags[0]),
    }


def _filtered_cluster(reading: Reading) -> str | None:
    return reading.context.cluster if reading.context.product == "cluster" else None


def _days(result: _Result) -> dict[str, date | bool]:
    period = result.time_period
    first_day, last_day = from_ms(period.start).date(), from_ms(period.end - 1).date()
    return {"first_day": first_day, "last_day": last_day, "provisional": result.estimated}


def _cost(group: _Group) -> tuple[str, Decimal]:
    if not (best := next((name for name in _METRICS if name in group.metrics), None)):
        raise InputError("The reply has no cost metric. Ask for it again with --metrics NetAmortizedCost.")
    cost = group.metrics[best]
    if cost.unit != "USD" and cost.amount:
        raise InputError(f"Its costs are in {cost.unit}, and only US dollars can be added up.")
    if abs(cost.amount) > 10**9:
        raise InputError(f"${cost.amount:,} is past the limit of a billion dollars for one line.")
    return _METRICS[best], cost.amount


def _line(keys: _Keys, metric: str, reading: Reading) -> dict[str, Any] | None:
    """What a group's cost is for, or None when it is not ours."""
    cluster = keys.tags.get(CLUSTER_TAG) or _filtered_cluster(reading)
    charge = billing_terms.charge_of(keys.dimensions.get("RECORD_TYPE"))
    terms = _terms(keys, cluster, reading)
    if terms is None:
        reading.batch.skipped["lines of other services"] += 1
    elif terms.product in ("ec2", "ebs", "cluster") and not (cluster or any(keys.tags.values())):
        reading.batch.skipped["EC2 and EBS lines with no tag to tie them to a cluster"] += 1
    elif charge == "discount" and metric.startswith("net"):
        reading.batch.skipped["discount lines that the net costs already include"] += 1
    else:
        return {
            "metric": metric,
            "account": keys.dimensions.get("LINKED_ACCOUNT") or reading.context.account,
            "region": billing_terms.region_of(keys.dimensions.get("REGION") or keys.dimensions.get("AZ"))
            or reading.context.region,
            "product": terms.product,
            "service": terms.service,
            "charge": charge,
            "meter": terms.meter,
            "resource": terms.resource or (f"cluster/{cluster}" if cluster and terms.service == "emr" else None),
            "run_id": terms.run_id,
            "tags": encode_tags(keys.tags),
        }
    return None


def _terms(keys: _Keys, cluster: str | None, reading: Reading) -> Terms | None:
    usage = keys.dimensions.get("USAGE_TYPE")
    service = keys.dimensions.get("SERVICE") or reading.context.product
    if service == "cluster" or (not service and CLUSTER_TAG in keys.tags):
        return Terms("cluster", "emr")
    return billing_terms.classify(
        service or _service_of(usage or ""), usage, keys.dimensions.get("RESOURCE_ID") or cluster
    )


def _service_of(usage_type: str) -> str:
    """Only some usage types name their service. `BoxUsage` is both the instance and EMR's fee on it."""
    usage = billing_terms.without_region(usage_type)
    if "DPU-Hour" in usage or usage.startswith("Catalog-"):
        return "glue"
    if usage.startswith("EMR-"):
        return "emr"
    raise InputError(_NO_SERVICE)
