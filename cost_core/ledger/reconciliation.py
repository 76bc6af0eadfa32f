"""The bill against the ledger."""

from cost_core.errors import InputError
from cost_core.ledger.reader import Reader
from cost_core.report_table import Table

_COLUMNS = (
    *("month", "service", "billed_micros", "ledger_micros", "excluded_micros", "difference_micros"),
    *("estimated_micros", "unmatched_micros"),
)
_BILLED = """
SELECT
    strftime(day, '%Y-%m') AS month, service, coalesce(sum(usage_micros), 0) AS usage, sum(excluded_micros) AS excluded
FROM bill_days GROUP BY ALL
"""


def reconcile(reader: Reader) -> Table:
    """By month and service: difference = billed - excluded - ledger. It is minus the estimates that no bill covers.

    Billed includes the credits, refunds and tax that are excluded from chargeback. With no bill it is unknown.
    """
    if not reader.sees_everything:
        raise InputError("The reconciliation covers every team, so it needs access to all of them.")
    bills = {(row["month"], row["service"]): row for row in reader.rows(_BILLED)}
    ledger = {(row["month"], row["service"]): row for row in reader.slice(("month", "service")).rows}
    rows = []
    for key in sorted(bills.keys() | ledger.keys()):
        bill, ours = bills.get(key), ledger.get(key) or dict.fromkeys(("cost_micros", *_COLUMNS[-2:]), 0)
        billed = bill["usage"] + bill["excluded"] if bill else None
        difference = bill["usage"] - (ours["cost_micros"] or 0) if bill else None
        figures = (billed, ours["cost_micros"], bill["excluded"] if bill else None, difference)
        rows.append(
            dict(zip(_COLUMNS, (*key, *figures, ours["estimated_micros"], ours["unmatched_micros"]), strict=True))
        )
    return Table(_COLUMNS, rows)
