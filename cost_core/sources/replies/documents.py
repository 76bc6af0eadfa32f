"""The JSON documents in one file: usually one, or several pages that were saved one after another."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from cost_core.errors import InputError
from cost_core.sources.replies import powershell

_NEXT_DOCUMENT = re.compile(r"trailing characters \(byte (\d+)\)")
_BETWEEN = re.compile(rb"(?:[\s,\x1a]|\xef\xbb\xbf)*")  # each joined page may bring its own byte order mark


def as_utf8(content: bytes) -> bytes:
    encoding = json.detect_encoding(content)
    try:
        return content if encoding.startswith("utf-8") else content.decode(encoding).encode()
    except UnicodeError:
        raise InputError(f"It is cut short or damaged: it is not valid {encoding.upper()}. Save it again.") from None


def reply_documents(content: bytes) -> Iterator[Any]:
    """Each document of UTF-8 content, as AWS sent it."""
    if powershell.has_traces(content):
        return json_documents(content, lambda view: powershell.unwrapped(msgspec.json.decode(view)))
    return json_documents(content, msgspec.json.decode)


def json_documents(content: bytes, decode: Callable[[memoryview], Any]) -> Iterator[Any]:
    """Decode each document of UTF-8 content."""
    view, start = memoryview(content), 0
    try:
        while (start := _BETWEEN.match(content, start).end()) < len(content):  # type: ignore[union-attr]
            document, length = _first(view[start:], decode)
            yield document
            start += length
    except msgspec.ValidationError as problem:
        cause = powershell.with_depth_advice(problem)
        raise InputError(f"It is not shaped like the reply, so save that again: {cause}.") from None
    except (msgspec.DecodeError, UnicodeError) as problem:
        raise InputError(f"The JSON is cut short or damaged: {problem}. Save it again, as UTF-8 or UTF-16.") from None
    except RecursionError:
        raise InputError("The JSON is nested past the limit, hundreds of levels deeper than any reply.") from None


def _first(view: memoryview, decode: Callable[[memoryview], Any]) -> tuple[Any, int]:
    try:
        return decode(view), len(view)
    except msgspec.DecodeError as problem:
        if not (found := _NEXT_DOCUMENT.search(str(problem))):
            raise
    length = int(found[1]) - 1
    return decode(view[:length]), length
