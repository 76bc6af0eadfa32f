"""EMR on EC2 clusters as wholes: how much of each was used, and what it was made of.

These figures come from the pools, so no idle policy or ownership rule changes them.
"""

from datetime import date

from cost_core.ledger import notices
from cost_core.ledger.reader import Reader, per_reader
from cost_core.report_table import Table

# With no known capacity there is no idle figure, which is not the same as none being idle.
_SUMS = """
    sum(used_micros)::BIGINT AS used_micros,
    if(count(capacity) > 0 AND count(held) > 0 OR sum(idle_micros) <> 0, sum(idle_micros), NULL)::BIGINT AS idle_micros,
    sum(unmatched_micros)::BIGINT AS unmatched_micros, sum(cost_micros)::BIGINT AS cost_micros,
    sum(if(billed, 0, cost_micros))::BIGINT AS estimated_micros
"""
_MEASURES = ("used_micros", "idle_micros", "unmatched_micros", "cost_micros", "estimated_micros", "idle_share")
_WITHIN = "day BETWEEN $first AND $last AND cluster = coalesce($cluster, cluster)"
_USE = """
SELECT *, idle_micros / nullif(cost_micros, 0) AS idle_share FROM (
    SELECT {keys}, {sums}
    FROM (FROM pools WHERE meter = 'cluster' AND {within})
    LEFT JOIN (SELECT cluster, name FROM clusters) USING (cluster)
    GROUP BY ALL
) ORDER BY {order} LIMIT $limit
"""
_INSTANCE_COLUMNS = ("role", "market", "instance_type", "instance_hours", "estimate_micros")
_INSTANCES = f"""
SELECT role, market, instance_type, sum(hours) AS instance_hours,
    if(count(micros) = count(*), sum(micros), NULL)::BIGINT AS estimate_micros
FROM (SELECT *, ec2_micros + fee_micros + ebs_micros AS micros FROM node_days WHERE {_WITHIN})
GROUP BY ALL ORDER BY instance_hours DESC, role, market, instance_type
"""


def total(reader: Reader, first: date, last: date, cluster: str | None = None) -> dict:
    """One cluster's sums, or those of all, with how many there are."""
    keys = "count(DISTINCT cluster) AS clusters, min(name) AS name"
    return _use(reader, keys, "clusters", first, last, cluster)[0]


def by_cluster(reader: Reader, first: date, last: date, limit: int | None = None) -> Table:
    rows = _use(reader, "cluster, name", "cost_micros DESC NULLS LAST, cluster", first, last, None, limit)
    return Table(("cluster", "name", *_MEASURES), rows)


def parts_by_day(reader: Reader, first: date, last: date, cluster: str | None = None) -> Table:
    """A row for each day, basis and part: Used, Idle or Unmatched."""
    rows = [
        {"day": row["day"], "part": part, "cost_micros": micros, "estimated_micros": 0 if row["billed"] else micros}
        for row in _use(reader, "day, billed", "day", first, last, cluster)
        for part in ("Used", "Idle", "Unmatched")
        if (micros := row[f"{part.lower()}_micros"])
    ]
    return Table(("day", "part", "cost_micros", "estimated_micros"), rows)


def instances(reader: Reader, first: date, last: date, cluster: str | None = None) -> Table:
    """Hours by role, market and type, with their price-book cost. A bill does not tell roles apart."""
    return Table(_INSTANCE_COLUMNS, reader.rows(_INSTANCES, {"first": first, "last": last, "cluster": cluster}))


@per_reader
def warnings(reader: Reader, first: date, last: date, cluster: str | None = None) -> list[str]:
    cursor = reader.cursor()
    cursor.execute("SET VARIABLE wanted = ?", [cluster])
    pools = "(FROM pools WHERE getvariable('wanted') IS NULL OR cluster = getvariable('wanted')::VARCHAR)"
    return notices.about_clusters(cursor, pools, first, last)


def _use(
    reader: Reader, keys: str, order: str, first: date, last: date, cluster: str | None, limit: int | None = None
) -> list[dict]:
    sql = _USE.format(keys=keys, sums=_SUMS, within=_WITHIN, order=order)
    return reader.rows(sql, {"first": first, "last": last, "cluster": cluster, "limit": limit})
