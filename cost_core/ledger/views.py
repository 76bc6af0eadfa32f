"""The SQL views that a reader offers, already cut down to the teams that it may see.

`ledger` has one row for each charge and owning team:

    day, month ('2026-04'), basis, status, run_no (null for money with no run), pool_id, workload_id, team, reason,
    team_percent, service, kind, account, region, cluster, cluster_name, resource, job, queue, user, workflow, own_tags,
    parent_tags, name_parts, quantity, rate_usd, assumed, runs (1 for each run), team_runs (1 for each run and team),
    run_part, seconds, capacity, unknown, used_micros, idle_micros, unmatched_micros, cost_micros

The others are in `_OTHERS`; `store/schema.sql`, `sql/clusters.sql` and `cost_core.records` have their columns.
"""

from dataclasses import dataclass

from cost_core import database
from cost_core.ledger.ownership import IDLE
from cost_core.settings.ledger import IdlePolicy, Weight

_MINE = "IN (SELECT resource FROM workloads)"
_ON_MY_CLUSTERS = "cluster IN (SELECT cluster FROM workloads)"
# For each view: its source, and the rows that members of some teams may see.
_OTHERS = {
    "runs": ("store.runs", "run_no IN (SELECT run_no FROM ledger)"),
    "clusters": ("store.cluster_lives", _ON_MY_CLUSTERS),
    "cluster_days": ("store.cluster_days", _ON_MY_CLUSTERS),
    "nodes": ("store.nodes", _ON_MY_CLUSTERS),
    "node_days": ("store.node_days", _ON_MY_CLUSTERS),
    "steps": ("main.latest_steps", "false"),
    "applications": ("main.latest_applications", "application IN (SELECT cluster FROM workloads)"),
    "glue_jobs": ("main.latest_glue_jobs", f"'job/' || name {_MINE}"),
    "triggers": ("main.latest_triggers", "name IN (SELECT trigger FROM runs)"),
    "metrics": (
        "store.metrics",
        f"if(run_id IS NULL, 'job/' || job_name {_MINE}, run_id IN (SELECT run_id FROM runs))",
    ),
    "event_logs": ("store.event_logs", "run_id IN (SELECT run_id FROM runs)"),
    "bill_days": ("store.bill_days", "false"),
    "imports": ("store.imports", "false"),
    "files": ("store.files", "false"),
}
_AMOUNTS = ("used_micros", "idle_micros", "unmatched_micros")


@dataclass(frozen=True)
class Scope:
    weight: Weight
    idle: IdlePolicy
    teams: tuple[str, ...] | None = None  # by `team_key`; None is all of them

    @property
    def team_test(self) -> str:
        if self.teams is None:
            return "true"
        keys = ", ".join(map(database.literal, self.teams)) or "NULL"
        return f"team IN (SELECT team FROM main.teams WHERE key IN ({keys}))"


def ledger_views(schema: str, scope: Scope, all_plain: bool) -> str:
    """Statements that create `owners`, `workloads` and `ledger`."""
    suffix, spread = _suffix(scope), scope.idle == "spread"
    apart = "kind = 'idle'" if scope.idle == "separate" else "false"
    # An application may have a figure for only one weight. The stored count is for memory.
    unknown = "if((used_micros IS NULL) = (used_micros_vcore IS NULL), unknown, (used_micros_vcore IS NULL)::INTEGER)"
    unknown = unknown if suffix else "unknown"
    charges = f"""(
        SELECT day, workload_id, pool_id, run_no, status, billed, runs, quantity{suffix} AS quantity, rate_usd, assumed,
            run_part, seconds, capacity, {unknown} AS unknown, used_micros{suffix} AS used_micros,
            unmatched_micros + 0 * used_micros{suffix} AS unmatched_micros,
            idle_micros{suffix}{"" if spread else " * (run_no IS NULL)::INTEGER"} AS idle_micros
        FROM store.charges {"WHERE NOT mirror" if spread else ""}
    ) AS charge"""
    whole = f"""
        SELECT charge.*, runs AS team_runs, 100::DOUBLE AS team_percent, owner.* EXCLUDE (workload_id)
        FROM {charges}
        JOIN (SELECT * EXCLUDE (first_day, last_day, below, upto, plain) FROM owners WHERE plain) AS owner
            USING (workload_id)
    """
    # Each charge is split by itself, so that every slice adds up to the ones above it.
    shares = ", ".join(
        f"round({amount} * (upto / 100))::BIGINT - round({amount} * (below / 100))::BIGINT AS {amount}"
        for amount in _AMOUNTS
    )
    in_parts = f"""
        UNION ALL
        SELECT charge.* REPLACE ({shares}, if(below = 0, runs, 0) AS runs), runs, upto - below,
            owner.* EXCLUDE (workload_id, first_day, last_day, below, upto, plain)
        FROM {charges} JOIN owners AS owner USING (workload_id)
        WHERE NOT plain AND day BETWEEN first_day AND last_day
    """
    return f"""
        CREATE SCHEMA {schema}; USE memory.{schema};
        CREATE VIEW owners AS SELECT * FROM (
            SELECT * REPLACE (
                if({apart}, '{IDLE}', team) AS team, if({apart}, 'The idle policy is separate', reason) AS reason
            )
            FROM main.owners JOIN main.workloads USING (workload_id)
        ) WHERE {scope.team_test};
        CREATE VIEW ledger AS
        SELECT *, used_micros + idle_micros + unmatched_micros AS cost_micros, strftime(day, '%Y-%m') AS month,
            if(billed, 'billed', 'estimated') AS basis
        FROM ({whole} {"" if all_plain else in_parts});
    """


def other_views(scope: Scope) -> str:
    """Statements that create the remaining views, in the schema that is in use."""
    paired = ("used_micros", "idle_micros", "weight", "held", "capacity")
    chosen = ", ".join(f"{name}{_suffix(scope)} AS {name}" for name in paired)
    pools = f"(SELECT * EXCLUDE ({', '.join(f'{name}_vcore' for name in paired)}) REPLACE ({chosen}) FROM store.pools)"
    # A failure names the jobs and clusters that it was met at, whichever team owns them.
    withheld = "(SELECT * REPLACE (if(problem IS NULL, NULL, 'An administrator can see why.') AS problem) FROM {})"
    views = {
        "source_status": (
            ("{}" if scope.teams is None else withheld).format("store.source_status"),
            "account IS NULL OR account IN (SELECT account FROM workloads)",
        ),
        "workloads": ("main.workloads", "workload_id IN (SELECT workload_id FROM owners)"),
        "pools": (pools, f"resource {_MINE}"),
        "pools_by_id": (pools, "true"),  # only for ids taken from the reader's own `ledger`
    }
    return ";".join(
        f"CREATE VIEW {name} AS SELECT * FROM {source} WHERE {'true' if scope.teams is None else mine}"
        for name, (source, mine) in (views | _OTHERS).items()
    )


def _suffix(scope: Scope) -> str:
    return "_vcore" if scope.weight == "vcore" else ""
