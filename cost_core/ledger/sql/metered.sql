-- Step 3: pools for everything that is paid for by usage. Each cell finds the one pool that names it most closely.

-- One row for each billed pool that is not a cluster's. EKS has one for a run's fee and one for its pods.
CREATE OR REPLACE TEMP TABLE bill_pools AS
SELECT *, row_number() OVER () AS pool_no FROM (
    SELECT
        day, if(product = 'pod', 'emr', product) AS product, service, account, region, resource, run_id,
        CASE WHEN product = 'pod' THEN 'pod' WHEN service = 'emr-eks' THEN 'fee' ELSE meter END AS meter,
        if(resource IS NULL, tags, NULL) AS named_tags,
        arg_max(tags, (cost_micros, tags)) AS tags, max(tag_key) AS tag_key, min(detail) AS detail,
        bool_or(complete) AS complete, sum(cost_micros)::BIGINT AS cost_micros,
        -- A quantity means something only for one meter, and only if every line has one.
        if(bool_and(quantity IS NOT NULL AND (lines.meter IS NOT NULL OR (service = 'glue' AND resource IS NOT NULL))
            AND service <> 'emr-eks'),
            nullif(greatest(sum(round(quantity * 1e9)) / 1e9, 0), 0), NULL) AS quantity
    FROM lines
    WHERE product IN ('glue', 'emr', 'pod') AND NOT starts_with(coalesce(resource, ''), 'cluster/')
    GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9
);

CREATE OR REPLACE TEMP TABLE cluster_lines AS
SELECT *, name_in(resource) AS place FROM lines WHERE starts_with(resource, 'cluster/');

-- One row for each cluster and day that the bill names or that is otherwise known, with the bill's tags over its own.
CREATE OR REPLACE TEMP TABLE named_places AS
SELECT day, place, resource, max(account) AS account, max(region) AS region,
    arg_max(nullif(tags, '{}'), (cost_micros, tags)) AS bill_tags, min(detail) AS bill_detail
FROM cluster_lines GROUP BY day, place, resource;

CREATE OR REPLACE TEMP TABLE all_places AS
SELECT day, place, places.* EXCLUDE (day, place, cluster, resource, account, region),
    coalesce(places.cluster, named.place) AS cluster, coalesce(places.resource, named.resource) AS resource,
    coalesce(places.account, named.account) AS account, coalesce(places.region, named.region) AS region, bill_tags,
    bill_detail
FROM places FULL JOIN named_places AS named USING (day, place);

CREATE OR REPLACE TEMP TABLE tagged_places AS
SELECT place.*, label, billed_tags_over(coalesce(known.tags, own_tags), bill_tags, bill_detail) AS tags
FROM all_places AS place
LEFT JOIN resources_on('all_places') AS known
    ON known.day = place.day AND known.resource = place.resource
    AND known.account IS NOT DISTINCT FROM place.account AND known.region IS NOT DISTINCT FROM place.region;

-- One row for each line that names no cluster but has a tag, and each cluster alive that day with that tag.
CREATE OR REPLACE TEMP TABLE tag_lines AS
SELECT day, product, account, region, tags, detail, rank, sum(cost_micros)::BIGINT AS cost_micros,
    NULL::BIGINT AS pool_no
FROM lines WHERE product IN ('ec2', 'ebs') AND resource IS NULL GROUP BY ALL
UNION ALL
SELECT day, product, account, region, tags, detail, 0, cost_micros, pool_no FROM bill_pools
WHERE product = 'emr' AND coalesce(service, 'emr') = 'emr' AND resource IS NULL AND tags <> '{}';

CREATE OR REPLACE TEMP TABLE tag_claims AS
SELECT line.*, line.rowid AS line_no, place, place.account AS place_account,
    place.ec2_micros + place.fee_micros + coalesce(place.ebs_micros, 0) AS estimate_micros
FROM tag_lines AS line
JOIN tag_matches('tagged_places', 'tag_lines') ON line_tags = line.tags
JOIN tagged_places AS place ON place.day = line.day AND place.tags = holder_tags
WHERE fits(line.account, place.account) AND fits(line.region, place.region)
    -- A fee that is named elsewhere on the bill is not in this line.
    AND NOT (line.product = 'emr' AND hash(line.day, place) IN (SELECT hash(day, place) FROM cluster_lines
    WHERE product IN ('emr', 'cluster')))
-- Web servers may have some of a cluster's tags. Its own instances have the configured one, or more of the others.
QUALIFY (map_keys(tag_map(line.tags)) && $cluster_tags::VARCHAR[], score)
    = max((map_keys(tag_map(line.tags)) && $cluster_tags::VARCHAR[], score))
        OVER (PARTITION BY line.day, place, product, rank);

-- A cluster whose own fee is on the bill takes no part of a line for all of EMR.
CREATE OR REPLACE TEMP VIEW open_cells AS
SELECT * FROM cells
ANTI JOIN (
    SELECT day, place FROM cluster_lines WHERE product IN ('emr', 'cluster')
    UNION SELECT day, place FROM tag_claims WHERE product = 'emr'
) USING (day, place)
WHERE day IN (SELECT day FROM bill_pools) AND (place IS NULL OR fee_micros IS NOT NULL);

