"""Numbers, times and account ids as people and spreadsheets write them.

A number or a time has two readings: the American one (decimal point, month first) and the European one. Most
values allow only one, or give the same in both. `choose` settles the rest from the other values in their file.
"""

import re
import unicodedata
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import lru_cache

from cost_core.errors import InputError
from cost_core.times import DAY_MS, from_ms, now_ms, to_ms

AMERICAN, EUROPEAN = 0, 1
Numbers = tuple[Decimal | None, Decimal | None]
Times = tuple[int | None, int | None]

EARLIEST_MS = to_ms(date(2006, 1, 1))
LATEST_MS = now_ms() + 9 * 365 * DAY_MS
_OPTIONS = {
    "point": ("--decimal", AMERICAN),
    "comma": ("--decimal", EUROPEAN),
    "month-first": ("--date-order", AMERICAN),
    "day-first": ("--date-order", EUROPEAN),
}
_EXCEL_EPOCH_DAYS = 25_569
_DOLLARS = re.compile(r"US\$|\$US|USD|\$", re.IGNORECASE)
_NUMBER = r"([1-9]\d?\d?(?P<gap>[{thousands} '’])(?:\d\d\d?(?P=gap))*\d\d\d|\d*)(?:[{mark}](\d*))?(e[-+]?\d\d?\d?)?"
_NUMBERS = [re.compile(_NUMBER.format(mark=mark, thousands=thousands)) for mark, thousands in (".,", ",.")]
_CLOCK = re.compile(r"(?:(\d{1,4})\.)?(\d{1,6}):([0-5]\d):([0-5]\d(?:[.,]\d{1,9})?)")  # .NET puts days first
_TIME = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?"
    r"(?P<date>.+?)(?:(?:t|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<part>\d+))?)?"
    r" ?(?:(?P<half>[ap])\.? ?m\.?)? ?(?:z|utc|gmt)? ?"
    r"(?:(?P<sign>[-+])(?P<hours>[01]?\d)(?::?(?P<minutes>[0-5]\d))?)?)?"
)
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905


@lru_cache(2**16)
def read_number(text: str) -> Numbers:
    text = unicodedata.normalize("NFKC", text).replace("−", "-").strip()
    text, signs = _DOLLARS.subn("", text)
    text = text.strip().lower()
    if signs and text == "-":  # zero in Excel's accounting format
        return Decimal(0), Decimal(0)
    if clock := _CLOCK.fullmatch(text):
        seconds = (
            (int(clock[1] or 0) * 24 + int(clock[2])) * 3600 + int(clock[3]) * 60 + Decimal(clock[4].replace(",", "."))
        )
        return seconds, seconds
    negative = re.fullmatch(r"-(.*)|(.*)-|\((.*)\)", text)
    digits = ("".join(negative.groups("")) if negative else text.removeprefix("+")).strip()
    return _number(digits, AMERICAN, bool(negative)), _number(digits, EUROPEAN, bool(negative))


@lru_cache(2**16)
def read_time(text: str) -> Times:
    """Epoch milliseconds. A time with no zone is UTC."""
    text = unicodedata.normalize("NFKC", text).strip().lower()
    if re.fullmatch(r"\d{5,13}([.,]\d+)?", text) and not re.fullmatch(r"20\d{6}", text):
        instant = _counted_time(Decimal(text.replace(",", ".")))
        return instant, instant
    if len(text) > 60 or not (found := _TIME.fullmatch(text)):
        return None, None
    american, european = (_instant(day, found) if day else None for day in _days(found["date"]))
    return american, european


def read_month(text: str) -> Times:
    """As `read_time`, for a value that should be a month's first day, which shows which part is the day."""
    readings = read_time(text)
    american, european = (at if at and from_ms(at).day == 1 else None for at in readings)
    return (american, european) if american or european else readings


