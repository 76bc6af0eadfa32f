import pytest

from cost_core import database
from cost_core.store import facts


@pytest.fixture(scope="module")
def con():
    con = database.connect()
    facts.prepare(con)
    return con


@pytest.mark.parametrize(
    "name",
    [
        "orders-2026-04-14",
        "orders_20260414",
        "orders20260414",
        "orders_2026_04_14_01",
        "orders 2026/04/14",
        "orders-202604140130",
        "orders-20260414T013000Z",
        "orders 2026-04-14T01:00:00+00:00",
        "orders 2026-04-14 01:00:00.123",
        "orders-14.04.2026",
        "orders-2026-04",
        "orders (2026-04-14)",
        "2026-04-14_orders",
        "orders_2026-04-14_2026-04-15",
        "orders-1776125100000",
        "orders-91cacd5b-d752-4bdb-8caf-f4f2e030353e",
        "orders-2026-04-14-91CACD5B-D752-4BDB-8CAF-F4F2E030353E",
        "orders-2026-04-14-11cacd5b-d752-4bdb-8caf-f4f2e030353e",
    ],
)
def test_dates_and_uuids_are_taken_out(con, name):
    assert database.value(con, "SELECT job_of(?)", [name]) == "orders"


@pytest.mark.parametrize(
    "name", ["app1", "app10", "top-1000", "model-2026", "acct-111122223333", "v20261399", "a_b-c."]
)
def test_other_numbers_stay(con, name):
    assert database.value(con, "SELECT job_of(?)", [name]) == name


def test_the_words_around_a_date_stay_apart(con):
    assert database.value(con, "SELECT job_of('etl_20260414_part2')") == "etl_part2"
