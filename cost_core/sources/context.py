"""What a parser is told about a file or reply that does not say it itself."""

import re
from dataclasses import dataclass
from typing import Literal

from cost_core.errors import InputError

# What people type: each option's form, and an example of it.
TYPED = {
    "cluster": (r"\S+", "j-2AXXXXXXGAPLF"),
    "region": (r"[a-z]{2,4}(-[a-z]+)+-\d+", "eu-west-1"),
    "account": (r"\d{12}|all", "111122223333"),
    "job": (r".+", "nightly-load"),
}


def check_typed(name: str, given: str | None) -> None:
    pattern, example = TYPED[name]
    if given is not None and not re.fullmatch(pattern, given):
        raise InputError(f"The {name} “{given}” is not like {example}. Nothing was imported.")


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
