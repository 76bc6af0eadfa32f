"""What every table of the settings has in common."""

import msgspec


class Section(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A `ValueError` from `__post_init__` reaches the user with the place of the table."""