CREATE OR REPLACE TEMP TABLE wide_pools AS SELECT * FROM bill_pools WHERE resource IS NULL;

-- One row for each cell that a bill covers. `pool_no` is null where the bill has its money but does not say where.
CREATE OR REPLACE TEMP TABLE covered_cells AS
WITH named AS (
    SELECT cell, pool_no, 3000 AS closeness FROM open_cells JOIN bill_pools USING (day, run_id)
    UNION ALL
    SELECT cell, pool_no, 2000 FROM open_cells JOIN bill_pools USING (day, resource) WHERE bill_pools.run_id IS NULL
    UNION ALL
    SELECT cell, pool_no, score FROM open_cells AS cell
    JOIN tag_matches('open_cells', 'wide_pools') ON holder_tags = coalesce(cell.tags, '{}')
    JOIN wide_pools AS pool ON pool.day = cell.day AND pool.tags = line_tags AND pool.product = product_of(cell.service)
),
candidates AS (
    SELECT cell, pool_no, closeness, cell.meter = pool.meter AS same_meter, pool.cost_micros, pool.account, pool.region,
        pool.tags,
        pool.meter, fits(family_of(pool.meter), family_of(cell.meter)) AS same_family
    FROM named JOIN open_cells AS cell USING (cell) JOIN bill_pools AS pool USING (pool_no)
    WHERE fits(pool.account, cell.account) AND fits(pool.region, cell.region) AND fits(pool.service, cell.service)
        AND (same_family OR (cell.meter = 'storage' AND pool.service = cell.service))
        AND (cell.meter IS DISTINCT FROM 'pod' OR pool.meter = 'pod')
),
chosen AS (
    SELECT cell, arg_max_null(if(same_family, pool_no, NULL),
            (same_family, closeness, coalesce(same_meter, false), cost_micros, account, region, tags, meter))
                AS pool_no,
        min(account) FILTER (closeness >= 2000) <> max(account) FILTER (closeness >= 2000) AS several_accounts,
        true AS free
    FROM candidates GROUP BY cell
),
-- AWS may bill a run that passes midnight wholly on the day that it ends.
billed_next_day AS (
    SELECT cell, NULL, false, true FROM cells AS cell
    SEMI JOIN counted_lines($first_day + 1, $last_day + 1) AS line
        ON line.resource = cell.resource AND line.first_day = cell.day + 1 AND charge = 'usage'
        AND fits(line.account, cell.account) AND fits(line.region, cell.region) AND fits(line.run_id, cell.run_id)
    WHERE goes_on AND cell NOT IN (SELECT cell FROM chosen)
),
wide_scopes AS (
    SELECT DISTINCT day, product, service, account, region, family_of(meter) AS family, complete, tag_key
    FROM wide_pools
)
SELECT * FROM chosen
UNION ALL
SELECT * FROM billed_next_day
UNION ALL
SELECT cell, NULL, false, false FROM open_cells AS cell
WHERE cell NOT IN (SELECT cell FROM chosen UNION ALL SELECT cell FROM billed_next_day) AND EXISTS (
    FROM wide_scopes AS wide
    WHERE wide.day = cell.day AND wide.product = product_of(cell.service) AND fits(wide.service, cell.service)
        AND fits(wide.account, cell.account) AND fits(wide.region, cell.region) AND fits(family, family_of(cell.meter))
        AND (complete OR cell.resource_tags IS NULL AND NOT map_contains(tag_map(cell.tags), wide.tag_key))
);

-- One row for each cell, with its pool and rate: the bill's effective rate, else the list price.
CREATE OR REPLACE TEMP TABLE pooled_cells AS
SELECT
    cell.cell, cell.day, cell.service, cell.place, cell.resource, cell.meter, cell.fee_micros, streaming, auto_scaling,
    warm_hours,
    covered.cell IS NOT NULL AS billed, pool.pool_no, pool.run_id IS NOT NULL AS takes_all, cell.account AS own_account,
    coalesce(pool.pool_no, (SELECT count(*) FROM bill_pools) + 1 + cell.rowid) AS any_pool_no,
    coalesce(cell.account, pool.account) AS site_account,
    price_region(coalesce(cell.region, pool.region)) AS site_region,
    CASE
        WHEN covered.cell IS NOT NULL AND pool.pool_no IS NULL THEN if(free, 0, NULL)
        ELSE coalesce(greatest(pool.cost_micros, 0) / 1e6 / pool.quantity, regional.usd, cell.rate_usd)
    END AS rate_usd,
    if(pool.quantity IS NULL AND pool.run_id IS NULL, if(regional.usd IS NULL, cell.assumed, regional.assumed), NULL)
        AS assumed,
    billed_tags_over(resource_tags, if(pool.run_id IS NULL, pool.tags, NULL), pool.detail) AS site_tags,
    if(pool.run_id IS NULL, NULL, pool.tags) AS billed_run_tags, several_accounts,
    hash(cell.service, site_account, site_region, cell.resource, site_tags, billed_run_tags, streaming) AS site