def read_account(text: str) -> str:
    """An account id with the leading zeros that a spreadsheet took from it."""
    if found := re.fullmatch(r"(\d)[.,]?(\d*)[eE]\+?(\d\d?)", text):
        if len(found[2]) < int(found[3]):
            raise InputError(
                f"The account id {text} has lost digits, as happens when a spreadsheet shows it as a number. "
                "Import the original file, or format that column as text and enter the ids again."
            )
        text = (found[1] + found[2])[: int(found[3]) + 1]
    digits = re.sub(r"[.,]0{1,2}$|[-,.'\s]", "", text)
    return digits.zfill(12) if digits.isascii() and digits.isdigit() else text


def choose(readings: Iterable[tuple[str, Numbers | Times]], told: str | None, usual: int | None, question: str) -> int:
    """The reading that we were told, else the one that a file's values show, else the usual one, else `question`.

    One option covers many files, so a file that shows only the other reading is not guessed at.
    """
    shown: dict[int, str] = {}
    doubtful = None
    for text, (american, european) in readings:
        if (american is None) != (european is None):
            style = EUROPEAN if american is None else AMERICAN
            shown[style] = min(text, shown.get(style, text))
        elif american != european:
            doubtful = min(text, doubtful or text)
    option, wanted = _OPTIONS[told] if told else (None, usual)
    if len(shown) == 1:
        [(style, odd)] = shown.items()
        if option and doubtful and style != wanted:
            raise InputError(
                f'"{odd}" does not fit {option} {told}, so "{doubtful}" can be read in two ways. '
                f'Mend "{odd}" and any values like it, or import this file by itself without {option}.'
            )
        return style
    if doubtful and wanted is None:
        raise InputError(question.format(doubtful))
    return wanted or AMERICAN


def _number(text: str, style: int, negative: bool) -> Decimal | None:
    found = _NUMBERS[style].fullmatch(text) if len(text) < 60 else None
    if not found or not (found[1] or found[3]):
        return None
    whole = re.sub(r"\D", "", found[1])
    return Decimal(f"{'-' if negative else ''}{whole or 0}.{found[3] or 0}{found[4] or ''}")


def _counted_time(count: Decimal) -> int | None:
    """Excel's days, or Unix seconds or milliseconds. Their ranges do not meet."""
    readings = (round((count - _EXCEL_EPOCH_DAYS) * (DAY_MS // 1000)) * 1000, round(count * 1000), round(count))
    return next((instant for instant in readings if EARLIEST_MS <= instant < LATEST_MS), None)


def _days(text: str) -> list[tuple[int, int, int] | None]:
    """Year, month and day in each reading."""
    if found := re.fullmatch(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)", text):
        first, second, year = int(found[1]), int(found[3]), _year(found[4])
        return [(year, second, first) if found[2] == "." else (year, first, second), (year, second, first)]
    found = re.fullmatch(r"(\d{4})[-/.年](\d\d?)(?:[-/.月](\d\d?)日?)?", text) or re.fullmatch(
        r"(\d{4})(\d\d)(\d\d)", text
    )
    if found:
        return [(int(found[1]), int(found[2]), int(found[3] or 1))] * 2
    found = re.fullmatch(r"(?:(\d\d?)[-. ]+)?([a-z]{3,9})[-. ]+(?:(\d\d?)[-, ]+)?(\d{4}|\d\d)", text)
    month = next((number for number, name in enumerate(_MONTHS, 1) if found and name.startswith(found[2])), None)
    if not found or not month or not (found[1] or found[3] or len(found[4]) == 4):  # Apr-14 may be a day or a year
        return [None, None]
    return [(_year(found[4]), month, int(found[1] or found[3] or 1))] * 2


def _year(digits: str) -> int:
    return int(digits) + (2000 if len(digits) == 2 else 0)


def _instant(day: tuple[int, int, int], time: re.Match[str]) -> int | None:
    hour, minute, second, hours, minutes = (
        int(time[part] or 0) for part in ("hour", "minute", "second", "hours", "minutes")
    )
    if time["half"]:
        hour = hour % 12 + (12 if time["half"] == "p" else 0)
    try:
        local = to_ms(datetime(*day, hour, minute, second, tzinfo=UTC))
    except ValueError:
        return None
    offset = timedelta(hours=hours, minutes=minutes) // timedelta(milliseconds=-1 if time["sign"] == "-" else 1)
    return local + int((time["part"] or "").ljust(3, "0")[:3]) - offset
