import pytest

from cost_core.home import Home
from tests.facts import configure, glue_run, land
from tests.pages import reading

VIEWS = ("changes", "anomalies", "forecast", "budgets")


@pytest.fixture(scope="module")
def one_run(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("one-run"))
    configure(home, "[teams.Other]\nmonthly_budget_usd = 5")
    land(home, glue_run("![x](http://127.0.0.1:9/x)"))
    return home


def test_an_empty_store_says_what_to_do(open_page, empty_home):
    assert "no costs here yet" in open_page("trends", empty_home).info[0].value


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("filters", [{}, {"team": "nobody"}])
def test_one_run_is_enough(open_page, one_run, view, filters):
    app = open_page("trends", one_run, view=view, **filters)
    assert not app.error
    assert app.metric or app.info


def test_a_cause_lists_its_jobs(open_page, full_home):
    app = open_page("trends", full_home, cause="new")
    assert set(reading.tiles(app)) == {"Before", "After", "Change", "Largest cause"}
    assert [row["job"] for row in reading.rows(app)] == ["MKT_LOYALTY_CRM_MEMBERS_SCORE_DLY_LD"]


def test_the_sample_s_slowed_job_is_an_anomaly(open_page, full_home):
    rows = reading.rows(open_page("trends", full_home, view="anomalies", period="7d"))
    assert "OPS_SHIPPING_WMS_ORDERS_STATUS_HLY_LD" in [row["job"] for row in rows]
    assert ("(the whole team)", "Operations") in [(row["job"], row["team"]) for row in rows]


def test_the_setting_for_a_budget_is_shown_as_code(open_page, home):
    land(home, glue_run("etl"))
    assert "under `[teams.NAME]` in" in open_page("trends", home, view="budgets").info[0].value


@pytest.mark.parametrize("view", ["forecast", "budgets"])
def test_a_team_filter_leaves_that_team(open_page, full_home, view):
    [row] = reading.rows(open_page("trends", full_home, view=view, team="Finance"))
    assert row["team"] == "Finance"
    assert row["spent_micros"] <= row["month_end_low_micros"] <= row["month_end_micros"] <= row["month_end_high_micros"]
