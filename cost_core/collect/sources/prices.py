"""The Price List, for a region's services and the instance types that have run there."""

from collections.abc import Iterator
from decimal import Decimal

import msgspec
from botocore import exceptions

from cost_core import times
from cost_core.collect import failures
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
    try:
        _refresh(visit)
    except failures.FAILURES as failure:
        is_down = failures.is_passing(failure) or isinstance(failure, exceptions.ConnectionError)
        if visit.collection.named or not is_down or visit.aws.region not in _book(visit).regions:
            raise
        visit.put_off = True
        visit.notes.append(f"The prices already known stay in force. {failures.explain(failure)}")


def _refresh(visit: Visit) -> None:
    """What came before a failure is kept, and the next collection asks for the rest."""
    key, turn = visit.key("types"), visit.turn(_EVERY_HOURS)
    done = (visit.recall(key, list[str]) or []) if turn is None else []
    listed = [] if turn is None else [price for query in _SERVICES for price in _ask(visit, *query)]
    try:
        for name in sorted({row["instance_type"] for row in visit.stored(_TYPES)} - set(done)):
            listed += _ask(visit, "AmazonEC2", {"instanceType": name, **_EC2})
            listed += _ask(visit, "ElasticMapReduce", {"instanceType": name})
            done.append(name)
    finally:
        visit.put(*(_changes(visit, listed) if listed else ()), *(turn or ()), *visit.remember(key, done))


def _ask(visit: Visit, service: str, filters: dict[str, str]) -> Iterator[Price]:
    wanted = {"regionCode": visit.aws.region, **filters}
    terms = [{"Type": "TERM_MATCH", "Field": name, "Value": value} for name, value in wanted.items()]
    for page in visit.aws.pages("pricing", "get_products", ServiceCode=service, Filters=terms):
        yield from visit.parse({"PriceList": page.get("PriceList", [])})


def _book(visit: Visit) -> PriceBook:
    stored = [(row["region"], row["meter"], row["from_day"], Decimal(row["usd"])) for row in visit.stored(_STORED)]
    return PriceBook(imported=stored)


def _changes(visit: Visit, listed: list[Price]) -> Iterator[Price]:
    """The prices that the book lacks. None starts before the one that it follows, so past runs keep theirs."""
    book = _book(visit)
    for price in {(price.region, price.meter): price for price in sorted(listed, key=lambda p: p.from_day)}.values():
        rate = book.rate(price.region, price.meter)
        if rate is None or rate.assumed:
            yield price
        elif rate.usd != Decimal(price.usd):
            yield price if price.from_day > rate.first_day else msgspec.structs.replace(price, from_day=times.today())
