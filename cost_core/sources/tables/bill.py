"""Billing exports: the legacy Cost and Usage Report, CUR 2.0 and FOCUS, with whichever optional columns they have."""

from collections.abc import Mapping

import msgspec

from cost_core.database import literal, read_sql
from cost_core.errors import InputError
from cost_core.records import BillLine, BillPeriod, Detail
from cost_core.sources import billing_terms
from cost_core.sources.tables.bill_tags import LineTags, read_tags, tag_columns
from cost_core.sources.tables.fields import Field
from cost_core.sources.tables.header import Header
from cost_core.sources.tables.reading import Reading

# What `bill_scan.sql` calls each column, and its names in an export, best first.
CUR_COLUMNS = {
    "payer": ("bill_payer_account_id",),
    "period": ("bill_billing_period_start_date",),
    "account": ("line_item_usage_account_id",),
    "started": ("line_item_usage_start_date",),
    "ended": ("line_item_usage_end_date",),
    "line_type": ("line_item_line_item_type",),
    "service": ("line_item_product_code", "product_servicecode", "product_product_name"),
    "usage_type": ("line_item_usage_type", "product_usagetype"),
    "resource_id": ("line_item_resource_id",),
    "region": ("product_region_code", "product_region"),
    "older_region": ("product_region",),
    "attributes": ("product",),
    "quantity": ("line_item_usage_amount",),
    "currency": ("line_item_currency_code", "pricing_currency"),
    "cost": ("line_item_unblended_cost", "line_item_blended_cost"),
    "net_cost": ("line_item_net_unblended_cost",),
    "plan_cost": ("savings_plan_savings_plan_effective_cost",),
    "net_plan_cost": ("savings_plan_net_savings_plan_effective_cost",),
    "reserved_cost": ("reservation_effective_cost",),
    "net_reserved_cost": ("reservation_net_effective_cost",),
    "node": ("split_line_item_parent_resource_id",),
    "pod_cost": ("split_line_item_split_cost",),
    "net_pod_cost": ("split_line_item_net_split_cost",),
    "spare_cost": ("split_line_item_unused_cost",),
    "net_spare_cost": ("split_line_item_net_unused_cost",),
}
_FOCUS_COLUMNS = {
    "provider": ("ServiceProviderName", "ProviderName", "Provider"),
    "payer": ("BillingAccountId",),
    "period": ("BillingPeriodStart",),
    "account": ("SubAccountId",),
    "started": ("ChargePeriodStart",),
    "ended": ("ChargePeriodEnd",),
    "line_type": ("ChargeCategory", "ChargeType"),
    "commitment_status": ("CommitmentDiscountStatus",),
    "service": ("x_ServiceCode", "ServiceName"),
    "usage_type": ("x_UsageType",),
    "resource_id": ("ResourceId",),
    "region": ("RegionId", "Region"),
    "quantity": ("ConsumedQuantity", "UsageQuantity", "PricingQuantity"),
    "currency": ("BillingCurrency", "BilledCurrency"),
    "cost": ("BilledCost",),
    "net_cost": ("EffectiveCost", "AmortizedCost"),
}
_FIELDS = (
    Field("payer", "account"),
    Field("account", "account"),
    Field("period", "month", label="the billing period"),
    Field("started", "time", label="the start"),
    Field("ended", "time", label="the end"),
    Field("cost", "money", label="the cost"),
    Field("spare_cost", "money", label="the unused cost"),
    Field("quantity", "number", label="the quantity"),
)


def is_cur(header: Header) -> bool:
    return header.count(*(names[0] for names in CUR_COLUMNS.values() if names[0].startswith("line_item"))) >= 2


def is_focus(header: Header) -> bool:
    return header.count("BilledCost", "EffectiveCost", "ChargePeriodStart", "ChargeCategory", "BillingCurrency") >= 2


def read_cur(reading: Reading) -> None:
    _read(reading, CUR_COLUMNS)


def read_focus(reading: Reading) -> None:
    _read(reading, _FOCUS_COLUMNS)


