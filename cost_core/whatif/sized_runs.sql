-- One row for each run whose size can be changed: of a Glue Spark job, or of an EMR job on a cluster of its own.
-- `MaxCapacity` with no workers is that many Standard workers.
CREATE TEMP VIEW sized_runs AS
SELECT * FROM (
    SELECT
        job_no, run_no, run_id, name, cluster, kind, started_ms, until_ms, first_day, last_day, glue_version,
        dpu_seconds, input_bytes, coalesce(flex, false) AS flex,
        coalesce(worker_type, if(kind = 'spark' AND max_capacity NOT NULL, 'Standard', NULL)) AS worker_type,
        if(worker_type IS NULL, round(max_capacity)::BIGINT, workers) AS workers,
        coalesce(execution_seconds, (ended_ms - started_ms) / 1000) AS seconds,
        coalesce(status, 'succeeded') = 'succeeded' AND seconds > 0 AS succeeded,
        status IN ('failed', 'timeout') AS failed
    FROM job_runs AS run
    JOIN job_places AS place ON place.job = run.job AND place.service = run.service
        AND place.account IS NOT DISTINCT FROM run.account AND place.region IS NOT DISTINCT FROM run.region
    WHERE kind IN ('spark', 'cluster') AND job_no NOT IN (
        SELECT job_no FROM job_definitions WHERE is_other UNION SELECT job_no FROM job_places WHERE streams
    )
)
WHERE worker_type NOT NULL AND workers > (kind = 'spark')::INTEGER;
