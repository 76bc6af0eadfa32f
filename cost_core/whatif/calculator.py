"""The price of a Glue size or an EMR instance mix for a given runtime. It needs no data."""

import difflib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from cost_core.errors import InputError
from cost_core.pricing import catalog, quotes
from cost_core.pricing.book import DEFAULT_REGION, PriceBook
from cost_core.report_table import Table
from cost_core.whatif import setups
from cost_core.whatif.costing import to_micros
from cost_core.whatif.setups import Setup

MOST_MINUTES = 527_040  # a year
_GLUE_COLUMNS = (
    *("workers", "worker_type", "executors", "dpu", "glue_version", "minimum_seconds", "billed_seconds"),
    *("rate_micros", "cost_micros", "total_micros", "assumed"),
)
_EMR_COLUMNS = (
    *("workers", "worker_type", "executors", "instances", "billed_seconds", "ec2_micros", "fee_micros", "ebs_micros"),
    *("cost_micros", "total_micros", "assumed"),
)


@dataclass(frozen=True)
class Nodes:
    """Some instances of one type."""

    count: int
    instance_type: str
    spot: bool = False


def price_glue_sizes(
    book: PriceBook, sizes: Sequence[Setup], minutes: float, runs: int = 1, region: str = DEFAULT_REGION
) -> Table:
    """A row for each size. `rate_micros` is for a DPU-hour, and the total comes from the unrounded cost."""
    check_region(book, region)
    for setup in sizes:
        _check_glue(setup)
    kinds = ["ray" if setup.worker_type == "Z.2X" else setup.kind for setup in sizes]
    fields = {
        name: [getattr(each, name) for each in sizes] for name in ("worker_type", "workers", "glue_version", "flex")
    }
    priced = quotes.price_glue(book, region=region, kind=kinds, execution_seconds=_seconds(minutes), **fields)
    rows = []
    for setup, quote in zip(sizes, priced.to_pylist(), strict=True):
        rate = book.rate(region, f"glue:{quote['meter']}")
        size = (setup.workers, setup.worker_type, setup.executors, quote["dpu"], setup.glue_version)
        billed = (quote["minimum_seconds"], round(quote["billed_dpu_seconds"] / quote["dpu"], 3))
        amounts = (to_micros(quote["rate_usd"]), *_one_and_all(quote["cost_usd"], runs))
        assumed = (rate and rate.assumed) or (None if setup.flex else quote["assumed"])
        rows.append(dict(zip(_GLUE_COLUMNS, (*size, *billed, *amounts, assumed), strict=True)))
    return Table(_GLUE_COLUMNS, rows)


def price_emr_mixes(
    book: PriceBook,
    mixes: Sequence[Sequence[Nodes]],
    minutes: float,
    runs: int = 1,
    region: str = DEFAULT_REGION,
    primary_type: str | None = None,
    ebs: bool = False,
) -> Table:
    """A row for each mix of workers, with an on-demand primary of their first type. EBS is EMR's default volumes."""
    check_region(book, region)
    rows = []
    for workers in mixes:
        nodes = [*workers, Nodes(1, primary_type or workers[0].instance_type)]
        parts = quotes.price_instances(
            book,
            region=region,
            instance_type=[group.instance_type.lower() for group in nodes],
            market=["spot" if group.spot else "on-demand" for group in nodes],
            instances=[group.count for group in nodes],
            seconds=_seconds(minutes),
            **({} if ebs else {"root_gb": 0, "volume_gb": 0}),
        ).to_pylist()
        ec2, fee, disks, cost = (_sum(parts, f"{name}_usd") for name in ("ec2", "fee", "ebs", "cost"))
        count = sum(group.count for group in workers)
        types = " + ".join(dict.fromkeys(group.instance_type.lower() + " (Spot)" * group.spot for group in workers))
        size = (count, types, count, count + 1, round(parts[-1]["hours"] * 3600, 3))
        notes = (note for part in parts for note in (part["assumed"] or "").split("; ") if ebs or "EBS" not in note)
        assumed = "; ".join(filter(None, dict.fromkeys(notes))) or None
        amounts = (*map(to_micros, (ec2, fee, disks)), *_one_and_all(cost, runs))
        rows.append(dict(zip(_EMR_COLUMNS, (*size, *amounts, assumed), strict=True)))
    return Table(_EMR_COLUMNS, rows)


def parse_nodes(text: str) -> Nodes:
    """From `8:r5.2xlarge` or `8:r5.2xlarge:spot`."""
    count, name, *market = [*text.strip().lower().split(":"), *[""] * (":" not in text)]
    if not (count.isdecimal() and 0 < int(count[:9]) <= 100_000 and market in ([], ["spot"], ["on-demand"])):
        raise InputError(f"{text!r} is not like 8:r5.2xlarge or 8:r5.2xlarge:spot.")
    setups.check_instance_type(name)
    return Nodes(int(count), name, market == ["spot"])


def check_region(book: PriceBook, region: str) -> None:
    own = {key.partition("/")[0] for key in book.settings.rates if "/" in key}
    if region not in book.regions and region not in own:
        nearest = difflib.get_close_matches(region, book.regions, 1, 0)[0]
        raise InputError(f"The price book has no region {region!r}. The nearest name is {nearest}.")


def _check_glue(setup: Setup) -> None:
    catalog.glue_worker(setup.worker_type)
    setups.check_glue_version(setup.glue_version or setups.DEFAULT_GLUE_VERSION)
    if setup.executors < 1:
        raise InputError("A Glue Spark job needs 2 workers or more, since one is the driver.")
    if setup.flex and (reason := setups.why_no_flex(setup)):
        raise InputError(reason)


def _seconds(minutes: float) -> float:
    if not 0 < minutes <= MOST_MINUTES:
        raise InputError(f"The runtime must be above 0 and at most {MOST_MINUTES:,} minutes.")
    return float(Decimal(str(minutes)) * 60)


def _sum(parts: list[dict], column: str) -> float | None:
    amounts = [part[column] for part in parts]
    return None if None in amounts else math.fsum(amounts)


def _one_and_all(usd: float | None, runs: int) -> tuple[int | None, int | None]:
    return to_micros(usd), to_micros(None if usd is None else usd * runs)