FROM cells AS cell
LEFT JOIN covered_cells AS covered USING (cell)
LEFT JOIN bill_pools AS pool USING (pool_no)
LEFT JOIN rates AS regional
    ON regional.region = if(cell.price_region IS NULL, pool.region, NULL) AND regional.meter = price_meter
    AND cell.day BETWEEN regional.first_day AND regional.last_day
WHERE cell.meter IS DISTINCT FROM 'pod' OR pool.pool_no IS NOT NULL;

-- One row for each claim on a pool, weighed in billionths of a dollar. A line that names a run is wholly that run's.
CREATE OR REPLACE TEMP TABLE metered_claims AS
SELECT
    any_pool_no AS pool_no, takes_all, run_no, turn, runs, status, profile, site, NULL::VARCHAR AS place, quantity,
    rate_usd, run_part, seconds, capacity,
    CASE WHEN takes_all THEN greatest(1, round(quantity * 1e9)) WHEN quantity = 0 THEN 0
        ELSE round(quantity * rate_usd * 1e9) END
        AS weight,
    coalesce(cell.assumed, if(billed, NULL, usage_assumed),
        if(auto_scaling AND at_full_size AND NOT billed,
            'Auto scaling with no DPUSeconds, taken at full size throughout', NULL))
        AS assumed
FROM metered_usage JOIN pooled_cells AS cell USING (cell)
UNION ALL BY NAME
SELECT pool_no, takes_all, place, fee_micros * 1000::DOUBLE AS weight
FROM pooled_cells WHERE place IS NOT NULL AND pool_no IS NOT NULL;

-- One row for each pool. Runs are scaled down only if they exceed the bill. What is left of it is idle on an
-- application with pre-initialized capacity, goes on to the clusters that its tag finds, or else is unmatched.
CREATE OR REPLACE TEMP TABLE metered_pools AS
WITH claimed AS (
    SELECT pool_no, takes_all, held, day, billed, service, resource, meter
    FROM (SELECT pool_no, bool_or(takes_all) AS takes_all, sum(weight) AS held FROM metered_claims GROUP BY ALL)
    LEFT JOIN (
        SELECT any_pool_no AS pool_no, day, billed, service, resource, meter FROM pooled_cells AS cell
        WHERE cell.pool_no IS NULL
    ) USING (pool_no)
),
-- The most that a day of pre-initialized capacity can cost. With a run of unknown usage, nothing is known to be idle.
warm AS (
    SELECT pool_no, round(sum(micros))::BIGINT AS micros
    FROM (SELECT pool_no, meter, max(warm_hours * rate_usd) * 1e6 AS micros FROM pooled_cells WHERE warm_hours > 0
    GROUP BY ALL)
    ANTI JOIN (FROM metered_claims WHERE weight IS NULL) USING (pool_no)
    GROUP BY ALL
),
summed AS (
    SELECT
        coalesce(pool.pool_no, claimed.pool_no) AS pool_no, coalesce(pool.day, claimed.day) AS day,
        coalesce(billed, true) AS billed, held, detail, tags,
        pool.account, pool.region, pool.run_id, pool.quantity AS billed_quantity, label,
        if(pool.pool_no IS NULL, claimed.service, coalesce(pool.service, 'emr')) AS service,
        if(pool.pool_no IS NULL, claimed.resource, pool.resource) AS resource,
        if(pool.pool_no IS NULL, claimed.meter, pool.meter) AS meter, known.collected_tags,
        pool.pool_no IN (SELECT pool_no FROM tag_claims WHERE pool_no IS NOT NULL) AS finds_clusters,
        warm.micros AS warm_micros,
        coalesce(cost_micros, round(held / 1000)::BIGINT) AS whole_micros,
        CASE
            WHEN pool.pool_no IS NULL OR takes_all THEN whole_micros
            ELSE least(coalesce(round(held / 1000)::BIGINT, 0), greatest(cost_micros, 0))
        END AS used_micros
    FROM bill_pools AS pool
    FULL JOIN claimed USING (pool_no)
    LEFT JOIN warm ON warm.pool_no = pool.pool_no AND pool.resource IS NOT NULL
    LEFT JOIN (SELECT * RENAME (tags AS collected_tags) FROM resources_on('bill_pools')) AS known
        ON known.day = pool.day AND known.resource = pool.resource
        AND known.account IS NOT DISTINCT FROM pool.account AND known.region IS NOT DISTINCT FROM pool.region
)
SELECT
    *, whole_micros - used_micros AS rest_micros,
    if(finds_clusters, rest_micros, 0) AS to_clusters_micros,
    greatest(0, least(rest_micros, coalesce(warm_micros, 0))) AS idle_micros,
    rest_micros - to_clusters_micros - idle_micros AS unmatched_micros
FROM summed;
