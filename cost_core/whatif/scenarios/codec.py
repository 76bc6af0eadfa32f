"""Scenarios as files and as links. Both come from outside, so both are checked and have a size limit."""

import base64
import json
import tomllib
import zlib

import msgspec

from cost_core.errors import InputError
from cost_core.whatif.scenarios.changes import Scenario

MOST_BYTES = 5_000_000
MOST_LINK_CHARACTERS = 4000  # proxies commonly refuse a request line over 8 KB
_MOST_LINKED_BYTES = 200_000


def to_json(scenario: Scenario) -> bytes:
    return msgspec.json.format(msgspec.json.encode(scenario)) + b"\n"


def from_file(name: str, content: bytes) -> Scenario:
    """JSON if the name ends in `.json`, else TOML."""
    if len(content) > MOST_BYTES:
        raise InputError(f"{name} is over {MOST_BYTES // 10**6} MB, which is too large for a scenario.")
    try:
        text = content.decode(json.detect_encoding(content))
        if name.lower().endswith(".json"):
            return msgspec.json.decode(text, type=Scenario)
        return msgspec.convert(tomllib.loads(text), Scenario)
    except UnicodeDecodeError:
        raise InputError(f"{name} is not UTF-8 or UTF-16 text. Save it again as UTF-8.") from None
    except (ValueError, msgspec.MsgspecError, RecursionError, InputError) as problem:
        raise InputError(f"{name} is not a scenario: {str(problem).replace('`$.', '`')[:300]}") from None


def to_link(scenario: Scenario) -> str | None:
    """Text for a URL, or None when the scenario is too large for one."""
    content = msgspec.json.encode(scenario)
    token = base64.urlsafe_b64encode(zlib.compress(content, 9)).decode().rstrip("=")
    return token if len(token) <= MOST_LINK_CHARACTERS and len(content) <= _MOST_LINKED_BYTES else None


def from_link(token: str) -> Scenario:
    if len(token) > MOST_LINK_CHARACTERS:
        raise InputError("The link's scenario is too large. Ask for it as a file.")
    try:
        unpacker = zlib.decompressobj()
        content = unpacker.decompress(base64.urlsafe_b64decode(token + "=="), _MOST_LINKED_BYTES + 1)
        if len(content) > _MOST_LINKED_BYTES:
            raise InputError("The link's scenario is too large. Ask for it as a file.")
        if not unpacker.eof:
            raise ValueError("cut short")
        return msgspec.json.decode(content, type=Scenario)
    except ValueError, zlib.error, msgspec.MsgspecError, RecursionError:
        raise InputError("The link's scenario is cut short or damaged. Ask for the link again.") from None
