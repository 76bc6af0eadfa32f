"""What every record has in common."""

from typing import ClassVar

import msgspec


class Record(msgspec.Struct, kw_only=True, gc=False):
    """One row of a fact table. The store's columns are made from these fields, and None means unknown."""

    table: ClassVar[str]
