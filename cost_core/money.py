"""Money is integer micro-dollars. This module parses, splits and writes it.

Rounding is half away from zero. An amount is split by rounding its running total, so the parts add up exactly;
`portion` in `pricing/rules.sql` is the same rule for DuckDB.
"""

from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal

MICROS = 1_000_000
CENT = 10_000
UNKNOWN = "–"


def micros(usd: Decimal | str | int) -> int:
    return int((Decimal(usd) * MICROS).to_integral_value(ROUND_HALF_UP))


def usd(amount: int) -> Decimal:
    """Exact dollars, with six places."""
    return Decimal(amount).scaleb(-6)


def round_to_cents(amounts: Sequence[int]) -> list[int]:
    """Round each amount to a whole cent (in micro-dollars), by largest remainder, so they keep their rounded total."""
    rounded = [amount // CENT * CENT for amount in amounts]
    total = micros(usd(sum(amounts)).quantize(Decimal("0.01"), ROUND_HALF_UP))
    by_remainder = sorted(range(len(amounts)), key=lambda index: -(amounts[index] % CENT))
    for index in by_remainder[: (total - sum(rounded)) // CENT]:
        rounded[index] += CENT
    return rounded


def dollars(amount: int | None) -> str:
    """`$12,431.07`, `<$0.01` for a sliver, and a dash for unknown."""
    if amount is None:
        return UNKNOWN
    sign = "-" if amount < 0 else ""
    if 0 < abs(amount) < CENT // 2:
        return f"{sign}<$0.01"
    return f"{sign}${usd(abs(amount)).quantize(Decimal('0.01'), ROUND_HALF_UP):,}"


def compact(amount: int | None) -> str:
    """`$12.4K` for tiles and axes."""
    if amount is None or abs(amount) < 1000 * MICROS:
        return dollars(amount)
    value = abs(amount) / MICROS
    text = f"{value / 1e6:,.2f}M" if value >= 999_950 else f"{value / 1e3:.1f}K"
    return f"{'-' if amount < 0 else ''}${text}"
