"""The few numbers and ids that are taken from a log's settings, and the run that a log belongs to."""

import re
from dataclasses import dataclass

import msgspec

from cost_core.sources.event_logs import events

_GLUE_RUN = re.compile(r"jr_[0-9a-f]{64}(?:_attempt_\d+)?")
_CLUSTER = re.compile(r"(?<![A-Za-z0-9])j-[A-Z0-9]{8,20}(?![A-Za-z0-9])")
_CLUSTER_SETTING = re.compile(rb'(?i:cluster_?id)": ?"(j-[A-Z0-9]{1,20})"')
_YARN_APPLICATION = re.compile(r"application_\d+_\d+")
# EMR Serverless uses the job run's id as the application id, and EMR on EKS puts `spark-` before it.
_EMR_JOB_RUN = re.compile(r"(00[0-9a-z]{14})|spark-([0-9a-z]{19})")


@dataclass(frozen=True)
class Environment:
    glue_run_id: str | None = None
    cluster: str | None = None
    task_cpus: int = 1
    default_parallelism: int | None = None
    shuffle_partitions: int = 200


def read_environment(line: bytes) -> Environment:
    properties = msgspec.json.decode(line, type=events.Environment).spark_properties or {}

    def count(name: str) -> int | None:
        digits = re.fullmatch(r"[0-9]{1,9}", str(properties.get(name)))
        return int(digits[0]) if digits else None

    glue_run = re.fullmatch(r"jr_\w{1,100}", str(properties.get("spark.glue.JOB_RUN_ID")))
    cluster = _CLUSTER_SETTING.search(line)
    return Environment(
        glue_run_id=glue_run[0] if glue_run else None,
        cluster=cluster[1].decode() if cluster else None,
        task_cpus=count("spark.task.cpus") or 1,
        default_parallelism=count("spark.default.parallelism"),
        shuffle_partitions=count("spark.sql.shuffle.partitions") or 200,
    )


def find_run(environment: Environment, app_id: str, app_name: str, path: str) -> tuple[str | None, str | None]:
    """The id of the run, and of its EMR cluster. What the log says comes before what its path says."""
    if environment.glue_run_id:
        return environment.glue_run_id, None
    if named := _GLUE_RUN.search(app_name):
        return named[0], None
    if emr := _EMR_JOB_RUN.fullmatch(app_id):
        return emr[1] or emr[2], None
    if not _YARN_APPLICATION.fullmatch(app_id) and (glue_run := _last(_GLUE_RUN, path)):
        return glue_run, None
    return _last(_YARN_APPLICATION, app_id or path), environment.cluster or _last(_CLUSTER, path)


def _last(pattern: re.Pattern[str], text: str) -> str | None:
    return next(reversed(pattern.findall(text)), None)
