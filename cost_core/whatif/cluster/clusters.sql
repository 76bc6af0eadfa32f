-- One row for each EMR cluster that the reader paid for in a period, with the reason if it cannot be replayed.
WITH paid AS (
    SELECT cluster, sum(cost_micros)::BIGINT AS cost_micros, sum(used_micros) AS used_micros,
        sum(idle_micros)::BIGINT AS idle_micros
    FROM pools WHERE meter = 'cluster' AND day BETWEEN $first_day AND $last_day GROUP BY ALL
),
mine AS (
    SELECT cluster, sum(used_micros) AS used_micros FROM ledger
    WHERE service = 'emr' AND day BETWEEN $first_day AND $last_day GROUP BY ALL
),
fleet AS (
    SELECT
        cluster, count(*) > count(role) AS roles_unknown, count(*) > count(instances) AS counts_unknown,
        any_value(coalesce(instance_type, 'an unstated type'))
            FILTER (NOT coalesce(list_contains($sized, instance_type), false)) AS unknown_type
    FROM nodes WHERE from_ms < epoch_ms($last_day::DATE + 1) AND to_ms > epoch_ms($first_day::DATE) GROUP BY ALL
),
unpriced AS (
    SELECT DISTINCT cluster FROM node_days
    WHERE day BETWEEN $first_day AND $last_day AND ec2_micros + fee_micros + ebs_micros IS NULL
)
SELECT
    cluster, life.name, life.region, life.release, life.root_volume_gb,
    coalesce(life.auto_terminate, false) AS auto_terminate,
    paid.cost_micros, paid.idle_micros,
    CASE
        -- A replay shows the cluster's load minute by minute, so it is only for those who may see all of it.
        WHEN NOT $sees_everything AND coalesce(mine.used_micros, 0) <> coalesce(paid.used_micros, 0)
            THEN 'Other teams ran on it, so only someone who sees all of its teams can replay it.'
        WHEN fleet.cluster IS NULL OR counts_unknown
            THEN 'Its nodes are not known. Collect or import its description and its instances.'
        WHEN roles_unknown THEN 'The roles of its nodes are not known. Collect or import its instance groups or fleets.'
        WHEN unknown_type IS NOT NULL THEN 'The price book has no size for its nodes of ' || unknown_type || '.'
        WHEN cluster IN (FROM unpriced) OR paid.cost_micros IS NULL
            THEN 'The price book has no price for its nodes. Collect prices, or add rates to the settings.'
    END AS problem
FROM paid JOIN mine USING (cluster) LEFT JOIN fleet USING (cluster) LEFT JOIN clusters AS life USING (cluster)
ORDER BY paid.cost_micros DESC NULLS LAST, cluster
