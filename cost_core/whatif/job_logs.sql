-- One row for each whole event log that can speak for a job, the best first: at most three for a job.
-- A log finds its run by id. Failing that it finds its job by name, and the run that was going on at the time.
-- The log of a run that did not succeed is left out. A log that finds no job with a size is a job by itself.
WITH logs AS (
    SELECT app_id, attempt, run_id, cluster, started_ms, duration_ms, coalesce(job, app_id, '(unnamed)') AS name
    FROM event_logs LEFT JOIN log_names ON log_names.name = app_name
    WHERE duration_ms > 0 AND task_count > 0
),
by_id AS (
    SELECT log.app_id, log.attempt, arg_max(run.run_no, run.started_ms) AS run_no,
        arg_max(run.job, run.started_ms) AS job,
        arg_max(coalesce(run.status, 'succeeded'), run.started_ms) AS status
    FROM logs AS log JOIN runs AS run ON run.run_id = log.run_id AND coalesce(run.cluster = log.cluster, true)
    GROUP BY log.app_id, log.attempt
),
named AS (
    SELECT log.* REPLACE (coalesce(job, name) AS name), run_no, row_number() OVER () AS log_no
    FROM logs AS log
    LEFT JOIN by_id ON by_id.app_id IS NOT DISTINCT FROM log.app_id AND by_id.attempt IS NOT DISTINCT FROM log.attempt
    WHERE coalesce(status, 'succeeded') = 'succeeded'
),
placed AS (
    SELECT named.*, job_no FROM named
    LEFT JOIN (SELECT DISTINCT job_no, job FROM job_places WHERE job_no IN (SELECT job_no FROM sized_jobs)) AS place
        ON lower(place.job) = lower(name)
    WHERE $names::VARCHAR[] IS NULL OR lower(name) IN (SELECT lower(unnest($names::VARCHAR[])))
),
linked AS (
    SELECT placed.*, run.* EXCLUDE (job_no, run_no, run_id, name, cluster, started_ms), run.run_no AS own_run_no
    FROM placed LEFT JOIN sized_runs AS run ON run.job_no = placed.job_no AND if(
        placed.run_no IS NULL, placed.started_ms BETWEEN run.started_ms AND run.until_ms, run.run_no = placed.run_no
    )
    QUALIFY row_number() OVER (PARTITION BY log_no, placed.job_no ORDER BY run.started_ms DESC) = 1
),
own AS (
    -- A log that is one account's run says nothing of a job with the same name in another.
    SELECT * FROM linked QUALIFY own_run_no NOT NULL OR count(own_run_no) OVER (PARTITION BY log_no) = 0
)
SELECT job_no, name, app_id, attempt, started_ms, kind, worker_type, workers, seconds
FROM own WHERE coalesce(succeeded, true)
QUALIFY row_number() OVER (
    PARTITION BY job_no, lower(name) ORDER BY own_run_no IS NULL, started_ms DESC, app_id, attempt
) <= 3
ORDER BY own_run_no IS NULL, started_ms DESC, app_id, attempt
