"""Lines that Cost Explorer gave before and gives no longer.

The ledger takes a day's newest view, but a line that is absent replaces nothing. So it is stated again, at $0.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date

from cost_core.collect.visit import Visit
from cost_core.records import BillLine

_STORED = """
SELECT line.* EXCLUDE (file_id, provisional, quantity, cost_micros), bool_and(provisional) AS provisional
FROM store.bill_lines AS line JOIN store.files USING (file_id) JOIN store.imports USING (import_id)
WHERE origin = 'collect' AND format = $format AND ends_with(name, ': ' || $view)
    AND account = $account AND coalesce(region, $region) = $region
    AND line.first_day >= $start AND line.first_day < $end
GROUP BY ALL
"""
FORMAT = "Cost Explorer"


def zeroed(visit: Visit, view: str, lines: Sequence[BillLine], start: date, end: date) -> list[BillLine]:
    """A line of $0 for each stored line of the view that would still count beside `lines`."""
    alike = defaultdict(list)
    for line in lines:
        alike[line.first_day, line.product, line.charge].append(line)
    stored = visit.stored(_STORED, format=FORMAT, view=view, start=start, end=end)
    return [
        old
        for old in (BillLine(**row, cost_micros=0) for row in stored)
        if not any(_replaces(new, old) for new in alike[old.first_day, old.product, old.charge])
    ]


def _replaces(new: BillLine, old: BillLine) -> bool:
    """The ledger prefers a view that names resources, and of two final ones, one that has tags, to a newer one."""
    if not old.complete:
        return new.tags == old.tags
    return bool(new.resource or not old.resource) and (old.provisional or new.tags != "{}" or old.tags == "{}")
