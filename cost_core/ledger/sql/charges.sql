-- Step 5: split each pool among its runs, and store the pools, workloads, charges and the bill's totals.

CREATE OR REPLACE TEMP MACRO pool_id_of(day, pool_no) AS (day - DATE '1970-01-01')::BIGINT * 1000000000 + pool_no;
CREATE OR REPLACE TEMP MACRO weight_in(weight, memory, vcore, own) AS
    CASE weight WHEN 'memory' THEN memory WHEN 'vcore' THEN vcore ELSE own END;

CREATE OR REPLACE TEMP TABLE batch_pools AS
SELECT
    pool_no, day, service, resource, meter, billed, detail, whole_micros - to_clusters_micros AS cost_micros, used_micros,
    used_micros AS used_micros_vcore, idle_micros, idle_micros AS idle_micros_vcore, unmatched_micros, billed_quantity,
    'cost' AS weight, 'cost' AS weight_vcore, held, held AS held_vcore, account, region, false AS unpriced,
    if(service IN ('emr-serverless', 'emr-eks'), name_in(resource), NULL) AS cluster, tags_over(collected_tags, tags) AS tags,
    coalesce(label, name_in(resource), '(' || coalesce(meter, 'not itemised') || ')') AS label,
    CASE
        WHEN service <> 'glue' THEN CASE service WHEN 'emr-serverless' THEN 'serverless' WHEN 'emr-eks' THEN 'eks' ELSE 'other' END
        WHEN family_of(meter) = 'job' THEN 'spark'
        WHEN meter IN ('crawler', 'session', 'dev_endpoint') THEN replace(meter, '_', '-')
        ELSE 'other'
    END AS kind
FROM metered_pools
UNION ALL BY NAME
SELECT
    * EXCLUDE (label, place, watched, explained_micros, counts_runs), 'emr' AS service, 'cluster' AS meter, 'cluster' AS kind,
    coalesce(label, cluster) AS label, explained_micros - used_micros AS idle_micros,
    explained_micros - used_micros_vcore AS idle_micros_vcore
FROM cluster_pools;

CREATE OR REPLACE TEMP TABLE batch_charges AS
WITH claims AS (
    SELECT * EXCLUDE (takes_all, meter), weight AS weight_vcore, quantity AS quantity_vcore FROM metered_claims
    UNION ALL BY NAME
    SELECT
        pool_no, day, billed, run_no, started_ms, run_id, if(counts_runs, runs, 0) AS runs, status, 'emr' AS service, kind,
        pool.account, price_region(pool.region) AS region, pool.cluster, resource, job, queue, "user", workflow,
        run.tags AS own_tags, pool.tags AS parent_tags, assumed,
        weight_in(pool.weight, memory, vcore, own_weight) AS weight,
        weight_in(pool.weight_vcore, memory, vcore, own_weight) AS weight_vcore,
        weight_in(pool.weight, memory, vcore, hours) AS quantity, weight_in(pool.weight_vcore, memory, vcore, hours) AS quantity_vcore,
        (ec2_nanos + fee_nanos) / 1e9 / nullif(hours, 0) AS rate_usd
    FROM cluster_usage AS run JOIN cluster_pools AS pool USING (day, place)
),
running AS (
    SELECT *, sum(weight) OVER pool AS upto, sum(weight_vcore) OVER pool AS upto_vcore
    FROM claims
    WINDOW pool AS (PARTITION BY pool_no ORDER BY place NULLS LAST, started_ms, run_id, job, quantity ROWS UNBOUNDED PRECEDING)
),
of_runs AS (
    SELECT
        claim.* EXCLUDE (place, started_ms, run_id, weight, weight_vcore, upto, upto_vcore), false AS mirror,
        if(claim.weight = 0, 0, share_of(used_micros, claim.weight, upto, held)) AS used_micros,
        if(claim.weight = 0, 0, share_of(idle_micros, claim.weight, upto, held)) AS idle_micros,
        if(claim.weight_vcore = 0, 0, share_of(used_micros_vcore, claim.weight_vcore, upto_vcore, held_vcore))
            AS used_micros_vcore,
        if(claim.weight_vcore = 0, 0, share_of(idle_micros_vcore, claim.weight_vcore, upto_vcore, held_vcore))
            AS idle_micros_vcore,
        if(claim.weight = 0, 0, 0 * claim.weight * cost_micros)::BIGINT AS unmatched_micros,
        (claim.weight IS NULL OR (claim.weight > 0 AND cost_micros IS NULL) OR unpriced)::INTEGER AS unknown
    FROM running AS claim JOIN batch_pools AS pool USING (pool_no)
    WHERE place IS NULL
),
-- Money with no run belongs to the pool's own resource, under its name.
rests AS (
    SELECT pool_no, day, billed, service, account, region, cluster, resource, job_of(label) AS job, tags AS own_tags, assumed, kind,
        0 AS runs, held, idle_micros, idle_micros_vcore, unmatched_micros, unpriced
    FROM batch_pools
    WHERE idle_micros <> 0 OR idle_micros_vcore <> 0 OR unmatched_micros <> 0 OR (unpriced AND weight IS NULL)
)
SELECT *, hash(service, kind, account, region, cluster, resource, job, queue, "user", workflow, own_tags, parent_tags)
    AS fingerprint
