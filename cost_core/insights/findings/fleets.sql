-- One row for each cluster that had nodes in the month: its workers' hours, and its commonest worker type at the end.
WITH last_week AS (
    SELECT cluster, sum(cost_micros)::BIGINT AS week, sum(idle_micros)::BIGINT AS week_idle FROM pools
    WHERE meter = 'cluster' AND day > $last_day::DATE - 7 GROUP BY ALL
)
SELECT
    cluster, any_value(week) AS week, any_value(week_idle) AS week_idle,
    any_value(life.account) AS account, bool_or(life.ended_ms IS NULL) AS alive, max(day) AS last_day,
    coalesce(sum(hours) FILTER (role <> 'primary'), 0) AS worker_hours,
    coalesce(sum(hours) FILTER (role <> 'primary' AND market = 'spot'), 0) AS spot_hours,
    coalesce(sum(hours) FILTER (role = 'task' AND market <> 'spot'), 0) AS task_hours,
    max(day) FILTER (role = 'task' AND market <> 'spot') AS last_task_day,
    arg_max(instance_type, (day, hours)) FILTER (role <> 'primary') AS instance_type,
    count(DISTINCT instance_type) FILTER (role <> 'primary') AS instance_types
FROM node_days JOIN clusters AS life USING (cluster) LEFT JOIN last_week USING (cluster)
WHERE day BETWEEN $first_day AND $last_day
GROUP BY cluster
