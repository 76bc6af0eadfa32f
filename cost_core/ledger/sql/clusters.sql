-- What is known about clusters, for all time: their nodes, their estimated cost and capacity by day, and how much of
-- each day YARN was seen for. It is cheap enough to make on every publish; comparing it tells which days changed.

CREATE OR REPLACE TEMP TABLE node_groups AS
SELECT * REPLACE (coalesce(cluster, max(cluster) OVER (PARTITION BY group_id)) AS cluster) FROM latest_node_groups
QUALIFY row_number() OVER (PARTITION BY group_id, instance_type, cluster ORDER BY observed_ms DESC) = 1
    AND (cluster IS NOT NULL OR count(cluster) OVER (PARTITION BY group_id, instance_type) = 0);

CREATE OR REPLACE TEMP TABLE instances AS
SELECT instance.* REPLACE (coalesce(instance.cluster, owner.cluster) AS cluster)
FROM latest_instances AS instance
LEFT JOIN (SELECT group_id, max(cluster) AS cluster FROM node_groups GROUP BY ALL) AS owner USING (group_id)
-- A table of daily usage names an instance `ID@DAY`. Where AWS's own listing has that instance, the listing counts.
WHERE NOT contains(instance_id, '@') OR split_part(instance_id, '@', 1) NOT IN (SELECT instance_id
FROM store.instances);

-- One row for each cluster. One that has not ended counts up to the last time that anything of it was seen.
CREATE OR REPLACE TABLE store.cluster_lives AS
WITH sightings AS (
    SELECT cluster, created_ms, observed_ms, NULL AS ended_ms, NULL AS open FROM latest_clusters
    UNION ALL SELECT cluster, created_ms, observed_ms, ended_ms, ended_ms IS NULL FROM instances
    UNION ALL SELECT cluster, NULL, to_ms, NULL, NULL FROM store.yarn_windows WHERE NOT missed
    UNION ALL SELECT cluster, NULL, observed_ms, NULL, NULL FROM store.yarn_capacity
    UNION ALL SELECT cluster, NULL, observed_ms, NULL, NULL FROM store.steps
),
seen AS (
    SELECT cluster, min(created_ms) AS first_ms, max(observed_ms) AS last_ms,
        if(bool_or(open), NULL, max(ended_ms)) AS nodes_ended_ms
    FROM sightings WHERE cluster IS NOT NULL GROUP BY ALL
)
SELECT
    cluster,
    described.* EXCLUDE (cluster, created_ms, observed_ms)
        REPLACE (if(described.created_ms IS NULL, nodes_ended_ms, ended_ms) AS ended_ms),
    coalesce(described.created_ms, first_ms) AS created_ms,
    greatest(first_ms, coalesce(described.ended_ms, nodes_ended_ms, last_ms)) AS until_ms
FROM seen LEFT JOIN latest_clusters AS described USING (cluster)
WHERE first_ms IS NOT NULL;

-- One row for each instance. A cluster whose instances were never listed has one for each group instead.
CREATE OR REPLACE TABLE store.nodes AS
WITH roles AS (SELECT cluster, group_id, max(role) AS role, max(market) AS market FROM node_groups GROUP BY ALL),
listed AS (
    SELECT
        instance.cluster, instance.instance_id, roles.role, instance.instance_type,
        coalesce(instance.market, roles.market, 'on-demand') AS market, 1 AS instances,
        volumes.volume_type, volumes.volume_gb, instance.created_ms AS from_ms,
        -- An instance in the latest listing is taken to run for as long as its cluster was seen to.
        coalesce(instance.ended_ms, CASE
            WHEN instance.observed_ms >= max(instance.observed_ms) OVER (PARTITION BY instance.cluster)
                THEN life.until_ms
            ELSE least(instance.observed_ms, life.until_ms)
        END) AS to_ms,
        NULL AS assumed
    FROM instances AS instance
    JOIN store.cluster_lives AS life USING (cluster)
    LEFT JOIN roles ON roles.cluster = instance.cluster AND roles.group_id = instance.group_id
    LEFT JOIN node_groups AS volumes
        ON volumes.cluster = instance.cluster AND volumes.group_id = instance.group_id
        AND volumes.instance_type = instance.instance_type
),
from_groups AS (
    SELECT
        cluster, NULL AS instance_id, role, instance_type, coalesce(market, 'on-demand') AS market, instances,
        volume_type, volume_gb, created_ms AS from_ms, until_ms AS to_ms,
        'No instances listed: groups taken at their last size throughout' AS assumed
    FROM node_groups JOIN store.cluster_lives USING (cluster)
    WHERE cluster NOT IN (SELECT cluster FROM listed) AND coalesce(instances, 1) > 0
        AND NOT (state IS NOT DISTINCT FROM 'TERMINATED_WITH_ERRORS' AND ready_ms IS NULL)
)
SELECT * REPLACE (greatest(from_ms, to_ms) AS to_ms) FROM (FROM listed UNION ALL FROM from_groups) ORDER BY cluster;

