import json

import pytest

from cost_core.whatif.runtime.profile import profile
from tests.spark_logs import Application


def local():
    return Application(app_id="local-1")


@pytest.mark.parametrize(
    ("application", "shares"),
    [
        (Application().wait(6000).stage([4000] * 4), {"driver_only": 0.6, "work": 0.2, "driver": 0.2}),
        (local().stage([1000] * 2), {"work": 0.5, "unused_slots": 0.5}),
        (local().stage([1000, 1000, 1000, 10_000]), {"work": 13 / 40, "stragglers": 27 / 40}),
        (
            local().stage([1000, 1000, 1000, 10_000], metrics=lambda ms: {"Input Metrics": {"Bytes Read": ms}}),
            {"work": 13 / 40, "skew": 27 / 40},
        ),
        (local().stage([50] * 40, metrics=lambda ms: {"Executor Run Time": 10}), {"work": 0.2, "tiny_tasks": 0.8}),
        (local().stage([8000] * 4, metrics=lambda ms: {"Disk Bytes Spilled": 10**8}), {"work": 0.75, "spill": 0.25}),
        (local().task(3, 0, 1000, reason="ExceptionFailure").stage([1000] * 3), {"work": 0.75, "failed_tasks": 0.25}),
        (local().stage([1000] * 2 + [9000]).stage([9000], at_ms=0), {"work": 20 / 36, "stragglers": 16 / 36}),
        (local(), {"driver_only": 1}),
    ],
)
def test_each_moment_of_capacity_has_one_cause(tmp_path, application, shares):
    found = profile(application.read(tmp_path)).shares
    assert {kind: share for kind, share in found.items() if share} == pytest.approx(shares)


def test_the_timeline_shows_executors_and_tasks(tmp_path):
    rows = profile(Application(2).wait(3000).stage([3000] * 5).read(tmp_path)).timeline.rows
    assert rows[0] == {"at_ms": 0, "executors": 2, "slots": 8, "running_tasks": 0}
    assert rows[-1] == {"at_ms": 5990, "executors": 2, "slots": 8, "running_tasks": 5}


@pytest.mark.parametrize(("file_bytes", "small"), [(20_000, True), (10**8, False)])
def test_files_are_counted_from_the_scans_metrics(tmp_path, file_bytes, small):
    names = ("number of files read", "size of files read", "number of output rows")
    metrics = [{"name": name, "accumulatorId": number} for number, name in enumerate(names)]
    job = local().add("SQLExecutionStart", {"sparkPlanInfo": {"metrics": metrics}})
    job.add("DriverAccumUpdates", {"accumUpdates": [[0, 5000], [1, 5000 * file_bytes], [2, 7]]})
    found = profile(job.read(tmp_path))
    assert (found.files_read, found.mean_file_bytes, found.many_small_files) == (5000, file_bytes, small)


def test_the_command_gives_a_row_for_each_log_and_size(tmp_path, sparkcost):
    text = Application().wait(1000).stage([1000] * 12).text()
    (tmp_path / "a").write_bytes(text)
    (tmp_path / "b.inprogress").write_bytes(text[:-20])
    result = sparkcost("profile", tmp_path, "--slots", "2,12", "--format", "json")
    rows = [(row["duration_ms"], row["slots"], row["predicted_ms"]) for row in json.loads(result.stdout)]
    assert rows == [(4000, 2, 7000), (4000, 12, 2000), (None, 2, 7000), (None, 12, 2000)]
    assert "b.inprogress: The log is incomplete" in result.stderr


def test_the_command_names_a_file_that_is_no_log(tmp_path, sparkcost):
    (tmp_path / "notes.txt").write_text("hello")
    result = sparkcost("profile", tmp_path / "notes.txt")
    assert result.exit_code == 1
    assert "notes.txt is not a Spark event log" in result.stderr
