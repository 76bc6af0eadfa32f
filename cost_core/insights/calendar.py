"""The days that trends are measured on."""

from datetime import date, timedelta

from cost_core import times
from cost_core.errors import InputError
from cost_core.ledger.reader import Reader
from cost_core.ledger.selection import Selection


def known_days(reader: Reader) -> tuple[date, date]:
    """The ledger's first day, and its last one that is not in the future."""
    if not (span := reader.span()):
        raise InputError("There is no data yet. Try `sparkcost import`, `collect` or `demo`.")
    if span[0] <= times.today() < span[1]:
        past = reader.slice(("day",), Selection(last_day=times.today())).rows
        return span[0], past[-1]["day"] if past else times.today()
    return span


def period(first_day: date | None, last_day: date) -> Selection:
    """A period as a command's options give it: 30 days unless it has a first day."""
    if not all(2006 <= day.year < 2200 for day in (first_day or last_day, last_day)):
        raise InputError("Days must be in the years 2006 to 2199.")
    if first_day and first_day > last_day:
        raise InputError(f"The period starts on {first_day}, after its last day, {last_day}.")
    return Selection(first_day or last_day - timedelta(days=29), last_day)


def bounds(selection: Selection) -> tuple[date, date]:
    if selection.first_day is None or selection.last_day is None:
        raise ValueError("the period needs both of its days")
    return selection.first_day, selection.last_day


def earlier(selection: Selection, by_days: int) -> Selection:
    return selection.during(*(day - timedelta(days=by_days) for day in bounds(selection)))


def days(first_day: date, last_day: date) -> list[date]:
    return [first_day + timedelta(days=n) for n in range((last_day - first_day).days + 1)]


def month_start(day: date, months_later: int = 0) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months_later, 12)
    return date(year, month + 1, 1)


def same_day(day: date, months_later: int, from_end: bool) -> date:
    """The same day of another month, counted from its start or from its end."""
    end = times.month_end(month_start(day, months_later))
    return end.replace(day=max(1, end.day - (times.month_end(day) - day).days) if from_end else min(day.day, end.day))
