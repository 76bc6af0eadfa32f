"""A slice with one dimension spread across its columns."""

from typing import Any

from cost_core.ledger import slices
from cost_core.ledger.reader import Reader, per_reader
from cost_core.ledger.selection import Selection
from cost_core.report_table import Table

MOST_COLUMNS = 20  # days and months all get one
_TAG_KEYS = """
SELECT DISTINCT unnest(list_concat(map_keys(own_tags), map_keys(parent_tags))) AS key FROM workloads ORDER BY key
"""


def dimensions(reader: Reader) -> list[str]:
    """Every dimension, with one for each tag key in the data."""
    return [*slices.dimensions(reader.settings), *(f"tag:{row['key']}" for row in reader.rows(_TAG_KEYS))]


@per_reader
def pivot(
    reader: Reader, by: tuple[str, ...], across: str, measure: str, selection: Selection, limit: int | None = None
) -> Table:
    """One amount for each row of a slice and each value of `across`. A row's columns add up to its total.

    Columns are named like `month 2026-04_micros`. Beyond the dearest values, the rest are `other_micros`.
    """
    totals = reader.slice(by, selection, limit).rows
    most = None if across in ("day", "month") else MOST_COLUMNS
    values = [row[across] for row in reader.slice((across,), selection, most and most + 1).rows]
    columns = {value: f"{across} {'(none)' if value is None else value}_micros" for value in values[:most]}
    has_other = len(values) > len(columns)

    shown = selection.where(across, list(columns)) if has_other else selection
    for name in by if len(totals) == limit else ():
        shown = shown.where(name, list(dict.fromkeys(row[name] for row in totals)))
    cells = {(_key(cell, by), cell[across]): cell[measure] for cell in reader.slice((*by, across), shown).rows}

    rows = []
    for total in totals:
        amounts = {column: cells.get((_key(total, by), value), 0) for value, column in columns.items()}
        if has_other:
            known = sum(amount or 0 for amount in amounts.values())
            amounts["other_micros"] = None if total[measure] is None else total[measure] - known
        rows.append({name: total[name] for name in by} | {"total_micros": total[measure]} | amounts)
    return Table((*by, "total_micros", *columns.values(), *["other_micros"] * has_other), rows)


def _key(row: dict[str, Any], by: tuple[str, ...]) -> tuple[Any, ...]:
    return tuple(row[name] for name in by)
