"""Reading a 300 MB event log, beside a bare msgspec pass that sums one field."""

import json
from pathlib import Path

import msgspec

from cost_core.records import Batch
from cost_core.sources.context import Context
from cost_core.sources.event_logs import read_event_log
from tests.benchmarks.harness import SPARKCOST, Result, command, scratch, seconds
from tests.spark_logs import Application

LOG_BYTES = 300 * 10**6
TASKS = 500


class Metrics(msgspec.Struct):
    run_ms: int = msgspec.field(name="Executor Run Time", default=0)


class TaskEnd(msgspec.Struct):
    metrics: Metrics = msgspec.field(name="Task Metrics")


def bare_pass(path):
    decode = msgspec.json.Decoder(TaskEnd).decode
    with path.open("rb") as lines:
        return sum(decode(line).metrics.run_ms for line in lines if line.startswith(b'{"Event":"SparkListenerTaskEnd"'))


def write_log(path):
    """As in real logs, each task has a start event, and an end event of about 4 KB that is mostly accumulators."""
    accumulator = {
        "ID": 1,
        "Name": "internal.metrics.executorRunTime",
        "Update": 1234,
        "Value": 567890,
        "Internal": True,
    }
    metrics = {"Input Metrics": {"Bytes Read": 2**27}, "Accumulables": [accumulator] * 38}
    application = Application(10)
    with path.open("w") as log:
        while log.tell() < LOG_BYTES:
            application.stage([900 + index * 37 % 400 for index in range(TASKS)], metrics=lambda ms: metrics)
            for event in application.events:
                if "Task Info" in event:
                    start = {"Event": "SparkListenerTaskStart", "Task Info": event["Task Info"]}
                    print(json.dumps(start, separators=(",", ":")), file=log)
                print(json.dumps(event, separators=(",", ":")), file=log)
            application.events.clear()
        log.write(application.text().decode())


def run(sizes):
    with scratch() as folder:
        write_log(path := Path(folder) / "log")
        bare = seconds(lambda: bare_pass(path))
        ours = seconds(lambda: read_event_log(path, Context(), Batch("log", "Spark event log")))
        measured = f"{ours:.2f} s, {ours / bare:.1f}x a bare msgspec pass"
        yield Result("Read a 300 MB event log", measured, "at most 3x", ours <= 3 * bare)
        usage = command(SPARKCOST, "profile", path, "--slots", "10,20,80")
        measured = f"{usage.seconds:.1f} s, {usage.peak_mb:.0f} MB"
        yield Result("`profile` of that log", measured, "less memory than the log", usage.peak_mb < 300)
