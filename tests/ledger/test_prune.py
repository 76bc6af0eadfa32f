"""Bills, rebuilds and `forget` after a prune. Day -13 is 1 April, and a run costs $4.40 at list prices."""

import pytest

from cost_core.errors import InputError
from cost_core.ledger import publish
from cost_core.ledger.prune import prune
from cost_core.ledger.reader import open_reader
from cost_core.ledger.reconciliation import reconcile
from cost_core.records import Metric, Price
from tests.facts import at, batch, configure, costs, cur_line, day, glue_run, land, line, tagged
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


def test_forget_refuses_to_leave_pruned_charges_unless_told(pruned, sparkcost):
    refused = sparkcost("forget", 1)
    assert refused.exit_code == 1
    assert "totals before 1 Apr 2026" in refused.stderr
    assert costs(pruned, "month") == {"2026-03": 4.4, "2026-04": 88}
    assert "pruned days stay" in sparkcost("forget", 1, "--keep-pruned").stderr
    assert costs(pruned, "month") == {"2026-03": 4.4}


def test_forget_refuses_the_bills_prices_and_tags_of_pruned_days(home):
    land(home, glue_run("a", -20 * 24), glue_run("a"))
    price = Price(region="us-east-1", meter="glue:etl", from_day=day(-90), usd="0.5")
    ids = [land(home, record).import_id for record in (line(5, on=-21), price, tagged("job/a", {"team": "Web"}))]
    prune(home, day(0))
    for import_id in ids:
        with pytest.raises(InputError, match="were pruned"):
            publish.forget(home, import_id)


def test_forget_takes_back_whole_what_no_pruned_day_drew_on(home):
    land(home, glue_run("a", -20 * 24), glue_run("a", 20 * 24))
    metric = land(home, Metric(job_name="a", name="bytes_read", at_ms=at(-20 * 24), value=1))
    may = land(home, glue_run("b", 20 * 24))
    prune(home, day(0))
    too_late = land(home, glue_run("c", -20 * 24))
    prune(home, day(20))
    assert [publish.forget(home, landed.import_id) for landed in (metric, may, too_late)] == [None] * 3
    assert costs(home, "job") == {"a": 8.8}
