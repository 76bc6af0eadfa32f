"""What one measured run says about a job at other sizes: from its event log, or from Glue's metrics.

Sizes here are working vCPUs, so that one curve serves every worker type.
"""

from dataclasses import dataclass, field
from typing import Protocol

from cost_core.database import Row
from cost_core.records.spark_log import SparkLog
from cost_core.whatif.runtime import metrics
from cost_core.whatif.runtime.estimate import Estimate
from cost_core.whatif.runtime.replay import Replay
from cost_core.whatif.runtime.workload import Workload
from cost_core.whatif.setups import Setup

EVENT_LOG, METRICS, HISTORY, WORKLOAD, NONE = "event log", "metrics", "history", "workload", "none"
_STARTUP_SECONDS = 120


class Curve(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def measured_vcpu(self) -> float | None: ...

    def predict(self, vcpu: float) -> Estimate: ...

    def held_share(self, vcpu: float, executor_vcpu: float) -> float:
        """The share of the executors' time that auto scaling up to this size would hold."""


@dataclass(frozen=True)
class LogCurve:
    replay: Replay
    slots_per_vcpu: float
    startup_seconds: float  # what the run took besides the Spark application
    measured_vcpu: float
    name: str = EVENT_LOG
    _seen: dict[int, Estimate] = field(default_factory=dict)

    def predict(self, vcpu: float) -> Estimate:
        slots = self._slots(vcpu)
        if slots not in self._seen:
            self._seen[slots] = self.replay.predict(slots)
        found = self._seen[slots].scaled(max(1, 1 / (vcpu * self.slots_per_vcpu)))
        return Estimate(*(seconds + self.startup_seconds for seconds in vars(found).values()))

    def held_share(self, vcpu: float, executor_vcpu: float) -> float:
        held = self.replay.executor_seconds(self._slots(vcpu), self._slots(executor_vcpu)) + self.startup_seconds
        return min(1, held * executor_vcpu / (vcpu * self.predict(vcpu).seconds))

    def _slots(self, vcpu: float) -> int:
        return max(1, round(vcpu * self.slots_per_vcpu))


@dataclass(frozen=True)
class MetricsCurve:
    demand: metrics.Demand
    executor_vcpu: float
    measured_vcpu: float
    name: str = METRICS
    _seen: dict[float, Estimate] = field(default_factory=dict)

    def predict(self, vcpu: float) -> Estimate:
        if vcpu not in self._seen:
            self._seen[vcpu] = self.demand.predict(vcpu / self.executor_vcpu)
        return self._seen[vcpu]

    def held_share(self, vcpu: float, executor_vcpu: float) -> float:
        held = self.demand.executor_seconds(vcpu / self.executor_vcpu) * self.executor_vcpu
        return min(1, max(held / self.predict(vcpu).seconds, executor_vcpu) / vcpu)


@dataclass(frozen=True)
class WorkloadCurve:
    workload: Workload
    slots_per_vcpu: float
    measured_vcpu: None = None
    name: str = WORKLOAD

    def predict(self, vcpu: float) -> Estimate:
        slots = vcpu * self.slots_per_vcpu
        return self.workload.predict(max(1, round(slots))).scaled(max(1, 1 / slots))

    def held_share(self, vcpu: float, executor_vcpu: float) -> float:
        serial_share = self.workload.serial_seconds / self.predict(vcpu).seconds
        return 1 - serial_share * (1 - executor_vcpu / vcpu)


def log_curve(log: SparkLog, setup: Setup, run_seconds: float | None) -> LogCurve:
    """From a run on `setup`. A log with no run is taken to be from the job's kind of machine."""
    slots_per_vcpu = setup.executor_slots / setup.executor_vcpu / log.task_cpus
    if run_seconds is None:
        return LogCurve(Replay(log), slots_per_vcpu, 0, log.slots / slots_per_vcpu)
    # Glue runs one executor of the log's kind on a worker, though auto scaling may never have started them all.
    slots = max(log.slots, setup.executors * log.executor_slots if setup.on_glue_spark else 1)
    return LogCurve(Replay(log), slots / setup.vcpu, max(0, run_seconds - log.span_ms / 1000), setup.vcpu)


def metrics_curve(run: Row, setup: Setup) -> MetricsCurve:
    """From a row of `job_metrics.sql`."""
    if run["needed"] and max(run["needed"]) > 0:
        executors = min(max(run["most_active"] or setup.executors, 1), setup.executors)
        # Time with no points is start-up only up to a point. Past that, the points are a sample of the run.
        step_seconds = max(
            run["step_seconds"] or run["seconds"], (run["seconds"] - _STARTUP_SECONDS) / len(run["needed"])
        )
        demand = metrics.from_needed_executors(run["seconds"], executors, run["needed"], step_seconds)
    else:
        demand = metrics.from_utilization(run["seconds"], setup.executors, run["utilization"])
    return MetricsCurve(demand, setup.executor_vcpu, setup.vcpu)
