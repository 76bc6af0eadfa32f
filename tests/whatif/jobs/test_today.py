"""Which runs speak for a job today. Ten G.1X workers cost $4.40 an hour, and $2.90 on Flex."""

import numpy as np
import pytest
from pytest import approx

from cost_core.errors import InputError
from cost_core.importing.paths import import_paths
from cost_core.ledger.reader import open_reader
from cost_core.records import GlueJob
from cost_core.sources.context import Context
from cost_core.whatif import shifts, steady
from cost_core.whatif.assumptions import Assumptions
from cost_core.whatif.jobs import typed_job
from cost_core.whatif.recommendation import NOT_ENOUGH, recommend
from cost_core.whatif.runtime.workload import Workload
from cost_core.whatif.scenarios.changes import GlueChange
from cost_core.whatif.services import compare_services
from cost_core.whatif.setups import Change
from cost_core.whatif.simulation import simulate
from tests.facts import at, glue_run, land
from tests.whatif.scenarios.test_outcome import run as run_scenario

SCALED, FULL = {"dpu_seconds": 9000.0}, {"dpu_seconds": 36_000.0}


def history(home, *spells, defined=()):
    """Each spell is a number of runs and their fields, oldest first."""
    runs = [fields for count, fields in spells for _ in range(count)]
    land(home, [glue_run("etl", start=5 * place, **fields) for place, fields in enumerate(runs)], list(defined))
    reader = open_reader(home)
    return reader, steady.all_jobs(reader, ["etl"])[0]


def today(home, *spells, defined=(), **change):
    reader, job = history(home, *spells, defined=defined)
    return simulate(reader.book, [(job, Change(**change))])[0]


@pytest.mark.parametrize(
    ("spells", "defined", "usd"),
    [
        (((3, SCALED), (25, {})), False, 4.4),
        (((2, SCALED), (25, {})), None, 4.4),
        (((20, SCALED), (4, {})), None, 4.4),
        (((20, SCALED), (4, FULL)), False, 4.4),
        (((20, FULL), (8, SCALED)), True, 1.1),
        (((20, {}), (3, SCALED)), None, 1.1),
        (((20, SCALED), (4, {})), True, 1.1),  # their usage is yet to be reported
    ],
)
def test_todays_cost_follows_a_switch_of_auto_scaling(home, spells, defined, usd):
    definition = [GlueJob(name="etl", observed_ms=at(500), command="glueetl", auto_scaling=defined)]
    found = today(home, *spells, defined=definition * (defined is not None))
    assert (found.usd, found.setup.auto_scaling) == (approx(usd), usd < 4)


@pytest.mark.parametrize(
    ("spells", "hours"),
    [
        ([(20, {"hours": 1, "input_bytes": 10}), (8, {"hours": 4, "input_bytes": 40})], 4),
        ([(20, {"hours": 1, "input_bytes": 10}), (8, {"hours": 1.2, "input_bytes": 40})], 1.2),
        ([(1, {"hours": size / 10, "input_bytes": size}) for size in range(1, 21)], 1.9),
        ([(20, {"hours": 4}), (3, {"hours": 1})], 1),
        ([(9, {"hours": 1}), (1, {"hours": 4.5}), (9, {"hours": 1}), (5, {"hours": 4})], 4),
        ([(20, {"hours": 1}), (2, {"hours": 4})], 1),
        ([(17, {"hours": 1}), (3, {"hours": 4}), (27, {"hours": 1}), (3, {"hours": 4})], 1),  # each month's end
        ([(1, {"hours": tenths / 10}) for tenths in range(10, 17)], 1.3),
    ],
)
def test_todays_runtime_follows_a_lasting_shift_only(home, spells, hours):
    found = today(home, *spells)
    assert (found.seconds, found.usd) == approx((hours * 3600, hours * 4.4))
    assert found.observed_runs == sum(count for count, _ in spells)


LARGE, SLOWER = {"workers": 20, "hours": 0.5}, {"hours": 4}


@pytest.mark.parametrize(
    ("spells", "counted", "hours"),
    [
        ([(5, LARGE), (10, {}), (5, SLOWER)], 0, 2.1),
        ([(30, LARGE), (10, {}), (5, SLOWER)], 0, 2.1),
        ([(5, LARGE), (10, {"input_bytes": 10}), (5, SLOWER | {"input_bytes": 40})], 0, 2.1),
        ([(5, LARGE | {"input_bytes": 10}), (10, {"input_bytes": 10}), (5, SLOWER | {"input_bytes": 40})], 5, 1.9),
        ([(5, LARGE), (10, {}), (5, SLOWER), (1, LARGE | {"hours": 2.2}), (1, SLOWER)], 6, 2.2),
        ([(10, {}), (2, LARGE | {"hours": 2.5}), (5, SLOWER)], 2, 2.5),
        ([(5, LARGE), (10, {}), (2, SLOWER)], 5, 0.5),
    ],
)
def test_a_shift_at_one_size_outdates_earlier_runs_at_the_others(home, spells, counted, hours):
    found = today(home, *spells, workers=20)
    assert (found.observed_runs, found.seconds) == (counted, approx(hours * 3600, rel=0.03))


def test_an_outdated_size_promises_no_saving_and_keeps_its_real_cost(home):
    reader, job = history(home, (5, LARGE | SCALED), (10, {}), (5, SLOWER))
    assert recommend(reader.book, [job])[0].verdict == NOT_ENOUGH
    assert run_scenario(reader, GlueChange(flex=True)).scenario_micros == 5 * 725_000 + 30 * 2_900_000


