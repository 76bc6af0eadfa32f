import csv
from functools import cache

import pytest

from cost_core.errors import InputError
from cost_core.sources.event_logs import read_logs
from cost_core.whatif.runtime.replay import Replay
from tests.spark_logs import GLUE_RUN, Application


@pytest.fixture
def predicted(tmp_path):
    def at(application, *sizes):
        replay = Replay(application.read(tmp_path))
        return pytest.approx([replay.predict(slots).seconds for slots in sizes])

    return at


def test_tasks_run_in_waves_and_driver_time_stays(predicted):
    job = Application().wait(5000).stage([1000] * 10).wait(2000).stage([3000] * 2, parents=[0]).wait(1000)
    assert predicted(job, 1, 4, 5, 100) == [8 + 10 + 6, 8 + 3 + 3, 8 + 2 + 3, 8 + 1 + 3]


def test_concurrent_jobs_share_slots_and_a_later_job_waits_for_both(predicted):
    job = Application(cores=8).stage([1000] * 6, slots=6).stage([2000] * 2, at_ms=0, slots=2).stage([500])
    assert predicted(job, 1, 2, 8) == [10.5, 5.5, 2.5]


def test_a_thread_of_short_jobs_does_not_wait_for_a_long_job_beside_it(predicted):
    job = Application().stage([10_000]).stage([1000] * 3, at_ms=0).stage([1000] * 3, at_ms=1000)
    assert predicted(job, 2, 16) == [10, 10]


def test_one_task_a_slot_follows_the_size_but_the_range_allows_that_it_may_not(tmp_path):
    estimate = Replay(Application().stage([8000] * 4).read(tmp_path)).predict(16)
    assert estimate.seconds == pytest.approx(2)
    assert estimate.high_seconds >= 8


def test_partitions_that_are_a_setting_stay_except_on_glue(predicted):
    assert predicted(Application(properties={"spark.sql.shuffle.partitions": "4"}).stage([8000] * 4), 16) == [8]
    glue = {"spark.sql.shuffle.partitions": "8", "spark.glue.JOB_RUN_ID": GLUE_RUN}
    assert predicted(Application(properties=glue).stage([4000] * 8), 16) == [2]


def test_cutting_finer_does_not_cure_a_hot_key(tmp_path):
    assert Replay(Application().stage([1000, 1000, 1000, 60_000]).read(tmp_path)).predict(64).seconds > 57


def test_a_retry_follows_its_failure(predicted):
    job = Application(cores=8).task(0, 0, 3000, reason="ExceptionFailure").stage([2000], at_ms=3000)
    assert predicted(job, 64) == [5]


def test_a_stage_of_very_many_tasks(predicted):
    assert predicted(Application().stage([100] * 3000), 3, 20) == [100, 15]


def test_the_error_at_the_logs_own_size_is_shown_and_corrected(tmp_path):
    replay = Replay(Application().stage([1000] * 6, slots=2).read(tmp_path))
    assert replay.own_error == pytest.approx(-1 / 3)
    assert replay.predict(4).seconds == 3
    with pytest.raises(InputError, match="at least one executor"):
        replay.predict(0)


def test_auto_scaling_holds_executors_until_they_have_been_idle(tmp_path):
    job = Application(5).stage([10_000] * 12).wait(30_000).stage([10_000] * 7).wait(200_000)
    replay = Replay(job.read(tmp_path))
    assert replay.executor_seconds(20, idle_seconds=0) == 250 + 20 + 10
    assert replay.executor_seconds(20) == 250 + (50 + 60) + (10 + 60)


def test_real_runs_are_predicted_within_four_percent(samples):
    @cache
    def replay(shape, slots):
        return Replay(*read_logs(samples / "replay" / shape / f"slots-{slots}.json.gz"))

    errors, held = [], []
    for row in csv.DictReader((samples / "replay/truth.csv").read_text().splitlines()):
        estimate = replay(row["shape"], row["source_slots"]).predict(int(row["target_slots"])).scaled(1000)
        errors.append(abs(estimate.seconds / int(row["actual_ms"]) - 1))
        held.append(estimate.low_seconds <= int(row["actual_ms"]) <= estimate.high_seconds)
    assert sum(errors) / len(errors) < 0.04
    assert sum(held) / len(held) > 0.9
