import json

import pytest

from cost_core.home import Home
from cost_core.insights.findings.advice import advise, decide
from cost_core.insights.realised import realised, totals
from cost_core.ledger.reader import open_reader
from tests.facts import at, day, land
from tests.insights.planted import defined, measured, nightly, one


@pytest.fixture(scope="module")
def changed_home(tmp_path_factory):
    """Two findings are accepted on day 29, and ten more days follow."""
    home, later = Home(tmp_path_factory.mktemp("changed")), range(30, 40)
    land(
        home,
        nightly("shrunk", workers=40, team="Growth") + measured("shrunk", [4, 6]),
        nightly("scaled", workers=21) + measured("scaled", [20, 2, 2, 2]),
        *(nightly(name) for name in ("flexed", "grown", "same", "trial")),
    )
    advice = advise(reader := open_reader(home))
    accepted = [one(advice, "oversized", "shrunk"), one(advice, "auto-scaling", "scaled")]
    decide(reader, [each.id for each in accepted], "accepted", "lead@example.com")
    land(
        home,
        nightly("shrunk", later, workers=21, team="Growth"),
        nightly("scaled", later, workers=21, dpu_seconds=7 * 3600),
        defined("scaled", auto_scaling=True, modified_ms=at(30 * 24)),
        nightly("flexed", later[1:], flex=True) + nightly("flexed", [30], 0.1, flex=True, status="failed"),
        nightly("grown", later, workers=20) + nightly("same", later),
        nightly("trial", later[:4], workers=30) + nightly("trial", later[4:]),
    )
    return home, accepted


def test_cost_per_run_before_and_after(changed_home):
    table = realised(open_reader(changed_home[0]))
    figures = ("before_micros", "after_micros", "realised_micros")
    assert {row["job"]: tuple(row[name] / 1e6 for name in figures) for row in table.rows} == {
        "shrunk": (17.6, 9.24, 83.6),
        "scaled": (9.24, 3.08, 61.6),
        "flexed": (4.4, 2.9, 13.5),
        "grown": (4.4, 8.8, -44),
    }
    assert {row["changed_on"] for row in table.rows} == {day(30)}
    assert totals(table) == (158_700_000, 44_000_000)


def test_the_prediction_is_the_accepted_findings_or_else_the_simulators_without_hindsight(changed_home):
    home, accepted = changed_home
    rows = {row["job"]: row for row in realised(open_reader(home)).rows}
    for finding in accepted:
        row = rows[finding.subject.job]
        assert row["predicted_by"] == f"{finding.kind}, accepted by lead@example.com"
        assert row["before_micros"] - row["predicted_micros"] == pytest.approx(finding.saving_micros / 30, abs=2)
    assert (rows["flexed"]["predicted_by"], rows["flexed"]["predicted_micros"]) == ("the simulator", 2_900_000)
    assert rows["grown"]["predicted_micros"] < 0.8 * rows["grown"]["after_micros"]


def test_a_change_that_was_made_is_not_advised_again(changed_home):
    home, accepted = changed_home
    found = advise(open_reader(home)).savings
    assert not [each for each in found if each.subject.job == "scaled"]
    assert all(each.claim.workers != accepted[0].claim.workers for each in found)


def test_the_command_for_one_team(changed_home, sparkcost):
    rows = json.loads(
        sparkcost("--home", changed_home[0].path, "realised", "--team", "Growth", "--format", "json").stdout
    )
    assert [(row["job"], row["new_setup"], row["realised_usd"]) for row in rows] == [
        ("shrunk", "21 × G.1X", "83.600000")
    ]
