# ruff: noqa: F811
import pytest

from cost_core.insights import decisions
from cost_core.insights.findings.advice import advise
from cost_core.insights.findings.claims import KINDS
from cost_core.ledger.reader import open_reader
from cost_core.ui.access import Viewer
from tests.facts import land
from tests.insights.planted import AWKWARD, nightly, one, own_planted_home, planted, planted_home  # noqa: F401
from tests.pages.reading import rows, tiles, words

MEMBER = Viewer("member@example.com", False, ("Growth",))


def click(app, label):
    next(button for button in app.button if button.label == label).click().run()
    assert not app.exception
    return app


def test_findings_are_ranked_and_add_up(open_page, planted_home, planted):
    app = open_page("savings", planted_home)
    amounts = [row["monthly_saving_micros"] for row in rows(app)]
    assert amounts == sorted(amounts, reverse=True)
    assert tiles(app)["Could be saved a month"] == f"${sum(amounts) / 1000:.1f}K"
    assert [row["job"] for row in rows(app, 1)] == ["yarn-flaky"]


def test_the_plan_opens_as_a_scenario(open_page, planted_home):
    app = open_page("savings", planted_home, view="plan", target="10")
    assert [row["job"] for row in rows(app)] == ["forgotten", "app-warm"]
    assert click(app, "Open as a scenario").title[0].value == "Scenarios"
    assert "short of 90%" in words(open_page("savings", planted_home, view="plan", target="90"))


def test_the_demo_shows_every_kind_and_leaves_its_well_run_jobs_alone(full_home):
    advice = advise(open_reader(full_home))
    assert {each.kind for each in advice.findings} == set(KINDS)
    well_run = ("FIN_CASHRECEIPT", "FIN_PAYABLES", "OPS_SHIPPING", "MKT_LOYALTY", "lake-ingest-orders", "lake-compact")
    assert not [each for each in advice.savings if each.subject.job.startswith(well_run)]


def test_realised_savings(open_page, full_home):
    shown = rows(open_page("savings", full_home, view="realised"))
    assert "40 × G.2X → 20 × G.2X" in [row["change"] for row in shown if row["realised_micros"] > 0]


@pytest.mark.parametrize(("kind", "job"), [("flex", AWKWARD), ("idle-cluster", "name-j-IDLE"), ("no-metrics", "dear")])
def test_a_finding_shows_its_command_and_runs(open_page, planted_home, planted, kind, job):
    finding = one(planted, kind, job)
    app = open_page("savings", planted_home, finding=finding.id)
    assert app.code[0].value == finding.claim.command
    assert not app.error


def test_a_member_decides_on_their_own_findings_only(open_page, own_planted_home, planted):
    other = open_page("savings", own_planted_home, MEMBER, finding=one(planted, "timeout", "hangs").id, team="Data")
    assert not other.code
    assert not other.dataframe
    own = one(planted, "oversized", "oversized")
    app = click(open_page("savings", own_planted_home, MEMBER, finding=own.id), "Accept")
    assert decisions.load(own_planted_home)[own.id].who == MEMBER.name
    assert [(row["job"], row["status"]) for row in rows(app)] == [("oversized", "accepted")]
    click(open_page("savings", own_planted_home, MEMBER, finding=own.id), "Take that back")
    assert not decisions.load(own_planted_home)


@pytest.mark.parametrize(("member_of", "offered"), [((), False), (("Data",), False), (("growth",), True)])
def test_a_viewer_decides_only_for_teams_that_they_belong_to(open_page, planted_home, planted, member_of, offered):
    viewer = Viewer("viewer@example.com", False, None, member_of)
    app = open_page("savings", planted_home, viewer, finding=one(planted, "oversized", "oversized").id)
    assert app.code
    assert ("Dismiss" in [button.label for button in app.button]) == offered


def test_with_nothing_to_save(open_page, home):
    land(home, nightly("healthy"))
    for view, sentence in {"findings": "Nothing in these", "plan": "short of 30%", "realised": "No job has"}.items():
        assert sentence in words(open_page("savings", home, view=view))


def test_with_no_data(open_page, empty_home):
    assert "There are no costs here yet" in words(open_page("savings", empty_home))