FROM (
    SELECT * FROM of_runs
    UNION ALL BY NAME
    SELECT * EXCLUDE (held, unpriced) REPLACE ('idle' AS kind, 0 AS unmatched_micros), coalesce(held > 0, false) AS mirror,
        0 AS used_micros, 0 AS used_micros_vcore, (unpriced AND held IS NULL)::INTEGER AS unknown
    FROM rests WHERE idle_micros <> 0 OR idle_micros_vcore <> 0
    UNION ALL BY NAME
    SELECT * EXCLUDE (held, unpriced) REPLACE (0 * unmatched_micros AS idle_micros, 0 * unmatched_micros AS idle_micros_vcore),
        false AS mirror, 0 * unmatched_micros AS used_micros, 0 * unmatched_micros AS used_micros_vcore, unpriced::INTEGER AS unknown
    FROM rests WHERE coalesce(unmatched_micros, 1) <> 0
);

INSERT INTO store.workloads BY NAME
SELECT
    * REPLACE (tag_map(own_tags) AS own_tags, tag_map(parent_tags) AS parent_tags),
    (SELECT coalesce(max(workload_id), 0) FROM store.workloads) + row_number() OVER (ORDER BY service, cluster, job) AS workload_id
FROM (
    SELECT DISTINCT fingerprint, service, kind, account, region, cluster, resource, job, queue, "user", workflow, own_tags,
        parent_tags
    FROM batch_charges WHERE fingerprint NOT IN (SELECT fingerprint FROM store.workloads)
);

INSERT INTO store.charges BY NAME
SELECT
    day, workload_id, pool_id_of(day, pool_no) AS pool_id, run_no, status, billed, runs, unknown, mirror, quantity,
    quantity_vcore, rate_usd, assumed, used_micros, idle_micros, used_micros_vcore, idle_micros_vcore, unmatched_micros
FROM batch_charges JOIN (SELECT fingerprint, workload_id FROM store.workloads) USING (fingerprint)
ORDER BY day, workload_id;

INSERT INTO store.pools BY NAME
SELECT * EXCLUDE (pool_no, account, region, unpriced, tags, label, kind, assumed), pool_id_of(day, pool_no) AS pool_id
FROM batch_pools ORDER BY pool_id;

-- The bill's side of the reconciliation, from its lines. An EMR line with no usage type counts for the services whose
-- runs it paid for, and a tag's EC2 and EBS count as far as they found a cluster.
INSERT INTO store.bill_days
WITH moved AS (
    SELECT charge.day, charge.service, sum(charge.used_micros) AS micros
    FROM batch_charges AS charge JOIN (FROM bill_pools WHERE service IS NULL) AS pool USING (pool_no) GROUP BY ALL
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
SELECT day, 'bill' FROM tag_claims WHERE account IS NULL GROUP BY day, line_no HAVING min(place_account) <> max(place_account)
UNION
SELECT day, 'bill' FROM view_scopes GROUP BY day, bill HAVING bool_or(account IS NULL) AND min(account) <> max(account)
UNION
SELECT day, 'runs' FROM pooled_cells WHERE several_accounts;
