-- One row for each job: the metrics of its latest successful run that has any which tell of demand.
-- Points for all of a job's runs (CloudWatch's `ALL`) belong to a run that was the only one going on at the time.
WITH points AS NOT MATERIALIZED (
    SELECT * FROM metrics WHERE name IN ('needed_executors', 'worker_utilization', 'active_executors')
),
whole_job_runs AS (
    SELECT *, coalesce(max(until_ms) OVER earlier <= started_ms, true)
        AND coalesce(lead(started_ms) OVER in_order >= until_ms, true) AS alone
    FROM sized_runs WHERE name IN (SELECT job_name FROM points WHERE run_id IS NULL)
    WINDOW in_order AS (PARTITION BY name ORDER BY started_ms),
        earlier AS (PARTITION BY name ORDER BY started_ms ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
),
run_points AS NOT MATERIALIZED (
    SELECT run_id, name, at_ms, value FROM points WHERE run_id NOT NULL
    UNION ALL
    SELECT run.run_id, point.name, at_ms, value FROM (FROM points WHERE run_id IS NULL) AS point
    ASOF JOIN whole_job_runs AS run ON run.name = point.job_name AND point.at_ms >= run.started_ms
    WHERE alone AND at_ms <= until_ms
),
chosen AS (
    SELECT job_no, run_id, kind, worker_type, workers, seconds FROM sized_runs
    WHERE succeeded AND kind = 'spark'
        AND run_id IN (SELECT run_id FROM run_points WHERE name <> 'active_executors' AND value > 0)
    QUALIFY row_number() OVER (PARTITION BY job_no ORDER BY started_ms DESC, run_id) = 1
),
series AS (
    SELECT
        run_id,
        list(value ORDER BY at_ms) FILTER (name = 'needed_executors') AS needed,
        list(value ORDER BY at_ms) FILTER (name = 'worker_utilization') AS utilization,
        max(value) FILTER (name = 'active_executors') AS most_active,
        (max(at_ms) FILTER (name = 'needed_executors') - min(at_ms) FILTER (name = 'needed_executors')) / 1000
            / nullif(len(needed) - 1, 0) AS step_seconds
    FROM (SELECT run_id, name, at_ms, max(value) AS value FROM run_points SEMI JOIN chosen USING (run_id) GROUP BY ALL)
    GROUP BY run_id
)
SELECT * FROM chosen JOIN series USING (run_id)
