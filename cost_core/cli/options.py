"""Argument types that commands share."""

from collections.abc import Callable
from datetime import date
from typing import Any

import click


class _Parsed(click.ParamType):
    def __init__(self, name: str, parse: Callable[[str], Any], example: str) -> None:
        self.name, self._parse, self._example = name, parse, example

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._parse(value) if isinstance(value, str) else value
        except ValueError:
            self.fail(f"{value!r} is not like {self._example}", param, ctx)


def _words(text: str) -> tuple[str, ...]:
    if not (words := tuple(word.strip() for word in text.split(",") if word.strip())):
        raise ValueError(text)
    return words


def _counts(text: str) -> tuple[int, ...]:
    counts = tuple(map(int, _words(text)))
    if not all(1 <= count <= 100_000 for count in counts):
        raise ValueError(text)
    return counts


DAY = _Parsed("DAY", date.fromisoformat, "2026-04-14")
MONTH = _Parsed("MONTH", lambda text: date.fromisoformat(f"{text}-01"), "2026-04")
WORDS = _Parsed("A,B,...", _words, "a,b")
COUNTS = _Parsed("N,...", _counts, "2,10,40 (whole numbers from 1 to 100,000)")
