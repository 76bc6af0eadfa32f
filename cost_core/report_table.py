"""Rows for people: the one shape in which results reach the CLI, pages and downloads.

A column whose name ends in `_micros` holds integer micro-dollars, or None when unknown. It is shown as `_usd`.
"""

from dataclasses import dataclass
from typing import Any

from cost_core import money


@dataclass(frozen=True)
class Table:
    columns: tuple[str, ...]
    rows: list[dict[str, Any]]

    def total(self, column: str) -> int | None:
        """The sum of a column's known values, or None when it has none."""
        known = [row[column] for row in self.rows if row[column] is not None]
        return sum(known) if known else None

    def in_dollars(self) -> Table:
        """The same rows with each `_micros` column as exact `_usd` decimals."""
        names = {name: name.removesuffix("_micros") + "_usd" for name in self.columns if name.endswith("_micros")}
        converted = [
            {
                names.get(name, name): money.usd(row[name]) if name in names and row[name] is not None else row[name]
                for name in self.columns
            }
            for row in self.rows
        ]
        return Table(tuple(names.get(name, name) for name in self.columns), converted)
