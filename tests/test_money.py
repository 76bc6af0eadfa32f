import pytest
from hypothesis import given
from hypothesis import strategies as st

from cost_core import money


@given(st.lists(st.integers(-(10**12), 10**12)))
def test_cents_add_up_and_move_by_less_than_one(amounts):
    rounded = money.round_to_cents(amounts)
    assert abs(sum(rounded) - sum(amounts)) <= money.CENT // 2
    assert all(new % money.CENT == 0 and abs(new - old) < money.CENT for new, old in zip(rounded, amounts, strict=True))


@pytest.mark.parametrize(
    ("amount", "exact", "short"),
    [
        (12_431_065_000, "$12,431.07", "$12.4K"),
        (-2_500_000_000_000, "-$2,500,000.00", "-$2.50M"),
        (458, "<$0.01", "<$0.01"),
        (0, "$0.00", "$0.00"),
        (None, "–", "–"),
    ],
)
def test_amounts_as_text(amount, exact, short):
    assert (money.dollars(amount), money.compact(amount)) == (exact, short)