CREATE OR REPLACE TEMP TABLE node_stretches AS
SELECT * EXCLUDE (from_ms, to_ms, billed_ms),
    greatest(from_ms, ms_of(day)) AS from_ms, least(billed_ms, ms_of(day + 1)) AS to_ms
FROM (
    SELECT
        node.*, life.region, life.zone, life.release, life.root_volume_gb AS root_gb,
        from_ms + (billed_seconds((to_ms - from_ms) / 1000) * 1000)::BIGINT AS billed_ms,
        unnest(days_of(from_ms, billed_ms)) AS day
    FROM store.nodes AS node JOIN store.cluster_lives AS life USING (cluster)
);

-- Spot prices are weighted by time through their running integral.
CREATE OR REPLACE TEMP TABLE node_usage AS
WITH changes AS (
    SELECT zone, instance_type, from_ms, max(usd::DOUBLE) AS usd FROM store.spot_prices GROUP BY ALL
),
steps AS (
    SELECT *, coalesce(lag(usd) OVER run * (from_ms - lag(from_ms) OVER run), 0) AS area
    FROM changes WINDOW run AS (PARTITION BY zone, instance_type ORDER BY from_ms)
),
spot AS (SELECT *, sum(area) OVER (PARTITION BY zone, instance_type ORDER BY from_ms) AS integral FROM steps),
with_spot AS (
    SELECT
        node.*,
        (later.integral + later.usd * (node.to_ms - later.from_ms)
            - earlier.integral - earlier.usd * (node.from_ms - earlier.from_ms)) / 3600000 AS spot_usd
    FROM (FROM node_stretches WHERE market = 'spot') AS node
    ASOF LEFT JOIN spot AS earlier
        ON earlier.zone = node.zone AND earlier.instance_type = node.instance_type AND node.from_ms >= earlier.from_ms
    ASOF LEFT JOIN spot AS later
        ON later.zone = node.zone AND later.instance_type = node.instance_type AND node.to_ms >= later.from_ms
)
SELECT
    cluster, day, region, release, root_gb, role, market, instance_type, volume_type, volume_gb, assumed,
    spot_usd IS NOT NULL AS spot_known, sum(instances)::BIGINT AS instances,
    sum(instances * (to_ms - from_ms)) / 3600000 AS hours, sum(round(instances * spot_usd * 1e6)) AS spot_micros
FROM (FROM with_spot UNION ALL BY NAME FROM node_stretches WHERE market <> 'spot')
GROUP BY ALL;

-- One row for each cluster, day, role, market and instance type.
CREATE OR REPLACE TABLE store.node_days AS
SELECT
    cluster, day, role, market, instance_type, instances, hours, vcpu, yarn_memory_mb,
    round(coalesce(spot_micros * $discount_factor, hours * ec2_usd_per_hour * 1e6))::BIGINT AS ec2_micros,
    round(hours * fee_usd_per_hour * 1e6)::BIGINT AS fee_micros,
    round(hours * ebs_usd_per_hour * 1e6)::BIGINT AS ebs_micros,
    list_filter([assumed, if(spot_known, NULL, ec2_assumed), ebs_assumed], lambda reason: reason IS NOT NULL) AS assumed
FROM instance_rates('node_usage')
ORDER BY day;

