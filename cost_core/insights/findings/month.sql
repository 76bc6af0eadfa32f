-- The last 30 days of the ledger, arranged for findings.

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

-- One row for each subject, run, workload and team. Money with no run has run 0.
CREATE TEMP TABLE month_charges AS
WITH charged AS (
    SELECT workload_id, team, day, run_no, used_micros + unmatched_micros AS own_micros, idle_micros
    FROM ledger WHERE day BETWEEN $first_day AND $last_day
),
parted AS (
    SELECT workload_id, team, false AS idle, coalesce(run_no, 0) AS run_no, sum(own_micros)::BIGINT AS micros,
        min(day) AS first_day, max(day) AS last_day
    FROM charged WHERE own_micros <> 0 GROUP BY ALL
    UNION ALL
    SELECT workload_id, team, true, 0, sum(idle_micros)::BIGINT, min(day), max(day)
    FROM charged WHERE idle_micros <> 0 GROUP BY ALL
)
SELECT subject_no, cluster, parted.* FROM parted JOIN month_places USING (workload_id, idle);

-- One row for each subject and run, and for its money with no run on each cluster.
CREATE TEMP TABLE month_rows AS
SELECT charge.*, started_ms, attempt, input_bytes,
    if(run.run_no IS NULL, NULL, coalesce(status, 'succeeded')) AS status,
    coalesce(execution_seconds, (until_ms - started_ms) / 1000) AS seconds,
    hash(upper(worker_type), workers, max_capacity, glue_version, coalesce(flex, false)) AS setup
FROM (SELECT subject_no, run_no, cluster, sum(micros)::BIGINT AS micros FROM month_charges GROUP BY ALL) AS charge
LEFT JOIN (
    -- The numbers come from the reader's own ledger, so these are runs that it may see.
    FROM store.runs WHERE last_day >= $first_day
) AS run USING (run_no);
