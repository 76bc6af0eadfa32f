-- One row for each job and setup that it has run on, oldest first. Figures are of its latest successful runs.
WITH gathered AS (
    SELECT
        job_no, kind, worker_type, workers, glue_version, flex, count(*) AS runs, max(started_ms) AS last_ms,
        count(*) FILTER (first_day > (SELECT max(first_day) - 30 FROM store.runs)) AS recent_runs,
        arg_max({'seconds': seconds, 'dpu': dpu_seconds, 'input': input_bytes}, started_ms * 1024 + run_no % 1024, 50)
            FILTER (succeeded) AS latest
    FROM sized_runs GROUP BY job_no, kind, worker_type, workers, glue_version, flex
),
listed AS (SELECT *, list_sort([run.seconds FOR run IN latest]) AS times, coalesce(len(latest), 0) AS successes
FROM gathered)
SELECT
    job_no, job, service, job_account AS account, job_region AS region, auto_scaling, kind, worker_type, workers,
    glue_version, flex, runs, recent_runs, last_ms, successes, list_median(times) AS seconds,
    times[1 + floor(0.05 * (successes - 1))::INTEGER] AS low_seconds,
    times[1 + ceil(0.95 * (successes - 1))::INTEGER] AS high_seconds,
    list_median([run.input::DOUBLE FOR run IN latest IF run.input > 0]) AS input_bytes,
    list_median([run.dpu FOR run IN latest IF run.dpu > 0]) AS dpu_seconds,
    list_median([run.seconds FOR run IN latest IF run.dpu > 0]) AS metered_seconds
FROM listed
JOIN (SELECT DISTINCT job_no, job, service, job_account, job_region FROM job_places) USING (job_no)
LEFT JOIN job_definitions USING (job_no)
ORDER BY job_no, last_ms, workers, worker_type, glue_version, flex
