"""The runs that have an event log, and what each cause of waste cost in one of them."""

from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from cost_core.database import Row
from cost_core.ledger.reader import Reader, per_reader
from cost_core.records.spark_log import SparkLog
from cost_core.report_table import Table
from cost_core.whatif.costing import full_size_costs, to_micros
from cost_core.whatif.jobs import read_log
from cost_core.whatif.runtime.profile import LABELS, Profile, profile
from cost_core.whatif.setups import SMALLEST_GLUE

MOST_LOGS = 5000
REMEDIES = {
    "driver_only": "Move the driver's work onto executors, list fewer files, or turn on auto scaling.",
    "skew": "Salt the hot key, or turn on adaptive skew joins.",
    "stragglers": "Turn on speculation, and look for a slow node or source.",
    "tiny_tasks": "Merge small files, or use fewer partitions.",
    "spill": "Use more partitions, or workers with more memory.",
    "failed_tasks": "Find why tasks fail or are killed.",
    "unused_slots": "Use fewer workers, or more partitions.",
}
_LOGS = """
SELECT app_id, log.attempt, coalesce(run.job, app_name, app_id, '(unnamed)') AS job, log.started_ms, duration_ms, run_no
FROM event_logs AS log
LEFT JOIN runs AS run ON run.run_id = log.run_id AND coalesce(run.cluster = log.cluster, true)
WHERE task_count > 0
QUALIFY row_number() OVER (PARTITION BY app_id, log.attempt ORDER BY run.started_ms DESC) = 1
ORDER BY log.started_ms DESC NULLS LAST, app_id, log.attempt LIMIT $limit
"""
_COST = "SELECT sum(cost_micros)::BIGINT AS micros, bool_and(billed) AS billed FROM ledger WHERE run_no = $run_no"


@dataclass(frozen=True)
class RunProfile:
    log: SparkLog
    profile: Profile
    cost_micros: int | None
    basis: str  # where the cost comes from
    causes: Table  # the dearest first; their costs add up to the run's


def logged_runs(reader: Reader) -> list[Row]:
    """The latest logs, with `app_id`, `attempt`, `job`, `started_ms`, `duration_ms` and `run_no`."""
    return reader.rows(_LOGS, {"limit": MOST_LOGS})


@per_reader
def profile_run(reader: Reader, app_id: str | None, attempt: str | None, run_no: int | None) -> RunProfile:
    log = read_log(reader, app_id, attempt)
    found, (cost_micros, basis) = profile(log), _cost(reader, log, run_no)
    shares = {kind: share for kind, share in sorted(found.shares.items(), key=lambda item: -item[1]) if share > 0}
    upto = list(accumulate(shares.values(), initial=0.0))
    edges = [round((cost_micros or 0) * each / upto[-1]) for each in upto]
    rows = [
        {
            "kind": kind,
            "cause": LABELS[kind],
            "capacity_share": share,
            "cost_micros": None if cost_micros is None else end - start,
            "remedy": REMEDIES.get(kind),
        }
        for (kind, share), (start, end) in zip(shares.items(), pairwise(edges), strict=True)
    ]
    return RunProfile(log, found, cost_micros, basis, Table(("cause", "capacity_share", "cost_micros", "remedy"), rows))


def _cost(reader: Reader, log: SparkLog, run_no: int | None) -> tuple[int | None, str]:
    if run_no is not None and (charged := reader.rows(_COST, {"run_no": run_no})[0])["micros"] is not None:
        return charged["micros"], "Billed" if charged["billed"] else "Estimated from prices"
    setup = SMALLEST_GLUE.with_vcpu(max(log.slots, 1) * log.task_cpus)
    (usd,) = full_size_costs(reader.book, [setup], [None], np.array([log.span_ms / 1000])).usd.tolist()
    return to_micros(usd), f"No costed run: priced as {setup.label}"
