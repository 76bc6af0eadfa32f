import pytest

from cost_core.errors import InputError
from cost_core.whatif.jobs import find_jobs, job_choices, load_jobs
from cost_core.whatif.run_profiles import logged_runs, profile_run
from cost_core.whatif.setups import Setup
from cost_core.whatif.sweeps import observed_runs


def test_each_job_has_its_best_evidence(reader):
    found = {job.name: job.evidence for job in load_jobs(reader)}
    assert {name for name in found if found[name] == "event log"} == {"logged", "named", "lone"}
    assert {name for name in found if found[name] == "metrics"} == {"idle", "busy", "all", "sampled", "scaled-twice"}
    assert found["broken"] == "none"
    assert found["crashed"] == found["cut"] == "history", "a failed run's log, or a cut one, is no evidence"
    assert not found.keys() & {"stream", "shared"}


def test_a_member_has_the_same_evidence_for_their_own_jobs(reader):
    member = reader.for_teams(["Unassigned"])
    assert {job.name: job.evidence for job in load_jobs(member)}["all"] == "metrics"
    assert reader.for_teams(["nobody"]).rows("FROM metrics") == []


def test_the_setup_is_that_of_the_latest_run(job):
    assert job("sized").setup == Setup("spark", "G.1X", 9, "4.0")
    assert job("old").setup == Setup("spark", "Standard", 10, "1.0")
    assert job("scaled").setup.auto_scaling
    assert job("lone").setup.workers == 5
    assert (job("sized").monthly_runs, sum(job("sized").successes.values())) == (5, 4)


def test_accounts_part_jobs_and_a_blank_does_not(reader):
    assert [(job.account[0], job.setup.workers) for job in find_jobs(reader, ["twin"])] == [("1", 10), ("2", 4)]
    assert [job.monthly_runs for job in find_jobs(reader, ["blank"])] == [2]


def test_a_name_is_found_in_any_case_and_with_its_date(job):
    assert job("ONCE-2026-04-11").name == "once"


@pytest.mark.parametrize(
    ("name", "message"),
    [("sizd", "Did you mean 'sized'"), ("shared", "Replay its cluster"), ("stream", "is a streaming job")],
)
def test_a_missing_job_says_why(job, name, message):
    with pytest.raises(InputError, match=message):
        job(name)


def test_a_member_sees_only_their_own_jobs(reader):
    mine = reader.for_teams(["Data"])
    assert [job.name for job in load_jobs(mine)] == job_choices(mine) == ["once"]
    assert logged_runs(mine) == []
    with pytest.raises(InputError, match=r"There is no job 'sized'\. Import"):
        find_jobs(mine, ["sized"])


def test_observed_runs_are_the_successful_ones_at_what_they_used(reader, job):
    assert sorted(row["workers"] for row in observed_runs(reader, job("sized")).rows) == [5, 9, 9, 17]
    assert observed_runs(reader, job("scaled")).total("cost_micros") == 1_466_667


def test_a_profile_s_causes_add_up_to_the_run_s_cost(reader):
    runs = {row["job"]: row for row in logged_runs(reader)}
    linked, lone = (profile_run(reader, runs[n]["app_id"], None, runs[n]["run_no"]) for n in ("logged", "lone"))
    assert linked.causes.total("cost_micros") == linked.cost_micros == 586_667
    assert (lone.cost_micros, lone.basis) == (550_000, "No costed run: priced as 5 × G.1X")
    assert {row["kind"]: row["cost_micros"] for row in lone.causes.rows}["driver_only"] == pytest.approx(61_111, abs=1)
