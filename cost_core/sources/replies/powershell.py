"""What PowerShell's `ConvertTo-Json` does to a reply, and how to undo it."""

import re
from typing import Any

_TRACES = (b'"value"', b'"Value"', b"/Date(-", b'"0001-01-01T')
_UNSET_TIME = ("/Date(-62135", "0001-01-01T")  # .NET's earliest time, in any zone
_FLATTENED = re.compile(r"Expected `(object|array)[^`]*`, got `str`")


def has_traces(content: bytes) -> bool:
    """False spares a walk through a large reply."""
    return any(trace in content for trace in _TRACES)


def unwrapped(held: Any, name: str = "") -> Any:
    """JSON as the service sent it: no objects around lists, times and constants, and no unset times."""
    if isinstance(held, list):
        return [unwrapped(item) for item in held]
    if not isinstance(held, dict):
        return None if isinstance(held, str) and held.startswith(_UNSET_TIME) else held
    if name.lower().endswith(("tags", "arguments")) and all(isinstance(item, str) for item in held.values()):
        return held  # people choose these keys
    if "value" in held and held.keys() & {"Count", "DisplayHint", "DateTime"}:
        return unwrapped(held["value"])
    if held.keys() == {"Value"}:
        return held["Value"]
    return {key: unwrapped(item, key) for key, item in held.items()}


def with_depth_advice(problem: Exception) -> str:
    """Past two levels, `ConvertTo-Json` writes objects and lists as text."""
    advice = ". If PowerShell saved it, give ConvertTo-Json the option -Depth 100"
    return f"{problem}{advice if _FLATTENED.search(str(problem)) else ''}"
