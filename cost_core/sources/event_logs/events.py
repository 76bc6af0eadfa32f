"""The fields that are read from Spark's events. Everything else in a line is skipped undecoded."""

from typing import Annotated, Any

from msgspec import Meta, Struct, field

Time = Annotated[int, Meta(ge=-1, le=2**42)]
Count = Annotated[int, Meta(ge=-1, le=2**31)]
Amount = Annotated[int, Meta(ge=-(2**50), le=2**50)]


def _spark_name(name: str) -> str:
    return " ".join({"id": "ID", "ids": "IDs", "of": "of"}.get(word, word.title()) for word in name.split("_"))


class _Fields(Struct, rename=_spark_name, frozen=True, gc=False):
    pass


class Named(_Fields, frozen=True):
    event: str


class LogStart(_Fields, frozen=True):
    spark_version: str | None = None


class Environment(_Fields, frozen=True):
    spark_properties: dict[str, Any] | None = None


class ApplicationStart(_Fields, frozen=True):
    timestamp: Time
    app_name: str | None = None
    app_id: str | None = None
    app_attempt_id: str | None = None


class ApplicationEnd(_Fields, frozen=True):
    timestamp: Time


class ExecutorInfo(_Fields, frozen=True):
    total_cores: Annotated[int, Meta(ge=0, le=4096)] = 1


class ExecutorChange(_Fields, frozen=True):
    timestamp: Time
    executor_id: str
    executor_info: ExecutorInfo = ExecutorInfo()


class JobStart(_Fields, frozen=True):
    job_id: Count
    submission_time: Time = 0
    stage_ids: tuple[Count, ...] = ()


class JobResult(_Fields, frozen=True):
    result: str = ""


class JobEnd(_Fields, frozen=True):
    completion_time: Time = 0
    job_result: JobResult = JobResult()


class StageInfo(_Fields, frozen=True):
    stage_id: Count
    stage_attempt_id: Count = 0
    stage_name: str = ""
    parent_ids: tuple[Count, ...] = ()
    submission_time: Time | None = None
    completion_time: Time | None = None


class StageChange(_Fields, frozen=True):
    stage_info: StageInfo


class TaskInfo(_Fields, frozen=True):
    launch_time: Time
    finish_time: Time
    index: Count = -1
    speculative: bool = False
    failed: bool = False
    killed: bool = False


class Bytes(_Fields, frozen=True):
    bytes_read: Amount = 0
    bytes_written: Amount = 0
    remote_bytes_read: Amount = 0
    local_bytes_read: Amount = 0
    shuffle_bytes_written: Amount = 0


class TaskMetrics(_Fields, frozen=True):
    executor_run_time: Amount = 0
    disk_bytes_spilled: Amount = 0
    input_metrics: Bytes = Bytes()
    output_metrics: Bytes = Bytes()
    shuffle_read_metrics: Bytes = Bytes()
    shuffle_write_metrics: Bytes = Bytes()


class TaskEndReason(_Fields, frozen=True):
    reason: str = "Success"


class TaskEnd(_Fields, frozen=True):
    stage_id: Count
    task_info: TaskInfo
    stage_attempt_id: Count = 0
    task_end_reason: TaskEndReason = TaskEndReason()
    task_metrics: TaskMetrics | None = None


class DriverMetrics(_Fields, frozen=True):
    updates: list[tuple[int, Amount]] = field(name="accumUpdates")
