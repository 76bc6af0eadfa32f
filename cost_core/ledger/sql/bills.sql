-- Step 2: the bill for each day, with every dollar in it once.

-- A line for several months is first shared among them by their days. No bill reaches past the day that it was
-- imported.
CREATE OR REPLACE TEMP TABLE stated_lines AS
WITH lines AS (
    SELECT
        line.* EXCLUDE (last_day, tags),
        CASE
            WHEN charge <> 'usage' THEN line.first_day
            WHEN day_of(imported_ms) >= line.first_day THEN least(line.last_day, day_of(imported_ms))
            ELSE line.last_day
        END AS last_day,
        -- A configured tag finds a cluster by itself. Otherwise a cluster must have all of the instance's tags.
        CASE WHEN detail = 1 AND product IN ('ec2', 'ebs') AND resource IS NULL THEN coalesce(list_transform(
            list_filter($cluster_tags::VARCHAR[], lambda key: map_contains(tag_map(tags), key)),
            lambda key: json_object(key, tag_map(tags)[key])::VARCHAR
        )[1], tags) ELSE tags END AS tags,
        all_accounts AND account IS NULL AS all_accounts
    FROM counted_lines(month_of($first_day), last_day($last_day)) AS line
    JOIN store.files USING (file_id) JOIN store.imports USING (import_id)
    -- A discount is for the whole month, even if part of it was pruned.
    WHERE charge <> 'usage' OR (line.first_day <= $last_day AND line.last_day >= $first_day)
        OR $first_day = (SELECT pruned_before FROM store.meta)
),
marked AS (
    SELECT *, month_of(first_day) < month_of(last_day) OR (first_day < $first_day AND last_day >= $first_day) AS cut
    FROM lines
),
months AS (
    SELECT *, greatest(first_day, month, $first_day) AS from_day, least(last_day, last_day(month)) AS to_day
    FROM (
        SELECT *, unnest(generate_series(month_of(first_day), month_of(last_day), INTERVAL 1 MONTH))::DATE AS month
        FROM marked WHERE cut
    )
)
SELECT * EXCLUDE (cut) FROM marked WHERE NOT cut
UNION ALL BY NAME
SELECT * EXCLUDE (cut, month, from_day, to_day) REPLACE (
    from_day AS first_day, to_day AS last_day,
    share_of(cost_micros, to_day - from_day + 1, to_day - first_day + 1, last_day - first_day + 1) AS cost_micros,
    quantity * (to_day - from_day + 1) / (last_day - first_day + 1) AS quantity
)
FROM months WHERE from_day <= $last_day AND to_day >= $first_day;

-- A discount that a bill states on a line of its own lowers that product's usage lines for the month, in proportion.
CREATE OR REPLACE TEMP TABLE net_lines AS
WITH keyed AS (
    SELECT *, hash(view, month_of(first_day), account, if(product = 'ebs', 'ec2', product)) AS scope
    FROM stated_lines WHERE charge IN ('usage', 'discount')
),
discounts AS (
    -- Usage that is net already, in another part of the export, needs none.
    SELECT scope, sum(cost_micros) FILTER (charge = 'discount')::BIGINT * (NOT coalesce(
        bool_and(detail = 1 AND starts_with(metric, 'net')) FILTER (charge = 'usage')
        AND NOT bool_or(starts_with(metric, 'net')) FILTER (charge = 'discount'), false))::INTEGER AS discount,
        sum(cost_micros) FILTER (charge = 'usage' AND cost_micros > 0)::BIGINT AS usage
    FROM keyed GROUP BY ALL HAVING discount IS NOT NULL AND usage > 0
)
SELECT * EXCLUDE (scope) FROM keyed WHERE scope NOT IN (SELECT scope FROM discounts)
UNION ALL
SELECT keyed.* EXCLUDE (scope) REPLACE (
    cost_micros + share_of(discount, greatest(cost_micros, 0), sum(greatest(cost_micros, 0)) OVER (
        PARTITION BY scope ORDER BY first_day, resource, run_id, meter, tags, region, product, cost_micros
        ROWS UNBOUNDED PRECEDING
    ), usage) AS cost_micros
)
FROM keyed JOIN discounts USING (scope) WHERE charge = 'usage';