-- One row for each cluster and day that it lived or that YARN was asked about.
CREATE OR REPLACE TABLE store.cluster_days AS
WITH lived AS (
    SELECT cluster, day, overlap_ms(created_ms, until_ms, day) AS alive_ms,
        -- A bill for the day on which a running cluster was last seen also pays for the rest of that day.
        if(ended_ms IS NULL, overlap_ms(created_ms, ms_of(day + 1), day) / nullif(alive_ms, 0), 1) AS open_factor
    FROM (SELECT *, unnest(days_of(created_ms, until_ms)) AS day FROM store.cluster_lives)
    -- A cluster that failed before it had an instance cost nothing.
    WHERE state IS DISTINCT FROM 'TERMINATED_WITH_ERRORS' OR ready_ms IS NOT NULL
        OR cluster IN (SELECT cluster FROM store.nodes)
),
-- The primary node runs containers only when it is the whole cluster.
working AS (
    SELECT DISTINCT cluster, role FROM store.nodes WHERE role IN ('core', 'task')
    UNION ALL
    SELECT cluster, 'primary' FROM node_groups GROUP BY ALL HAVING bool_and(role = 'primary')
),
priced AS (
    SELECT
        cluster, day, sum(ec2_micros)::BIGINT AS ec2_micros, sum(fee_micros)::BIGINT AS fee_micros,
        sum(ebs_micros)::BIGINT AS ebs_micros, bool_or(ec2_micros + fee_micros + ebs_micros IS NULL) AS unpriced,
        nullif(array_to_string(list_sort(list_distinct(flatten(list(assumed)))), '; '), '') AS assumed,
        NOT bool_or(node_days.role IS NULL OR (working.role IS NOT NULL AND yarn_memory_mb * hours IS NULL)) AS sized,
        sum(round(hours * 3600 * yarn_memory_mb)) FILTER (working.role IS NOT NULL) AS memory_mb_seconds,
        sum(round(hours * 3600 * vcpu)) FILTER (working.role IS NOT NULL) AS vcore_seconds
    FROM store.node_days LEFT JOIN working USING (cluster, role)
    GROUP BY ALL
),
polls AS (
    SELECT cluster, day_of(observed_ms) AS day, avg(memory_mb) AS mean_mb, avg(vcores) AS mean_vcores,
        max((memory_mb, vcores, observed_ms)::STRUCT(memory_mb BIGINT, vcores BIGINT, at_ms BIGINT)) AS fullest
    FROM store.yarn_capacity WHERE memory_mb > 0 GROUP BY ALL
),
-- YARN's own figure, at its fullest that day, corrects the default figures of the nodes that were up at that moment.
corrections AS (
    SELECT polls.cluster, polls.day, any_value(fullest.memory_mb) / sum(instances * yarn_memory_mb) AS memory_factor,
        any_value(fullest.vcores) / sum(instances * vcpu) AS vcore_factor
    FROM polls
    JOIN node_stretches AS node
        ON node.cluster = polls.cluster AND node.day = polls.day AND fullest.at_ms BETWEEN from_ms AND to_ms
    JOIN working ON working.cluster = node.cluster AND working.role = node.role
    JOIN instance_types ON instance_types.name = node.instance_type
    GROUP BY ALL
),
edges AS (
    SELECT cluster, from_ms AS at_ms, missed, 1 AS step FROM store.yarn_windows
    UNION ALL SELECT cluster, to_ms, missed, -1 FROM store.yarn_windows
),
stretches AS (
    SELECT cluster, at_ms AS from_ms, lead(at_ms) OVER run AS to_ms,
        sum(sum(if(missed, 0, step))) OVER run > 0 AS seen, sum(sum(if(missed, step, 0))) OVER run > 0 AS lost
    FROM edges GROUP BY cluster, at_ms WINDOW run AS (PARTITION BY cluster ORDER BY at_ms)
),
watched AS (
    SELECT cluster, day, bool_or(seen) AS yarn_seen,
        sum(if(seen, 0, overlap_ms(from_ms, to_ms, day)))::BIGINT AS missed_ms
    FROM (SELECT *, unnest(days_of(from_ms, to_ms)) AS day FROM stretches WHERE seen OR lost)
    GROUP BY ALL
)
SELECT
    cluster, day, alive_ms, open_factor, ec2_micros, fee_micros, ebs_micros, coalesce(unpriced, true) AS unpriced,
    assumed,
    round(coalesce(if(sized, memory_mb_seconds * coalesce(memory_factor, 1), NULL), mean_mb * alive_ms / 1000))
        AS memory_mb_seconds,
    round(coalesce(if(sized, vcore_seconds * coalesce(vcore_factor, 1), NULL), mean_vcores * alive_ms / 1000))
        AS vcore_seconds,
    coalesce(yarn_seen, false) AS yarn_seen,
    least(1, coalesce(missed_ms, 0) / greatest(coalesce(alive_ms, 86400000), 1)) AS missed_share
