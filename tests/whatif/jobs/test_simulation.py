import math

import pytest
from pytest import approx

from cost_core.errors import InputError
from cost_core.whatif import backtest
from cost_core.whatif.jobs import load_jobs, typed_job
from cost_core.whatif.recommendation import KEEP, MISSES_DEADLINE, NOT_ENOUGH, RESIZE, recommend
from cost_core.whatif.reruns import FACTORS, rerun
from cost_core.whatif.runtime.workload import Workload
from cost_core.whatif.setups import NO_CHANGE, Change
from cost_core.whatif.simulation import simulate
from tests import facts


@pytest.mark.parametrize(
    ("name", "seconds", "usd"),
    [
        ("sized", 3960, 4.356),
        ("idle", 3600, 4.4),
        ("logged", 960, 0.586667),
        ("scaled", 3600, 1.466667),
        ("old", 120, 0.733333),
        ("short", 20, 0.014667),
        ("emr", 3600, 1.2),
    ],
)
def test_no_change_gives_what_was_seen(outcome, name, seconds, usd):
    same = outcome(name)
    assert (same.seconds, same.usd) == approx((seconds, usd), abs=1e-6)


def test_history_follows_the_sizes_seen(outcome):
    assert outcome("sized", workers=5).seconds == approx(2.1 * 3600)
    assert outcome("sized", workers=13).seconds == approx((0.1 + 8 / 12) * 3600, rel=0.01)


def test_a_log_is_replayed_without_the_driver_and_keeps_the_run_s_start_up(outcome):
    assert outcome("logged", workers=9).seconds == approx(60 + 100 + 400, rel=0.01)
    assert outcome("logged", workers=3, worker_type="G.2X").seconds == approx(960)
    assert outcome("named", workers=3).seconds == outcome("lone", workers=3).seconds == approx(100 + 1600, rel=0.01)


def test_more_workers_can_cost_less(outcome):
    assert outcome("lone", workers=5).usd < outcome("lone", workers=2).usd


def test_metrics_tell_an_idle_job_from_a_busy_one(outcome):
    assert outcome("idle", workers=4).seconds == approx(3600)
    assert outcome("busy", workers=4).seconds == approx(3 * 3600)
    assert outcome("sampled", workers=4).seconds == approx(3 * 3480 + 120), "missing points are not idle time"


def test_input_size_is_allowed_for(outcome):
    assert outcome("grew", workers=5).seconds > 1.3 * 3600, "5 workers took an hour on half of today's data"
    assert outcome("sized", workers=17, growth=2).seconds == approx(outcome("sized").seconds)


def test_another_machine_widens_the_range_and_less_memory_is_warned_of(outcome):
    same, leaner = outcome("emr"), outcome("emr", worker_type="c5.xlarge")
    assert leaner.seconds == same.seconds
    assert leaner.high_seconds > 1.7 * 3600 > same.high_seconds
    assert leaner.warnings == ["Memory falls from 64 to 32 GB: it may spill or fail."]


def test_an_unknown_price_still_has_a_runtime(outcome):
    larger = outcome("unpriced", workers=8)
    assert larger.usd is None
    assert 1800 <= larger.seconds < 3600


def test_flex_changes_the_rate_only_where_it_is_allowed(outcome):
    flex = outcome("once", flex=True)
    assert (flex.usd, flex.high_usd) == approx((2.9, outcome("once").high_usd * 29 / 44))
    assert flex.high_seconds > 1.5 * 3600
    for refused in (
        outcome("old", flex=True),
        outcome("once", flex=True, worker_type="G.4X"),
        outcome("emr", flex=True),
    ):
        assert not refused.setup.flex
        assert "Flex needs" in refused.warnings[0]


def test_a_version_brings_its_minimum_and_rate(outcome):
    assert outcome("old", glue_version="4.0").usd == approx(10 * 0.44 * 2 / 60)
    assert outcome("once", glue_version="6.0").usd == approx(3.08)


def test_auto_scaling_saves_only_what_evidence_shows(outcome):
    assert outcome("idle", auto_scaling=True).usd == approx(3 * 0.44)
    assert outcome("busy", auto_scaling=True).usd == outcome("once", auto_scaling=True).usd == approx(4.4)
    assert outcome("scaled", auto_scaling=False).usd == approx(4.4)
    assert outcome("scaled", workers=20).usd == approx(outcome("scaled").usd)


def test_auto_scaled_cost_has_no_jump_beside_a_size_that_ran(outcome):
    assert outcome("scaled-twice", workers=39).usd == approx(50_000 / 3600 * 0.44, rel=0.03)


def test_python_shell_is_one_dpu(outcome):
    shell = outcome("idle", python_shell=True)
    assert (shell.seconds, shell.usd) == approx((7200, 0.88))
    assert "rewritten" in shell.warnings[0]


