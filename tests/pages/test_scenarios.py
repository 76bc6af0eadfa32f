import shutil

import pytest

from cost_core.ui.access import Viewer
from cost_core.whatif.cluster.setup import Setup
from cost_core.whatif.scenarios import codec
from cost_core.whatif.scenarios.changes import ClusterChange, GlueChange, Scenario, UsageChange
from cost_core.whatif.scenarios.library import Library
from tests.facts import day, land
from tests.pages.reading import rows, tiles, words
from tests.whatif.scenarios.conftest import company  # noqa: F401
from tests.whatif.scenarios.test_transient import steps

NO_FAILURES = UsageChange(statuses=("failed",), factor=0)
MEMBER = Viewer("finance@example.com", False, ("Finance",))


@pytest.fixture
def small_home(company, home):  # noqa: F811
    shutil.copytree(company.home.path, home.path)
    return home


def link(*changes, **fields):
    return codec.to_link(Scenario(changes=changes, **fields))


def press(app, label):
    next(button for button in app.button if button.label == label).click().run()
    assert not app.exception


def parameter(app, name):
    value = app.query_params.get(name)
    return value[0] if isinstance(value, list) else value


def test_a_change_is_added_saved_compared_and_removed(open_page, small_home):
    app = open_page("scenarios", small_home)
    press(app, "Add to the scenario")
    assert "Choose something to change" in words(app)
    app.session_state["change_kind"] = "Usage"
    app.run()
    app.multiselect("usage_statuses").set_value(["failed"])
    app.number_input("usage_percent").set_value(0)
    press(app, "Add to the scenario")
    assert tiles(app)["Difference"] == "-$4.40"
    assert codec.from_link(parameter(app, "scenario")).changes == (NO_FAILURES,)

    next(box for box in app.text_input if box.label == "Name").set_value("No failures")
    press(app, "Save")
    press(app, "Remove")
    assert not app.metric and parameter(app, "scenario") is None
    compared = rows(open_page("scenarios", small_home, view="compare"))
    assert [(row["name"], row["difference_micros"]) for row in compared] == [("1. No failures", -4.4)]


def test_the_page_says_when_cost_only_moves_to_idle(open_page, small_home):
    app = open_page("scenarios", small_home, scenario=link(UsageChange(jobs=("full",), factor=0.5)))
    assert (tiles(app)["Difference"], tiles(app)["Only moved to idle"]) == ("$0.00", "$0.72")
    assert "does not lower the AWS bill" in words(app)


def test_a_links_own_days_become_the_period(open_page, small_home):
    app = open_page("scenarios", small_home, scenario=link(NO_FAILURES, first_day=day(1), last_day=day(1)))
    assert (parameter(app, "from"), tiles(app)["Difference"]) == ("2026-04-15", "$0.00")


def test_a_damaged_link_offers_a_way_on(open_page, small_home):
    app = open_page("scenarios", small_home, scenario=link(NO_FAILURES)[:-9])
    assert "cut short" in words(app)
    press(app, "Start again")
    assert not app.error


def test_a_member_sees_only_their_teams_and_scenarios(open_page, small_home):
    Library(small_home, "admin@example.com", True).save(Scenario(name="Secret plan"))
    app = open_page("scenarios", small_home, MEMBER, scenario=link(UsageChange(factor=0.5)))
    assert "Your charges before" in tiles(app)
    assert [row["team"] for row in rows(app)] == ["Finance"]
    assert "Nothing is saved yet" in words(open_page("scenarios", small_home, MEMBER, view="saved"))


def test_every_kind_of_change_on_the_sample_company(open_page, full_home):
    token = link(GlueChange(flex=True), NO_FAILURES, ClusterChange(setup=Setup(graviton=True)))
    app = open_page("scenarios", full_home, scenario=token)
    assert tiles(app)["Difference"].startswith("-$")
    assert all(row["scenario_micros"] <= row["baseline_micros"] for row in rows(app, 1))


def test_the_cluster_tab_replays_ranks_and_starts_a_scenario(open_page, small_home):
    app = open_page("what_if", small_home, tab="Cluster", cluster="j-FULL")
    assert tiles(app)["Cost as it ran"] == "$1.44"
    assert "50% Spot" in [row["change"] for row in rows(app)]
    assert "the replay delays 0 of 1 applications" in words(app)
    app.number_input("url_spot_percent").set_value(100)
    app.number_input("url_spot_discount_percent").set_value(50)
    app.number_input("url_interruption_percent").set_value(0).run()
    assert tiles(app)["Difference"] == "-$0.38"
    app = open_page("what_if", small_home, **app.query_params)
    assert tiles(app)["Difference"] == "-$0.38", "its address gives the same replay"
    assert "Spot is 50% off" in words(app)
    assert len(rows(app)) > 20
    press(app, "Add to a scenario")
    assert tiles(app)["Difference"] == "-$0.38" and "AWS bill before" in tiles(app)


@pytest.mark.parametrize(
    ("choices", "sentence"),
    [
        ({"nodes": "1"}, "does not finish in time"),
        ({"min_nodes": "1", "max_nodes": "2", "start_minutes": "3"}, "A node takes 3 minutes"),
        ({"min_nodes": "3", "max_nodes": "2"}, "the minimum no higher"),
        ({"graviton": "on"}, "m5.xlarge becomes m6g.xlarge"),
        ({"instance_type": "zz9.large"}, "not on offer"),
        ({"spot_percent": "101"}, "so it is ignored"),
    ],
)
def test_links_to_a_clusters_setup(open_page, small_home, choices, sentence):
    assert sentence in words(open_page("what_if", small_home, tab="Cluster", cluster="j-FULL", **choices))


def test_the_page_says_when_a_cluster_ends_sooner(open_page, home):
    land(home, *steps())
    app = open_page("scenarios", home, scenario=link(UsageChange(jobs=("first",), factor=0.5)))
    assert (tiles(app)["Difference"], tiles(app)["Only moved to idle"]) == ("-$0.72", "$0.00")
    assert "Auto-terminating clusters end sooner" in words(app)


def test_a_member_cannot_replay_a_shared_cluster(open_page, small_home):
    app = open_page("what_if", small_home, MEMBER, tab="Cluster", cluster="j-A")
    assert "Other teams ran on it" in words(app) and not app.metric


@pytest.mark.parametrize(("page", "parameters"), [("scenarios", {}), ("what_if", {"tab": "Cluster"})])
def test_with_no_data_the_pages_say_so(open_page, empty_home, page, parameters):
    assert "no costs here yet" in words(open_page(page, empty_home, **parameters))
