"""A month for other systems: the journal, and the FOCUS export."""

import json
from datetime import timedelta
from decimal import Decimal
from typing import Any

from cost_core import money
from cost_core.report_table import Table
from cost_core.statements.model import Line, Statement, basis, days_of, grouped

CLEARING = "AWS Spark clearing"

_JOURNAL = ("date", "journal", "account", "description", "for_month", "debit_usd", "credit_usd", "status")
_COSTS = ("BilledCost", "EffectiveCost", "ContractedCost", "ListCost")
_FOCUS = (
    *_COSTS,
    *("BillingAccountId", "BillingAccountName", "BillingCurrency", "BillingPeriodStart", "BillingPeriodEnd"),
    *("ChargeCategory", "ChargeClass", "ChargeDescription", "ChargeFrequency", "ChargePeriodStart", "ChargePeriodEnd"),
    *("InvoiceIssuerName", "ProviderName", "PublisherName", "PricingQuantity", "PricingUnit", "RegionId"),
    *("ResourceId", "ResourceName", "ServiceCategory", "ServiceName", "SubAccountId", "Tags"),
    *("x_Team", "x_Service", "x_CostType", "x_Basis", "x_Status"),
)
_SERVICE_NAMES = {"glue": "AWS Glue", "emr": "Amazon EMR", "emr-serverless": "Amazon EMR", "emr-eks": "Amazon EMR"}


def journal(statement: Statement) -> Table:
    """A debit for each team's charges and for each month's adjustment, and the clearing entry that balances them."""
    groups = grouped(statement.lines, lambda line: (line.team, bool(line.adjustment), line.for_month))
    entries = [
        (team, f"Spark cost{' adjustment' * adjustment} for {month}", month, sum(line.cost_micros for line in lines))
        for (team, adjustment, month), lines in sorted(groups.items())
    ]
    total = sum(amount for *_, amount in entries)
    entries.append((CLEARING, f"Spark cost charged to teams in {statement.month}", statement.month, -total))
    head = (days_of(statement.month)[1], f"SPARK-{statement.month}")
    rows = [
        (*head, *texts, _cents(max(amount, 0)), _cents(max(-amount, 0)), _status(statement))
        for *texts, amount in entries
        if amount
    ]
    return Table(_JOURNAL, [dict(zip(_JOURNAL, row, strict=True)) for row in rows])


def focus(statement: Statement) -> Table:
    """FOCUS 1.0 columns, with a row for each job's used, idle and unmatched cost and for each adjustment."""
    rows = []
    for line in statement.lines:
        parts = {"used": line.used_micros, "idle": line.idle_micros, "unmatched": line.unmatched_micros}
        rows += [
            _focus_row(statement, line) | dict.fromkeys(_COSTS, _cents(amount)) | {"x_CostType": kind}
            for kind, amount in ({"adjustment": line.cost_micros} if line.adjustment else parts).items()
            if amount
        ]
    return Table(_FOCUS, rows)


def _focus_row(statement: Statement, line: Line) -> dict[str, Any]:
    return {
        "BillingAccountId": line.account or "unknown",
        "BillingAccountName": None,
        "BillingCurrency": "USD",
        **_period("BillingPeriod", statement.month),
        **_period("ChargePeriod", line.for_month),
        "ChargeCategory": "Usage",
        "ChargeClass": "Correction" if line.adjustment else None,
        "ChargeDescription": line.reason,
        "ChargeFrequency": "Usage-Based",
        **dict.fromkeys(("InvoiceIssuerName", "ProviderName", "PublisherName"), "AWS"),
        "PricingQuantity": None,
        "PricingUnit": None,
        "RegionId": line.region,
        "ResourceId": line.job,
        "ResourceName": line.job,
        "ServiceCategory": "Analytics",
        "ServiceName": _SERVICE_NAMES[line.service],
        "SubAccountId": line.account,
        "Tags": json.dumps({"team": line.team}, ensure_ascii=False),
        "x_Team": line.team,
        "x_Service": line.service,
        "x_Basis": basis([line]),
        "x_Status": _status(statement),
    }


def _period(name: str, month: str) -> dict[str, str]:
    first_day, last_day = days_of(month)
    return {f"{name}Start": f"{first_day}T00:00:00Z", f"{name}End": f"{last_day + timedelta(days=1)}T00:00:00Z"}


def _cents(amount: int) -> Decimal:
    """Accounting systems take two decimal places."""
    return round(money.usd(amount), 2)


def _status(statement: Statement) -> str:
    return "closed" if statement.closing else "draft"
