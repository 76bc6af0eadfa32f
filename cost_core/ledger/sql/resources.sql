-- One row for each resource and stretch of days over which what we know of it stays the same. A day has the tags that
-- were collected nearest to it, so retagging does not rewrite history.
CREATE OR REPLACE TABLE store.resource_spans AS
WITH sightings AS (
    SELECT resource, account, region, observed_ms, max(tags) AS tags FROM store.tags GROUP BY ALL
),
changes AS (
    SELECT
        resource, account, region, tags,
        -- The first day whose noon is nearer to this sighting than to the one before.
        coalesce(day_of((lag(observed_ms) OVER run + observed_ms) // 2 + 43200000), DATE '1970-01-01') AS first_day,
        observed_ms
    FROM sightings WINDOW run AS (PARTITION BY resource, account, region ORDER BY observed_ms)
    QUALIFY tags IS DISTINCT FROM lag(tags) OVER run
),
tagged AS (
    SELECT * EXCLUDE (observed_ms),
        coalesce(lead(first_day) OVER (PARTITION BY resource, account, region ORDER BY observed_ms) - 1,
            DATE '9999-01-01') AS last_day
    FROM changes
),
defined AS (
    SELECT 'job/' || name AS resource, account, region, command = 'gluestreaming' AS streaming, auto_scaling
    FROM latest_glue_jobs WHERE command = 'gluestreaming' OR auto_scaling
    UNION ALL BY NAME
    SELECT if(service = 'emr-eks', 'virtual-cluster/', 'application/') || application AS resource, account, region,
        name AS label, architecture, initial_vcpu, initial_memory_gb
    FROM latest_applications
    UNION ALL BY NAME
    SELECT 'cluster/' || cluster AS resource, account, region, name AS label, day_of(created_ms) AS born,
        if(ended_ms IS NULL, DATE '9999-01-01', last_day_of(created_ms, ended_ms)) AS gone
    FROM store.cluster_lives
)
SELECT * FROM tagged WHERE first_day <= last_day
UNION ALL BY NAME
SELECT * EXCLUDE (born, gone), DATE '1970-01-01' AS first_day, DATE '9999-01-01' AS last_day, NULL::BOOLEAN AS alive
FROM defined
UNION ALL BY NAME
-- A cluster that was not seen to end may still be alive, so a bill's tag can find it.
SELECT resource, account, region, born AS first_day, gone AS last_day, true AS alive FROM defined
WHERE born IS NOT NULL;

CREATE OR REPLACE TABLE store.workflows AS
SELECT name AS trigger, account, region, workflow FROM latest_triggers WHERE workflow IS NOT NULL;
