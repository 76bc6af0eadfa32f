"""What event logs and metrics show inside a job's runs, and costly jobs that have neither."""

import shlex
from collections.abc import Iterator, Sequence

from cost_core import money
from cost_core.insights.findings import actions
from cost_core.insights.findings.claims import Claim
from cost_core.insights.findings.month import Month, Subject
from cost_core.insights.findings.simulated import Known
from cost_core.insights.findings.wording import duration, size
from cost_core.records.spark_log import SparkLog
from cost_core.whatif.evidence import LogCurve
from cost_core.whatif.runtime.profile import Profile, profile

_COSTLY_MICROS = 200 * money.MICROS
_WORTH_FIXING = 0.2
_RECOVERED = 0.5  # assumed: a fix in the code wins back half of what is lost
_SLOW_READ_BYTES_PER_SECOND = 5_000_000  # assumed, for one task slot on large files
_SKEW_SETTINGS = ("spark.sql.adaptive.enabled=true", "spark.sql.adaptive.skewJoin.enabled=true")
_MERGE = (
    "# In the job that writes these files:\n"
    "frame.repartition(max(1, total_bytes // 128_000_000)).write.parquet(path)\n"
    "# Until then, in a Glue job's connection_options:\n"
    '"groupFiles": "inPartition", "groupSize": "134217728"'
)
_SEEN = """
SELECT run_no, 1 AS seen FROM runs WHERE run_id IN (SELECT run_id FROM metrics UNION SELECT run_id FROM event_logs)
"""


def from_logs(month: Month, jobs: Sequence[Known]) -> Iterator[Claim]:
    for subject, job in jobs:
        if isinstance(job.curve, LogCurve):
            log = job.curve.replay.log
            inside = profile(log)
            spark_share = log.span_ms / (log.span_ms + 1000 * job.curve.startup_seconds)
            for kind, lost, evidence, change, command in (*_straggler(inside), *_small_files(log, inside)):
                if (lost := lost * spark_share) >= _WORTH_FIXING:
                    evidence += f" That is {lost:.0%} of the logged run's cost, and half of it is counted."
                    rows = month.current_runs(subject)
                    yield Claim(kind, subject, rows, lost * _RECOVERED, evidence, change, command)


_Loss = tuple[str, float, str, str, str]


def _straggler(inside: Profile) -> Iterator[_Loss]:
    if slow := [row for row in inside.stages.rows if row["problem"] in ("skew", "stragglers")]:
        stage = max(slow, key=lambda row: row["tail_ms"])
        evidence = (
            f"In stage {stage['stage_id']} ({stage['name']}) a task took {duration(stage['longest_task_ms'] / 1000)}"
            f" against a usual {duration(stage['median_task_ms'] / 1000)}, and the other slots waited."
        )
        if stage["problem"] == "skew":
            change = "That task reads far more than the rest. Let Spark split skewed joins, or salt the hot key."
            settings: Sequence[str] = _SKEW_SETTINGS
        else:
            change = "That task reads no more than the rest. Let Spark start a second copy of slow tasks."
            settings = ("spark.speculation=true",)
        command = " ".join(f"--conf {shlex.quote(setting)}" for setting in settings)
        yield "straggler", inside.shares["skew"] + inside.shares["stragglers"], evidence, change, command


def _small_files(log: SparkLog, inside: Profile) -> Iterator[_Loss]:
    if inside.many_small_files:
        reads = log.tasks[log.tasks["input_bytes"] > 0]
        reading_seconds = float((reads["end_ms"] - reads["start_ms"]).sum()) / 1000
        lost_seconds = reading_seconds - inside.input_bytes / _SLOW_READ_BYTES_PER_SECOND
        files = f"{inside.files_read:,} files" if inside.files_read else "thousands of files"
        evidence = f"It reads {files} of {size(inside.mean_file_bytes or 0)} each, and mostly waits to open them."
        lost = min(lost_seconds * 1000 / max(log.slots * log.span_ms, 1), 1)
        yield "small-files", lost, evidence, "Merge its input into files of about 128 MB.", _MERGE


def unseen(month: Month, jobs: Sequence[Known]) -> Iterator[Claim]:
    costly = [s for s in month.of_kind("spark", "streaming", "cluster") if s.cost_micros >= _COSTLY_MICROS]
    costly = [
        subject
        for subject in costly
        if subject.runs or (subject.name if subject.service == "glue" else subject.cluster)
    ]
    if not costly:
        return
    seen = month.by_run(month.reader.arrow(_SEEN), "seen") > 0
    logged = {subject.start for subject, job in jobs if job.curve}
    for subject in costly:
        if subject.start not in logged and not seen[subject.start : subject.stop].any():
            missing = "metrics or event logs" if subject.runs or subject.service == "glue" else "YARN applications"
            evidence = (
                f"It cost {money.dollars(subject.cost_micros)}, and there are no {missing} to show how much of that it"
                " used."
            )
            yield Claim("no-metrics", subject, subject.rows, None, evidence, *_how_to_see(month, subject))


def _how_to_see(month: Month, subject: Subject) -> tuple[str, str]:
    if not subject.runs and subject.service == "emr":
        change = "It may be idle. Collect its YARN applications, and end it if there are none."
        return change, "sparkcost collect --source emr,yarn"
    if not subject.runs:
        return "Only the bill knows of it. Collect its runs and metrics.", "sparkcost collect --source glue,metrics"
    if subject.service == "emr":
        change = "Write its Spark event logs to S3, and import them."
        return change, "--conf spark.eventLog.enabled=true --conf spark.eventLog.dir=s3://BUCKET/spark-logs/"
    if month.definition(subject).get("metrics_enabled"):
        return "Its metrics are on. Collect them.", "sparkcost collect --source metrics"
    arguments = {"--enable-metrics": "true", "--enable-observability-metrics": "true"}
    return "Turn on its metrics, and collect them after a run.", actions.update_job(subject, arguments)