def _read(reading: Reading, names: Mapping[str, tuple[str, ...]]) -> None:
    header, context = reading.sheet.header, reading.context
    columns = _find_columns(header, names)
    tags = tag_columns(header)
    columns |= {f"tag_{index}": position for index, position in enumerate(list(tags) or [None])}
    scan = read_sql(__file__, "bill_scan.sql").replace("$services", literal(billing_terms.SERVICE_PATTERN))
    reading.scan(columns, columns["started"], scan)
    _check_currency(reading)
    if reading.value("SELECT NOT bool_or(has_service) FROM raw"):
        empty = next(name for name in names["service"] if header.count(name))
        raise InputError(f"The column {empty} is empty, so no line can be placed. Export the bill again.")
    reading.give_types(_FIELDS)
    _register_terms(reading)
    _register_tags(reading, list(tags.values()))
    reading.run("bill_lines.sql", {"account": context.account, "region": context.region})
    reading.reject_problems("bill")
    for row in reading.rows("SELECT left_out, sum(lines) AS lines FROM bill WHERE left_out NOT NULL GROUP BY ALL"):
        reading.skip(row["left_out"], row["lines"])
    metric = _metric(reading)
    reading.add(BillPeriod, "SELECT DISTINCT payer, month FROM bill WHERE is_aws AND month NOT NULL ORDER BY ALL")
    reading.add(BillLine, f"SELECT *, {Detail.EXPORT.value} AS detail, {literal(metric)} AS metric FROM bill_lines")
    if not reading.value("SELECT count(*) FROM bill WHERE product IN ('glue', 'emr', 'pod')"):
        reading.batch.notes.append("This bill has no Glue or EMR lines.")
    elif columns["line_type"] is None:
        reading.batch.notes.append(f"With no column {names['line_type'][0]}, credits and tax count as usage.")


def _find_columns(header: Header, names: Mapping[str, tuple[str, ...]]) -> dict[str, int | None]:
    columns = {name: header.find(*names.get(name, ())) for name in CUR_COLUMNS | _FOCUS_COLUMNS}
    needed = ("started", "service") if columns["net_cost"] is not None else ("started", "service", "cost")
    header.require(*(" or ".join(names[name][:2]) for name in needed if columns[name] is None))
    if columns["region"] is not None:
        columns["attributes"] = None  # a wide column, read only for the region in it
    return columns


def _check_currency(reading: Reading) -> None:
    foreign = reading.value("SELECT min(currency) FROM raw WHERE is_aws AND currency NOT IN ('USD', 'US$', '$')")
    if foreign:
        raise InputError(
            f"The bill is in {foreign[:20]}, and amounts in another currency are never added to dollars. "
            "Export it in US dollars."
        )


def _register_terms(reading: Reading) -> None:
    rows = []
    for (words,) in reading.con.execute("SELECT DISTINCT words FROM raw WHERE may_be_ours").fetchall():
        service, usage_type, resource_id, place, line_type = msgspec.json.decode(words)
        terms = billing_terms.classify(service or "", usage_type, resource_id) or billing_terms.Terms("", None)
        region = billing_terms.region_of(place) or billing_terms.region_of(resource_id)
        named = (terms.product or None, terms.service, terms.meter, terms.resource, terms.run_id)
        rows.append((words, *named, region, billing_terms.charge_of(line_type)))
    reading.register("terms", ("words", "product", "service", "meter", "resource", "run_id", "region", "charge"), rows)


def _register_tags(reading: Reading, keys: list[str | None]) -> None:
    found = reading.con.execute("SELECT DISTINCT tag_cells FROM raw WHERE may_be_ours").fetchall()
    rows = [(cells, *read_tags(keys, msgspec.json.decode(cells))) for (cells,) in found]
    reading.register("line_tags", ("tag_cells", *LineTags._fields), rows)


def _metric(reading: Reading) -> str:
    [found] = reading.rows(
        """SELECT bool_or(source LIKE 'net%') AS net, bool_or(source LIKE '%unamortized') AS unamortized
        FROM bill WHERE left_out IS NULL"""
    )
    if found["unamortized"]:
        reading.batch.notes.append(
            "The bill has no effective cost for its Savings Plan or reserved hours, so they count at their unblended "
            "cost. Export the savings plan and reservation columns too."
        )
        return "net-unblended" if found["net"] else "unblended"
    if found["net"]:
        return "net-amortized"
    return "amortized" if reading.sheet.header.count("line_item_unblended_cost", "BilledCost") else "blended"
