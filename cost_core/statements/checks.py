"""What finance should know before closing a month."""

from collections.abc import Iterator
from datetime import date, timedelta
from itertools import groupby

from cost_core import money, times, wording
from cost_core.ledger import notices
from cost_core.ledger.ownership import UNASSIGNED
from cost_core.ledger.reader import Reader, per_reader
from cost_core.ledger.reconciliation import reconcile
from cost_core.ledger.selection import Selection
from cost_core.report_table import Table
from cost_core.statements import closing
from cost_core.statements.books import closed_months
from cost_core.statements.model import days_of, month_before

_FAILING = """
SELECT DISTINCT source FROM (
    SELECT source, problem FROM source_status QUALIFY at_ms = max(at_ms) OVER (PARTITION BY source, account, region)
) WHERE problem IS NOT NULL ORDER BY source
"""
_MOST_STRETCHES = 6


def reconciliation(reader: Reader, month: str) -> Table:
    whole = reconcile(reader)
    return Table(whole.columns, [row for row in whole.rows if row["month"] == month])


def cautions(reader: Reader, month: str) -> list[str]:
    """A sentence for each estimate, gap or loose end. None of them prevents a close."""
    found = [f"{month} has not ended."] if days_of(month)[1] >= times.today() else []
    found += _about_the_ledger(reader, month)
    return [*found, *_left_open(reader, month)]


def _left_open(reader: Reader, month: str) -> Iterator[str]:
    """Earlier months that were skipped. Even one with no cost can hold adjustments, which no later month takes over."""
    closed = closed_months(reader.home)
    spent = {row["month"] for row in reader.slice(("month",)).rows}
    between = [other for other in closing.months(reader)[::-1] if min(closed, default=month) < other < month]
    waiting = {
        other: sorted({row["for_month"] for row in closing.statement(reader, other).adjustments().rows})
        for other in between
        if other not in closed and month_before(other) in closed
    }
    if skipped := [other for other in between if other not in closed and (other in spent or waiting.get(other))]:
        yield f"Earlier months are still open: {', '.join(skipped)}."
    for other, corrected in waiting.items():
        if corrected:
            yield f"Adjustments for {', '.join(corrected)} wait on {other}, and are charged only when it closes."


@per_reader
def _about_the_ledger(reader: Reader, month: str) -> list[str]:
    period = Selection(*days_of(month))
    if not reader.slice(("day", "service"), period).rows:
        return [f"There is no data for {month}. Whatever arrives for it after closing will be an adjustment."]
    found = [*_loose_money(reader, period), *_gaps(reader, month)]
    found += notices.about_clusters(reader.cursor(), "pools", *days_of(month))
    if failing := [row["source"] for row in reader.rows(_FAILING)]:
        found.append(f"The last collection failed for {', '.join(failing)}, so data may be missing.")
    return found


def _loose_money(reader: Reader, period: Selection) -> Iterator[str]:
    total = reader.total(period)
    if amount := total["estimated_micros"]:
        yield f"{money.dollars(amount)} is still estimated. A later bill will bring an adjustment."
    if count := total["unknown"]:
        yield f"{count:,} charges lack a price or a usage figure, so their cost is unknown and is not charged."
    if amount := reader.total(period.where("team", UNASSIGNED))["cost_micros"]:
        yield f"{money.dollars(amount)} has no owner and is charged to {UNASSIGNED}."
    if amount := total["unmatched_micros"]:
        yield f"{money.dollars(amount)} of the bill is unmatched: no collected run explains it."


def _gaps(reader: Reader, month: str) -> Iterator[str]:
    """Days with nothing at all, and silent days of a service that is otherwise busy on most."""
    first_day, last_day = days_of(month)
    days = {first_day + timedelta(days=n) for n in range(last_day.day)}
    days = {day for day in days if day < times.today()}
    rows = reader.slice(("day", "service"), Selection(first_day, last_day)).rows
    if empty := days - {row["day"] for row in rows}:
        yield f"There is a gap in the data: no charges on {_stretches(empty)}."
    for service in sorted({row["service"] for row in rows}):
        busy = {row["day"] for row in rows if row["service"] == service}
        if (silent := days - empty - busy) and len(busy) > len(silent):
            yield f"There may be a gap in {wording.SERVICES[service]}: no charges on {_stretches(silent)}."


def _stretches(days: set[date]) -> str:
    runs = [
        [day for _, day in run] for _, run in groupby(enumerate(sorted(days)), lambda at: at[1].toordinal() - at[0])
    ]
    texts = [wording.period(run[0], run[-1]) for run in runs[:_MOST_STRETCHES]]
    more = sum(map(len, runs[_MOST_STRETCHES:]))
    return ", ".join(texts) + (f" and {more} more days" if more else "")
