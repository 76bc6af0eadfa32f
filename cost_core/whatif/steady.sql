-- Views over the Glue runs whose time does not follow their size: those of streaming and Python shell jobs.

CREATE TEMP TABLE streams AS
SELECT DISTINCT job, account, region FROM runs
WHERE service = 'glue' AND (kind = 'streaming' OR upper(worker_type) = 'G.025X')
UNION
SELECT job, account, region FROM workloads WHERE service = 'glue' AND kind = 'streaming';

-- One row for each run. A Python shell job's `workers` is 1, and its `worker_type` tells its two sizes apart.
CREATE TEMP VIEW steady_runs AS
SELECT * FROM (
    SELECT
        run_no, run_id, name, job, account, region, status, started_ms, until_ms, first_day, last_day, dpu_seconds,
        kind = 'python-shell' AS is_shell, if(is_shell, NULL, glue_version) AS glue_version,
        CASE
            WHEN is_shell THEN if(coalesce(max_capacity, 0) >= 1, 'G.1X', 'sixteenth')
            ELSE coalesce(worker_type, if(max_capacity NOT NULL, 'Standard', NULL))
        END AS machine,
        CASE WHEN is_shell THEN 1 WHEN worker_type IS NULL THEN round(max_capacity)::BIGINT ELSE workers END AS size,
        coalesce(execution_seconds, (until_ms - started_ms) / 1000) AS seconds
    FROM runs AS run
    WHERE service = 'glue' AND (kind = 'python-shell' OR kind IN ('spark', 'streaming') AND EXISTS (
        FROM streams WHERE streams.job = run.job AND coalesce(streams.account = run.account, true)
            AND coalesce(streams.region = run.region, true)
    ))
)
WHERE machine NOT NULL AND (is_shell OR size > 1);
