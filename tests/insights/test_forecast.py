import json
from datetime import date, timedelta

import numpy as np
import pytest

from cost_core import times
from cost_core.home import Home
from cost_core.insights.budgets import budgets
from cost_core.insights.forecast import forecast
from cost_core.insights.projection import project
from cost_core.ledger.reader import open_reader
from cost_core.ledger.selection import EVERYTHING
from tests.facts import DAY, configure, day, glue_run, land, serverless_run

SETTINGS = """
[teams.Flat]
aliases = ["FL"]
monthly_budget_usd = 900
[teams.Office]
monthly_budget_usd = 100
[teams.Lagging]
monthly_budget_usd = 1000
[teams.Unused]
monthly_budget_usd = 0
"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Up to 14 April, which has only its first hours. Serverless ends two days earlier. A whole day costs $44."""
    home = Home(tmp_path_factory.mktemp("forecast"))
    configure(home, SETTINGS)
    land(
        home,
        [glue_run("flat", n * 24, 10 if n else 1, {"team": "Flat"}) for n in range(-60, 1)],
        [glue_run("office", n * 24, 10, {"team": "Office"}) for n in range(-60, 0) if day(n).weekday() < 5],
        [serverless_run("lagging", n * 24, tags={"team": "Lagging"}) for n in range(-60, -1)],
    )
    return home


def test_incomplete_last_days_do_not_read_as_a_fall(home):
    ahead = forecast(open_reader(home))
    rows = {row["team"]: row for row in ahead.table().rows}
    assert rows["Flat"]["spent_micros"] == 13 * 44_000_000 + 4_400_000
    assert rows["Flat"]["month_end_micros"] == 30 * 44_000_000
    assert rows["Office"]["month_end_micros"] == 22 * 44_000_000
    assert rows["Lagging"]["month_end_micros"] == 30 * 7_573_800
    assert "incomplete" in ahead.cautions()[0]


def test_the_next_quarter_and_the_total(home):
    ahead = forecast(open_reader(home))
    assert (ahead.row("Flat")["quarter"], ahead.row("Flat")["quarter_micros"]) == ("2026-Q3", 92 * 44_000_000)
    total = ahead.row()
    assert total["month_end_micros"] == ahead.table().total("month_end_micros")
    assert total["spent_micros"] < total["month_end_low_micros"] < total["month_end_micros"]
    assert total["month_end_micros"] < total["month_end_high_micros"]


def test_a_whole_month_is_what_was_spent(home):
    row = forecast(open_reader(home), as_of=date(2026, 3, 31)).row("Flat")
    assert {row[name] for name in row if name.startswith(("spent", "month_end"))} == {31 * 44_000_000}


def test_nothing_matches(home):
    assert forecast(open_reader(home), EVERYTHING.where("team", "nobody")).row()["quarter_micros"] == 0


def series(cost, days=119):
    return np.array([cost(DAY - timedelta(days=ago), ago) for ago in reversed(range(days))], float)


@pytest.mark.parametrize(
    ("cost", "rest_of_april"),
    [
        (lambda when, ago: 200 if ago < 6 else 100, 3200),
        (lambda when, ago: 0 if ago < 10 else 100, 0),
        (lambda when, ago: 5000 if ago == 1 else 100, 1600),
        (lambda when, ago: 500 - 2 * ago, 8272),
        (lambda when, ago: 700 * (when.weekday() == 3), 2100),
        (lambda when, ago: 1100 if when == times.month_end(when) else 100, 2600),
        (lambda when, ago: 1000 * (when.day == 20), 1000),
        (lambda when, ago: 100 * (ago < 5), 1600),
    ],
    ids=["step", "ended", "one-off", "growth", "weekly", "month-end", "monthly", "new"],
)
def test_patterns_are_carried_forward(cost, rest_of_april):
    assert project(series(cost), DAY, 16).daily.sum() == pytest.approx(rest_of_april, rel=0.01, abs=1)


def test_any_series_gives_a_finite_forecast():
    rng = np.random.default_rng(0)
    for days in (1, 2, 6, 7, 13, 14, 15, 30, 119):
        for density in (0, 0.05, 0.3, 1):
            found = project(rng.normal(50, 60, days) * (rng.random(days) < density), DAY, 170)
            assert (found.daily >= 0).all()
            assert np.isfinite([*found.daily, found.margin(10, 100)]).all()


def test_budgets_say_when_they_run_out(home):
    rows = budgets(open_reader(home)).rows
    assert [(row["team"], row["status"], row["runs_out_on"]) for row in rows] == [
        ("Office", "blown", date(2026, 4, 3)),
        ("Flat", "at risk", date(2026, 4, 21)),
        ("Lagging", "on track", None),
        ("Unused", "on track", None),
    ]


def test_a_member_sees_only_their_own_budget(home):
    assert [row["team"] for row in budgets(open_reader(home).for_teams(["flat"])).rows] == ["Flat"]


def test_the_commands(sparkcost):
    for command in ("forecast", "budgets"):
        [row] = json.loads(sparkcost(command, "--team", "fl", "--format", "json").stdout)
        assert (row["team"], row["month_end_usd"]) == ("Flat", "1320.000000")


def handed_over(folder, days_ago, hours=lambda n: 10, heir="New", last_hours=1.0):
    """Two jobs of $44 a day up to 14 April. `moves` belongs to the heir for its last days."""
    runs = [
        glue_run(job, n * 24, hours(n) * (1 if n else last_hours), {"team": team})
        for n in range(-60, 1)
        for job, team in (("stays", "Other"), ("moves", heir if n > -days_ago else "Old"))
    ]
    land(home := Home(folder), runs)
    return open_reader(home)


@pytest.mark.parametrize(("days_ago", "last_hours"), [(1, 1), (4, 1), (4, 0.1), (9, 1)])
def test_a_job_that_changed_owner_is_forecast_once_for_its_new_team(tmp_path, days_ago, last_hours):
    reader = handed_over(tmp_path, days_ago, last_hours=last_hours)
    ahead, usd = forecast(reader), {"Other": 30 * 44, "Old": (14 - days_ago) * 44, "New": (16 + days_ago) * 44}
    assert ahead.row()["month_end_micros"] == 2_640_000_000
    assert {row["team"]: row["month_end_micros"] / 1e6 for row in ahead.table().rows} == usd
    assert {
        team: forecast(reader, EVERYTHING.where("team", team)).row()["month_end_micros"] / 1e6 for team in usd
    } == usd


@pytest.mark.parametrize("heir", ["New", "Other"])
def test_the_total_is_the_same_whoever_owns_the_spend(tmp_path, heir):
    def hours(n):
        return 8 + n * n % 5

    moved, kept = (handed_over(tmp_path / str(ago), ago, hours, heir, 0.1) for ago in (4, 0))
    assert forecast(moved).row() == forecast(kept).row()


def test_a_name_that_teams_use_side_by_side_stays_with_each(tmp_path):
    runs = [glue_run("shell", n * 24, 10, {"team": "Early"}) for n in range(-60, 1)]
    land(home := Home(tmp_path), runs, [glue_run("shell", n * 24, 10, {"team": "Late"}) for n in range(-20, 1)])
    assert [row["month_end_micros"] for row in forecast(open_reader(home)).table().rows] == [30 * 44_000_000] * 2
