"""A table's column names, matched whatever their case, spacing or punctuation."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping

from cost_core.errors import InputError

SEARCHED_ROWS = 50


def key(text: str) -> str:
    """`lineItem/UsageType`, `line_item_usage_type` and `Line item usage type` have one key."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text)).lower()


class Header:
    def __init__(self, names: Iterable[str]) -> None:
        self.names = [name.strip() for name in names]
        self.keys = [key(name) for name in self.names]

    def count(self, *names: str) -> int:
        """How many of these columns the table has."""
        return sum(key(name) in self.keys for name in names)

    def find(self, *names: str) -> int | None:
        """The position of the first of these columns that the table has."""
        for name in names:
            if self.keys.count(key(name)) > 1:
                raise InputError(f"Two columns are named {name}. Remove or rename one of them.")
            if key(name) in self.keys:
                return self.keys.index(key(name))
        return None

    def is_repeated(self, cells: Mapping[int, str | None]) -> bool:
        """Whether a row, by position, is a header too, as in joined files. One with other columns is refused."""
        found = {(position, name) for position, cell in cells.items() if cell and (name := key(cell))}
        known = sum(name in self.keys for _, name in found)
        if len(found) < 2 or ((0, self.keys[0]) not in found and known <= len(found) / 2):
            return False
        if not found <= set(enumerate(self.keys)):
            raise InputError(
                "It has a second header with other columns or in another order, as when two exports are joined. "
                "Import them as separate files."
            )
        return True

    def require(self, *names: str) -> None:
        if missing := [name for name in names if self.find(name) is None]:
            raise InputError(f"The table has no column {', '.join(missing)}. Export it again with every column needed.")


Recogniser = Callable[[Header], object]
