"""Bills and prices."""

from datetime import date
from enum import IntEnum

from cost_core.records.base import Record


class Detail(IntEnum):
    """How fine a view of the bill is. The lowest wins."""

    EXPORT = 1  # CUR or FOCUS
    BY_TAG = 2
    BY_SERVICE = 3


class BillLine(Record, kw_only=True):
    """Dollars on the bill for a day or a longer period. Lines that differ only by the hour or instance are summed."""

    table = "bill_lines"

    detail: int
    # False for a view by tag that may have been filtered: one with no untagged group. It wins only for what it names.
    complete: bool = True
    provisional: bool = False  # Cost Explorer's `Estimated`
    metric: str = "net-amortized"  # or amortized, net-unblended, unblended, blended
    payer: str | None = None  # of an export; the usage account when it names no payer
    first_day: date
    last_day: date  # included
    account: str | None = None
    region: str | None = None
    # glue; emr (the fee of any of the three EMR services); ec2 (instances); ebs (all of `EC2 - Other`); pod (split
    # cost data of an EMR on EKS job); cluster (a cluster's total, with no service named)
    product: str
    service: str | None = None  # None for an EMR line with no usage type
    charge: str = "usage"  # or discount (only where the usage lines are not net of it), credit, refund, tax, commitment
    # Glue: etl, etl_flex, etl_gen2, etl_flex_gen2, etl_memory_optimized, ray, crawler, session, dev_endpoint, else the
    # usage type without its region. Serverless and EKS: vcpu, memory, storage. None for EMR on EC2, or when not stated.
    meter: str | None = None
    resource: str | None = None  # as in `Tags.resource`; an EC2 or EBS line's is its cluster's, or None
    run_id: str | None = None  # where the bill names a Serverless or EKS run
    tag_key: str | None = None  # what a view by tag is grouped by, from `tag_key`
    tags: str = "{}"
    quantity: float | None = None  # in the meter's own hours
    cost_micros: int


class BillPeriod(Record, kw_only=True):
    """A payer's month that an export's file belongs to, whether or not it has lines in our scope."""

    table = "bill_periods"

    payer: str
    month: date  # its first day


class Price(Record, kw_only=True):
    """A list price from AWS's Price List. `pricing/book.py` lists the meters."""

    table = "prices"

    region: str
    meter: str
    from_day: date
    usd: str


class SpotPrice(Record, kw_only=True):
    """An hourly price that holds until the next one."""

    table = "spot_prices"

    zone: str
    instance_type: str
    from_ms: int
    usd: str
