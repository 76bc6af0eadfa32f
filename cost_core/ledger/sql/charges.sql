-- Step 5: split each pool among its runs, and store the pools, workloads, charges and the bill's totals.

CREATE OR REPLACE TEMP MACRO pool_id_of(day, pool_no) AS (day - DATE '1970-01-01')::BIGINT * 1000000000 + pool_no;
CREATE OR REPLACE TEMP MACRO weight_in(weight, memory, vcore, own) AS
    CASE weight WHEN 'memory' THEN memory WHEN 'vcore' THEN vcore ELSE own END;

CREATE OR REPLACE TEMP TABLE batch_pools AS
SELECT
    pool_no, day, service, resource, meter, billed, detail, whole_micros - to_clusters_micros AS cost_micros,
    used_micros,
    used_micros AS used_micros_vcore, idle_micros, idle_micros AS idle_micros_vcore, unmatched_micros, billed_quantity,
    'cost' AS weight, 'cost' AS weight_vcore, held, held AS held_vcore, account, region, false AS unpriced,
    if(service IN ('emr-serverless', 'emr-eks'), name_in(resource), NULL) AS cluster,
    billed_tags_over(collected_tags, tags, detail) AS tags,
    coalesce(label, name_in(resource), '(' || coalesce(meter, 'not itemised') || ')') AS label,
    CASE
        WHEN service <> 'glue' THEN CASE service WHEN 'emr-serverless' THEN 'serverless' WHEN 'emr-eks' THEN 'eks'
            ELSE 'other' END
        WHEN family_of(meter) = 'job' THEN 'spark'
        WHEN meter IN ('crawler', 'session', 'dev_endpoint') THEN replace(meter, '_', '-')
        ELSE 'other'
    END AS kind
FROM metered_pools
UNION ALL BY NAME
SELECT
    * EXCLUDE (label, place, site, watched, paid_time, explained_micros, counts_runs), 'emr' AS service,
    'cluster' AS meter, 'cluster' AS kind,
    coalesce(label, cluster) AS label, explained_micros - used_micros AS idle_micros,
    explained_micros - used_micros_vcore AS idle_micros_vcore
FROM cluster_pools;

-- One row for each pool's idle money and one for its unmatched money. They belong to its resource, under its name.
CREATE OR REPLACE TEMP TABLE rests AS
WITH parts AS (
    SELECT * REPLACE ('idle' AS kind, 0 AS used_micros, 0 AS unmatched_micros), coalesce(held > 0, false) AS mirror,
        unpriced AND held IS NULL AS unknown
    FROM batch_pools WHERE idle_micros <> 0 OR idle_micros_vcore <> 0
    UNION ALL
    SELECT * REPLACE (0 * unmatched_micros AS used_micros, 0 * unmatched_micros AS idle_micros,
        0 * unmatched_micros AS idle_micros_vcore), false, unpriced
    FROM batch_pools WHERE unmatched_micros <> 0 OR (unmatched_micros IS NULL AND unpriced AND weight IS NULL)
)
SELECT
    pool_no, day, billed, service, kind, account, region, cluster, resource, label, tags, assumed, mirror, 0 AS runs,
    unknown::INTEGER AS unknown, used_micros, used_micros AS used_micros_vcore, idle_micros, idle_micros_vcore,
    unmatched_micros,
    hash(service, kind, account, region, cluster, resource, label, tags) AS fingerprint
FROM parts;

CREATE OR REPLACE TEMP VIEW claims AS
SELECT * EXCLUDE (takes_all, place, turn), weight AS weight_vcore, quantity AS quantity_vcore,
    -- Clusters' fees come first, as `cluster_pools.sql` expects.
    if(place IS NULL, greatest(1, hash(turn, quantity)), 0) AS turn
FROM metered_claims
UNION ALL BY NAME
SELECT
    pool_no, run_no, turn, if(counts_runs, runs, 0) AS runs, status, profile, site,
    weight_in(pool.weight, memory, vcore, own_weight) AS weight,
    weight_in(pool.weight_vcore, memory, vcore, own_weight) AS weight_vcore,
    weight_in(pool.weight, memory, vcore, hours) AS quantity,
    weight_in(pool.weight_vcore, memory, vcore, hours) AS quantity_vcore,
    (ec2_nanos + fee_nanos) / 1e9 / nullif(hours, 0) AS rate_usd, if(counts_runs, run_part, NULL) AS run_part,
    if(counts_runs, seconds, NULL) AS seconds, if(counts_runs, usage.capacity, NULL) AS capacity
FROM cluster_usage AS usage JOIN cluster_pools AS pool USING (day, place);

-- One row for each pair of a run's profile and a site (where it ran, with the tags of that day), and for each rest.
CREATE OR REPLACE TEMP TABLE batch_workloads AS
WITH sites AS (
    SELECT DISTINCT ON (site)
        site, service, site_account AS account, site_region AS region, resource, site_tags, billed_run_tags, streaming,
        if(service = 'glue', NULL, name_in(resource)) AS cluster
    FROM pooled_cells WHERE place IS NULL
    UNION ALL BY NAME
    SELECT DISTINCT ON (site) site, 'emr' AS service, account, price_region(region) AS region, resource,
        tags AS site_tags, cluster
    FROM cluster_pools
)
SELECT
    hash(profile, site, workflow) AS fingerprint, profile, site, service,
    if(streaming AND kind = 'spark', 'streaming', kind) AS kind, account, region, cluster, resource, job, queue, "user",
    workflow,
    if(service = 'glue', tags_over(site_tags, tags), tags_over(tags, billed_run_tags)) AS own_tags,
    if(service = 'glue', NULL, site_tags) AS parent_tags
