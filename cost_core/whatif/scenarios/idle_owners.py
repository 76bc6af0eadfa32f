"""Who would pay for idle money that the ledger does not have yet."""

from contextlib import closing

from cost_core import database
from cost_core.ledger import ownership
from cost_core.ledger.reader import Reader
from cost_core.whatif.job_names import jobs_of

# A pool's idle money has the tags and the name of its cluster or application, as in the ledger's `charges.sql`.
_IDLE_WORKLOADS = """
SELECT DISTINCT ON (pool_id)
    pool_id AS workload_id, 0 AS fingerprint, day, ledger.service, 'idle' AS kind, ledger.account, ledger.region,
    cluster, resource, coalesce(cluster_name, applications.name, cluster) AS job, NULL::VARCHAR AS queue,
    NULL::VARCHAR AS "user", NULL::VARCHAR AS workflow, parent_tags AS own_tags, parent_tags, cluster_name AS name
FROM ledger LEFT JOIN applications ON application = cluster
WHERE pool_id IN (SELECT unnest($pools::BIGINT[])) AND run_no IS NOT NULL
"""
_STORE = """
CREATE SCHEMA store;
CREATE TABLE store.workloads AS SELECT * EXCLUDE (name) FROM idle;
CREATE TABLE store.cluster_lives AS SELECT DISTINCT cluster, name FROM idle;
"""
_SHARES = """
SELECT workload_id, team, (upto - below) / 100 FROM owners JOIN workloads USING (workload_id)
WHERE day BETWEEN first_day AND last_day
"""


def idle_owners(reader: Reader, pool_ids: list[int]) -> list[tuple[int, str, float]]:
    """Each pool with the teams that the reader may see and their shares, by the ledger's own ownership rules."""
    if not pool_ids or reader.idle == "separate":
        return [(pool_id, ownership.IDLE, 1.0) for pool_id in pool_ids if reader.sees(ownership.IDLE)]
    idle = reader.arrow(_IDLE_WORKLOADS, {"pools": pool_ids})
    idle = idle.set_column(idle.column_names.index("job"), "job", jobs_of(idle["job"])["job"])
    with closing(database.connect()) as con:
        con.register("idle", idle).execute(_STORE)
        ownership.create_tables(con, reader.settings)
        found = con.execute(_SHARES).fetchall()
    spellings = {ownership.team_key(team): team for team in reader.teams()}
    return [
        (pool, spellings.get(ownership.team_key(team), team), share) for pool, team, share in found if reader.sees(team)
    ]
