-- One row for each job whose configuration last changed on or after $changed_from, with its successful runs in the
-- 30 days before the change and all of those since.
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
latest AS (
    SELECT job_no, arg_max(setup, (started_ms, run_no)) AS new FROM recent GROUP BY ALL HAVING min(setup) <> max(setup)
),
cuts AS (
    SELECT job_no, new, max(started_ms) AS cut_ms, arg_max(setup, started_ms) AS old
    FROM recent JOIN latest USING (job_no) WHERE setup <> new GROUP BY ALL
),
-- Going back after less than a week ends a trial, and saves nothing.
changes AS (
    SELECT job_no, cut_ms, greatest(max(started_ms) FILTER (setup <> old), cut_ms - 30 * 86400000::BIGINT) AS from_ms
    FROM recent JOIN cuts USING (job_no) WHERE started_ms <= cut_ms GROUP BY job_no, cut_ms, new
    HAVING NOT coalesce(arg_max(setup, started_ms) FILTER (setup <> old) = new AND cut_ms - from_ms < 7 * 86400000,
        false)
),
compared AS (
    SELECT recent.*, started_ms > cut_ms AS since FROM recent JOIN changes USING (job_no) WHERE started_ms > from_ms
),
costs AS (
    SELECT run_no, sum(cost_micros) AS micros, arg_max(team, cost_micros) AS team, bool_and(billed) AS billed
    FROM ledger SEMI JOIN compared USING (run_no) WHERE day >= $changed_from::DATE - 30
    GROUP BY ALL HAVING sum(unknown) = 0
),
sides AS (
    SELECT
        job_no, since, min(started_ms) AS first_ms, count(micros) FILTER (succeeded) AS runs,
        sum(micros) FILTER (succeeded)::BIGINT AS micros, arg_max(team, started_ms) AS team,
        bool_and(billed) AS all_billed, bool_or(billed) AS any_billed,
        any_value({'kind': kind, 'worker_type': worker_type, 'workers': workers, 'glue_version': glue_version,
            'flex': flex})
            AS setup
    FROM compared LEFT JOIN costs USING (run_no) GROUP BY job_no, since
)
SELECT
    job, service, account, region, new.team, new.first_ms AS changed_ms, old.setup AS old_setup, new.setup AS new_setup,
    old.runs AS old_runs, old.micros AS old_micros, new.runs AS new_runs, new.micros AS new_micros,
    CASE WHEN old.all_billed AND new.all_billed THEN 'billed' WHEN old.any_billed OR new.any_billed THEN 'mixed'
        ELSE 'estimated' END AS basis
FROM sides AS old JOIN sides AS new USING (job_no) JOIN places USING (job_no)
WHERE new.since AND NOT old.since AND old.runs >= $least_runs AND new.runs > 0
    AND new.first_ms >= epoch_ms($changed_from::DATE)
