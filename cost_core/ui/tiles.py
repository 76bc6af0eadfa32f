"""The row of headline figures."""

from dataclasses import dataclass

import streamlit as st

from cost_core import money
from cost_core.ui import text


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
    change = f"{(micros - before_micros) / abs(before_micros):+.1%}" if micros is not None and before_micros else None
    return Tile(label, money.compact(micros), note, change, None if micros is None else money.dollars(micros))


def share(label: str, part_micros: int | None, whole_micros: int | None, help: str | None = None) -> Tile:
    return Tile(label, text.percent(part_micros, whole_micros), money.compact(part_micros), help=help)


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
