-- One row for each job: the metrics of its latest successful run that has any which tell of demand.
WITH measured AS (
    SELECT run_id FROM metrics WHERE name IN ('needed_executors', 'worker_utilization') GROUP BY run_id
    HAVING max(value) > 0
),
chosen AS (
    SELECT job_no, run_id, kind, worker_type, workers, seconds FROM sized_runs SEMI JOIN measured USING (run_id)
    WHERE succeeded AND kind = 'spark'
    QUALIFY row_number() OVER (PARTITION BY job_no ORDER BY started_ms DESC, run_id) = 1
),
points AS (
    SELECT run_id, name, at_ms, max(value) AS value FROM metrics SEMI JOIN chosen USING (run_id)
    WHERE name IN ('needed_executors', 'worker_utilization', 'active_executors') GROUP BY ALL
),
series AS (
    SELECT
        run_id,
        list(value ORDER BY at_ms) FILTER (name = 'needed_executors') AS needed,
        list(value ORDER BY at_ms) FILTER (name = 'worker_utilization') AS utilization,
        max(value) FILTER (name = 'active_executors') AS most_active,
        (max(at_ms) FILTER (name = 'needed_executors') - min(at_ms) FILTER (name = 'needed_executors')) / 1000
            / nullif(len(needed) - 1, 0) AS step_seconds
    FROM points GROUP BY run_id
)
SELECT * FROM chosen JOIN series USING (run_id)
