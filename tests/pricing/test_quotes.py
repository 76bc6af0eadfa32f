from datetime import date
from decimal import Decimal

import pytest

from cost_core.errors import SettingsError
from cost_core.pricing.book import PriceBook
from cost_core.pricing.catalog import glue_worker
from cost_core.pricing.quotes import price_glue, price_instances
from cost_core.settings.ledger import Pricing

BOOK = PriceBook()
SIX = {"worker_type": "G.1X", "workers": 6, "execution_seconds": 900}


@pytest.mark.parametrize(
    ("run", "usd"),
    [
        (SIX | {"glue_version": "5.1"}, 0.66),
        (SIX | {"glue_version": "6.0"}, 0.462),
        (SIX | {"glue_version": "5.1", "flex": True}, 0.435),
        (SIX | {"glue_version": "6.1", "flex": True, "worker_type": "G.1X.GRAVITON"}, 0.3045),
        (SIX | {"worker_type": "R.2X"}, 1.56),
        (SIX | {"worker_type": "G.025X", "kind": "streaming"}, 0.165),
        (SIX | {"region": "sa-east-1"}, 1.035),
        (SIX | {"dpu_seconds": 120}, 0.014667),
        (SIX | {"execution_seconds": 0}, 0),
        (SIX | {"execution_seconds": 20, "glue_version": "0.9"}, 0.44),
        (SIX | {"execution_seconds": 20, "kind": "dev-endpoint"}, 0.44),
        (SIX | {"execution_seconds": 20, "kind": "session", "glue_version": "1.0"}, 0.044),
        ({"kind": "python-shell", "glue_version": "1.0", "execution_seconds": 10}, 0.000458),
        (SIX | {"execution_seconds": None}, None),
        (SIX | {"region": "xx-none-1"}, None),
    ],
)
def test_glue(run, usd):
    assert price_glue(BOOK, **run)["cost_usd"].to_pylist() == [pytest.approx(usd, abs=1e-6)]


def test_many_runs_come_back_in_order():
    priced = price_glue(BOOK, **SIX | {"workers": [40, 2, 10]})
    assert priced["dpu"].to_pylist() == [40, 2, 10]


def test_an_instance_pays_ec2_the_fee_and_ebs():
    [row] = price_instances(BOOK, instance_type="m5.xlarge", instances=3, seconds=36000).to_pylist()
    assert (row["ec2_usd"], row["fee_usd"], row["ebs_usd"]) == pytest.approx((5.76, 1.44, 0.316667), abs=1e-6)


def test_a_run_keeps_the_price_of_its_day():
    book = PriceBook(imported=[("us-east-1", "glue:etl", date(2026, 6, 1), Decimal("0.5"))])
    days = [date(2020, 1, 1), date(2026, 5, 31), date(2026, 6, 1)]
    assert price_glue(book, **SIX, day=days)["rate_usd"].to_pylist() == [0.44, 0.44, 0.5]
    assert [book.rate(None, "glue:etl", day).usd for day in days] == [Decimal("0.44"), Decimal("0.44"), Decimal("0.5")]


def test_an_assumed_rate_says_so():
    assert BOOK.rate("us-east-1", "glue:etl_gen2").assumed is None
    assert "70%" in BOOK.rate("sa-east-1", "glue:etl_gen2").assumed


def test_own_rates_are_not_discounted_again():
    rates = {"eu-west-1/glue:etl": Decimal("0.2"), "glue:etl": Decimal("0.3")}
    book = PriceBook(Pricing(discount_percent=Decimal(50), rates=rates))
    asked = [("eu-west-1", "glue:etl"), ("us-east-1", "glue:etl"), ("us-east-1", "glue:crawler")]
    assert [book.rate(*key).usd for key in asked] == [Decimal("0.2"), Decimal("0.3"), Decimal("0.22")]


def test_an_unknown_meter_names_the_nearest():
    with pytest.raises(SettingsError, match="`glue:etl`"):
        PriceBook(Pricing(rates={"glue:et": Decimal(1)}))


def test_the_driver_takes_a_worker():
    assert [glue_worker("standard").executors(n) for n in (1, 2, 10)] == [0, 1, 17]
    assert glue_worker("G.2X").executors(10) == 9
