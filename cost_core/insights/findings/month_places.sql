-- One row for each workload and each kind of money (its own, and idle), with the subject that it belongs to.
-- A blank account takes the job's only one.
CREATE TEMP TABLE month_places AS
WITH both_kinds AS (
    SELECT workload_id, idle, service, cluster, resource, own_tags, region, if(idle, 'idle', kind) AS kind,
        if(idle, cluster, job) AS job,
        if(min(account) OVER same = max(account) OVER same, max(account) OVER same, account) AS account
    FROM workloads, (VALUES (false), (true)) AS money(idle)
    WHERE NOT idle OR cluster IS NOT NULL
    WINDOW same AS (PARTITION BY service, job)
)
SELECT *, dense_rank() OVER (
    ORDER BY service, kind, job, account, region, if(kind IN ('dev-endpoint', 'crawler'), resource, NULL)
)::INTEGER AS subject_no
FROM both_kinds;
