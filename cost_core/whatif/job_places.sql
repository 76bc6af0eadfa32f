-- One row for each job name, service, account and region as its runs state them. A blank takes the job's only value.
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
SELECT *, dense_rank() OVER (ORDER BY lower(job), job, service, job_account, job_region) AS job_no FROM filled
