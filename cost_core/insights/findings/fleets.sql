-- One row for each cluster and day of the month on which it cost anything, in order of days.
WITH paid AS (
    SELECT cluster, day, coalesce(sum(cost_micros), 0)::BIGINT AS cost_micros,
        coalesce(sum(idle_micros), 0)::BIGINT AS idle_micros
    FROM pools WHERE meter = 'cluster' AND day BETWEEN $first_day AND $last_day GROUP BY ALL
),
held AS (
    SELECT
        cluster, day, sum(ec2_micros + fee_micros)::BIGINT AS node_micros,
        sum(hours) FILTER (role <> 'primary') AS worker_hours,
        sum(hours) FILTER (role <> 'primary' AND market = 'spot') AS spot_hours,
        sum(hours) FILTER (role = 'task' AND market <> 'spot') AS task_hours,
        arg_max(instance_type, hours) FILTER (role <> 'primary') AS instance_type,
        count(DISTINCT instance_type) FILTER (role <> 'primary') AS instance_types
    FROM node_days WHERE day BETWEEN $first_day AND $last_day GROUP BY ALL
)
SELECT paid.*, held.* EXCLUDE (cluster, day), alive_ms, life.account, life.created_ms, life.until_ms,
    life.cluster NOT NULL AND life.ended_ms IS NULL AS alive
FROM paid LEFT JOIN held USING (cluster, day) LEFT JOIN cluster_days USING (cluster, day)
LEFT JOIN clusters AS life USING (cluster)
ORDER BY day, cluster
