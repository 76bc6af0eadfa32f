-- The one pass over a bill. A row of `raw` sums the lines that differ only by the hour, the instance or the pod.
-- A value that is not in a plain form is kept as text, in a group of its own, for `fields.py` to read.

CREATE TEMP MACRO as_json_or_text(cell) AS if(typeof(cell) = 'VARCHAR', cell::VARCHAR, to_json(cell)::VARCHAR);

CREATE TEMP TABLE summed AS
WITH scoped AS (
    SELECT
        *,
        node NOT NULL OR pod_cost NOT NULL AND regexp_matches(service::VARCHAR, '(?i)eks|ecs') AS is_pod,
        coalesce(is_pod OR regexp_matches(service::VARCHAR, $services), false) AS may_be_ours,
        CASE
            WHEN contains(lower(line_type::VARCHAR), 'covered') THEN 1
            WHEN contains(lower(line_type::VARCHAR), 'discounted') THEN 2
        END AS covered_by
    FROM cells
),

sourced AS (  -- which column holds the line's net amortized cost, or the nearest thing to it
    SELECT
        *,
        CASE
            WHEN NOT may_be_ours THEN NULL
            WHEN is_pod THEN if(net_pod_cost NOT NULL, 'net pod', 'pod')
            WHEN covered_by = 1 AND net_plan_cost NOT NULL THEN 'net plan'
            WHEN covered_by = 1 AND plan_cost NOT NULL THEN 'plan'
            WHEN covered_by = 2 AND net_reserved_cost NOT NULL THEN 'net reserved'
            WHEN covered_by = 2 AND reserved_cost NOT NULL THEN 'reserved'
            WHEN net_cost NOT NULL THEN 'net'
            ELSE 'gross'
        END AS source
    FROM scoped
),

parsed AS (
    SELECT
        *,
        CASE source
            WHEN 'net' THEN plain_money(net_cost)
            WHEN 'gross' THEN plain_money(cost)
            WHEN 'net plan' THEN plain_money(net_plan_cost)
            WHEN 'plan' THEN plain_money(plan_cost)
            WHEN 'net reserved' THEN plain_money(net_reserved_cost)
            WHEN 'reserved' THEN plain_money(reserved_cost)
            WHEN 'net pod' THEN plain_money(net_pod_cost)
            WHEN 'pod' THEN plain_money(pod_cost)
        END AS plain_cost,
        CASE WHEN is_pod THEN coalesce(net_spare_cost::VARCHAR, spare_cost::VARCHAR) END AS spare,
        plain_money(spare) AS plain_spare,
        CASE WHEN may_be_ours THEN plain_time(started) END AS started_ms,
        CASE WHEN may_be_ours THEN plain_time(ended) END AS ended_ms,
        may_be_ours AND NOT is_pod AND service::VARCHAR IS DISTINCT FROM 'AmazonEC2' AS is_itemized,
        CASE WHEN is_itemized THEN plain_number(quantity) END AS plain_quantity
    FROM sourced
)

SELECT
    provider,
    coalesce(payer::VARCHAR, account::VARCHAR) AS payer,
    period,
    currency,
    may_be_ours,
    is_pod,
    source,
    covered_by NOT NULL AND source IN ('net', 'gross') AS is_unamortized,
    service NOT NULL AS has_service,
    if(may_be_ours, service, NULL) AS service,
    if(may_be_ours, account, NULL) AS account,
    if(may_be_ours, line_type, NULL) AS line_type,
    if(may_be_ours, commitment_status, NULL) AS commitment_status,
    if(may_be_ours, usage_type, NULL) AS usage_type,
    if(is_itemized OR may_be_ours AND NOT is_pod AND usage_type IS NULL, resource_id, NULL) AS resource_id,
    CASE WHEN may_be_ours THEN coalesce(
        region::VARCHAR,
        older_region::VARCHAR,
        regexp_extract(attributes::VARCHAR, '\bregion"?[=:] ?"?([\w-]+)', 1)
    ) END AS region,
    if(may_be_ours, COLUMNS('^tag_\d+$'), NULL) AS "\0",
    started_ms // 86400000 AS first_day,
    (ended_ms - 1) // 86400000 AS last_day,  -- the end is not included
    CASE WHEN started_ms IS NULL AND (may_be_ours OR period IS NULL) THEN started END AS started,
    CASE WHEN ended_ms IS NULL AND may_be_ours THEN ended END AS ended,
    plain_cost NOT NULL AS has_plain_cost,
    CASE WHEN plain_cost IS NULL THEN CASE source
        WHEN 'net' THEN net_cost::VARCHAR
        WHEN 'gross' THEN cost::VARCHAR
        WHEN 'net plan' THEN net_plan_cost::VARCHAR
        WHEN 'plan' THEN plan_cost::VARCHAR
        WHEN 'net reserved' THEN net_reserved_cost::VARCHAR
        WHEN 'reserved' THEN reserved_cost::VARCHAR
        WHEN 'net pod' THEN net_pod_cost::VARCHAR
        WHEN 'pod' THEN pod_cost::VARCHAR
    END END AS cost,
    CASE WHEN plain_spare IS NULL THEN spare END AS spare_cost,
    coalesce(abs(plain_quantity) < 1e18, false) AS has_plain_quantity,
    CASE WHEN is_itemized AND NOT has_plain_quantity THEN quantity END AS quantity,
    coalesce(sum(plain_cost), 0) + coalesce(sum(plain_spare), 0) AS cost_sum,
    sum(plain_quantity) AS quantity_sum,
    count(*) AS lines,
    min(line) AS line
FROM parsed
GROUP BY ALL;

CREATE TEMP TABLE raw AS
WITH as_text AS (
    SELECT
        COLUMNS('^(may_be_ours|is_.*|has_.*|.*_day|.*_sum|lines?|source)$'),
        cleaned(COLUMNS('^(payer|account|period|started|ended|cost|spare_cost|quantity)$')::VARCHAR) AS "\0",
        COLUMNS('^(provider|currency|service|line_type|commitment_status|usage_type|resource_id|region)$')::VARCHAR,
        as_json_or_text(COLUMNS('^tag_\d+$')) AS "\0"
    FROM summed
)
SELECT
    COLUMNS(lambda name: name NOT SIMILAR TO 'tag_\d+|currency|service|usage_type|resource_id|region'),
    upper(cleaned(currency)) AS currency,
    provider IS NULL OR regexp_matches(provider, '(?i)aws|amazon') AS is_aws,
    to_json([service, usage_type, resource_id, region, line_type])::VARCHAR AS words,
    to_json([*COLUMNS('^tag_\d+$')])::VARCHAR AS tag_cells
FROM as_text;

DROP TABLE summed;