-- An amount for several days is spread over them by estimate; else over the days that its clusters lived; else evenly.
CREATE OR REPLACE TEMP TABLE long_lines AS
SELECT *, row_number() OVER () AS line_no FROM net_lines WHERE first_day < last_day;

CREATE OR REPLACE TEMP TABLE estimates AS
SELECT
    day, service, cell.account, cell.region, cell.resource, cell.run_id, meter, coalesce(tags, '{}') AS tags,
    list_micros + coalesce(ec2_micros, 0) AS micros, place IS NOT NULL AS is_cluster, alive
FROM cells AS cell LEFT JOIN (SELECT day, place, ec2_micros, alive FROM places) USING (day, place)
WHERE EXISTS (FROM long_lines);

CREATE OR REPLACE TEMP TABLE day_lines AS
WITH candidates AS (
    SELECT line_no, estimate.* FROM long_lines AS line
    JOIN estimates AS estimate ON estimate.resource = line.resource AND estimate.run_id = line.run_id
    UNION ALL
    SELECT line_no, estimate.* FROM long_lines AS line
    JOIN estimates AS estimate USING (resource) WHERE line.run_id IS NULL
    UNION ALL BY NAME
    SELECT line_no, estimate.* FROM long_lines AS line
    JOIN tag_matches('estimates', 'long_lines') ON line_tags = line.tags
    JOIN (
        SELECT day, service, account, region, meter, tags, is_cluster, alive, sum(round(micros)) AS micros
        FROM estimates GROUP BY ALL
    ) AS estimate ON holder_tags = estimate.tags
    WHERE line.resource IS NULL
),
weights AS (
    SELECT line_no, day, sum(round(micros)) AS micros, bool_or(alive
        AND (line.resource IS NOT NULL OR line.tags <> '{}')) AS lived
    FROM candidates AS estimate JOIN long_lines AS line USING (line_no)
    WHERE day BETWEEN first_day AND last_day
        AND fits(line.account, estimate.account) AND fits(line.region, estimate.region)
        AND fits(line.service, estimate.service) AND fits(family_of(line.meter), family_of(estimate.meter))
        AND if(product IN ('glue', 'emr', 'pod'), (product = 'glue') = (estimate.service = 'glue'), is_cluster)
    GROUP BY ALL
),
weighted AS (
    SELECT line.*, day, CASE
        WHEN sum(micros) OVER (PARTITION BY line_no) > 0
            -- A day that a cluster lived but was not priced for is unknown, so it counts as an average one.
            THEN coalesce(micros, if(lived, round(avg(micros) OVER (PARTITION BY line_no)), 0))
        WHEN bool_or(lived) OVER (PARTITION BY line_no) THEN coalesce(lived, false)::INTEGER
        ELSE 1
    END AS weight
    FROM (SELECT *, unnest(days_between(first_day, last_day)) AS day FROM long_lines) AS line
    LEFT JOIN weights USING (line_no, day)
),
spread AS (
    SELECT *, sum(weight) OVER (PARTITION BY line_no ORDER BY day) AS upto, sum(weight)
        OVER (PARTITION BY line_no) AS total
    FROM weighted WHERE weight > 0
)
SELECT * EXCLUDE (first_day, last_day, charge), false AS spread FROM (
    SELECT *, first_day AS day FROM net_lines WHERE first_day = last_day AND first_day IN (SELECT day FROM batch_days)
)
UNION ALL BY NAME
SELECT file_id, view, detail, all_accounts, complete, provisional, metric, payer, day, account, region, product,
    service, meter, resource,
    run_id, tag_key, tags, quantity * weight / total AS quantity,
    share_of(cost_micros, weight, upto, total) AS cost_micros,
    true AS spread
FROM spread WHERE day IN (SELECT day FROM batch_days);

-- One row for each view of a product's day, ranked from the finest. A stray monthly line in a daily bill does not make
-- that bill cover the days that it has not reached.
CREATE OR REPLACE TEMP MACRO bill_of(product) AS CASE product WHEN 'ebs' THEN 'ec2' WHEN 'cluster' THEN 'emr'
    ELSE product END;
