"""The runs behind a slice, and its money that belongs to no run."""

from cost_core import times
from cost_core.ledger.reader import Reader, per_reader
from cost_core.ledger.selection import Selection
from cost_core.report_table import Table

_RUN_COLUMNS = (
    *(
        "run_no",
        "run",
        "job",
        "service",
        "cluster",
        "started_at",
        "runtime_seconds",
        "status",
        "workers",
        "worker_type",
    ),
    *("team", "basis", "used_micros", "idle_micros", "cost_micros"),
)
_CHARGED = """
SELECT run_no, string_agg(DISTINCT team, ', ' ORDER BY team) AS team, min(day) AS first_day, max(day) AS last_day,
    CASE WHEN bool_and(billed) THEN 'billed' WHEN bool_or(billed) THEN 'partly estimated' ELSE 'estimated' END AS basis,
    sum(used_micros)::BIGINT AS used_micros,
    sum(idle_micros)::BIGINT AS idle_micros, sum(cost_micros)::BIGINT AS cost_micros
FROM ledger WHERE {where} AND run_no IN (
    SELECT run_no FROM ledger WHERE {where} AND run_no > 0
    GROUP BY ALL ORDER BY {order} DESC NULLS LAST, run_no DESC LIMIT $limit
)
GROUP BY ALL ORDER BY {order} DESC NULLS LAST, run_no DESC
"""
# The numbers come from the reader's own ledger, so these are runs that it may see.
_DESCRIBED = """
SELECT run_no, run_id AS run, job, service, cluster, started_ms, status, workers, worker_type,
    coalesce(execution_seconds, (until_ms - started_ms) / 1000) AS runtime_seconds
FROM store.runs WHERE run_no IN (SELECT unnest($runs::BIGINT[]))
"""
_REST_COLUMNS = ("day", "job", "service", "cluster", "why", "team", "reason", "basis", "cost_micros")
_REST = """
SELECT day, job, service, cluster, CASE
        WHEN kind = 'idle' THEN 'Idle: capacity that was paid for and that no run held'
        WHEN cost_micros IS NULL THEN 'Unknown: the cluster has neither a bill nor priced instances'
        WHEN kind = 'cluster' THEN 'Unmatched: no YARN data says who ran'
        ELSE 'Unmatched: on the bill, and no collected run explains it'
    END AS why, team, reason, basis, cost_micros
FROM ledger WHERE {where} AND run_no IS NULL ORDER BY cost_micros DESC NULLS LAST, day, job LIMIT $limit
"""


@per_reader
def list_runs(reader: Reader, selection: Selection, limit: int = 500, *, latest: bool = False) -> Table:
    """The dearest runs of a selection, or the latest, each with its cost within it."""
    where, values = reader.where(selection)
    sql = _CHARGED.format(where=where, order="max(day)" if latest else "sum(ledger.cost_micros)")
    charged = reader.rows(sql, values | {"limit": limit})
    described = {row["run_no"]: row for row in reader.rows(_DESCRIBED, {"runs": [row["run_no"] for row in charged]})}
    rows = [row | described[row["run_no"]] for row in charged]
    if latest:
        rows.sort(key=lambda row: -row["started_ms"])
    dated = [row | {"started_at": times.from_ms(row["started_ms"])} for row in rows]
    return Table(_RUN_COLUMNS, [{name: row[name] for name in _RUN_COLUMNS} for row in dated])


def list_rest(reader: Reader, selection: Selection, limit: int = 500) -> Table:
    """The largest idle and unmatched charges of a selection that no run carries."""
    where, values = reader.where(selection)
    return Table(_REST_COLUMNS, reader.rows(_REST.format(where=where), values | {"limit": limit}))
