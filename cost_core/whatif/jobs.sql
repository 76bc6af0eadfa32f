-- Views over `job_runs`, whose size can be changed: Glue Spark jobs, and EMR jobs on a cluster of their own.

-- One row for each job name, service, account and region as its runs state them. A blank takes the job's only value.
CREATE TEMP TABLE job_places AS
WITH stated AS (
    SELECT job, service, account, region, list(DISTINCT name) AS names,
        bool_or(kind = 'streaming' OR upper(worker_type) = 'G.025X') AS streams
    FROM job_runs GROUP BY ALL
),
filled AS (
    SELECT *,
        if(min(account) OVER same = max(account) OVER same, max(account) OVER same, account) AS job_account,
        if(min(region) OVER same = max(region) OVER same, max(region) OVER same, region) AS job_region
    FROM stated WINDOW same AS (PARTITION BY job, service)
)
SELECT *, dense_rank() OVER (ORDER BY lower(job), job, service, job_account, job_region) AS job_no FROM filled;

-- One row for each Glue job that has a definition.
CREATE TEMP TABLE job_definitions AS
SELECT job_no, arg_max(auto_scaling, observed_ms) AS auto_scaling, bool_or(command <> 'glueetl') AS is_other
FROM (SELECT *, unnest(names) AS name FROM job_places WHERE service = 'glue') AS place
JOIN glue_jobs AS defined ON defined.name = place.name
    AND coalesce(defined.account = job_account, true) AND coalesce(defined.region = job_region, true)
GROUP BY job_no;

-- One row for each run. `MaxCapacity` with no workers is that many Standard workers.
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
