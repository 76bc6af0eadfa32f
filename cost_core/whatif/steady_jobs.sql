-- One row for each streaming or Python shell job and each setup that it has run on, oldest first.
WITH clock AS (SELECT max(until_ms) AS end_ms, end_ms - 30 * 86400000::BIGINT AS month_ms FROM store.runs),
own AS (
    SELECT * REPLACE (
        if(min(account) OVER same = max(account) OVER same, max(account) OVER same, account) AS account,
        if(min(region) OVER same = max(region) OVER same, max(region) OVER same, region) AS region
    ), coalesce(status, 'succeeded') = 'succeeded' AND seconds > 0 AS succeeded
    FROM steady_runs, clock
    WHERE $names::VARCHAR[] IS NULL OR lower(job) IN (SELECT lower(unnest($names::VARCHAR[])))
    WINDOW same AS (PARTITION BY job)
),
gathered AS (
    SELECT
        job, account, region, is_shell, machine, size, glue_version, count(*) AS runs, max(started_ms) AS last_ms,
        count(*) FILTER (started_ms > month_ms) AS recent_runs, arg_max(name, started_ms) AS name,
        arg_max({'run_id': run_id, 'from_ms': started_ms, 'to_ms': until_ms}, started_ms) AS latest,
        arg_max_null(dpu_seconds, started_ms) AS dpu_seconds, arg_max_null(seconds, started_ms) AS last_seconds,
        sum(greatest(if(status = 'running', end_ms, until_ms) - greatest(started_ms, month_ms), 0))::DOUBLE AS on_ms,
        max(end_ms - greatest(started_ms, month_ms)) AS known_ms,
        arg_max(seconds, started_ms, 50) FILTER (succeeded) AS times, max(started_ms, 50) FILTER (succeeded) AS times_ms
    FROM own GROUP BY job, account, region, is_shell, machine, size, glue_version
),
loads AS (
    SELECT latest, coalesce(
        quantile_cont(value, 0.95) FILTER (point.name = 'worker_utilization'),
        quantile_cont(value, 0.95) FILTER (point.name = 'needed_executors') / any_value(size - 1),
        quantile_cont(value, 0.95) FILTER (point.name = 'cpu')
    ) AS busy
    FROM (FROM gathered WHERE NOT is_shell) AS stream
    JOIN metrics AS point ON coalesce(point.run_id, point.job_name) IN (latest.run_id, stream.name)
    WHERE at_ms BETWEEN greatest(latest.from_ms, (SELECT month_ms FROM clock)) AND latest.to_ms GROUP BY latest
)
SELECT gathered.*, dense_rank() OVER (ORDER BY lower(job), job, account, region, is_shell) AS job_no, busy, (
    SELECT arg_max(auto_scaling, observed_ms) FROM glue_jobs AS defined
    WHERE defined.name = gathered.name AND coalesce(defined.account = gathered.account, true)
        AND coalesce(defined.region = gathered.region, true)
) AS auto_scaling
FROM gathered LEFT JOIN loads USING (latest)
ORDER BY job_no, last_ms
