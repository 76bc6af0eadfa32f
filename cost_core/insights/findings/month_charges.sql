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
