"""What a person should know before trusting the ledger's figures."""

from datetime import date

from cost_core import database, wording

FAR_ABOVE = 2  # times the estimate

# One row for each cluster: its name, with its id where others have that name too.
CLUSTER_LABELS = """(
    SELECT cluster, name || if(count(*) OVER (PARTITION BY name) > 1, ' (' || cluster || ')', '') AS label
    FROM store.cluster_lives WHERE name <> ''
)"""
_CLUSTERS = f"""
WITH doubts AS (
    SELECT cluster, day, unnest([
        if(found_by IN ('id', 'tag') AND ec2_micros IS NULL, 'the bill has no EC2 for it', NULL),
        if(found_by IN ('id', 'tag') AND ebs_micros IS NULL, 'the bill has no EBS for it', NULL),
        if(found_by IN ('id', 'tag') AND fee_micros IS NULL, 'the bill has no EMR fee for it', NULL),
        if(found_by = 'tag' AND cost_micros > {FAR_ABOVE} * estimate_micros,
            'the bill for its tag is over {FAR_ABOVE} times its estimate, so other instances may share the tag', NULL),
        if(cost_micros IS NULL, 'it has neither a bill nor priced instances, so its cost is unknown', NULL),
        if(unmatched_micros <> 0, 'YARN data is missing, so that money is unmatched', NULL)
    ]) AS doubt
    FROM {{pools}} WHERE meter = 'cluster' AND day BETWEEN $first_day AND $last_day
)
SELECT doubt, count(DISTINCT cluster) AS clusters, min(coalesce(label, cluster)) AS cluster,
    count(DISTINCT day) AS days, min(day) AS first_day, max(day) AS last_day
FROM doubts LEFT JOIN {CLUSTER_LABELS} USING (cluster)
WHERE doubt IS NOT NULL GROUP BY doubt ORDER BY count(*) DESC, doubt
"""
_APART = (
    "the id is used with different starts, accounts, regions or clusters, so each is charged as a run of its own. "
    "If they are one run, forget the import that is wrong."
)
_MERGED = (
    "copies differ in start, duration or workers, and only the furthest advanced is charged. "
    "If they are different runs, forget this import and give them their own ids or accounts."
)


def about_clusters(con: database.Connection, pools: str, first_day: date, last_day: date) -> list[str]:
    """Bills that lack a part or look too large, and clusters that we cannot see into."""
    found = database.rows(con, _CLUSTERS.format(pools=pools), {"first_day": first_day, "last_day": last_day})
    return [
        f"Cluster {row['cluster'] or 'of a single run'}{_others(row['clusters'] - 1)}: {row['doubt']} "
        f"({_days(row['days'], row['first_day'], row['last_day'])})."
        for row in found
    ]


def after_import(con: database.Connection, import_id: int) -> list[str]:
    this = {"import": import_id}
    span = "SELECT [min(first_day), max(last_day)] FROM store.files WHERE import_id = $import"
    first_day, last_day = database.value(con, span, this)
    if first_day is None:
        return []
    found = about_clusters(con, "store.pools", first_day, last_day) + _shared_ids(con, import_id)
    if orphans := database.value(con, "SELECT count(*) FROM instances WHERE cluster IS NULL"):
        found.append(
            f"{orphans:,} instances belong to no known cluster and are not priced. "
            "Import the cluster's describe-cluster file, or import them with --cluster."
        )
    unknown = "SELECT sum(runs) FROM store.charges WHERE unknown = 1 AND day BETWEEN ? AND ?"
    if runs := database.value(con, unknown, [first_day, last_day]):
        found.append(f"{runs:,} runs lack a price or a usage figure. Their cost shows as unknown, not as $0.")
    if days := database.value(con, "SELECT count(DISTINCT day) FROM several_accounts WHERE side = 'runs'"):
        found.append(
            f"On {days:,} days, runs that state no account have a job name that is billed in several. They are set "
            "against the dearest. Import them again with --account."
        )
    pruned = database.value(con, "SELECT pruned_before FROM store.meta")
    if pruned and first_day < pruned:
        found.append(f"Days before {wording.day(pruned)} were pruned. Their totals stand, whatever this import has.")
    return found


def _shared_ids(con: database.Connection, import_id: int) -> list[str]:
    return [
        f"Run {', '.join(row['names'])}{_others(row['ids'] - len(row['names']))}: "
        + (_MERGED if row["merged"] else _APART)
        for row in database.rows(con, database.read_sql(__file__, "shared_ids.sql"), {"import": import_id})
    ]


def _days(count: int, first: date, last: date) -> str:
    return f"{count:,} days, " * (count > 1) + wording.period(first, last)


def _others(count: int) -> str:
    return f" and {count:,} more" if count > 0 else ""
