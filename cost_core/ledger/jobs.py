"""Jobs and workflows: their cost and failures, one job's history, and a run's CloudWatch metrics."""

from dataclasses import dataclass

from cost_core import database
from cost_core.database import Row
from cost_core.ledger.explain import explain_run
from cost_core.ledger.reader import Reader, per_reader
from cost_core.ledger.selection import Selection
from cost_core.report_table import Table

FAILED = ("failed", "timeout")
METRIC_POINTS = 240

_DAY_COLUMNS = ("day", "runs", "failed", "median_seconds", "fastest_seconds", "slowest_seconds", "size", "size_unit")
_METRICS = """
WITH points AS (
    SELECT name, at_ms, max(value) AS value FROM store.metrics
    WHERE run_id = $run AND coalesce(job_name, $name) = $name GROUP BY ALL
)
SELECT name, min(at_ms) AS at_ms, avg(value) AS value
FROM (SELECT *, ntile($points) OVER (PARTITION BY name ORDER BY at_ms) AS stretch FROM points)
GROUP BY name, stretch ORDER BY name, stretch
"""


@dataclass(frozen=True)
class History:
    days: Table
    median_seconds: float | None  # of all successful runs


@per_reader
def with_failures(
    reader: Reader, dimension: str, selection: Selection, limit: int | None = None, containing: str = ""
) -> Table:
    """The dearest jobs or workflows, with the runs that failed or timed out and what those cost."""
    found = reader.slice((dimension,), selection, None if containing else limit)
    rows = [row for row in found.rows if containing.casefold() in (row[dimension] or "").casefold()][:limit]
    failing = selection.where("status", FAILED)
    if limit:
        failing = failing.where(dimension, [row[dimension] for row in rows])
    failures = {row[dimension]: row for row in reader.slice((dimension,), failing).rows} if rows else {}
    none = {"runs": 0, "cost_micros": 0}
    paired = [(row, failures.get(row[dimension], none)) for row in rows]
    return Table(
        (*found.columns, "failed_runs", "failed_micros"),
        [row | {"failed_runs": failed["runs"], "failed_micros": failed["cost_micros"]} for row, failed in paired],
    )


@per_reader
def history(reader: Reader, job: str, selection: Selection) -> History:
    where, values = reader.where(selection.where("job", job))
    sql = database.read_sql(__file__, "job_days.sql").replace("{where}", where)
    period = {"first_day": selection.first_day, "last_day": selection.last_day}
    *days, whole = reader.rows(sql, values | period | {"job": job})
    return History(Table(_DAY_COLUMNS, days), whole["median_seconds"])


def run_metrics(reader: Reader, run_no: int) -> dict[str, list[Row]]:
    """Each metric's points, averaged down to `METRIC_POINTS`. One that is absent is unknown, not zero."""
    series: dict[str, list[Row]] = {}
    if visible := explain_run(reader, run_no):
        values = {"run": visible.run["run_id"], "name": visible.run["name"], "points": METRIC_POINTS}
        for point in reader.rows(_METRICS, values):
            series.setdefault(point["name"], []).append(point)
    return series
