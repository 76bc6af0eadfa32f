"""UTC time. Instants are epoch milliseconds and days are UTC dates."""

from datetime import UTC, date, datetime, timedelta

DAY_MS = 86_400_000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def now_ms() -> int:
    return to_ms(datetime.now(UTC))


def today() -> date:
    return datetime.now(UTC).date()


def to_ms(moment: datetime | date) -> int:
    """A day stands for its first instant, and a time with no zone is UTC."""
    if not isinstance(moment, datetime):
        moment = datetime(moment.year, moment.month, moment.day, tzinfo=UTC)
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(milliseconds=1)


def from_ms(instant: int) -> datetime:
    return _EPOCH + timedelta(milliseconds=instant)


def month_end(day: date) -> date:
    """The last day of the month that `day` is in."""
    return (day.replace(day=28) + timedelta(days=4)).replace(day=1) - timedelta(days=1)
