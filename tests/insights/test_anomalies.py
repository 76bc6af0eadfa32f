import json
from datetime import timedelta

import pytest

from cost_core import times
from cost_core.home import Home
from cost_core.insights.anomalies import anomalies, daily_cost
from cost_core.ledger.reader import open_reader
from cost_core.ledger.selection import Selection
from tests.facts import day, glue_run, land

# The ledger ends on day 0, a Tuesday, at three in the morning.
DAYS = range(-84, 0)
PERIOD = Selection(day(-20), day(0))


def daily(name, hours, team="Steady", **fields):
    return [glue_run(name, n * 24 + 1, hours(n), {"team": team}, **fields) for n in DAYS if hours(n)]


def hourly(name, hours, team="Steady"):
    return [glue_run(name, n, hours(n), {"team": team}) for n in range(-21 * 24, 2)]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("anomalies"))
    land(
        home,
        hourly("hourly-slows", lambda n: 2 if n >= 0 else 1 / 6, "Hourly"),
        hourly("hourly-reloads-at-midnight", lambda n: 1 / 6 if n % 24 else 3),
        daily("heavy-mondays", lambda n: 10 if day(n).weekday() == 0 else 2),
        daily("weekly", lambda n: 10 * (n % 7 == 0)),
        daily("weekly-slows", lambda n: (20 if n == -7 else 5) * (n % 7 == 0), "Weekly"),
        daily("month-end", lambda n: 10 if day(n) == times.month_end(day(n)) else 2, "Close"),
        daily("quiet-weekends", lambda n: 1 if day(n).weekday() > 4 and n != -3 else 5, "Weekend"),
        daily("two-days", lambda n: 8 if n in (-21, -20) else 2, "Spiky"),
        daily("pennies", lambda n: 0.5 if n == -2 else 0.05),
        daily("cheaper", lambda n: 1 if n > -5 else 5),
        daily("brand-new", lambda n: 3 * (n > -3)),
        daily("retried-once", lambda n: 2),
        glue_run("retried-once", -43, 2, {"team": "Steady"}, status="failed"),
        daily("retried-often", lambda n: 2, "Retries"),
        [glue_run("retried-often", -43, 2, {"team": "Retries"}, status="failed") for _ in range(3)],
        [run for n in range(9) for run in daily(f"small-{n}", lambda n: 1.4 if n == -4 else 0.7, "Many")],
    )
    return home


def by_subject(reader, selection=PERIOD):
    return {row[row["level"]]: row for row in anomalies(reader, selection).rows}


def test_only_real_anomalies_are_found(home):
    jobs = {row["job"] for row in by_subject(open_reader(home)).values()} - {None}
    assert jobs == {"hourly-slows", "weekly-slows", "quiet-weekends", "two-days", "retried-often"}


def test_a_slowed_hourly_job_is_caught_while_its_day_still_costs_less_than_usual(home):
    row = by_subject(open_reader(home))["hourly-slows"]
    assert (row["first_day"], row["team"], row["cost_micros"]) == (day(0), "Hourly", 17_600_000)
    assert row["expected_micros"] == pytest.approx(1_466_667, abs=5)


def test_days_in_a_row_are_one_anomaly_from_its_true_start(home):
    reader = open_reader(home)
    row = by_subject(reader)["two-days"]
    assert (row["first_day"], row["last_day"], row["excess_micros"]) == (day(-21), day(-20), 52_800_000)
    assert max(point["cost_micros"] for point in daily_cost(reader, PERIOD, row).rows) == 35_200_000


def test_a_team_is_caught_when_no_single_job_is(home):
    found = by_subject(open_reader(home))
    assert found["Many"]["first_day"] == day(-4)
    assert "Close" not in found


def test_the_reason_names_extra_runs(home):
    assert "4 runs a day instead of 1" in by_subject(open_reader(home))["retried-often"]["reason"]


def test_a_member_sees_only_their_own(home):
    assert set(by_subject(open_reader(home).for_teams(["spiky"]))) == {"two-days", "Spiky"}


def test_a_period_without_data_has_none(home):
    assert not anomalies(open_reader(home), Selection(day(5), day(5) + timedelta(days=999))).rows


def test_the_command(sparkcost):
    rows = json.loads(sparkcost("anomalies", "--team", "weekend", "--format", "json").stdout)
    assert {(row["level"], row["excess_usd"]) for row in rows} == {("job", "17.600000"), ("team", "17.600000")}


def test_a_young_job_with_dearer_runs_is_not_said_to_run_more_often(tmp_path):
    land(home := Home(tmp_path), daily("young", lambda n: 0 if n < -20 else 2 if n < -5 else 8))
    rows = anomalies(open_reader(home), PERIOD).rows
    assert {row["reason"].partition(", ")[2] for row in rows if row["job"]} == {"from dearer runs"}
