"""What the parsers of AWS's replies share: field types, times, ARNs and the description of a format."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Annotated, Any

import msgspec

from cost_core.records import Batch, Record
from cost_core.sources.context import Context
from cost_core.times import DAY_MS, now_ms, to_ms

EARLIEST_MS = 1_136_073_600_000  # 2006, when AWS opened
LATEST_MS = now_ms() + 5 * 365 * DAY_MS
ERROR_CHARACTERS = 500

Name = Annotated[str, msgspec.Meta(min_length=1)]
Count = Annotated[int, msgspec.Meta(ge=0, le=10**6)]
Capacity = Annotated[float, msgspec.Meta(ge=0, le=10**5)]
Seconds = Annotated[float, msgspec.Meta(ge=0, le=10**8)]
Usage = Annotated[float, msgspec.Meta(ge=0, le=10**11)]
TagMap = dict[str, str | None]

# Windows PowerShell writes /Date(ms)/. An offset there names the writer's zone, and the number is UTC all the same.
_EPOCH_NUMBER = re.compile(r"(?:/Date\()?(\d{9,13}(?:\.\d+)?)(?:(?:[-+]\d{4})?\)/)?")
_ARN = re.compile(r"arn:[^:]*:[^:]*:([^:]*):([^:]*):")


class Shape(msgspec.Struct, rename="pascal", kw_only=True):
    """The fields that we use of one AWS structure."""


class Moment(int):
    """A time in epoch milliseconds, whichever way the reply wrote it."""


def moment_ms(written: Any) -> int:
    """Read boto3's datetimes, the CLI's ISO text or epoch seconds, and other tools' epoch milliseconds."""
    if isinstance(written, str):
        number = _EPOCH_NUMBER.fullmatch(written.strip())
        written = float(number[1]) if number else datetime.fromisoformat(written.strip())
    if isinstance(written, datetime):
        written = to_ms(written)
    elif not isinstance(written, int | float):
        raise ValueError("Expected a time")
    elif written < EARLIEST_MS:
        written *= 1000
    if not EARLIEST_MS <= written < LATEST_MS:
        raise ValueError("Expected a time from 2006 to the next few years")
    return round(written)


@dataclass
class Reading:
    """The state of reading one file or live reply."""

    context: Context
    batch: Batch
    latest_ms: int = EARLIEST_MS  # the latest time read so far
    _noted: set[str] = field(default_factory=set)

    def convert[T](self, item: Any, shape: type[T]) -> T:
        return msgspec.convert(item, shape, strict=False, dec_hook=self._moment)

    def _moment(self, _: type, written: Any) -> Moment:
        return Moment(self.saw(moment_ms(written)))

    def saw(self, instant_ms: int) -> int:
        self.latest_ms = max(self.latest_ms, instant_ms)
        return instant_ms

    def place(self, arn: str | None = None) -> dict[str, Any]:
        """A record's `region` and `account`, and a stand-in for `observed_ms`, which is known only at the end."""
        region, account = found.groups() if (found := _ARN.match(arn or "")) else (None, None)
        return {"region": region or self.context.region, "account": account or self.context.account, "observed_ms": 0}

    def note(self, text: str) -> None:
        if text not in self._noted:
            self._noted.add(text)
            self.batch.notes.append(text)


@dataclass(frozen=True)
class Format:
    """One kind of item in AWS's replies. `build` raises ValueError to reject an item and InputError to refuse all."""

    name: str
    wrappers: tuple[str, ...]  # the keys that a reply holds such items under
    marks: tuple[str, ...]  # the keys that tell a bare item from any other; "A B" needs both
    shape: Any
    build: Callable[[Any, Reading], Iterable[Record]]


def span(started_ms: int | None, ended_ms: int | None) -> tuple[int, int | None]:
    """Check a start and an end."""
    if started_ms is None:
        raise ValueError("It has no start time, so its cost belongs to no day")
    if ended_ms is not None and ended_ms < started_ms:
        raise ValueError("It ends before it starts")
    return started_ms, ended_ms


def run_status(state: str | None, ended_ms: int | None = None) -> str | None:
    """Our status for any service's state. What has ended is not running, whatever its state is called."""
    return _FINAL_STATES.get((state or "").strip().upper(), None if ended_ms else "running")


_FINAL_STATES = {
    **dict.fromkeys(("SUCCEEDED", "SUCCESS", "COMPLETED"), "succeeded"),
    **dict.fromkeys(("FAILED", "ERROR", "INTERRUPTED"), "failed"),
    **dict.fromkeys(("STOPPED", "CANCELLED", "KILLED"), "stopped"),
    **dict.fromkeys(("TIMEOUT", "EXPIRED"), "timeout"),
}


def short_error(message: str | None) -> str | None:
    return (message or "")[:ERROR_CHARACTERS].strip() or None


def price_text(usd: Decimal) -> str:
    if not (usd.is_finite() and 0 <= usd <= 10_000):
        raise ValueError(f"{usd} is not a price")
    return f"{usd:.10f}".rstrip("0").rstrip(".")
