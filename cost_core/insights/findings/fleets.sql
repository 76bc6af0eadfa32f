-- One row for each cluster that had nodes in the month: its workers' hours, and its commonest worker type.
SELECT
    cluster, any_value(life.account) AS account, bool_or(life.ended_ms IS NULL) AS alive, max(day) AS last_day,
    coalesce(sum(hours) FILTER (role <> 'primary'), 0) AS worker_hours,
    coalesce(sum(hours) FILTER (role <> 'primary' AND market = 'spot'), 0) AS spot_hours,
    coalesce(sum(hours) FILTER (role = 'task' AND market <> 'spot'), 0) AS task_hours,
    arg_max(instance_type, hours) FILTER (role <> 'primary') AS instance_type,
    count(DISTINCT instance_type) FILTER (role <> 'primary') AS instance_types
FROM node_days JOIN clusters AS life USING (cluster)
WHERE day BETWEEN $first_day AND $last_day
GROUP BY cluster
