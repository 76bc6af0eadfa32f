"""Colours that mean the same on every page. Red and green are kept for change."""

from collections.abc import Iterable
from itertools import cycle

from cost_core.ledger.ownership import IDLE, UNASSIGNED
from cost_core.ledger.reader import Reader, per_reader

OTHER = "Other"
NONE = "(none)"
PALETTE = (
    *("#3B7DD8", "#E8A33D", "#2AA8A0", "#9B7BD0", "#D683AE", "#86C5EE", "#F0B9A0", "#41569E", "#A6761D", "#D9CB4C"),
    *("#1F5F8B", "#C96A1B", "#8FD6CC", "#C5A8E6", "#8E3B76", "#A9B8F5", "#6E5530", "#8F8F2A", "#17706B", "#F3C1DB"),
)
_SHADES = (*PALETTE, *(f"#{bytes(part * 2 // 3 for part in bytes.fromhex(shade[1:])).hex()}" for shade in PALETTE))
MAIN, ACCENT = PALETTE[:2]
GREY, RISE, FALL = "#8A94A3", "#D64545", "#2E9E5B"
GREYS = {OTHER: "#B9C0CB", UNASSIGNED: "#667080", IDLE: GREY, NONE: "#667080"}
OPTIONS = ("#4B6FA6", "#7CC4F0", "#C5A8E6")  # alternatives side by side
PARTS = {"Used": MAIN, "Idle": GREYS[OTHER], "Unmatched": ACCENT}


@per_reader
def teams(reader: Reader) -> dict[str, str]:
    """Teams take colours in the order that they first had costs, so a new team changes nobody else's."""
    months = sorted((row["month"], row["team"].lower(), row["team"]) for row in reader.slice(("month", "team")).rows)
    return assign(team for _, _, team in months)


def assign(names: Iterable[str]) -> dict[str, str]:
    """A colour for each name, in the order given. After the palette come darker shades of it."""
    return dict(zip((name for name in dict.fromkeys(names) if name not in GREYS), cycle(_SHADES))) | GREYS


def distinct(wanted: Iterable[str]) -> list[str]:
    """The colours of one chart, where any that is wanted twice gives way to one that is free."""
    shades = list(wanted)
    free = (shade for shade in _SHADES if shade not in shades)
    return [next(free) if shade in shades[:place] else shade for place, shade in enumerate(shades)]
