"""The row of headline figures."""

from dataclasses import dataclass

import streamlit as st

from cost_core import money
from cost_core.ledger import comparisons
from cost_core.ledger.reader import Reader
from cost_core.ledger.selection import Selection
from cost_core.ui import filters, text


@dataclass(frozen=True)
class Tile:
    """All of it is plain text."""

    label: str
    value: str
    note: str | None = None  # under the value; with a change, what it is compared with
    change: str | None = None  # starts with + or -; a rise is red
    help: str | None = None


def cost(label: str, micros: int | None, before_micros: int | None = None, note: str | None = None) -> Tile:
    """An amount, with its change when there is an earlier one to compare with."""
    exact = None if micros is None else money.dollars(micros)
    return Tile(label, money.compact(micros), note, _growth(micros, before_micros), exact)


def share(label: str, part_micros: int | None, whole_micros: int | None, help: str | None = None) -> Tile:
    return Tile(label, text.percent(part_micros, whole_micros), money.compact(part_micros), help=help)


def part(label: str, part_micros: int | None, whole_micros: int | None, help: str) -> Tile:
    if part_micros is None:
        return Tile(label, money.UNKNOWN, "Unknown", help=help)
    note = f"{text.percent(part_micros, whole_micros)} of the cost" if whole_micros else None
    return Tile(label, money.compact(part_micros), note, help=f"{money.dollars(part_micros)}. {help}")


def change(reader: Reader, selection: Selection) -> Tile:
    """The change in cost on the period before."""
    now, before = reader.total(selection)["cost_micros"], comparisons.cost_before(reader, selection)
    if now is None or before is None:
        why = "The data does not cover the whole period before, or a cost is unknown."
        return Tile("Change", money.UNKNOWN, "Nothing to compare", help=why)
    first, last = filters.days(selection.previous())
    shown = "+" * (now > before) + money.compact(now - before)
    exact = f"{money.dollars(now)} against {money.dollars(before)} in {text.period(first, last)}."
    return Tile("Change", shown, f"vs {first.day} {first:%b}–{last.day} {last:%b}", _growth(now, before), exact)


def show(*tiles: Tile) -> None:
    for column, tile in zip(st.columns(len(tiles)), tiles, strict=True):
        column.metric(
            text.safe(tile.label),
            text.safe(tile.value),
            tile.change,
            "inverse",
            delta_description=tile.note and text.safe(tile.note),
            help=tile.help and text.safe(tile.help),
            border=True,
            height="stretch",
        )


def _growth(micros: int | None, before_micros: int | None) -> str | None:
    if micros is None or not before_micros or micros == before_micros:
        return None
    return f"{(micros - before_micros) / abs(before_micros):+.1%}"
