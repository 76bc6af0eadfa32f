import json

import numpy as np

from cost_core.records.spark_log import Outcome, decode, encode, held_over_time
from cost_core.sources.event_logs import is_event_log, read_logs


def figures(log):
    tasks = log.tasks
    starts, ends = np.array([(each.start_ms, each.end_ms) for each in log.executors]).T
    return {
        **{name: getattr(log, name) for name in ("app_name", "app_id", "duration_ms")},
        **{name: getattr(log, name) for name in ("job_count", "stage_count", "task_count")},
        "successful_task_count": (tasks["outcome"] == Outcome.SUCCEEDED).sum(),
        "speculative_task_count": tasks["speculative"].sum(),
        "sum_task_duration_ms": (tasks["end_ms"] - tasks["start_ms"]).sum(),
        "sum_executor_run_time_ms": tasks["run_ms"].sum(),
        "peak_executors": held_over_time(starts, ends)[1].max(),
        "peak_cores": log.slots * log.task_cpus,
        "unparsable_lines": log.unreadable_lines,
    }


def test_real_logs_give_their_known_figures(samples):
    for entry in json.loads((samples / "eventlogs/MANIFEST.json").read_text()):
        (log,) = read_logs(samples / "eventlogs" / entry["path"])
        expected = entry["expected"]
        assert figures(decode(encode(log))) == expected, entry["path"]
        assert bool(log.problems) == (expected["duration_ms"] is None or expected["unparsable_lines"] > 0)


def test_a_real_emr_log_names_its_run_and_cluster(samples):
    (log,) = read_logs(samples / "eventlogs/emr-3.4.1-shell")
    assert (log.run_id, log.cluster) == ("application_1698225730624_0003", "j-30U7JQAXKQSS")


def test_other_real_files_are_not_logs(samples):
    others = [samples / "eventlogs", samples / "eventlogs/MANIFEST.json", *(samples / "aws").rglob("*")]
    assert [path for path in others if is_event_log(path)] == []