CREATE OR REPLACE TEMP TABLE view_days AS
WITH summed AS (
    SELECT
        day, view, bill_of(product) AS bill, min(detail) AS detail, max(tag_key) AS tag_key, bool_and(spread) AS spread,
        bool_and(complete AND product <> 'cluster') AS complete, bool_or(provisional) AS provisional,
        max(list_position(['net-amortized', 'amortized', 'net-unblended', 'unblended', 'blended'], metric)) AS metric,
        bool_or(resource IS NOT NULL) AS names_resources,
        bool_or(meter IS NOT NULL OR service LIKE 'emr%') IS TRUE AS by_meter,
        bool_or(account IS NOT NULL)::INT + bool_or(region IS NOT NULL)::INT AS stated, max(file_id) AS file_id,
        max(if(detail > 1, cardinality(tag_map(tags)), 0)) AS tag_count,
        sum(if(spread, 1, -1) * abs(cost_micros)) AS spread_lead
    FROM day_lines GROUP BY day, view, bill
),
described AS (
    SELECT
        * REPLACE (names_resources OR (detail = 1 AND day > (
            -- Once an export names clusters, a day with none had none.
            SELECT min(first_day) FROM counted_lines(month_of($first_day), $last_day) AS line
            WHERE product IN ('ec2', 'ebs') AND resource IS NOT NULL AND line.view = summed.view
                AND month_of(first_day) = month_of(summed.day)
        ) IS TRUE) AS names_resources),
        NOT spread OR sum(spread_lead) OVER (PARTITION BY view, bill, month_of(day)) >= 0 AS reaches,
        -- Views of one kind never have the same money under two names.
        if(detail = 1, 0, hash(detail, tag_key, tag_count, summed.names_resources, by_meter)) AS kind,
        hash(view, month_of(day)) IN (
            SELECT hash(view, month_of(first_day)) FROM stated_lines WHERE charge NOT IN ('usage', 'discount')
        ) AS sets_credits_apart
    FROM summed
)
SELECT *, row_number() OVER (
    PARTITION BY day, bill
    ORDER BY reaches DESC, detail, spread, names_resources DESC, provisional, if(provisional, file_id, 0) DESC, metric,
        by_meter DESC, sets_credits_apart DESC, stated DESC, tag_count DESC, tag_key, file_id DESC
) AS rank
FROM described;

CREATE OR REPLACE TEMP VIEW ranked_lines AS
SELECT line.* EXCLUDE (complete, tag_key, detail, metric), view_days.bill, view_days.tag_key, view_days.detail,
    view_days.metric, rank, kind, view_days.complete AND reaches AS complete, names_resources, by_meter
FROM day_lines AS line
JOIN view_days ON view_days.day = line.day AND view_days.view = line.view AND view_days.bill = bill_of(line.product);

CREATE OR REPLACE TEMP TABLE view_scopes AS
SELECT DISTINCT day, bill, rank, detail, metric, tag_key, complete, names_resources, by_meter, account, region,
    if(bill = 'ec2', product, bill) AS product
FROM ranked_lines;

-- A finer view that is complete takes the whole day. One that was filtered takes only what it names. Most of EC2 is not
-- ours, so there a view is complete only for its own tag, unless it names clusters.
CREATE OR REPLACE TEMP TABLE winning_lines AS
SELECT * FROM ranked_lines WHERE rank = 1 AND bill <> 'ec2'
UNION ALL
SELECT * FROM (FROM ranked_lines WHERE rank > 1 OR bill = 'ec2') AS line
WHERE NOT EXISTS (
    FROM view_scopes AS finer
    WHERE finer.day = line.day AND finer.bill = line.bill AND finer.complete
        AND fits(finer.account, line.account) AND fits(finer.region, line.region)
        AND CASE
            -- A view of one account, or by usage type, may be part of this one.
            WHEN line.all_accounts AND finer.account IS NOT NULL AND line.bill <> 'ec2' THEN false
            WHEN finer.detail = 3 AND finer.by_meter AND NOT line.by_meter AND finer.metric = line.metric THEN false
            WHEN line.bill <> 'ec2' THEN finer.rank < line.rank
            WHEN line.resource IS NULL AND finer.names_resources THEN true
            ELSE finer.rank < line.rank AND finer.product = line.product
                AND (finer.names_resources OR (line.resource IS NULL AND finer.tag_key IS NOT DISTINCT
                FROM line.tag_key))
        END
)
AND NOT EXISTS (
    FROM (FROM ranked_lines WHERE NOT complete OR bill = 'ec2') AS finer
    WHERE finer.day = line.day AND finer.product = line.product AND finer.rank < line.rank
        AND coalesce(finer.resource, finer.tags) = coalesce(line.resource, line.tags)
        AND (line.resource IS NOT NULL OR line.tags <> '{}')
        AND fits(finer.account, line.account) AND fits(finer.region, line.region)
);

