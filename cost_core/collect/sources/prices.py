"""The Price List, for a region's services and the instance types that have run there."""

from collections.abc import Iterator
from decimal import Decimal

import msgspec

from cost_core import times
from cost_core.collect.visit import Visit
from cost_core.pricing.book import PriceBook
from cost_core.records import Price

_EVERY_HOURS = 7 * 24
_EC2 = {"operatingSystem": "Linux", "tenancy": "Shared", "preInstalledSw": "NA", "capacitystatus": "Used"}
_SERVICES: tuple[tuple[str, dict[str, str]], ...] = (
    ("AWSGlue", {}),
    ("ElasticMapReduce", {"productFamily": "EMR Serverless"}),
    ("ElasticMapReduce", {"productFamily": "EMR Containers"}),
    ("AmazonEC2", {"productFamily": "Storage"}),
)
_TYPES = """
SELECT DISTINCT instance_type
FROM (SELECT cluster, instance_type FROM store.instances UNION SELECT cluster, instance_type FROM store.node_groups)
WHERE instance_type NOT NULL AND cluster IN (SELECT cluster FROM store.clusters WHERE region = $region)
"""
_STORED = "SELECT region, meter, from_day, usd FROM store.prices ORDER BY file_id"


def collect(visit: Visit) -> None:
    if visit.aws.partition != "aws":
        visit.notes.append("The Price List is read only in AWS's commercial regions. Set your rates under [pricing].")
        return
    key, turn = visit.key("types"), visit.turn(_EVERY_HOURS)
    types = sorted(row["instance_type"] for row in visit.stored(_TYPES))
    known = (visit.recall(key, list[str]) or []) if turn is None else []
    queries = [] if turn is None else list(_SERVICES)
    for name in (name for name in types if name not in known):
        queries += [("AmazonEC2", {"instanceType": name, **_EC2}), ("ElasticMapReduce", {"instanceType": name})]
    if queries:
        listed = [price for service, filters in queries for price in _ask(visit, service, filters)]
        visit.put(*_changes(visit, listed), *(turn or ()), *visit.remember(key, types))


def _ask(visit: Visit, service: str, filters: dict[str, str]) -> Iterator[Price]:
    wanted = {"regionCode": visit.aws.region, **filters}
    terms = [{"Type": "TERM_MATCH", "Field": name, "Value": value} for name, value in wanted.items()]
    for page in visit.aws.pages("pricing", "get_products", ServiceCode=service, Filters=terms):
        yield from visit.parse({"PriceList": page.get("PriceList", [])})


def _changes(visit: Visit, listed: list[Price]) -> Iterator[Price]:
    """The prices that the book lacks. None starts before the one that it follows, so past runs keep theirs."""
    stored = [(row["region"], row["meter"], row["from_day"], Decimal(row["usd"])) for row in visit.stored(_STORED)]
    book = PriceBook(imported=stored)
    for price in {(price.region, price.meter): price for price in sorted(listed, key=lambda p: p.from_day)}.values():
        rate = book.rate(price.region, price.meter)
        if rate is None or rate.assumed:
            yield price
        elif rate.usd != Decimal(price.usd):
            yield price if price.from_day > rate.first_day else msgspec.structs.replace(price, from_day=times.today())