def test_python_shell_follows_a_lasting_shift(home):
    shell = {"kind": "python-shell", "worker_type": None, "workers": None, "max_capacity": 1.0}
    reader, job = history(home, (3, shell | {"max_capacity": 0.0625}), (10, shell), (4, shell | {"hours": 3}))
    assert [each.seconds for each in steady.simulate_shell(reader.book, job)] == approx([3 * 3600] * 2)


@pytest.mark.parametrize("shift", [shifts.RUNTIME, shifts.USAGE, shifts.INPUT])
def test_noise_is_seldom_taken_for_a_shift(shift):
    noise = np.random.default_rng(1).lognormal(0, 0.5, (2000, 50))
    assert shifts.before(noise, shift).any(1).mean() < 0.005


def test_on_standard_a_flex_run_takes_as_long_as_it_was_billed_for(home):
    reader, job = history(home, (5, {"flex": True, "dpu_seconds": 18_000.0}))
    now, standard = simulate(reader.book, [(job, Change()), (job, Change(flex=False))])
    assert (now.seconds, now.usd, standard.seconds, standard.usd) == approx((3600, 1.45, 1800, 2.2))
    assert (standard.high_seconds, standard.high_usd) == approx((3600, 4.4), rel=0.01)
    rows = {row["option"]: row for row in compare_services(reader.book, job, Assumptions()).rows}
    assert [(rows[name]["runtime_seconds"], rows[name]["cost_micros"]) for name in ("Glue", "Glue Flex")] == [
        (1800, 2_200_000),
        (3600, 1_450_000),
    ]
    assert run_scenario(reader, GlueChange(flex=False)).scenario_micros == 5 * 2_200_000


def test_standard_runs_at_a_size_say_what_leaving_flex_would_do(home):
    found = today(home, (5, {"hours": 0.5}), (5, {"flex": True}), flex=False)
    assert (found.seconds, found.usd) == approx((1800, 2.2))


@pytest.mark.parametrize(("failures", "advised", "names_five"), [(0, 6, False), (1, 10, True), (5, 10, False)])
def test_a_size_that_only_failed_is_not_advised(home, failures, advised, names_five):
    """It takes an hour at any size. One failure at 6 rules out 6, and several rule out smaller sizes too."""
    spells = [(3, {"workers": 40}), (3, {"workers": 20}), (failures, {"workers": 6, "status": "failed"}), (3, {})]
    reader, job = history(home, *spells)
    (advice,) = recommend(reader.book, [job], workers=[5, 6, 10])
    assert advice.best.setup.workers == advised
    assert ("at this size failed" in " ".join(advice.considered[1].warnings)) == bool(failures)
    assert not failures or ("5 × G.1X would cost less" in advice.reason) == names_five


@pytest.mark.parametrize(("failures", "advised"), [(2, 10), (12, 20)])
def test_a_job_is_not_sent_back_to_a_size_that_it_outgrew(home, failures, advised):
    reader, job = history(home, (8, {}), (failures, {"status": "failed"}), (10, {"workers": 20, "hours": 0.9}))
    assert recommend(reader.book, [job], workers=[10, 20])[0].best.setup.workers == advised


def test_a_later_success_on_fewer_workers_clears_a_size(home):
    _, job = history(home, (4, {"workers": 20, "status": "failed"}), (4, {"workers": 5, "status": "failed"}), (3, {}))
    assert job.failures == {("spark", "G.1X", 5): 4}


@pytest.mark.parametrize(("status", "seconds"), [("", 60), ("n/a", 60), ("OOM", 3600), ("driver lost", 3600)])
def test_a_run_with_an_unknown_status_is_no_evidence_of_speed(home, tmp_path, status, seconds):
    rows = [f"{day},etl,glue,2026-04-0{day},10,G.1X,{f'60,{status}' if day > 1 else '3600,ok'}" for day in (1, 2, 3)]
    header = "run_id,job,service,started_at,workers,worker_type,duration_seconds,status"
    (file := tmp_path / "runs.csv").write_text("\n".join([header, *rows]))
    import_paths(home, [str(file)], Context())
    reader = open_reader(home)
    assert reader.total()["cost_micros"] == approx(4_400_000 * (1 + 2 / 60), abs=1)
    assert simulate(reader.book, [(steady.all_jobs(reader, ["etl"])[0], Change())])[0].seconds == approx(seconds)


def test_nobody_is_told_to_stay_where_the_job_has_only_failed(home):
    reader, job = history(home, (5, {}), (1, {"workers": 2, "status": "failed"}))
    (advice,) = recommend(reader.book, [job])
    assert (advice.verdict, advice.reason[:27]) == (NOT_ENOUGH, "It is failing on 2 × G.1X. ")


def test_sizes_beyond_a_step_that_may_be_cheaper_are_no_reason_to_stay(home):
    reader, job = history(home, (5, {}))
    assert recommend(reader.book, [job], workers=[5, 10, 20])[0].verdict == NOT_ENOUGH


def test_a_typed_workload_keeps_to_glues_limits(reader):
    work = Workload(0, 3600)
    with pytest.raises(InputError, match="only for streaming"):
        typed_job(work, "G.025X")
    (found,) = simulate(reader.book, [(typed_job(work, "G.8X"), Change(glue_version="2.0"))])
    assert found.warnings == ["G.8X needs Glue 3.0 or later."]
