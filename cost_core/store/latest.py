"""Views that give one row for each thing that was seen several times."""

from cost_core import database
from cost_core.records import Application, Cluster, GlueJob, Instance, NodeGroup, Record, Step, Trigger
from cost_core.records.columns import columns

_KEYS: dict[type[Record], tuple[str, ...]] = {
    Cluster: ("cluster",),
    NodeGroup: ("group_id", "instance_type", "cluster"),
    Instance: ("instance_id", "created_ms"),
    Step: ("cluster", "step_id"),
    GlueJob: ("name", "account", "region"),
    Trigger: ("name", "account", "region"),
    Application: ("application",),
}


def create_views(con: database.Connection) -> None:
    """Create `main.latest_TABLE` for each. Every column has the latest value that any snapshot gave it."""
    con.execute(";".join(_view(record_type, key) for record_type, key in _KEYS.items()))


def _view(record_type: type[Record], key: tuple[str, ...]) -> str:
    names = [column.name for column in columns(record_type)]
    others = [name for name in names if name not in key]
    ended = "ended_ms IS NOT NULL" if "ended_ms" in names else "true"
    # The hash settles ties by content, so that the order of imports does not.
    values = ", ".join(f"arg_max(seen.{name}, rank) AS {name}" for name in others)
    return f"""
        CREATE OR REPLACE VIEW main.latest_{record_type.table} AS
        SELECT {", ".join(key)}, {values}
        FROM (
            SELECT *,
                (({ended})::INT::HUGEINT << 110) + (observed_ms::HUGEINT << 64) + hash({", ".join(others)}) AS rank
            FROM store.{record_type.table}
        ) AS seen
        GROUP BY {", ".join(key)}
    """
