-- One row for each job whose configuration last changed on or after $changed_from, with its finished runs in the
-- 30 days before the change and all of those since. Runs are counted if they succeeded, and cost either way.
WITH places AS (SELECT DISTINCT job_no, job, service, job_account AS account, job_region AS region FROM job_places),
-- Auto scaling and other arguments are not in a run. An edit of the job after such a finding was accepted stands in.
edits AS (
    SELECT job_no, max(modified_ms) AS modified_ms
    FROM (SELECT job_no, job, job_account, job_region, unnest(names) AS name FROM job_places WHERE service = 'glue')
        AS place
    JOIN accepted ON accepted.job = place.job
        AND coalesce(accepted.account = job_account, true) AND coalesce(accepted.region = job_region, true)
    JOIN glue_jobs AS defined ON defined.name = place.name AND modified_ms > seen_ms
        AND coalesce(defined.account = job_account, true) AND coalesce(defined.region = job_region, true)
    GROUP BY job_no
),
recent AS MATERIALIZED (
    SELECT job_no, run_no, started_ms, succeeded, kind, worker_type, workers, glue_version, flex,
        hash(upper(worker_type), workers, glue_version, flex, coalesce(started_ms >= modified_ms, false)) AS setup
    FROM sized_runs LEFT JOIN edits USING (job_no) WHERE last_day >= $changed_from::DATE - 30
),
varied AS (SELECT job_no FROM recent GROUP BY ALL HAVING min(setup) <> max(setup)),
turns AS (
    SELECT job_no, setup, started_ms, run_no, lag(started_ms) OVER job AS previous_ms,
        max(started_ms) OVER (PARTITION BY job_no) AS end_ms
    FROM (SELECT job_no, setup, started_ms, run_no FROM recent SEMI JOIN varied USING (job_no))
    WINDOW job AS (PARTITION BY job_no ORDER BY started_ms, run_no)
    QUALIFY setup IS DISTINCT FROM lag(setup) OVER job
),
-- One row for each unbroken stretch of runs on a setup.
stretches AS (
    SELECT *, (coalesce(lead(started_ms) OVER job, end_ms) - started_ms) / 86400000 AS days
    FROM turns WINDOW job AS (PARTITION BY job_no ORDER BY started_ms, run_no)
),
repeats AS (
    SELECT *, max(days) OVER (
        PARTITION BY job_no, setup ORDER BY started_ms, run_no ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ) AS earlier_days
    FROM stretches
),
latest AS (
    SELECT job_no, previous_ms AS cut_ms, days, earlier_days, lag(previous_ms) OVER job AS old_from_ms,
        lag(days) OVER job AS old_days, lag(earlier_days) OVER job NOT NULL AS old_recurs
    FROM repeats WINDOW job AS (PARTITION BY job_no ORDER BY started_ms, run_no)
    QUALIFY lead(job_no) OVER job IS NULL
),
changes AS (
    SELECT job_no, cut_ms, greatest(old_from_ms, cut_ms - 30 * 86400000::BIGINT) AS from_ms FROM latest
    WHERE CASE
        -- A size that comes round for a few days, as at the end of a month, is nothing to compare with.
        WHEN old_recurs AND old_days < 14 THEN false
        WHEN earlier_days IS NULL THEN true
        -- Going back after less than a week ends a trial.
        WHEN old_days < 7 THEN false
        -- Setups that take turns have changed only once this one outlasts its earlier turns.
        WHEN old_recurs OR earlier_days < 14 THEN days > earlier_days + 7
        ELSE true
    END
),
compared AS (
    SELECT recent.*, started_ms > cut_ms AS since FROM recent JOIN changes USING (job_no) WHERE started_ms > from_ms
),
costs AS (
    SELECT run_no, sum(cost_micros) AS micros, arg_max(team, cost_micros) AS team, bool_and(billed) AS billed
    FROM ledger SEMI JOIN compared USING (run_no) WHERE day >= $changed_from::DATE - 30
        AND status IS DISTINCT FROM 'running'
    GROUP BY ALL HAVING sum(unknown) = 0
),
sides AS (
    SELECT
        job_no, since, min(started_ms) AS first_ms, count(micros) FILTER (succeeded) AS runs,
        coalesce(sum(micros) FILTER (succeeded), 0)::BIGINT AS micros, count(micros) - runs AS lost_runs,
        coalesce(sum(micros) FILTER (NOT succeeded), 0)::BIGINT AS lost_micros, arg_max(team, started_ms) AS team,
        bool_and(billed) AS all_billed, bool_or(billed) AS any_billed,
        any_value({'kind': kind, 'worker_type': worker_type, 'workers': workers, 'glue_version': glue_version,
            'flex': flex})
            AS setup
    FROM compared LEFT JOIN costs USING (run_no) GROUP BY job_no, since
)
SELECT
    job, service, account, region, new.team, new.first_ms AS changed_ms, old.setup AS old_setup, new.setup AS new_setup,
    old.runs AS old_runs, new.runs AS new_runs, new.micros + new.lost_micros AS new_micros,
    -- One or two failures are no pattern, and a run that hung would be credited to every run since.
    old.micros + least(old.lost_micros, if(old.lost_runs < $least_runs, old.lost_runs * old.micros // old.runs, NULL))
        AS old_micros,
    CASE WHEN old.all_billed AND new.all_billed THEN 'billed' WHEN old.any_billed OR new.any_billed THEN 'mixed'
        ELSE 'estimated' END AS basis
FROM sides AS old JOIN sides AS new USING (job_no) JOIN places USING (job_no)
WHERE new.since AND NOT old.since AND old.runs >= $least_runs AND new.runs + new.lost_runs > 0
    AND new.first_ms >= epoch_ms($changed_from::DATE)