def test_every_range_holds_its_prediction(reader):
    changes = [
        Change(workers=n, worker_type=t, auto_scaling=True, growth=g)
        for n in (2, 7, 5000)
        for t in (None, "R.8X")
        for g in (0.001, 1, 1000)
    ]
    asks = [(job, change) for job in load_jobs(reader) if job.evidence != "none" for change in changes]
    for each in simulate(reader.book, asks):
        assert 0 < each.low_seconds <= each.seconds <= each.high_seconds < math.inf, each
        assert each.job.name == "unpriced" or 0 < each.low_usd <= each.usd <= each.high_usd, each
        assert 0 < each.held_share <= 1


@pytest.mark.parametrize("change", [{"growth": 0}, {"growth": math.nan}, {"workers": 0}, {"glue_version": "new"}])
def test_a_senseless_change_is_refused(change):
    with pytest.raises(InputError):
        Change(**change)


@pytest.mark.parametrize(
    ("name", "deadline_seconds", "verdict", "workers"),
    [
        ("idle", None, RESIZE, 6),
        ("busy", None, KEEP, 10),
        ("once", None, NOT_ENOUGH, 10),
        ("broken", None, NOT_ENOUGH, 10),
        ("unpriced", None, NOT_ENOUGH, 4),
        ("sized", 2500, RESIZE, 17),
        ("sized", 600, MISSES_DEADLINE, 9),
        ("once", 3000, NOT_ENOUGH, 10),
    ],
)
def test_advice(reader, job, name, deadline_seconds, verdict, workers):
    (advice,) = recommend(reader.book, [job(name)], deadline_seconds=deadline_seconds)
    assert (advice.verdict, advice.best.setup.workers) == (verdict, workers)


def test_flex_puts_a_deadline_at_risk(reader, job):
    standard, flex = (recommend(reader.book, [job("idle")], Change(flex=on), 4500)[0] for on in (False, True))
    assert (standard.verdict != MISSES_DEADLINE, flex.verdict) == (True, MISSES_DEADLINE)


def test_the_range_has_no_jump_beside_a_size_that_ran(outcome):
    seen, beside = (outcome("scaled-twice", workers=count) for count in (40, 41))
    assert beside.high_seconds == approx(seen.high_seconds, rel=0.03)


def test_advice_takes_at_most_a_2x_step_and_counts_the_slow_end(reader, job):
    (advice,) = recommend(reader.book, [job("idle")], workers=[3, 6])
    assert advice.considered[0].high_usd < advice.best.high_usd
    assert advice.best.setup.workers == 6
    assert 0 < advice.sure_saving_usd < advice.current.usd - advice.best.usd


def test_small_files(reader):
    files = Workload(files=500_000, file_seconds=0.1)
    asks = [
        (typed_job(form, readers=2), Change(workers=n)) for form, n in ((files, 2), (files, 21), (files.merged(500), 2))
    ]
    assert [each.seconds for each in simulate(reader.book, asks)] == [25_000, 1250, 25]


def test_reruns_with_no_change_are_exactly_the_runs(reader):
    table = rerun(reader, dict.fromkeys(load_jobs(reader), NO_CHANGE))
    assert table.num_rows == sum(cohort.runs for job in load_jobs(reader) for cohort in job.cohorts)
    assert {value for name in FACTORS for value in table[name].to_pylist()} == {1}


def test_each_rerun_moves_from_its_own_size(reader, job):
    rows = rerun(reader, {job("sized"): Change(workers=9)}).to_pylist()
    assert sorted(round(row["seconds"]) for row in rows) == [36, 3960, 3960, 3960, 3960]
    assert sorted(row["cost_factor"] for row in rows) == approx([9 * 1.1 / 10.5, 9 * 1.1 / 10.2, 1, 1, 1])


@pytest.mark.parametrize(
    ("name", "change", "factor"),
    [
        ("old", Change(glue_version="4.0"), 0.2),
        ("broken", Change(flex=True), 29 / 44),
        ("broken", Change(workers=5), None),
        ("scaled", Change(auto_scaling=False), 3),
        ("scaled", Change(flex=True), 29 / 44),
        ("idle", Change(auto_scaling=True), 0.3),
        ("idle", Change(python_shell=True), 0.2),
        ("unpriced", Change(workers=8), None),
    ],
)
def test_a_rerun_is_priced_by_the_billing_rules(reader, job, name, change, factor):
    assert rerun(reader, {job(name): change})["cost_factor"].to_pylist() == [factor and approx(factor)]


def test_reruns_keep_to_the_period(reader, job):
    assert rerun(reader, {job("once"): NO_CHANGE}, facts.day(1), facts.day(2)).num_rows == 0


def test_the_backtest_hides_each_size_and_its_metrics(job):
    table = backtest.backtest([job("sized"), job("once"), job("scaled-twice")])
    rows = {(row["job"], row["workers"]): row for row in table.rows}
    assert [*rows] == [("sized", 5), ("sized", 9), ("sized", 17), ("scaled-twice", 20), ("scaled-twice", 40)]
    assert 0 < abs(rows["sized", 9]["error"]) < 0.1
    assert rows["sized", 5]["linear_error"] == approx(2.2 / 2.1 - 1, abs=1e-4)
    assert [rows["scaled-twice", n]["evidence"] for n in (20, 40)] == ["history", "metrics"]
    assert backtest.score(table).jobs == 2
