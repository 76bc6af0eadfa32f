"""What a job is said to cost today must be what its runs cost in the ledger."""

import pytest

from cost_core.home import Home
from cost_core.ledger.reader import open_reader
from cost_core.whatif import sweeps
from cost_core.whatif.assumptions import Assumptions
from cost_core.whatif.jobs import find_jobs
from cost_core.whatif.recommendation import RESIZE, recommend
from cost_core.whatif.scenarios.changes import GlueChange
from cost_core.whatif.services import compare_services
from cost_core.whatif.setups import Change
from cost_core.whatif.simulation import simulate
from tests.facts import cluster, glue_run, land
from tests.whatif.scenarios.test_outcome import run as run_scenario


def test_a_job_on_spot_is_not_priced_on_demand(home):
    land(home, cluster(hours=2, core=4, market="spot", auto_terminate=True, root_volume_gb=100))
    reader = open_reader(home)
    (job,), paid = find_jobs(reader, ["name-j-A"]), reader.total()["cost_micros"]
    assert paid < 5 * 2 * 240_000
    assert simulate(reader.book, [(job, Change())])[0].usd == pytest.approx(paid / 1e6)
    assert sweeps.observed_runs(reader, job).rows[0]["cost_micros"] == paid
    today = next(row for row in compare_services(reader.book, job, Assumptions()).rows if row["current"])
    assert today["cost_micros"] == paid


def test_more_workers_do_not_bring_more_primaries(home, tmp_path):
    for place, core in ((home, 4), (larger := Home(tmp_path / "larger"), 8)):
        land(place, cluster(hours=2, core=core, market="spot", auto_terminate=True))
    reader = open_reader(home)
    (doubled,) = simulate(reader.book, [(*find_jobs(reader, ["name-j-A"]), Change(workers=8))])
    assert doubled.usd / doubled.seconds * 7200 == pytest.approx(open_reader(larger).total()["cost_micros"] / 1e6)


def test_leaving_flex_keeps_the_usage_of_the_runs_that_give_the_time(home):
    land(home, glue_run("moved"), glue_run("moved", start=5, hours=2, flex=True, dpu_seconds=36_000.0))
    reader = open_reader(home)
    (job,) = find_jobs(reader, ["moved"])
    assert [each.usd for each in simulate(reader.book, [(job, Change()), (job, Change(flex=False))])] == pytest.approx(
        [2.9, 4.4]
    )


@pytest.mark.parametrize("worker_type", ["G.025X", "Z.2X"])
def test_a_batch_job_is_not_moved_to_workers_that_cannot_run_it(reader, run, worker_type):
    assert "No job can run" in run(f"simulate sized --worker-type {worker_type}").output
    outcome = run_scenario(reader, GlueChange(jobs=("sized",), worker_type=worker_type))
    assert outcome.difference_micros == 0
    assert f"{worker_type} is only for" in outcome.warnings[0]


def test_a_scenario_warns_of_what_the_job_tab_does(reader):
    smaller = run_scenario(reader, GlueChange(jobs=("sized", "once*"), workers=5, auto_scaling=True))
    assert any(line.endswith("and 1 more: Memory falls: it may spill or fail.") for line in smaller.warnings)
    assert any("priced at the full size" in line for line in smaller.warnings)
    assert "needs Glue 4.0" in run_scenario(reader, GlueChange(jobs=("old",), worker_type="R.1X")).warnings[0]


def test_a_member_counts_a_month_from_the_same_day_as_everyone(home):
    land(home, glue_run("retired", tags={"team": "Data"}), glue_run("live", start=24 * 90))
    assert find_jobs(open_reader(home).for_teams(["Data"]), ["retired"])[0].monthly_runs == 0


def test_a_ceiling_that_was_not_filled_may_not_matter(reader, job, outcome):
    """`scaled` held a third of its ten workers for an hour, which cost $1.47."""
    today, higher, lower, lowest = (outcome("scaled", workers=count) for count in (10, 20, 5, 2))
    assert higher.high_seconds >= today.high_seconds and lower.low_seconds <= today.low_seconds
    assert 0.7 * 3600 < higher.seconds < 3600 < lower.seconds < 1.5 * 3600
    assert [higher.usd, lower.usd] == pytest.approx([12_000 / 3600 * 0.44] * 2)
    assert lowest.seconds > 2 * 3600
    assert recommend(reader.book, [job("scaled")], deadline_seconds=3400)[0].verdict != RESIZE
