"""On-demand prices from the Price List: `get-products` replies and offer files."""

from collections.abc import Iterator
from decimal import Decimal
from functools import cache
from typing import Any

import msgspec
lazy from botocore.loaders import Loader

from cost_core.records import Price, Record
from cost_core.sources.billing_terms import price_meter
from cost_core.sources.replies.shapes import Format, Moment, Reading, price_text
from cost_core.times import from_ms

# The one value of each attribute, where a product has it, that EMR's instances are billed under.
_WANTED = {
    "locationType": "AWS Region",
    "operatingSystem": "Linux",
    "tenancy": "Shared",
    "preInstalledSw": "NA",
    "capacitystatus": "Used",
    "licenseModel": "No License required",
    "marketoption": "OnDemand",
    "softwareType": "EMR",
}


class _Shape(msgspec.Struct, rename="camel", kw_only=True):
    pass


class _Dimension(_Shape, kw_only=True):
    begin_range: str = "0"
    price_per_unit: dict[str, Decimal]


class _Term(_Shape, kw_only=True):
    effective_date: Moment
    price_dimensions: dict[str, _Dimension]


class _Product(_Shape, kw_only=True):
    attributes: dict[str, str] = {}


class _Terms(_Shape, kw_only=True):
    on_demand: dict[str, Any] = msgspec.field(default_factory=dict, name="OnDemand")


class _Listing(_Shape, kw_only=True):
    product: _Product
    terms: _Terms
    service_code: str = ""


class _Offer(_Shape, kw_only=True):
    products: dict[str, _Product]
    terms: _Terms
    offer_code: str = ""


def _listing(item: str | dict[str, Any], reading: Reading) -> Iterator[Record]:
    listing = reading.convert(msgspec.json.decode(item) if isinstance(item, str) else item, _Listing)
    return _prices(listing.service_code, listing.product.attributes, listing.terms.on_demand, reading)


def _offer(offer: _Offer, reading: Reading) -> Iterator[Record]:
    for sku, product in offer.products.items():
        yield from _prices(offer.offer_code, product.attributes, offer.terms.on_demand.get(sku, {}), reading)


def _prices(service: str, attributes: dict[str, str], terms: Any, reading: Reading) -> Iterator[Record]:
    meter = price_meter(attributes.get("servicecode", service), attributes.get("usagetype", ""))
    region = attributes.get("regionCode") or _regions().get(attributes.get("location", "").replace("EU (", "Europe ("))
    if not (meter and region) or any(attributes.get(name, wanted) != wanted for name, wanted in _WANTED.items()):
        reading.batch.skipped["products that Spark jobs are not billed under"] += 1
        return
    for term in reading.convert(terms, dict[str, _Term]).values():
        for dimension in term.price_dimensions.values():
            if (usd := dimension.price_per_unit.get("USD")) is None:
                raise ValueError("Its price is not in US dollars")
            if (text := price_text(usd)) != "0" and dimension.begin_range == "0":
                yield Price(region=region, meter=meter, from_day=from_ms(term.effective_date).date(), usd=text)
            else:
                reading.batch.skipped["free and volume tiers"] += 1


@cache
def _regions() -> dict[str, str]:
    """Older files give only a region's long name."""
    partitions = Loader().load_data("endpoints")["partitions"]
    return {region["description"]: code for partition in partitions for code, region in partition["regions"].items()}


FORMATS = (
    Format("Price List", ("PriceList",), ("product terms",), str | dict[str, Any], _listing),
    Format("Price List", (), ("products terms",), _Offer, _offer),
)
