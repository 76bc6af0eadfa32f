-- Terms that the steps of an allocation share.

CREATE OR REPLACE MACRO tag_map(tags) AS from_json(coalesce(tags, '{}'), '"MAP(VARCHAR, VARCHAR)"');
CREATE OR REPLACE MACRO tags_over(under, above) AS CASE
    WHEN coalesce(above, '{}') = '{}' THEN under
    WHEN coalesce(under, '{}') = '{}' OR under = above THEN above
    ELSE json_merge_patch(under, above)::VARCHAR
END;

-- An export has all of a resource's active tags. If one names an owner, a tag collected at another time must not.
CREATE OR REPLACE MACRO billed_tags_over(collected, billed, detail) AS CASE
    WHEN collected IS NULL THEN billed
    WHEN collected = billed THEN billed
    WHEN detail = 1 AND regexp_matches(billed, getvariable('owner_tags'))
        THEN tags_over(to_json(map_from_entries(list_filter(map_entries(tag_map(collected)),
            lambda tag: NOT regexp_matches('"' || tag.key || '":', getvariable('owner_tags')))))::VARCHAR, billed)
    ELSE tags_over(collected, billed)
END;

CREATE OR REPLACE MACRO resource_of(kind, name, cluster) AS CASE kind
    WHEN 'crawler' THEN 'crawler/' || name
    WHEN 'session' THEN 'session/' || name
    WHEN 'dev-endpoint' THEN 'devEndpoint/' || name
    WHEN 'serverless' THEN 'application/' || cluster
    WHEN 'eks' THEN 'virtual-cluster/' || cluster
    ELSE 'job/' || name
END;
CREATE OR REPLACE MACRO name_in(resource) AS substr(resource, strpos(resource, '/') + 1);

-- A line can pay for runs of its own family only. Within one, AWS may use another meter than we worked out.
CREATE OR REPLACE MACRO family_of(meter) AS if(starts_with(meter, 'etl') OR meter = 'ray', 'job', meter);
CREATE OR REPLACE MACRO product_of(service) AS if(service = 'glue', 'glue', 'emr');

-- One row for each pair of a holder's tags and a bill line's tags that it has all of, with how well they match.
-- Both sources have a `tags` column. A line with no tags suits every holder.
CREATE OR REPLACE MACRO tag_matches(holders, lines) AS TABLE
WITH held AS (SELECT DISTINCT coalesce(tags, '{}') AS tags FROM query_table(holders)),
asked AS (
    SELECT tags, cardinality(tag_map(tags)) AS needed, unnest(map_entries(tag_map(tags)), recursive := true)
    FROM (SELECT DISTINCT tags FROM query_table(lines))
),
offered AS (
    SELECT tags, unnest(map_entries(tag_map(tags)), recursive := true) FROM held
    WHERE EXISTS (FROM asked)
)
SELECT offered.tags AS holder_tags, asked.tags AS line_tags, sum(if(offered.value = asked.value, 100, 99)) AS score
FROM offered
JOIN asked ON replace(offered.key, '-', '') = replace(asked.key, '-', '') AND lower(offered.value) = lower(asked.value)
GROUP BY offered.tags, asked.tags, needed
HAVING count(*) >= needed
UNION ALL
SELECT tags, '{}', 0 FROM held;

-- One row for each day, resource, account and region in `source`: what was collected about that resource.
CREATE OR REPLACE MACRO resources_on(source) AS TABLE
SELECT
    wanted.day, wanted.resource, wanted.account, wanted.region,
    arg_max(COLUMNS(['tags', 'streaming', 'auto_scaling', 'label', 'architecture', 'initial_vcpu',
        'initial_memory_gb']),
        (span.account IS NOT NULL, span.region IS NOT NULL, span.account, span.region)),
    max(span.account) AS known_account, max(span.region) AS known_region
FROM (SELECT DISTINCT day, resource, account, region FROM query_table(source)) AS wanted
JOIN store.resource_spans AS span
    ON span.resource = wanted.resource AND wanted.day BETWEEN span.first_day AND span.last_day
    AND fits(span.account, wanted.account) AND fits(span.region, wanted.region)
GROUP BY wanted.day, wanted.resource, wanted.account, wanted.region;

-- The bill lines that count, each with its view. An export's line goes with its own month, or else its file's last.
CREATE OR REPLACE MACRO counted_lines(first, last) AS TABLE
WITH periods AS (SELECT file_id, payer, list(month) AS months, max(month) AS latest FROM store.bill_periods
GROUP BY ALL)
SELECT line.*, counted.view
FROM store.bill_lines AS line
LEFT JOIN periods ON periods.file_id = line.file_id AND periods.payer = line.payer
JOIN store.bill_views AS counted
    ON counted.file_id = line.file_id AND counted.payer IS NOT DISTINCT FROM periods.payer
    AND counted.month IS NOT DISTINCT FROM
        if(list_contains(months, month_of(line.first_day)), month_of(line.first_day), latest)
WHERE line.first_day <= last AND line.last_day >= first;
