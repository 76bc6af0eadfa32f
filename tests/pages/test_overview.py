from tests import facts
from tests.pages.reading import rows, tiles, words


def test_the_headlines(open_page, small_home):
    app = open_page("overview", small_home, period="7d")
    assert tiles(app) == {
        "Spend": "$33.60",
        "Change": "+$29.20",
        "Idle": "10.7%",
        "Unassigned": "0.0%",
        "Estimated": "100.0%",
    }
    assert rows(app) == [
        {"team": "Sales", "cost_micros": 20.4, "change_micros": 20.4},
        {"team": "Data", "cost_micros": 13.2, "change_micros": 8.8},
    ]
    assert "8 Apr to 14 Apr 2026 (UTC) · Estimated from prices" in words(app)
    assert "Collecting yarn failed on 14 Apr 2026" in words(app)


def test_there_is_no_change_on_a_period_that_the_data_does_not_cover(open_page, small_home):
    assert tiles(open_page("overview", small_home, period="30d"))["Change"] == "–"


def test_a_filter_goes_into_the_url_and_on_to_the_next_page(open_page, small_home):
    app = open_page("overview", small_home)
    app.multiselect(key="url_team").select("Data").run()
    assert (tiles(app)["Spend"], app.query_params) == ("$17.60", {"team": "Data"})
    app.query_params.clear()
    app.switch_page("../../pages/jobs.py").run()
    assert (tiles(app)["Cost"], app.query_params) == ("$17.60", {"team": "Data"})


def test_a_stale_team_matches_nothing_and_offers_a_reset(open_page, small_home):
    app = open_page("overview", small_home, team="Gone")
    assert not app.metric
    assert "There are no costs for team “Gone”" in words(app)
    assert tiles(app.button[0].click().run())["Spend"] == "$38.00"


def test_a_period_that_cannot_be_used_is_pointed_out(open_page, small_home):
    assert "“fortnight”" in words(open_page("overview", small_home, period="fortnight"))
    assert "“2026-02-30”" in words(open_page("overview", small_home, period="custom", to="2026-02-30"))
    backwards = {"period": "custom", "from": "2026-04-14", "to": "2026-04-01"}
    assert "ends before it starts" in words(open_page("overview", small_home, **backwards))


def test_custom_dates_include_both_days(open_page, small_home):
    app = open_page("overview", small_home, **{"period": "custom", "from": "2026-04-01", "to": "2026-04-01"})
    assert tiles(app)["Spend"] == "$4.40"
    app.date_input(key="url_to").set_value(facts.DAY).run()
    assert (tiles(app)["Spend"], app.query_params["to"]) == ("$38.00", "2026-04-14")


def test_an_unknown_cost_is_never_zero(open_page, home):
    facts.land(home, facts.glue_run("odd", worker_type="Q.9X"), facts.cluster(core=None))
    for page, tile in {
        "overview": "Spend",
        "chargeback": "Charged",
        "jobs": "Cost",
        "clusters": "Cluster cost",
    }.items():
        app = open_page(page, home)
        assert tiles(app)[tile] == "–"
        assert "no price or usage figure" in words(app)


def test_a_lone_day_does_not_fill_the_chart(open_page, home):
    facts.land(home, facts.glue_run("etl"))
    assert "min(width, 160)" in open_page("overview", home).get("vega_lite_chart")[0].proto.spec
