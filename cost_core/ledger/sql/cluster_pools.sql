-- Step 4: each cluster's money for the day, and how much of it was used, idle and unmatched.

-- One row for each billed amount that reaches a cluster.
CREATE OR REPLACE TEMP TABLE cluster_funds AS
WITH named AS (SELECT day, place, product, sum(cost_micros)::BIGINT AS micros, min(detail) AS detail FROM cluster_lines
GROUP BY ALL),
claims AS (
    SELECT claim.*, named.micros AS named_micros,
        coalesce(pool.to_clusters_micros, claim.cost_micros) AS line_micros
    FROM tag_claims AS claim
    LEFT JOIN named USING (day, place, product)
    LEFT JOIN metered_pools AS pool USING (pool_no)
    WHERE hash(claim.day, place) NOT IN (SELECT hash(day, place) FROM named WHERE product = 'cluster')
),
-- A tag's line, less what the bill says of single clusters, goes to the others: by estimate, else evenly.
weighed AS (
    SELECT *,
        if(count(named_micros) OVER line > 0, greatest(0, line_micros - sum(named_micros) OVER line), line_micros)
            AS amount,
        greatest(1, round(coalesce(estimate_micros, avg(estimate_micros) OVER line, 1))) AS weight,
        count(DISTINCT place) OVER (PARTITION BY day, product, rank) AS reach
    FROM claims WINDOW line AS (PARTITION BY line_no)
),
fees AS (
    SELECT day, place, detail, weight, used_micros, held,
        sum(weight) OVER (PARTITION BY pool_no ORDER BY place) AS upto
    FROM metered_claims AS claim JOIN metered_pools USING (pool_no) WHERE place IS NOT NULL
)
SELECT day, place, product, micros, detail, if(product = 'cluster', 'total', 'id') AS found_by FROM named
UNION ALL
SELECT day, place, product, share_of(amount, weight, sum(weight) OVER (PARTITION BY line_no ORDER BY place),
    sum(weight) OVER (PARTITION BY line_no)), detail, 'tag'
FROM weighed WHERE named_micros IS NULL
-- Where views by two tags find one cluster, it takes its share from the one that finds more clusters.
QUALIFY (-reach, rank) = min((-reach, rank)) OVER (PARTITION BY day, place, product)
UNION ALL
-- Clusters come first in a pool's running total, as they do in `charges.sql`.
SELECT day, place, 'emr', coalesce(share_of(used_micros, weight, upto, held), 0), detail, 'fee' FROM fees;

-- One row for each cluster, day and basis. A line for the cluster replaces its whole estimate. A line for all of EMR
-- replaces only the fee, since it has no EC2 or EBS in it.
CREATE OR REPLACE TEMP TABLE cluster_pools AS
WITH billed AS (
    SELECT day, place, sum(micros)::BIGINT AS cost_micros, min(detail) AS detail, max(found_by) AS found_by,
        sum(micros) FILTER (product = 'ec2')::BIGINT AS ec2_micros,
        sum(micros) FILTER (product = 'ebs')::BIGINT AS ebs_micros,
        sum(micros) FILTER (product = 'emr')::BIGINT AS fee_micros
    FROM cluster_funds GROUP BY day, place
),
estimated AS (
    SELECT day, place, ec2_micros, ebs_micros, unpriced, assumed,
        if(hash(day, place) IN (SELECT hash(day, place) FROM pooled_cells WHERE billed AND place IS NOT NULL), NULL,
            fee_micros) AS fee_micros
    FROM tagged_places
    WHERE observed AND hash(day, place) NOT IN (SELECT hash(day, place) FROM billed WHERE found_by <> 'fee')
),
funded AS (
    SELECT *, true AS billed, false AS unpriced FROM billed
    UNION ALL BY NAME
    SELECT *, false AS billed, list_sum([ec2_micros, ebs_micros, fee_micros])::BIGINT AS cost_micros FROM estimated
),
held AS (
    SELECT
        funded.*, place.cluster, place.resource, place.account, place.region, place.tags, place.label, weight,
        weight_vcore,
        place.ec2_micros + place.fee_micros + coalesce(place.ebs_micros, 0) AS estimate_micros,
        CASE weight WHEN 'memory' THEN memory WHEN 'vcore' THEN vcore ELSE own END AS held,
        CASE weight_vcore WHEN 'memory' THEN memory WHEN 'vcore' THEN vcore ELSE own END AS held_vcore,
        coalesce(1 - missed_share, 1) AS watched, watched * if(billed AND found_by <> 'fee', open_factor, 1)
            AS paid_time,
        paid_time * CASE coalesce(weight, 'memory') WHEN 'memory' THEN memory_mb_seconds WHEN 'vcore'
            THEN vcore_seconds END
            AS capacity,
        paid_time * CASE coalesce(weight_vcore, 'vcore') WHEN 'memory' THEN memory_mb_seconds WHEN 'vcore'
            THEN vcore_seconds END
            AS capacity_vcore,
        -- With no application, the day is idle only where YARN was seen to be empty.
        if(held IS NOT NULL OR (weight IS NULL AND yarn_seen), round(cost_micros * watched)::BIGINT, 0 * cost_micros)
            AS explained_micros,
        row_number() OVER (PARTITION BY day, place ORDER BY billed) = 1 AS counts_runs
    FROM funded JOIN tagged_places AS place USING (day, place)
    LEFT JOIN used_places USING (day, place)
)
SELECT
    *,
    (SELECT coalesce(max(pool_no), 0) FROM metered_pools) + row_number() OVER () AS pool_no,
    round(explained_micros * if(held > 0, least(1, held / capacity), 0))::BIGINT AS used_micros,
    round(explained_micros * if(held_vcore > 0, least(1, held_vcore / capacity_vcore), 0))::BIGINT AS used_micros_vcore,
    cost_micros - explained_micros AS unmatched_micros,
    hash(account, region, resource, tags) AS site
FROM held;
