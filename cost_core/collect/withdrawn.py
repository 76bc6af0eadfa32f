"""Lines that Cost Explorer gave before and gives no longer.

The ledger takes a day's newest view, but a line that is absent replaces nothing. So it is stated again, at $0.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta

from cost_core import wording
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
_BILLED_DAYS = """
SELECT DISTINCT line.first_day AS day
FROM store.bill_lines AS line JOIN store.files USING (file_id) JOIN store.imports USING (import_id)
WHERE origin = 'collect' AND format = $format AND account = $account AND region = $region AND cost_micros <> 0
"""
FORMAT = "Cost Explorer"
_MOST_EMPTIED_DAYS = 2


def unanswered(visit: Visit, lines: Sequence[BillLine], start: date, end: date) -> set[date]:
    """The days on which an empty reply says nothing of the bill, given the usage lines of every view.

    An account that joins or leaves an organization loses sight of its earlier days, which it still paid for. So it is
    not believed that many days have become free, nor the first ones asked for, where the bill has many.
    """
    billed = {row["day"] for row in visit.stored(_BILLED_DAYS, format=FORMAT)}
    answered = {line.first_day for line in lines}
    if not (empty := {day for day in billed - answered if start <= day < end}):
        return set()
    at_stake = billed if min(empty) < min(answered, default=end) else empty
    if len(at_stake) <= _MOST_EMPTIED_DAYS:
        return set()
    visit.notes.append(
        f"Cost Explorer no longer gives any cost for {len(empty):,} of the days from {wording.day(min(empty))}, as "
        "happens when an account changes organization. The stored bill stays."
    )
    return {day for offset in range((end - start).days) if (day := start + timedelta(offset)) not in answered}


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
