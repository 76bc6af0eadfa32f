"""What a parser is told about a file or reply that does not say it itself."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Context:
    cluster: str | None = None
    region: str | None = None
    account: str | None = None
    observed_ms: int | None = None  # the time of a live call; a file's is the latest time in it
    job: str | None = None  # the job or crawler that a reply is about
    product: str | None = None  # the `BillLine.product` that a Cost Explorer view was filtered to
    date_order: Literal["day-first", "month-first"] | None = None  # settles 03/04/2026
    decimal: Literal["point", "comma"] | None = None  # settles 1.234
