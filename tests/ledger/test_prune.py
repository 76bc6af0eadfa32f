"""Bills, rebuilds and `forget` after a prune. Day -13 is 1 April, and a run costs $4.40 at list prices."""

import pytest

from cost_core.errors import InputError
from cost_core.ledger import publish
from cost_core.ledger.prune import prune
from cost_core.ledger.reader import open_reader
from cost_core.ledger.reconciliation import reconcile
from tests.facts import batch, configure, costs, cur_line, day, glue_run, land, line
from tests.store.old_formats import prune_within_month

APRIL = {"on": -13, "to": 16}
DISCOUNT = "[pricing]\ndiscount_percent = 50"


@pytest.fixture
def pruned(home, sparkcost):
    """One run in March, 15 in April before the day asked for, and 5 from that day."""
    land(home, glue_run("march", -20 * 24), [glue_run("early" if n < 2 else "late", 24 * n) for n in range(-13, 7)])
    said = sparkcost("prune", "--before", day(2)).stderr
    assert "Only whole months" in said
    assert "1 runs before 2026-04-01" in said
    return home


def april(home):
    row = reconcile(open_reader(home)).rows[-1]
    return [row[f"{name}_micros"] / 1e6 for name in ("billed", "ledger", "excluded", "difference")]


def test_a_monthly_bill_its_restatement_and_a_rebuild_add_up(pruned):
    land(pruned, line(79.2, **APRIL))
    assert costs(pruned, "job") == {"march": 4.4, "early": 59.4, "late": 19.8}
    restated = land(pruned, line(60, **APRIL))
    assert costs(pruned, "job") == {"march": 4.4, "early": 45, "late": 15}
    configure(pruned, DISCOUNT)
    assert april(pruned) == [60, 60, 0, 0]
    assert costs(pruned, "job")["march"] == 4.4
    publish.forget(pruned, restated.import_id)
    assert april(pruned) == [79.2, 79.2, 0, 0]


def test_a_later_discount_and_credit_count_in_full(pruned):
    usage = [cur_line(4.4, on=n) for n in range(-13, 7)]
    land(pruned, usage)
    land(pruned, usage, cur_line(-8.8, charge="discount", **APRIL), cur_line(-10, charge="credit", **APRIL))
    assert april(pruned) == [69.2, 79.2, -10, 0]


def test_an_amount_for_two_months_keeps_its_sum_when_the_first_is_pruned(home):
    land(home, glue_run("a", -20 * 24), glue_run("a"), line(61, on=-44, to=16))
    prune(home, day(0))
    configure(home, DISCOUNT)
    assert costs(home, "month") == {"2026-03": 31, "2026-04": 30}


def test_a_month_that_format_1_cut_takes_only_a_bill_by_day(home):
    land(home, glue_run("a"), glue_run("a", start=25))
    prune_within_month(home, day(1))
    with pytest.raises(InputError, match=r"monthly\.json has amounts for days on both sides of 15 Apr 2026"):
        land(home, batch(line(300, **APRIL), name="monthly.json"))
    land(home, [cur_line(10, on=n) for n in (0, 1)], cur_line(-4, charge="discount"))
    assert costs(home, "day") == {day(0): 4.4, day(1): 8}
    assert prune(home, day(1)) == (day(1), 0)
