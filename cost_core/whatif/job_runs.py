"""Finding the runs of jobs whose size can be changed."""

from collections import defaultdict
from collections.abc import Sequence

import pyarrow as pa

from cost_core import database
from cost_core.ledger.reader import Reader, per_reader

FEW_JOBS = 200  # up to here, reading only the jobs that are named is quicker than reading them all
_JOB_RUNS = """
SELECT run_no, run_id, name, job, service, account, region, cluster, kind, status, started_ms, ended_ms, until_ms,
    first_day, last_day, glue_version, flex, worker_type, workers, max_capacity, execution_seconds, dpu_seconds,
    input_bytes
FROM runs WHERE kind IN ('spark', 'streaming', 'cluster')
"""


def job_cursor(reader: Reader, names: Sequence[str] | None) -> database.Connection:
    """A connection with `job_places`, `job_definitions` and `sized_runs`, for these names in any case, or for all."""
    cursor, key = reader.cursor(), None if names is None else tuple(sorted({name.lower() for name in names}))
    if key and len(key) == 1:
        cursor.register("job_runs", _one_job(reader, key))
    else:
        # The views read the runs several times. A copy is quicker where it is a small part of them all.
        kept = "VIEW" if reader.sees_everything else "TABLE"
        cursor.execute(f"CREATE TEMP {kept} job_runs AS {_runs_of(reader, key)}")
    for table in ("job_places", "job_definitions"):
        made = cursor.sql(database.read_sql(__file__, f"{table}.sql"))
        cursor.register(table, reader.remembered((table, key), made.to_arrow_table))
    return cursor.execute(database.read_sql(__file__, "sized_runs.sql"))


def _runs_of(reader: Reader, names: tuple[str, ...] | None) -> str:
    """Exact spellings let DuckDB skip what it would have to unpack to compare without case."""
    if names is None:
        return _JOB_RUNS
    spellings = _spellings(reader)
    found = [database.literal(job) for name in names for job in spellings.get(name, ())]
    return f"{_JOB_RUNS} AND job IN ({', '.join(found) or 'NULL'})"


@per_reader
def _spellings(reader: Reader) -> dict[str, list[str]]:
    found = defaultdict(list)
    for job in reader.arrow("SELECT DISTINCT job FROM workloads WHERE job NOT NULL")["job"].to_pylist():
        found[job.lower()].append(job)
    return found


def _one_job(reader: Reader, name: tuple[str, ...]) -> pa.Table:
    """A page asks twice, so the last job's runs are kept."""
    last: dict[tuple[str, ...], pa.Table] = reader.remembered(_one_job, dict)
    if (runs := last.get(name)) is None:
        runs = reader.arrow(_runs_of(reader, name))
        last.clear()
        last[name] = runs
    return runs
