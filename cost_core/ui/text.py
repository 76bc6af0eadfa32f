"""Words on a page. Streamlit reads nearly every label as markdown, so anything from data goes through `safe`."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from cost_core import money
from cost_core.database import Row
from cost_core.errors import SparkCostError
from cost_core.wording import SERVICES as SERVICES
from cost_core.wording import day as day
from cost_core.wording import period as period

# Brackets stay outside code spans, where they can be escaped: inside one they could still close `:primary[...]`.
_CODE = r"`(?:[^`\[\]\\]|\[[\w.]+\])+`"
_WORD = re.compile(rf"(?<!\S){_CODE}(?=[.,;:]?(?:\s|$))|[\[\]]|[^\s\[\]]+")
# Escaping does not stop Streamlit from making links, emoji and arrows out of these. A code span does.
_REWRITTEN = re.compile(r"[`@]|:.*[^”),.]|www\.|--|<-|->|[<>~]=", re.IGNORECASE)
_CLOCK = re.compile(r"\(?\d+(:\d\d)+[),.]*")
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")


def safe(words: object) -> str:
    """Markdown that shows a name or a sentence as it is, on one line."""
    return _WORD.sub(lambda found: _safe_word(found[0]), " ".join(str(words).split()))


def _safe_word(word: str) -> str:
    if re.fullmatch(_CODE, word):
        return word
    if _REWRITTEN.search(word) and not _CLOCK.fullmatch(word):
        fence = "`" * (1 + max(map(len, re.findall("`+", word)), default=0))
        return f"{fence} {word} {fence}"
    return _PUNCTUATION.sub(r"\\\g<0>", word)


def caption(words: str) -> None:
    st.caption(safe(words))


def info(words: str) -> None:
    """Also the empty state: one calm sentence where the chart would be."""
    st.info(safe(words), icon=":material/info:")


def warning(words: str) -> None:
    st.warning(safe(words), icon=":material/warning:")


def error(words: str) -> None:
    st.error(safe(words), icon=":material/error:")


def doubt(words: str) -> None:
    """A quiet warning, in one line."""
    st.caption(f":orange[:material/warning:] {safe(words)}")


def bullets(lines: list[str]) -> str:
    return "\n".join(f"- {safe(line)}" for line in lines)


@contextmanager
def calm() -> Iterator[None]:
    """Show one of our errors as its message. The shell does this for a page, but not for a callback or fragment."""
    try:
        yield
    except SparkCostError as problem:
        error(str(problem))


def percent(part: float | None, whole: float | None) -> str:
    if part is None or not whole:
        return money.UNKNOWN
    share = part / whole
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return money.UNKNOWN
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.1f} min" if seconds < 5400 else f"{seconds / 3600:,.1f} h"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def runs(total: Row) -> str:
    """A run counts on the day that it started, so a period can have a cost and no runs."""
    return "No run started" if total["used_micros"] and not total["runs"] else count(total["runs"], "run")


def value(dimension: str, given: object) -> str:
    """A dimension's value as people know it."""
    name = "(none)" if given is None else str(given)
    return SERVICES.get(name, name) if dimension == "service" else name


def heading(column: str) -> str:
    """`cost_micros` is `Cost`."""
    if column.startswith("tag:"):
        return f"Tag {column[4:]}"
    words = column.removesuffix("_micros").removesuffix("_share").replace("_", " ").replace("setup", "set-up")
    return words[:1].upper() + words[1:]
