"""What changes to jobs and resources multiply their usage by. Every factor comes as expected, low and high."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache

import numpy as np
import pyarrow as pa

from cost_core.errors import InputError
from cost_core.ledger.reader import Reader
from cost_core.whatif import setups, steady
from cost_core.whatif.job_runs import FEW_JOBS
from cost_core.whatif.jobs import Job, load_jobs
from cost_core.whatif.reruns import rerun
from cost_core.whatif.scenarios.changes import Change, GlueChange, UsageChange
from cost_core.whatif.scenarios.targets import Reach, Targets

CASES = ("expected", "low", "high")
PARTS = ("runs", "unmatched", "idle")
MOST_STACKED = 10_000

_FIELDS = ("jobs", "teams", "services", "kinds", "clusters", "resources", "statuses")
_RUNS = pa.schema({"run_no": pa.int64(), "turn": pa.int64()} | dict.fromkeys(CASES, pa.float64()))
_MEMORY_SIZES = re.compile(r" from [\d,]+ to [\d,]+ GB")
_GLUE_SPARK = {"services": ["glue"], "kinds": ["spark", "streaming"]}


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
            found = targets.find({"jobs": change.jobs, "teams": change.teams, **_GLUE_SPARK})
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
    few = tuple(sorted({name.lower() for name in by_name})) if len(by_name) <= FEW_JOBS else None
    loaded = load_jobs(reader, few) if few else load_jobs(reader)
    jobs = [job for job in loaded if job.service == "glue" and job.cohorts and job.name in by_name]
    streams = [job for job in steady.steady_jobs(reader, few) if job.streams and job.name in by_name]
    refused: Counter[str] = Counter()
    doubts: dict[str, list[str]] = defaultdict(list)
    tables = []
    for turn in range(turns.max() + 1):
        asked = {job: list(by_name[job.name])[turn] for job in (*jobs, *streams) if turn < len(by_name[job.name])}
        for job, wish in asked.items():
            after, reasons = setups.changed(job.setup, wish)
            refused.update(reasons)
            for line in _doubts(job, after):
                doubts[line].append(job.name)
        flowing = {job.name: asked.pop(job) for job in streams if job in asked}
        found = rerun(reader, asked, first_day, last_day)
        if flowing:
            run_nos, *factors = steady.rerun_streams(reader, flowing, first_day, last_day)
            known = [pa.array(each, from_pandas=True) for each in factors]
            tables.append(pa.table([run_nos, np.full(len(run_nos), turn), *known], schema=_RUNS))
            found = found.filter(~np.isin(found["run_no"], run_nos))
        costs = [found[f"{prefix}cost_factor"] for prefix in ("", "low_", "high_")]
        tables.append(pa.table([found["run_no"], np.full(len(found), turn), *costs], schema=_RUNS))
    warnings = [
        f"{reason} That part is left out for {count:,} job{'s' * (count > 1)}." for reason, count in refused.items()
    ]
    return turns, pa.concat_tables(tables), [*warnings, *for_all(doubts)]


def _doubts(job: Job, after: setups.Setup) -> list[str]:
    """With no figures of the job's own, so that many jobs share a line."""
    lines = [_MEMORY_SIZES.sub("", line) for line in setups.cautions(job.setup, after)]
    if after.kind == steady.STREAMING and after.vcpu < job.setup.vcpu:
        lines.append("A smaller stream may fall behind its source.")
    if after.auto_scaling > job.setup.auto_scaling and not job.curve:
        lines.append("Nothing says what auto scaling would hold, so it is priced at the full size.")
    return lines


def for_all(names: Mapping[str, Sequence[str]]) -> list[str]:
    """One line for each doubt, however many jobs or clusters share it."""
    return [f"{first}{f' and {len(rest):,} more' * bool(rest)}: {line}" for line, (first, *rest) in names.items()]
