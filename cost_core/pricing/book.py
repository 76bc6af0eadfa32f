"""The dated price book: bundled and imported list prices, the user's own rates, and labelled assumptions.

Meters are `glue:etl` and the like (a DPU-hour), `ec2:TYPE`, `emr:TYPE` and `spot:TYPE` (an instance-hour), `ebs:TYPE`
(a GB-month), and `serverless:vcpu:ARCH`, `serverless:memory:ARCH`, `serverless:storage`, `eks:vcpu` and `eks:memory`
(a vCPU-hour or GB-hour).
"""

import difflib
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from datetime import date, timedelta
from decimal import Decimal
from functools import cached_property
from typing import Any

lazy import pyarrow as pa

from cost_core import database
from cost_core.errors import SettingsError
from cost_core.pricing import catalog
from cost_core.settings.ledger import Pricing

DEFAULT_REGION = "us-east-1"

# Where a region has no published rate: (meter, the meter that it follows, factor, what is assumed).
_FOLLOWS = (
    ("glue:etl_gen2", "glue:etl", Decimal("0.7"), "Glue 6 rate taken as 70% of the older one"),
    ("glue:etl_flex_gen2", "glue:etl_flex", Decimal("0.7"), "Glue 6 Flex rate taken as 70% of the older one"),
    ("glue:etl_memory_optimized", "glue:etl", Decimal(52) / 44, "R worker rate scaled from eu-west-1"),
    ("serverless:vcpu:arm64", "serverless:vcpu:x86_64", Decimal("0.8"), "ARM rate taken as 80% of x86"),
    ("serverless:memory:arm64", "serverless:memory:x86_64", Decimal("0.8"), "ARM rate taken as 80% of x86"),
)


@dataclass(frozen=True)
class Rate:
    first_day: date
    usd: Decimal
    assumed: str | None = None  # why this is not a published price


_Timelines = dict[tuple[str, str], list[Rate]]


class PriceBook:
    """A price holds from its day until the next one; the earliest also holds for the time before it."""

    def __init__(self, settings: Pricing | None = None, imported: Iterable[catalog.ListPrice] = ()) -> None:
        self.settings = settings or Pricing()
        timelines = _published([*catalog.list_prices(), *imported])
        self.regions = sorted({region for region, _ in timelines})
        _assume_missing(timelines, self.regions)
        _assume_spot(timelines, self.settings.spot_discount_percent)
        if self.settings.discount_percent:
            timelines = {key: _scaled(rates, self.discount_factor) for key, rates in timelines.items()}
        self._timelines = timelines | dict(self._own_rates({meter for _, meter in timelines}))

    @property
    def discount_factor(self) -> Decimal:
        return 1 - self.settings.discount_percent / 100

    def rate(self, region: str | None, meter: str, day: date = date.max) -> Rate | None:
        """The rate on a day (by default the latest), or None when it is unknown."""
        rates = self._timelines.get((region or DEFAULT_REGION, meter), [])
        return next((rate for rate in reversed(rates) if rate.first_day <= day), rates[0] if rates else None)

    def install(self, con: database.Connection, schema: str = "main") -> None:
        """Give a database the tables `rates`, `glue_workers` and `instance_types`, and the macros of `rules.sql`."""
        for name, table in self._tables.items():
            con.from_arrow(table).create(f"{schema}.{name}")
        con.execute(database.read_sql(__file__, "rules.sql"))

    def query(self, sql: str, parameters: dict[str, Any] | None = None, **tables: Any) -> pa.Table:
        """Run SQL that uses the billing rules, over Arrow tables or DataFrames given by name."""
        cursor = self._database.cursor()
        for name, table in tables.items():
            cursor.register(name, table)
        return cursor.sql(sql, params=parameters).to_arrow_table()

    @cached_property
    def _database(self) -> database.Connection:
        con = database.connect()
        self.install(con)
        return con

    @cached_property
    def _tables(self) -> dict[str, pa.Table]:
        rows = []
        for (region, meter), rates in self._timelines.items():
            starts = [rate.first_day for rate in rates[1:]]
            ends = [start - timedelta(days=1) for start in starts]
            for rate, first_day, last_day in zip(rates, [date.min, *starts], [*ends, date.max], strict=True):
                rows.append((region, meter, first_day, last_day, float(rate.usd), rate.assumed))
        names = ["region", "meter", "first_day", "last_day", "usd", "assumed"]
        return {
            "rates": pa.table(list(zip(*rows, strict=True)), names),
            "glue_workers": pa.Table.from_pylist([asdict(worker) for worker in catalog.glue_workers().values()]),
            "instance_types": pa.Table.from_pylist([asdict(spec) for spec in catalog.instance_types().values()]),
        }

    def _own_rates(self, meters: set[str]) -> Iterator[tuple[tuple[str, str], list[Rate]]]:
        """A rate for one region comes last, so that it beats one for all."""
        for key in sorted(self.settings.rates, key=lambda key: "/" in key):
            region, _, meter = key.rpartition("/")
            if meter not in meters and not meter.startswith(("ec2:", "emr:", "spot:", "ebs:")):
                nearest = difflib.get_close_matches(meter, meters, 1, 0)[0]
                raise SettingsError(f"sparkcost.toml: unknown meter `{meter}`. The nearest valid one is `{nearest}`.")
            for place in [region] if region else self.regions:
                yield (place, meter), [Rate(date.min, self.settings.rates[key])]


def _published(prices: list[catalog.ListPrice]) -> _Timelines:
    by_day: dict[tuple[str, str], dict[date, Decimal]] = {}
    for region, meter, day, usd in prices:
        by_day.setdefault((region, meter), {})[day] = usd
    return {key: [Rate(*price) for price in sorted(days.items())] for key, days in by_day.items()}


def _scaled(rates: list[Rate], factor: Decimal, assumed: str | None = None) -> list[Rate]:
    return [Rate(rate.first_day, rate.usd * factor, assumed or rate.assumed) for rate in rates]


def _assume_missing(timelines: _Timelines, regions: list[str]) -> None:
    for region in regions:
        for meter, leader, factor, assumed in _FOLLOWS:
            if (region, leader) in timelines:
                timelines.setdefault((region, meter), _scaled(timelines[region, leader], factor, assumed))
        for meter in ("ebs:gp2", "ebs:gp3"):
            rates = _scaled(timelines[DEFAULT_REGION, meter], Decimal(1), f"EBS at {DEFAULT_REGION} prices")
            timelines.setdefault((region, meter), rates)


def _assume_spot(timelines: _Timelines, discount_percent: Decimal) -> None:
    assumed = f"Spot taken as {discount_percent}% off on-demand"
    for (region, meter), rates in list(timelines.items()):
        if meter.startswith("ec2:"):
            timelines[region, "spot" + meter[3:]] = _scaled(rates, 1 - discount_percent / 100, assumed)
