"""Which part of the ledger to look at."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date, timedelta

from cost_core import times

Value = str | date | None


@dataclass(frozen=True)
class Selection:
    """A period, with both days included, and the values that dimensions must have."""

    first_day: date | None = None
    last_day: date | None = None
    filters: tuple[tuple[str, tuple[Value, ...]], ...] = ()

    def where(self, dimension: str, values: Value | Iterable[Value]) -> Selection:
        """Narrow to one value or several. An empty list leaves the selection as it is; None selects blanks."""
        wanted = (values,) if values is None or isinstance(values, str | date) else tuple(values)
        return replace(self, filters=(*self.filters, (dimension, wanted))) if wanted else self

    def during(self, first_day: date | None, last_day: date | None) -> Selection:
        return replace(self, first_day=first_day, last_day=last_day)

    def previous(self) -> Selection:
        """The period to compare with: the same days of the month before, else as many days just before."""
        if self.first_day is None or self.last_day is None:
            raise ValueError("only a closed period has one before it")
        eve = self.first_day - timedelta(days=1)
        if self.first_day.day == 1 and self.last_day <= times.month_end(self.first_day):
            whole = self.last_day == times.month_end(self.first_day)
            return self.during(eve.replace(day=1), eve if whole else eve.replace(day=min(eve.day, self.last_day.day)))
        return self.during(eve - (self.last_day - self.first_day), eve)


EVERYTHING = Selection()
PRESETS = {
    "7d": "Last 7 days",
    "30d": "Last 30 days",
    "90d": "Last 90 days",
    "365d": "Last 365 days",
    "month": "Latest month",
    "previous-month": "The month before",
    "all": "All time",
}


def preset(name: str, first: date, last: date) -> Selection:
    """Presets end at the last day with data, so that an old export does not open on an empty page."""
    if name == "all":
        return Selection(first, last)
    if name == "month":
        return Selection(last.replace(day=1), last)
    if name == "previous-month":
        eve = last.replace(day=1) - timedelta(days=1)
        return Selection(eve.replace(day=1), eve)
    return Selection(last - timedelta(days=int(name.removesuffix("d")) - 1), last)
