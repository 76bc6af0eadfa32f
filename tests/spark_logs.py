"""Writes small Spark event logs whose right answers can be worked out by hand."""

import heapq
import json

from cost_core.sources.event_logs import read_logs

START_MS = 1_770_000_000_000
GLUE_RUN = "jr_" + "0123456789abcdef" * 4


class Application:
    """Times are milliseconds from the start. Each stage is a job of its own."""

    def __init__(self, executors=1, cores=4, app_id="application_1770000000000_0001", name="orders", properties=None):
        self.slots, self.stages, self.now_ms, self.events = executors * cores, 0, 0, []
        self.add("LogStart", {"Spark Version": "3.5.4"})
        self.add("EnvironmentUpdate", {"Spark Properties": properties or {}})
        self.add("ApplicationStart", {"App Name": name, "App ID": app_id, "Timestamp": START_MS})
        for number in range(executors):
            info = {"Executor ID": str(number), "Executor Info": {"Total Cores": cores}}
            self.add("ExecutorAdded", {"Timestamp": START_MS, **info})

    def add(self, name, fields):
        prefix = "org.apache.spark.sql.execution.ui." * name.startswith(("SQL", "Driver"))
        self.events.append({"Event": f"{prefix}SparkListener{name}", **fields})
        return self

    def wait(self, ms):
        self.now_ms += ms
        return self

    def stage(self, task_ms, at_ms=None, parents=(), slots=None, metrics=lambda ms: {}, name="save at job.py:7"):
        start_ms = self.now_ms if at_ms is None else at_ms
        info = {
            "Stage ID": self.stages,
            "Stage Name": name,
            "Parent IDs": parents,
            "Submission Time": START_MS + start_ms,
        }
        self.add(
            "JobStart", {"Job ID": self.stages, "Submission Time": START_MS + start_ms, "Stage IDs": [self.stages]}
        )
        self.add("StageSubmitted", {"Stage Info": info})
        free_ms = [start_ms] * (slots or self.slots)
        for index, ms in enumerate(task_ms):
            self.task(index, heapq.heapreplace(free_ms, free_ms[0] + ms), ms, metrics(ms))
        self.add("StageCompleted", {"Stage Info": {**info, "Completion Time": START_MS + max(free_ms)}})
        self.add("JobEnd", {"Job ID": self.stages, "Completion Time": START_MS + max(free_ms)})
        self.stages, self.now_ms = self.stages + 1, max(self.now_ms, *free_ms)
        return self

    def task(self, index, start_ms, ms, metrics=None, reason="Success"):
        info = {"Index": index, "Launch Time": START_MS + start_ms, "Finish Time": START_MS + start_ms + ms}
        outcome = {"Task End Reason": {"Reason": reason}, "Task Metrics": {"Executor Run Time": ms, **(metrics or {})}}
        return self.add("TaskEnd", {"Stage ID": self.stages, "Task Info": info, **outcome})

    def text(self):
        events = [*self.events, {"Event": "SparkListenerApplicationEnd", "Timestamp": START_MS + self.now_ms}]
        return b"".join(json.dumps(event, separators=(",", ":")).encode() + b"\n" for event in events)

    def read(self, folder):
        return read(folder / "log", self.text())


def read(path, content):
    path.write_bytes(content)
    (log,) = read_logs(path)
    return log
