-- One row for each job, with its change in cost cause by cause. Used cost is runs x duration x size x price. Each takes
-- its new value in turn, and is credited with the move.
WITH periods AS (
    SELECT
        is_after, service, job, arg_max(team, (cost, team)) AS team, sum(ran) > 0 AS ran, sum(pruned) > 0 AS pruned,
        sum(runs) AS runs, sum(seconds) AS seconds,
        -- EKS reports no usage, so what a run's time does not explain is taken to be its size.
        if(service = 'emr-eks', sum(used), sum(capacity)) AS capacity,
        sum(used)::BIGINT AS used, sum(idle)::BIGINT AS idle, sum(unmatched)::BIGINT AS unmatched
    FROM ({workloads}) JOIN (SELECT workload_id, service, job FROM main.workloads) USING (workload_id)
    GROUP BY is_after, service, job
),
scaled AS (
    SELECT
        coalesce(new.job, old.job) AS job, coalesce(new.service, old.service) AS service,
        coalesce(new.team, old.team) AS team, coalesce(old.used, 0) AS used_before, coalesce(new.used, 0) AS used_after,
        coalesce(old.used + old.idle + old.unmatched, 0) AS before_micros,
        coalesce(new.used + new.idle + new.unmatched, 0) AS after_micros,
        coalesce(new.idle, 0) - coalesce(old.idle, 0) AS idle_micros,
        coalesce(new.unmatched, 0) - coalesce(old.unmatched, 0) AS unmatched_micros,
        CASE
            WHEN old.ran IS NOT TRUE THEN 'new' WHEN new.ran IS NOT TRUE THEN 'ended'
            WHEN old.pruned OR new.pruned THEN 'pruned' ELSE 'steps'
        END AS kind,
        coalesce(round(old.used * new.runs / nullif(old.runs, 0))::BIGINT, old.used) AS counted,
        coalesce(round(old.used * new.seconds / nullif(old.seconds, 0))::BIGINT, counted) AS timed,
        if(old.capacity <> 0, coalesce(round(old.used * new.capacity / old.capacity)::BIGINT, timed), new.used)
            AS sized,
        round(coalesce(old.runs, 0), 2) AS runs_before, round(coalesce(new.runs, 0), 2) AS runs_after,
        if(old.pruned, NULL, round(nullif(old.seconds, 0) / nullif(old.runs, 0), 1)) AS mean_seconds_before,
        if(new.pruned, NULL, round(nullif(new.seconds, 0) / nullif(new.runs, 0), 1)) AS mean_seconds_after
    FROM (FROM periods WHERE NOT is_after) AS old
    FULL JOIN (FROM periods WHERE is_after) AS new ON old.service = new.service AND old.job IS NOT DISTINCT FROM new.job
)
SELECT
    job, service, team, before_micros, after_micros, after_micros - before_micros AS change_micros,
    if(kind = 'new', used_after - used_before, 0) AS new_micros,
    if(kind = 'ended', used_after - used_before, 0) AS ended_micros,
    if(kind IN ('steps', 'pruned'), counted - used_before, 0) AS run_count_micros,
    if(kind = 'steps', timed - counted, 0) AS duration_micros,
    if(kind = 'steps', sized - timed, 0) AS size_micros,
    if(kind = 'steps', used_after - sized, 0) AS price_micros,
    idle_micros, unmatched_micros,
    if(kind = 'pruned', used_after - counted, 0) AS pruned_micros,
    runs_before, runs_after, mean_seconds_before, mean_seconds_after
FROM scaled