FROM (SELECT DISTINCT profile, site FROM claims) JOIN profiles USING (profile) JOIN sites USING (site)
UNION ALL BY NAME
SELECT fingerprint, service, kind, account, region, cluster, resource, job_of(label) AS job, tags AS own_tags
FROM (SELECT DISTINCT ON (fingerprint) * FROM rests);

INSERT INTO store.workloads BY NAME
SELECT
    * EXCLUDE (profile, site) REPLACE (tag_map(own_tags) AS own_tags, tag_map(parent_tags) AS parent_tags),
    (SELECT coalesce(max(workload_id), 0) FROM store.workloads) + row_number()
        OVER (ORDER BY service, cluster, job) AS workload_id
FROM batch_workloads ANTI JOIN store.workloads USING (fingerprint);

INSERT INTO store.charges BY NAME
WITH numbered AS (
    SELECT profile, site, fingerprint, workload_id FROM batch_workloads JOIN store.workloads USING (fingerprint)
),
in_turn AS (
    SELECT *, sum(weight) OVER pool AS upto, sum(weight_vcore) OVER pool AS upto_vcore
    FROM (SELECT claims.* EXCLUDE (site), workload_id FROM claims LEFT JOIN numbered USING (profile, site))
    -- Runs that share an id may share a turn.
    WINDOW pool AS (PARTITION BY pool_no ORDER BY turn, profile ROWS UNBOUNDED PRECEDING)
)
SELECT
    day, workload_id, pool_id_of(day, pool_no) AS pool_id, run_no, status, billed, runs, false AS mirror, quantity,
    quantity_vcore, rate_usd, coalesce(claim.assumed, pool.assumed) AS assumed, run_part, seconds, claim.capacity,
    if(claim.weight = 0, 0, share_of(used_micros, claim.weight, upto, held)) AS used_micros,
    if(claim.weight = 0, 0, share_of(idle_micros, claim.weight, upto, held)) AS idle_micros,
    if(claim.weight_vcore = 0, 0, share_of(used_micros_vcore, claim.weight_vcore, upto_vcore, held_vcore))
        AS used_micros_vcore,
    if(claim.weight_vcore = 0, 0, share_of(idle_micros_vcore, claim.weight_vcore, upto_vcore, held_vcore))
        AS idle_micros_vcore,
    if(least(claim.weight, claim.weight_vcore) = 0
        OR (coalesce(claim.weight, claim.weight_vcore) > 0 AND cost_micros IS NOT NULL), 0, NULL) AS unmatched_micros,
    (claim.weight IS NULL OR (claim.weight > 0 AND cost_micros IS NULL) OR unpriced)::INTEGER AS unknown
FROM in_turn AS claim JOIN batch_pools AS pool USING (pool_no) WHERE run_no IS NOT NULL
UNION ALL BY NAME
SELECT day, workload_id, pool_id_of(day, pool_no) AS pool_id, billed, runs, mirror, assumed, unknown, COLUMNS('_micros')
FROM rests JOIN numbered USING (fingerprint)
ORDER BY day;

INSERT INTO store.pools BY NAME
SELECT * EXCLUDE (pool_no, account, region, unpriced, tags, label, kind, assumed), pool_id_of(day, pool_no) AS pool_id
FROM batch_pools ORDER BY pool_id;

-- The bill's side of the reconciliation, from its lines. An EMR line with no usage type counts for the services whose
-- runs it paid for, and a tag's EC2 and EBS count as far as they found a cluster.
INSERT INTO store.bill_days
WITH moved AS (
    SELECT day, workload.service, coalesce(sum(used_micros), 0) AS micros
    FROM store.charges JOIN store.workloads AS workload USING (workload_id)
    WHERE day BETWEEN $first_day AND $last_day
        AND pool_id IN (SELECT pool_id_of(day, pool_no) FROM bill_pools WHERE service IS NULL)
    GROUP BY ALL
)
SELECT day, service, sum(usage), sum(excluded) FROM (
    SELECT day, coalesce(service, 'emr') AS service, cost_micros AS usage, 0 AS excluded FROM lines
    WHERE product NOT IN ('ec2', 'ebs') OR resource IS NOT NULL
    UNION ALL SELECT day, 'emr', micros, 0 FROM cluster_funds WHERE found_by = 'tag' AND product <> 'emr'
    UNION ALL SELECT day, service, micros, 0 FROM moved
    UNION ALL SELECT day, 'emr', -micros, 0 FROM moved
    UNION ALL SELECT day, service, 0, cost_micros FROM excluded_lines
)
GROUP BY ALL;

-- Days on which a bill line or a run that states no account fits several.
INSERT INTO several_accounts
SELECT day, 'bill' FROM pooled_cells JOIN (FROM bill_pools WHERE account IS NULL) USING (day, pool_no)
GROUP BY day, pool_no HAVING min(own_account) <> max(own_account)
UNION
SELECT day, 'bill' FROM tag_claims WHERE account IS NULL GROUP BY day,
    line_no HAVING min(place_account) <> max(place_account)
UNION
SELECT day, 'bill' FROM view_scopes GROUP BY day, bill HAVING bool_or(account IS NULL) AND min(account) <> max(account)
UNION
SELECT day, 'runs' FROM pooled_cells WHERE several_accounts;
