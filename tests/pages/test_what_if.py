import pytest

from cost_core.ui.access import Viewer
from tests import facts
from tests.pages.reading import rows, tiles, words

TABS = ("Job", "Services", "Workload", "Profile", "Backtest", "Calculator")
ODD_NAME = "![x](http://127.0.0.1:9/x)"


@pytest.mark.parametrize("tab", TABS)
def test_each_tab_has_figures_and_a_chart(open_page, full_home, tab):
    app = open_page("what_if", full_home, tab=tab)
    assert not app.error
    assert len(tiles(app)) >= 2
    assert app.get("vega_lite_chart")


@pytest.mark.parametrize(
    ("tab", "sentence"),
    [
        ("Job", "Try Workload or Calculator"),
        ("Services", "Try Workload or Calculator"),
        ("Workload", "take 25,000 seconds"),
        ("Profile", "No Spark event log"),
        ("Backtest", "nothing to test"),
        ("Calculator", "$0.44 a DPU-hour"),
    ],
)
def test_each_tab_with_no_data(open_page, empty_home, tab, sentence):
    assert sentence in words(open_page("what_if", empty_home, tab=tab))


def test_a_job_opens_on_its_recommendation_and_keeps_choices_in_the_url(open_page, full_home):
    app = open_page("what_if", full_home, job="customer-360-build")
    assert "Move to 30 × G.2X" in words(app)
    assert "Even at the slow end of its range, it saves $" in words(app)
    assert "Memory falls" in words(app)
    app.number_input(key="url_workers").set_value(60).run()
    assert tiles(app)["Saving a month"] == "$0.00"
    app.toggle(key="url_flex").set_value(True).run()
    today, scenario, difference = rows(app)
    assert scenario["run_micros"] == pytest.approx(today["run_micros"] * 29 / 44)
    assert difference["month_micros"] == pytest.approx(scenario["month_micros"] - today["month_micros"])
    assert app.query_params.keys() >= {"workers", "flex"}
    app.selectbox(key="url_job").set_value("churn-training-set").run()
    assert not app.query_params.keys() & {"workers", "flex"}
    assert "Not enough evidence" in words(app)


@pytest.mark.parametrize(
    ("choices", "sentence"),
    [
        ({"type": "Python shell"}, "must be rewritten"),
        ({"deadline": "5", "growth": "50", "type": "R.2X"}, "likely to miss the deadline"),
        ({"workers": "-4"}, "so it is ignored"),
        ({"deadline": "nan"}, "so it is ignored"),
        ({"job": "demand-forecast", "type": "c5.4xlarge"}, "Memory falls"),
        ({"job": "export-partner-feed"}, "0.0625 DPU (1 GB) or 1 DPU"),
        ({"job": "payments-stream", "tab": "Services"}, "is a streaming job"),
        ({"job": "nope"}, "There is no job"),
    ],
)
def test_links_to_a_job(open_page, full_home, choices, sentence):
    assert sentence in words(open_page("what_if", full_home, **{"job": "customer-360-build"} | choices))


def test_a_change_goes_on_to_a_scenario(open_page, full_home):
    app = open_page("what_if", full_home, job="customer-360-build", flex="on", workers="30")
    next(button for button in app.button if button.label == "Add to a scenario").click().run()
    (change,) = app.session_state["scenario_draft"].changes
    assert (change.jobs, change.workers, change.flex, change.worker_type) == (("customer-360-build",), 30, True, None)


def test_the_page_opens_on_a_batch_job_though_a_stream_costs_more(open_page, home):
    facts.land(home, facts.glue_run("stream", hours=48, kind="streaming"), facts.glue_run("load"))
    picker = open_page("what_if", home).selectbox(key="url_job")
    assert (picker.options, picker.value) == (["stream", "load"], "load")


def test_a_stream_costs_what_its_capacity_does(open_page, full_home):
    app = open_page("what_if", full_home, job="payments-stream", workers="2")
    assert (tiles(app)["Cost a day"], tiles(app)["Saving a month"]) == ("$21.12", "$950.40")
    assert "fall behind" in words(app)
    next(button for button in app.button if button.label == "Add to a scenario").click().run()
    assert tiles(app)["Difference"].startswith("-$8")


def test_the_calculator_shows_the_minimum(open_page, empty_home):
    app = open_page("what_if", empty_home, tab="Calculator", c_type="Standard", c_version="1.0", c_runs="5000")
    glue = [(row["executors"], row["billed_seconds"], round(row["total_micros"])) for row in rows(app)[:3]]
    assert sorted(glue) == [(1, 600, 733), (17, 600, 3667), (77, 600, 14667)]
    assert "10-minute minimum" in words(app)


def test_the_profile_names_the_waste(open_page, full_home):
    app = open_page("what_if", full_home, tab="Profile", job="sessionize-clickstream")
    assert next(row["cause"] for row in rows(app) if row["cause"] != "Useful work") == "Skew"


def test_odd_jobs_and_a_member_s_view(open_page, home):
    own = {"service": "emr", "kind": "cluster", "worker_type": "zz9.xlarge", "tags": {"team": "Data"}}
    facts.land(home, facts.glue_run(ODD_NAME, **own), facts.glue_run("broken", status="failed"))
    assert "no successful run" in words(open_page("what_if", home, job="broken"))
    app = open_page("what_if", home, Viewer("data@example.com", False, ("Data",)))
    assert app.selectbox(key="url_job").options == [ODD_NAME]
    assert (tiles(app)["Runtime"], tiles(app)["Cost of a run"]) == ("60.0 min", "–")
    assert ODD_NAME not in words(app)
    assert "no rate for this" in words(open_page("what_if", home, tab="Services"))
