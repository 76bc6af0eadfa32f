import pytest
from pytest import approx

from cost_core.errors import InputError
from cost_core.whatif.assumptions import Assumptions
from cost_core.whatif.services import compare_services

EBS_HOUR = (15 * 0.08 + 64 * 0.10) / 720


@pytest.fixture
def compare(reader, job):
    def compare(name, **assumed):
        return {row["option"]: row for row in compare_services(reader.book, job(name), Assumptions(**assumed)).rows}

    return compare


def test_an_hour_on_36_working_cores(compare):
    rows = compare("once")
    assert {name: row["cost_micros"] / 1e6 for name, row in rows.items()} == approx(
        {
            "Glue": 4.4,
            "Glue Flex": 2.9,
            "EMR on EC2": 10 * (0.192 + 0.048 + EBS_HOUR) * 69 / 60,
            "EMR Serverless": 40 * 0.052624 + 160 * 0.0057785,
            "EMR on EKS": (10 / 0.8 * 0.192 + 40 * 0.01012 + 160 * 0.00111125) * 62 / 60,
        },
        abs=1e-6,
    )
    assert [row["runtime_seconds"] for row in rows.values()] == [3600, 3600, 4020, 3690, 3720]
    assert rows["EMR on EC2"]["overhead_micros"] == approx(10 * (0.24 + EBS_HOUR) * 9 / 60 * 1e6, abs=1)
    assert [name for name, row in rows.items() if row["current"]] == ["Glue"]


def test_assumptions_can_be_changed(compare):
    rows = compare("once", emr_speed=2, startup_minutes=0, idle_minutes=0, spot_percent=100)
    assert rows["EMR on EC2"]["cost_micros"] == approx(
        (0.192 * (1 + 9 * 0.4) + 10 * (0.048 + EBS_HOUR)) / 2 * 1e6, abs=1
    )
    assert rows["Glue"]["cost_micros"] == 4_400_000


def test_the_minimum_is_overhead_and_flex_needs_a_recent_version(compare):
    rows = compare("old")
    assert (rows["Glue"]["work_micros"], rows["Glue"]["overhead_micros"]) == (146_667, 586_666)
    assert rows["Glue Flex"]["cost_micros"] is None
    assert "Flex needs" in rows["Glue Flex"]["note"]


def test_an_emr_job_costs_what_it_does_in_the_ledger(compare):
    rows = compare("emr")
    assert (rows["EMR on EC2"]["cost_micros"], rows["EMR on EC2"]["current"]) == (1_200_000, True)
    assert rows["Glue"]["size"] == "5 × G.1X"


def test_an_unknown_price_is_unknown(compare):
    rows = compare("unpriced")
    assert [name for name, row in rows.items() if row["cost_micros"] is None] == ["EMR on EC2", "EMR on EKS"]


@pytest.mark.parametrize("assumed", [{"spot_percent": 101}, {"emr_speed": float("nan")}, {"instance_type": "G.1X"}])
def test_a_senseless_assumption_is_refused(assumed):
    with pytest.raises(InputError):
        Assumptions(**assumed)
