import pytest

from cost_core.ledger.reader import open_reader
from cost_core.ui.access import Viewer
from tests import facts
from tests.pages.reading import rows, tiles, words
from tests.small_company import AWKWARD


def costs(app, by):
    return {row[by]: row["cost_micros"] for row in rows(app)}


def number_of(home, job):
    return str(open_reader(home).rows("SELECT max(run_no) AS n FROM runs WHERE job = $job", {"job": job})[0]["n"])


def test_each_level_adds_up_to_the_one_above_and_leads_back(open_page, small_home):
    assert costs(open_page("chargeback", small_home), "team") == {"Sales": 20.4, "Data": 17.6}
    assert costs(open_page("chargeback", small_home, team="Data"), "job") == {"etl": 17.6}
    app = open_page("chargeback", small_home, team="Data", job="etl")
    assert [row["cost_micros"] for row in rows(app)] == [8.8, 4.4, 4.4]
    app.button(key="trail_0").click().run()
    assert (tiles(app)["Charged"], app.query_params) == ("$38.00", {})


def test_a_run_ends_at_its_arithmetic_and_its_owner(open_page, small_home):
    shown = words(open_page("chargeback", small_home, job="report", run=number_of(small_home, "report")))
    assert "Sales pays $7.20 (estimated): 120 of 120 GB-hours" in shown
    assert "Sales: Its own tag team = Sales" in shown


@pytest.mark.parametrize("run", ["999", "x", "9" * 40, "of another job", "of another team"])
def test_a_link_to_a_run_that_is_not_there_opens_no_other(open_page, small_home, run):
    viewer = Viewer("member@example.com", False, ("Data",)) if run == "of another team" else None
    job = {"job": "etl"} if run == "of another job" else {}
    app = open_page("chargeback", small_home, viewer, run=number_of(small_home, "report") if " " in run else run, **job)
    assert "The arithmetic" not in words(app)
    assert "not in the data" in app.toast[0].value


@pytest.mark.parametrize("name", AWKWARD)
def test_an_awkward_name_is_only_a_name(open_page, small_home, name):
    app = open_page("chargeback", small_home, job=name, run=number_of(small_home, name))
    assert tiles(app)["Charged"] == "$4.40"
    assert name in words(app)


def test_a_pivot_by_tag(open_page, small_home):
    app = open_page("chargeback", small_home, view="pivot", by="tag:env", across="service", team="Data")
    assert [list(row.values())[1:] for row in rows(app)] == [[13.2, 13.2], [4.4, 4.4]]
    assert rows(app)[1]["tag:env"] == "prod"


def test_an_unknown_dimension_names_the_nearest(open_page, small_home):
    assert "The nearest is `team`" in words(open_page("chargeback", small_home, view="pivot", by="taem"))


def test_idle_policies_side_by_side(open_page, small_home):
    app = open_page("chargeback", small_home, view="policies", service="emr")
    assert {row.pop("team"): list(row.values()) for row in rows(app, 1)} == {
        "Sales": [7.2, 3.6, 3.6],
        "Platform": [0, 3.6, 0],
        "Idle": [0, 0, 3.6],
    }


def test_billed_money_with_no_run_says_why(open_page, home):
    facts.land(home, facts.line(50))
    (job,) = costs(open_page("chargeback", home, team="Unassigned"), "job")
    (charge,) = rows(open_page("chargeback", home, job=job))
    assert (charge["cost_micros"], charge["why"][:9]) == (50, "Unmatched")
    assert tiles(open_page("jobs", home, job=job))["Median runtime"] == "–"
