-- One row for each job in one period: its money, and the runs, seconds and capacity behind the used part.
-- A run counts by the selected teams' share of it, and by the part of its time that lies in the period.
WITH charged AS (
    SELECT
        workload_id, team, run_no, max(team_percent) / 100 AS share, sum(team_runs) AS started,
        sum(quantity) AS quantity,
        sum(used_micros)::BIGINT AS used, sum(idle_micros)::BIGINT AS idle, sum(unmatched_micros)::BIGINT AS unmatched
    FROM ledger WHERE {where} AND cost_micros IS NOT NULL
    GROUP BY ALL
),
-- Only runs of the reader's own ledger are joined, so these are runs that it may see.
timed AS (
    SELECT
        run_no, until_ms - started_ms > 86400000 AS long_lived,
        coalesce((least(until_ms, $to_ms) - greatest(started_ms, $from_ms)) / nullif(until_ms - started_ms, 0), 1)
            AS part,
        -- Nothing that is billed by the second is billed for less than a minute.
        greatest(coalesce(execution_seconds, (until_ms - started_ms) / 1000), if(kind = 'yarn', 0, 60)) AS seconds,
        CASE kind
            WHEN 'yarn' THEN if($by_vcore, coalesce(vcore_seconds, memory_mb_seconds),
                coalesce(memory_mb_seconds, vcore_seconds))
            WHEN 'cluster' THEN (workers + 1) * seconds
            -- Memory and storage count as vCPUs by the ratio of their list prices.
            WHEN 'serverless' THEN vcpu_hours + 0.11 * memory_gb_hours + 0.0021 * coalesce(storage_gb_hours, 0)
        END AS capacity
    FROM store.runs WHERE first_day <= $last_day AND last_day >= $first_day
),
by_workload AS (
    SELECT
        workload_id, team, bool_or(run_no IS NOT NULL) AS ran, bool_or(run_no = 0) AS pruned,
        sum(share * CASE WHEN run_no = 0 THEN started WHEN long_lived THEN 1 ELSE part END) AS runs,
        sum(share * part * seconds) AS seconds, sum(share * part * capacity) AS capacity,
        sum(share * quantity) FILTER (run_no > 0) AS dpu_hours, sum(used) AS used, sum(idle) AS idle,
        sum(unmatched) AS unmatched
    FROM charged LEFT JOIN timed USING (run_no) GROUP BY ALL
)
SELECT
    service, job, arg_max(team, (used + idle + unmatched, team)) AS team, bool_or(ran) AS ran,
    coalesce(bool_or(pruned), false) AS pruned, sum(runs) AS runs, sum(seconds) AS seconds,
    -- EKS reports no usage, so what a run's time does not explain is taken to be its size.
    sum(CASE service WHEN 'glue' THEN dpu_hours WHEN 'emr-eks' THEN used ELSE capacity END) AS capacity,
    sum(used)::BIGINT AS used, sum(idle)::BIGINT AS idle, sum(unmatched)::BIGINT AS unmatched
FROM by_workload JOIN (SELECT workload_id, service, job FROM workloads) USING (workload_id)
GROUP BY service, job
