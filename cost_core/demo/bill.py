"""The company's bill: list prices from the real billing rules, less a discount, as a CUR would state them."""

from datetime import date

import pyarrow as pa
import pyarrow.compute as pc

from cost_core import database
from cost_core.demo import fleet
from cost_core.demo.definition import Company, application_id
from cost_core.demo.schedule import Schedule, Stretch
from cost_core.pricing import quotes
from cost_core.pricing.book import PriceBook
from cost_core.records import Batch, BillLine, BillPeriod, Detail, Instance, Record, Tags
from cost_core.records.columns import arrow_schema

_PRICED_BY = (
    *("kind", "worker_type", "workers", "max_capacity", "glue_version", "flex", "execution_seconds", "dpu_seconds"),
    "region",
)
_TAX_RATE, _CREDIT_RATE = 0.06, -0.03
_APPS = pa.schema(
    [*((name, pa.string()) for name in ("cluster", "account", "tags", "architecture")), ("warm_vcpu", pa.int64())]
)


def usage_lines(book: PriceBook, schedule: Schedule, stretch: Stretch, runs: pa.Table, seen: list[Record]) -> pa.Table:
    """The lines for a stretch's runs and instances. A run that passes its last midnight has lines after it."""
    company = schedule.company
    glue = runs.filter(pc.field("service") == "glue")
    quoted = quotes.price_glue(book, **{name: glue[name].combine_chunks() for name in _PRICED_BY})
    instances = _table(Instance, seen)
    hourly = quotes.price_instances(
        book,
        **{name: instances[name].combine_chunks() for name in ("instance_type", "market")},
        region=company.region,
        release=fleet.RELEASE,
        root_gb=fleet.ROOT_GB,
        volume_type=fleet.VOLUME_TYPE,
        volume_gb=fleet.VOLUME_GB,
        seconds=3600,
    )
    apps = [
        {"cluster": application_id(app.name), "tags": app.tags}
        | {name: getattr(app, name) for name in ("account", "architecture", "warm_vcpu")}
        for app in company.applications
    ]
    return book.query(
        database.read_sql(__file__, "bill.sql"),
        {
            "from_ms": stretch.from_ms,
            "to_ms": stretch.to_ms,
            "region": company.region,
            "payer": company.payer,
            "net_share": 1 - company.discount_percent / 100,
        },
        jobs=schedule.jobs,
        runs=runs,
        glue=_beside(glue, quoted, ("meter", "billed_dpu_seconds", "cost_usd")),
        instances=_beside(instances, hourly.slice(0, len(instances)), ("ec2_usd", "fee_usd", "ebs_usd")),
        cluster_tags=_table(Tags, seen),
        apps=pa.Table.from_pylist(apps, _APPS),
    )


def delivery(company: Company, month: date, lines: pa.Table) -> Batch:
    """A month's export, with tax and, once a quarter, a credit."""
    glue_micros = pc.sum(lines.filter(pc.field("product") == "glue")["cost_micros"]).as_py() or 0
    rates = {"tax": _TAX_RATE} | ({"credit": _CREDIT_RATE} if month.month % 3 == 0 else {})
    day = pc.min(lines["first_day"]).as_py()
    others = [
        BillLine(
            detail=Detail.EXPORT,
            payer=company.payer,
            first_day=day,
            last_day=day,
            account=company.jobs[0].account,
            product="glue",
            service="glue",
            charge=charge,
            cost_micros=round(glue_micros * rate),
        )
        for charge, rate in rates.items()
    ]
    batch = Batch(f"Sample bill for {month:%Y-%m}", "CUR 2.0").add_arrow(BillLine, lines)
    return batch.add([BillPeriod(payer=company.payer, month=month), *others])


def _table(record_type: type[Record], records: list[Record]) -> pa.Table:
    tables = Batch("", "").add(record for record in records if type(record) is record_type).tables
    return tables[0][1] if tables else arrow_schema(record_type).empty_table()


def _beside(table: pa.Table, other: pa.Table, names: tuple[str, ...]) -> pa.Table:
    for name in names:
        table = table.append_column(name, other[name].slice(0, len(table)))
    return table
