"""What changes to jobs and resources multiply their usage by. Every factor comes as expected, low and high."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache

import numpy as np
import pyarrow as pa

from cost_core.errors import InputError
from cost_core.ledger.reader import Reader
from cost_core.whatif import setups
from cost_core.whatif.jobs import load_jobs
from cost_core.whatif.reruns import rerun
from cost_core.whatif.scenarios.changes import Change, GlueChange, UsageChange
from cost_core.whatif.scenarios.targets import Reach, Targets

CASES = ("expected", "low", "high")
PARTS = ("runs", "unmatched", "idle")
MOST_STACKED = 10_000

_FIELDS = ("jobs", "teams", "services", "kinds", "clusters", "resources", "statuses")
_RUNS = pa.schema({"run_no": pa.int64(), "turn": pa.int64()} | dict.fromkeys(CASES, pa.float64()))
_FEW_JOBS = 200  # up to here, loading only the jobs that change is quicker than loading them all


@dataclass(frozen=True)
class Factors:
    workloads: pa.Table  # workload_id, status, turn, and PART_CASE
    runs: pa.Table  # run_no, turn and the cases; it counts for the workloads with the same turn
    reach: dict[int, Reach]  # by the change's place
    warnings: list[str]


def job_factors(reader: Reader, changes: Sequence[Change], first_day: date, last_day: date) -> Factors:
    targets = Targets(reader, first_day, last_day)
    factors = {part: np.ones((len(targets.rows), len(CASES))) for part in PARTS}
    wishes: dict[int, setups.Change] = {}
    reach = {}
    for number, change in enumerate(changes):
        if isinstance(change, UsageChange):
            found = targets.find({field: getattr(change, field) for field in _FIELDS})
            parts = change.parts
            for part in parts:
                factors[part][found] *= change.factors
                if found and factors[part][found].max() > MOST_STACKED:
                    raise InputError(f"These changes multiply some usage by over {MOST_STACKED:,}. Remove a few.")
            reach[number] = targets.reach(found, parts)
        elif isinstance(change, GlueChange):
            found = targets.find({"jobs": change.jobs, "teams": change.teams, "services": ["glue"], "kinds": ["spark"]})
            over = cache(change.over)
            wishes.update({place: over(wishes.get(place, setups.NO_CHANGE)) for place in found})
            reach[number] = targets.reach(found, ["runs"])
    turns, runs, warnings = _rerun_jobs(reader, targets, wishes, first_day, last_day)
    columns = {f"{part}_{case}": factors[part][:, place] for part in PARTS for place, case in enumerate(CASES)}
    keys = {name: targets.table[name] for name in ("workload_id", "status")}
    return Factors(pa.table(keys | columns | {"turn": turns}), runs, reach, warnings)


def _rerun_jobs(
    reader: Reader, targets: Targets, wishes: dict[int, setups.Change], first_day: date, last_day: date
) -> tuple[np.ndarray, pa.Table, list[str]]:
    """Teams may each have a job of one name and change it differently, so a name takes a turn for each change."""
    turns = np.full(len(targets.rows), -1)
    by_name: dict[str, dict[setups.Change, int]] = defaultdict(dict)
    for place, wish in wishes.items():
        if targets.rows[place]["runs"] and wish != setups.NO_CHANGE:
            own = by_name[targets.rows[place]["job"]]
            turns[place] = own.setdefault(wish, len(own))
    if not by_name:
        return turns, _RUNS.empty_table(), []
    few = tuple(sorted({name.lower() for name in by_name})) if len(by_name) <= _FEW_JOBS else None
    loaded = load_jobs(reader, few) if few else load_jobs(reader)
    jobs = [job for job in loaded if job.service == "glue" and job.cohorts and job.name in by_name]
    refused: Counter[str] = Counter()
    tables = []
    for turn in range(turns.max() + 1):
        asked = {job: list(by_name[job.name])[turn] for job in jobs if turn < len(by_name[job.name])}
        refused.update(reason for job, wish in asked.items() for reason in setups.changed(job.setup, wish)[1])
        found = rerun(reader, asked, first_day, last_day)
        costs = [found[f"{prefix}cost_factor"] for prefix in ("", "low_", "high_")]
        tables.append(pa.table([found["run_no"], np.full(len(found), turn), *costs], schema=_RUNS))
    warnings = [
        f"{reason} That part is left out for {count:,} job{'s' * (count > 1)}." for reason, count in refused.items()
    ]
    return turns, pa.concat_tables(tables), warnings