-- What a fuller view has beyond the finer ones becomes one line that names nothing.
CREATE OR REPLACE TEMP TABLE lines AS
WITH scopes AS (
    SELECT day, bill, bool_and(account IS NOT NULL) AS by_account, bool_and(region IS NOT NULL) AS by_region
    FROM winning_lines WHERE bill IN ('glue', 'emr') GROUP BY day, bill
    HAVING count(DISTINCT (kind, all_accounts)) > 1
),
contested AS (
    SELECT line.*, if(by_account, account, NULL) AS scope_account, if(by_region, region, NULL) AS scope_region
    FROM winning_lines AS line JOIN scopes USING (day, bill)
),
kinds AS (
    SELECT day, bill, scope_account, scope_region, kind, all_accounts, min(rank) AS kind_rank, min(detail) AS detail,
        bool_or(complete) AS complete,
        sum(cost_micros)::BIGINT AS total
    FROM contested GROUP BY ALL
),
standing AS (
    SELECT *, max(total) OVER (
        PARTITION BY day, bill, scope_account, scope_region ORDER BY kind_rank
        ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ) AS finer_total
    FROM kinds
),
kept AS (
    SELECT * FROM winning_lines ANTI JOIN scopes USING (day, bill)
    UNION ALL BY NAME
    SELECT line.* EXCLUDE (scope_account, scope_region) FROM contested AS line
    SEMI JOIN (FROM standing WHERE finer_total IS NULL) AS finest
        ON (finest.day, finest.bill, finest.scope_account, finest.scope_region, finest.kind, finest.all_accounts)
        IS NOT DISTINCT FROM (line.day, line.bill, line.scope_account, line.scope_region, line.kind, line.all_accounts)
    UNION ALL BY NAME
    SELECT day, bill, bill AS product, if(bill = 'glue', 'glue', NULL) AS service, scope_account AS account,
        scope_region AS region, detail, kind_rank AS rank, complete, '{}' AS tags, total - finer_total AS cost_micros
    FROM standing WHERE total > finer_total
)
SELECT day, product, service, account, region, resource, run_id, meter, tags, tag_key, detail, rank, complete, quantity,
    cost_micros
FROM kept AS line
-- A cluster's total already has its EC2 and EBS in it.
WHERE bill <> 'ec2' OR (
    (resource IS NOT NULL OR tags <> '{}')
    AND NOT EXISTS (FROM kept WHERE kept.product = 'cluster' AND kept.day = line.day AND kept.resource = line.resource)
);

-- Credits, refunds and tax stay out of chargeback. Of two views of a month's, the finer and later one counts.
CREATE OR REPLACE TEMP TABLE excluded_lines AS
WITH lines AS (
    SELECT *, month_of(first_day) AS month FROM stated_lines
    WHERE charge NOT IN ('usage', 'discount') AND product IN ('glue', 'emr')
),
views AS (
    SELECT month, first_day, product, charge, account, view, min(detail) AS detail, max(file_id) AS file_id
    FROM lines GROUP BY ALL
)
SELECT first_day AS day, coalesce(service, product) AS service, cost_micros FROM lines AS line
WHERE first_day IN (SELECT day FROM batch_days) AND NOT EXISTS (
    FROM views AS other
    WHERE other.month = line.month AND other.product = line.product AND other.charge = line.charge
        AND other.view <> line.view AND fits(other.account, line.account)
        AND (other.detail < line.detail
            OR (other.detail = line.detail AND other.first_day = line.first_day AND other.file_id > line.file_id))
);
