"""CloudWatch's replies with Glue's metrics. A series is known only by its label."""

import re
from collections.abc import Iterator
from typing import Annotated

import msgspec

from cost_core.errors import InputError
from cost_core.records import Metric, Record
from cost_core.sources.replies.shapes import Format, Moment, Reading, Shape

_EXECUTORS = "glue.driver.ExecutorAllocationManager.executors"
# CloudWatch's name: ours, and the statistic that means something for it.
METRICS = {
    f"{_EXECUTORS}.numberAllExecutors": ("active_executors", "Average"),
    f"{_EXECUTORS}.numberMaxNeededExecutors": ("needed_executors", "Maximum"),
    "glue.driver.workerUtilization": ("worker_utilization", "Average"),
    "glue.driver.skewness.job": ("skew", "Maximum"),
    "glue.ALL.system.cpuSystemLoad": ("cpu", "Average"),
    "glue.ALL.jvm.heap.usage": ("heap", "Average"),
    "glue.driver.aggregate.bytesRead": ("bytes_read", "Sum"),
    "glue.ALL.s3.filesystem.write_bytes": ("bytes_written", "Sum"),
    "glue.driver.aggregate.shuffleBytesWritten": ("shuffle_bytes", "Sum"),
}
_OTHER_WORDS = {"Glue", "ALL", "gauge", "count", "resource_utilization", "job_performance", "Average", "Maximum", "Sum"}
_RUN_ID = re.compile(r"jr_\S+")

Value = Annotated[float, msgspec.Meta(ge=-(10**18), le=10**18)]


class _Point(Shape, kw_only=True):
    timestamp: Moment
    average: Value | None = None
    maximum: Value | None = None
    sum: Value | None = None


class _Series(Shape, kw_only=True):
    label: str = ""
    timestamps: tuple[Moment, ...] = ()
    values: tuple[Value, ...] = ()
    datapoints: tuple[_Point, ...] = ()


def _series(series: _Series, reading: Reading) -> Iterator[Record]:
    """CloudWatch's own label is the metric's name after the dimensions that differ, such as `JOB RUN_ID METRIC`."""
    words = series.label.split()
    if not (metric := next((word for word in words if word in METRICS), None)):
        reading.batch.skipped["series whose label names none of the Glue metrics that we use"] += 1
        return
    name, statistic = METRICS[metric]
    run_id = next(filter(_RUN_ID.fullmatch, words), None)
    job = " ".join(word for word in words if word not in {metric, run_id, *_OTHER_WORDS})
    if not (reading.context.job or job or run_id):
        raise InputError("The metrics do not say which job they are about. Name it with --job.")
    for at_ms, value in _points(series, statistic):
        yield Metric(job_name=reading.context.job or job or None, run_id=run_id, name=name, at_ms=at_ms, value=value)


def _points(series: _Series, statistic: str) -> Iterator[tuple[int, float]]:
    if len(series.timestamps) != len(series.values):
        raise ValueError("Its Timestamps and Values differ in number")
    yield from zip(series.timestamps, series.values, strict=True)
    for point in series.datapoints:
        value = getattr(point, statistic.lower())
        if value is None and statistic != "Sum":  # either one describes a level, but neither gives a total
            value = point.maximum if point.average is None else point.average
        if value is None:
            raise ValueError(f"It needs the statistic {statistic}")
        yield point.timestamp, value


FORMATS = (
    Format("CloudWatch metrics", ("MetricDataResults",), ("Label Datapoints", "Timestamps Values"), _Series, _series),
)
