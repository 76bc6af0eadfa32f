-- One row for each subject that cost enough to advise on. Its rows are `start` to `stop` of the month's arrays.
WITH summed AS (
    SELECT
        subject_no, count(*) AS row_count, sum(micros)::BIGINT AS cost_micros, count(started_ms) AS runs,
        count(*) FILTER (status = 'succeeded') AS successes,
        count(*) FILTER (status IN ('failed', 'timeout')) AS failures,
        median(seconds) FILTER (status = 'succeeded') AS usual_seconds,
        coalesce(max(seconds) FILTER (status = 'succeeded'), 0) AS longest_seconds,
        coalesce(max(seconds) FILTER (status <> 'succeeded'), 0) AS longest_unfinished_seconds,
        max(input_bytes) AS most_input_bytes,
        (max(started_ms) - min(started_ms)) / 1000 / nullif(count(started_ms) - 1, 0) AS gap_seconds,
        arg_max(run_no, started_ms) AS latest_run_no
    FROM month_rows GROUP BY subject_no
),
placed AS (SELECT *, sum(row_count) OVER (ORDER BY subject_no)::BIGINT AS stop FROM summed),
-- The owners are the teams that are charged at the end of the month, the largest share first.
owned AS (
    SELECT subject_no, min(first_day) AS first_day, max(last_day) AS last_day,
        arg_max(workload_id, (last_day, micros, workload_id)) AS workload_id,
        list(team ORDER BY micros DESC, team) FILTER (last_day = end_day) AS teams
    FROM (
        SELECT subject_no, team, sum(micros) AS micros, min(first_day) AS first_day, max(last_day) AS last_day,
            arg_max(workload_id, last_day) AS workload_id, max(max(last_day)) OVER (PARTITION BY subject_no) AS end_day
        FROM month_charges GROUP BY subject_no, team
    )
    GROUP BY subject_no
)
SELECT
    place.service, place.kind, coalesce(place.job, '(unnamed)') AS job, place.account, place.region, place.cluster,
    place.resource, teams, owned.first_day, owned.last_day, cost_micros, stop - row_count AS start, stop, runs,
    successes,
    failures, usual_seconds, longest_seconds, longest_unfinished_seconds, most_input_bytes, gap_seconds,
    coalesce(run.name, regexp_extract(place.resource, '/(.*)', 1)) AS name,
    if(runs = 0, place.region, run.region) AS stated_region, run.timeout_minutes,
    coalesce(run.status = 'running', false) AS running,
    lower(coalesce(place.own_tags['environment'], place.own_tags['env'], place.own_tags['stage'])) AS environment,
    greatest(owned.last_day, if(runs = 0, NULL, max(owned.last_day) FILTER (runs = 0) OVER (
        PARTITION BY place.service, place.job, place.account, place.resource
    ))) AS charged_until
FROM placed JOIN owned USING (subject_no) JOIN month_places AS place USING (subject_no, workload_id)
LEFT JOIN (FROM store.runs WHERE last_day >= $first_day) AS run ON run.run_no = latest_run_no
WHERE cost_micros >= $least_micros
ORDER BY subject_no
