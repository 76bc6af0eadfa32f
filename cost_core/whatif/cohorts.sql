-- One row for each job and setup that it has run on, oldest first. Lists are of its latest successful runs, latest first.
WITH gathered AS (
    SELECT
        job_no, kind, worker_type, workers, glue_version, flex, count(*) AS runs, max(started_ms) AS last_ms,
        count(*) FILTER (first_day > (SELECT max(first_day) - 30 FROM store.runs)) AS recent_runs,
        max(started_ms, 50) FILTER (failed) AS failed_ms, max(started_ms, 50) FILTER (succeeded) AS started_ms,
        arg_max({'seconds': seconds, 'dpu': dpu_seconds, 'input': input_bytes}, started_ms * 1024 + run_no % 1024, 50)
            FILTER (succeeded) AS latest
    FROM sized_runs GROUP BY job_no, kind, worker_type, workers, glue_version, flex
)
SELECT
    job_no, job, service, job_account AS account, job_region AS region, auto_scaling, kind, worker_type, workers,
    glue_version, flex, runs, recent_runs,
    coalesce(len([at_ms FOR at_ms IN failed_ms IF at_ms > coalesce(started_ms[1], 0)]), 0) AS failures,
    [run.seconds FOR run IN latest] AS seconds, [run.dpu FOR run IN latest] AS dpu_seconds,
    [run.input::DOUBLE FOR run IN latest] AS input_bytes, started_ms
FROM gathered
JOIN (SELECT DISTINCT job_no, job, service, job_account, job_region FROM job_places) USING (job_no)
LEFT JOIN job_definitions USING (job_no)
ORDER BY job_no, last_ms, workers, worker_type, glue_version, flex
