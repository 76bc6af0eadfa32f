"""Counting back in months."""

from datetime import date


def months_before(day: date, months: int) -> date:
    """The first day of the month that lies so many before `day`'s."""
    year, month = divmod(day.year * 12 + day.month - 1 - months, 12)
    return date(year, month + 1, 1)
