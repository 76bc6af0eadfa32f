"""Rounding a statement to cents from the top down, so that every level adds up to the one above it."""

from collections.abc import Sequence

from cost_core.money import CENT


def apportion(amounts: Sequence[int], total: int) -> list[int]:
    """Round amounts to whole cents that add up to `total`, by largest remainder. Whole ones move only if all are."""
    rounded = [amount // CENT * CENT for amount in amounts]
    places = range(len(amounts))
    takers = [at for at in places if amounts[at] % CENT] or [at for at in places if amounts[at]] or list(places)
    each, rest = divmod((total - sum(rounded)) // CENT, len(takers) or 1)
    for rank, at in enumerate(sorted(takers, key=lambda at: -(amounts[at] % CENT))):
        rounded[at] += (each + (rank < rest)) * CENT
    return rounded