FROM lived
FULL JOIN priced USING (cluster, day)
FULL JOIN watched USING (cluster, day)
LEFT JOIN polls USING (cluster, day)
LEFT JOIN corrections USING (cluster, day)
ORDER BY day;

-- An auto-terminating cluster with no YARN data is one run. These rows have file 0, and follow their cluster.
CREATE OR REPLACE TEMP TABLE lone_clusters AS
WITH sizes AS (
    SELECT cluster, arg_max(instance_type, (instances, instance_type)) AS worker_type, sum(instances)::BIGINT AS workers
    FROM (SELECT cluster, instance_type, sum(instances) AS instances FROM store.nodes WHERE role <> 'primary'
    GROUP BY ALL)
    GROUP BY ALL
)
SELECT
    0 AS file_id, 'emr' AS service, 'cluster' AS kind, cluster AS run_id, coalesce(name, cluster) AS name, cluster,
    account, region, created_ms AS started_ms, ended_ms, until_ms AS observed_ms, worker_type, workers,
    CASE WHEN ended_ms IS NULL THEN 'running' WHEN state = 'TERMINATED_WITH_ERRORS' THEN 'failed' ELSE 'succeeded' END
        AS status,
    (until_ms - created_ms) / 1000 AS execution_seconds
FROM store.cluster_lives LEFT JOIN sizes USING (cluster)
WHERE auto_terminate AND cluster IN (SELECT cluster FROM store.cluster_days)
    AND last_day_of(created_ms, until_ms) >= (SELECT coalesce(pruned_before, DATE '1970-01-01') FROM store.meta)
    AND cluster NOT IN (SELECT cluster FROM store.yarn_windows WHERE NOT missed AND to_ms > from_ms AND cluster IN (
        SELECT cluster FROM store.cluster_lives, store.meta WHERE day_of(created_ms) < pruned_before
    ))
    AND cluster NOT IN (
        SELECT cluster FROM store.runs
        WHERE file_id > 0 AND cluster IN (SELECT cluster FROM store.cluster_lives WHERE auto_terminate)
    );

CREATE OR REPLACE TEMP MACRO lone_content(run) AS
    hash(run.cluster, run.name, run.account, run.region, run.started_ms, run.observed_ms, run.status, run.workers,
        run.worker_type);

CREATE OR REPLACE TEMP TABLE lone_before AS
SELECT run_no, first_day, last_day, lone_content(run) AS content FROM store.runs AS run WHERE file_id = 0;

CREATE OR REPLACE TEMP TABLE lone_gone AS
SELECT * FROM lone_before WHERE content NOT IN (SELECT lone_content(run) FROM lone_clusters AS run);
CREATE OR REPLACE TEMP TABLE lone_new AS
SELECT * FROM lone_clusters AS run WHERE lone_content(run) NOT IN (SELECT content FROM lone_before);

INSERT INTO changed_days
SELECT first_day, last_day FROM lone_gone UNION SELECT first_day, last_day FROM with_run_days('lone_new');
DELETE FROM store.runs WHERE file_id = 0 AND run_no IN (SELECT run_no FROM lone_gone);
INSERT INTO store.runs BY NAME
SELECT *, (SELECT coalesce(max(run_no), 0) FROM store.runs) + row_number() OVER (ORDER BY started_ms) AS run_no
FROM with_run_days('lone_new') ORDER BY run_no;
