-- One row for each day that runs of a job started on, and a last one, with no day, for the whole period.
-- Runtimes are those of successful runs. The run numbers come from the reader's own ledger, so it may see these runs.
WITH timed AS (
    SELECT *, coalesce(execution_seconds, (until_ms - started_ms) / 1000) AS seconds
    FROM store.runs
    WHERE job = $job AND first_day BETWEEN coalesce($first_day, first_day) AND coalesce($last_day, first_day)
        AND run_no IN (SELECT run_no FROM ledger WHERE {where})
),
sized AS (
    SELECT first_day AS day, status, if(coalesce(status, 'succeeded') = 'succeeded', seconds, NULL) AS good_seconds,
        CASE
        WHEN workers IS NOT NULL
            THEN (workers, concat_ws(' ', worker_type, if(service = 'glue', 'workers', 'instances')))
        WHEN max_capacity IS NOT NULL THEN (max_capacity, 'DPUs')
        WHEN memory_mb_seconds IS NOT NULL THEN (memory_mb_seconds / 1024 / nullif(seconds, 0), 'GB held on average')
        WHEN vcore_seconds IS NOT NULL THEN (vcore_seconds / nullif(seconds, 0), 'vcores held on average')
        WHEN vcpu_hours IS NOT NULL THEN (vcpu_hours * 3600 / nullif(seconds, 0), 'vCPUs on average')
    END::STRUCT(amount DOUBLE, unit VARCHAR) AS size
    FROM timed
),
-- Sizes in different units cannot be averaged, so a day shows its commonest one.
days AS (SELECT *, mode(size.unit) OVER (PARTITION BY day) AS day_unit FROM sized)
SELECT
    day, count(*) AS runs, count(*) FILTER (status IN ('failed', 'timeout')) AS failed,
    median(good_seconds) AS median_seconds, min(good_seconds) AS fastest_seconds, max(good_seconds) AS slowest_seconds,
    median(size.amount) FILTER (size.unit = day_unit) AS size, arg_max(day_unit, day) AS size_unit
FROM days GROUP BY ROLLUP (day) ORDER BY day NULLS LAST
