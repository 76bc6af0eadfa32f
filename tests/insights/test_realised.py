import json

import pytest

from cost_core.home import Home
from cost_core.insights.findings.advice import advise, decide
from cost_core.insights.realised import realised, totals
from cost_core.ledger.reader import open_reader
from tests.facts import at, day, glue_run, land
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
        "flexed": (4.4, 2.932222, 13.21),
        "grown": (4.4, 8.8, -44),
    }
    assert {row["changed_on"] for row in table.rows} == {day(30)}
    assert totals(table) == (158_410_000, 44_000_000)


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


def saved(home, *records):
    land(home, *records)
    return {row["job"]: row["realised_micros"] / 1e6 for row in realised(open_reader(home)).rows}


def test_failed_runs_are_part_of_what_a_size_costs(home):
    """A run costs $8.80 on 20 workers, and $4.40 on 10."""
    before, since = range(20), range(20, 30)

    def failed(name, days, hours=1, **fields):
        return [glue_run(name, 24 * each + 2, hours, status="failed", **fields) for each in days]

    assert saved(
        home,
        nightly("retries", before, workers=20) + nightly("retries", since) + failed("retries", [*since] * 3),
        nightly("broken", before, workers=20) + failed("broken", since),
        nightly("cured", before) + failed("cured", [*before] * 2) + nightly("cured", since, workers=20),
        nightly("hung-once", before, workers=20) + failed("hung-once", [5], 48, workers=20),
        nightly("hung-once", since),
        nightly("going", before, workers=20) + nightly("going", since),
        glue_run("going", 29 * 24 + 3, 5, status="running", ended_ms=None),
    ) == {"retries": -88, "broken": -44, "cured": 44, "hung-once": 48.4, "going": 44}


def test_a_job_that_takes_turns_at_two_sizes_has_not_changed(home):
    def by_turns(name, *stretches):
        """Days at each size, the last of them ending on day 99."""
        sizes = [workers for days, workers in stretches for _ in range(days)]
        return [run for on, size in enumerate(sizes, 100 - len(sizes)) for run in nightly(name, [on], workers=size)]

    short, long = ((27, 10), (3, 40)), ((21, 10), (9, 40))
    assert saved(
        home,
        by_turns("at-month-end", *short * 3),
        by_turns("after-month-end", *short * 3, (10, 10)),
        by_turns("after-a-long-month-end", *long * 3, (10, 10)),
        by_turns("second-month-end", (3, 40), *short),
        by_turns("resized-after-month-end", *short * 3, (10, 8)),
        by_turns("went-back", (40, 10), (20, 20), (10, 10)),
        by_turns("tried-first", (30, 20), (3, 10), (20, 20), (20, 10)),
    ) == {"went-back": 44, "tried-first": 88}
