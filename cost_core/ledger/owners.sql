-- Ownership, first match wins: the rules in order, the run's or job's own tags, the naming convention, the cluster's or
-- application's tags, else Unassigned.

CREATE MACRO team_key(name) AS lower(trim(nfc_normalize(name)));
CREATE MACRO glob_match(text, pattern) AS lower(nfc_normalize(text)) = pattern
    OR lower(nfc_normalize(text)) GLOB pattern;
CREATE MACRO tag_entry(tags, bare_key) AS list_filter(map_entries(tags),
    lambda tag: replace(tag.key, '-', '') = bare_key)[1];
CREATE MACRO any_tag(own, parent, bare_key) AS coalesce(tag_entry(own, bare_key).value,
    tag_entry(parent, bare_key).value);
CREATE MACRO first_tag(tags, bare_keys) AS
    list_filter(list_transform(bare_keys, lambda wanted: tag_entry(tags, wanted)), lambda found: found IS NOT NULL)[1];

-- One row for each workload. The convention holds for configured teams or, until there are any, for names in capitals.
CREATE TABLE workloads AS
WITH split_up AS (
    SELECT workload.* EXCLUDE (fingerprint), life.name AS cluster_name, string_split(job, '_') AS parts
    FROM store.workloads AS workload LEFT JOIN store.cluster_lives AS life USING (cluster)
)
SELECT * EXCLUDE (parts), CASE
    WHEN len(parts) <> $part_count OR list_contains(parts, '') THEN NULL
    WHEN len($configured::VARCHAR[]) > 0 THEN if(list_contains($configured::VARCHAR[], team_key(parts[1])), parts, NULL)
    WHEN job = upper(job) AND parts[1] <> lower(parts[1]) THEN parts
END AS name_parts
FROM split_up;

-- One row for each workload, stretch of days and team. The team's part of an amount lies between two percentages.
-- `plain` marks the usual case: one team, all of it, for all time.
CREATE TABLE owners AS
WITH rules AS (
    SELECT rule, coalesce(first_day, DATE '0001-01-01') AS first_day, coalesce(last_day, DATE '9999-12-30') AS last_day,
        parts
    FROM (
        SELECT unnest($rules::STRUCT(
            rule INTEGER, first_day DATE, last_day DATE,
            parts STRUCT(team VARCHAR, below DOUBLE, upto DOUBLE, reason VARCHAR)[]
        )[], max_depth := 2)
    )
),
matches AS (
    SELECT workload_id, rules.*
    FROM (SELECT workload_id, unnest(list_distinct([$rule_matches]::INTEGER[])) AS rule FROM workloads)
    JOIN rules USING (rule)
),
edges AS (
    SELECT workload_id, unnest([DATE '0001-01-01', first_day, last_day + 1]) AS day FROM matches
),
stretches AS (
    SELECT workload_id, day AS first_day,
        coalesce(lead(day) OVER (PARTITION BY workload_id ORDER BY day) - 1, DATE '9999-12-30') AS last_day
    FROM (SELECT DISTINCT * FROM edges WHERE day <= DATE '9999-12-30')
),
ruled AS (
    SELECT stretch.*, min(rule) AS rule
    FROM stretches AS stretch
    LEFT JOIN matches ON matches.workload_id = stretch.workload_id AND stretch.first_day BETWEEN matches.first_day
        AND matches.last_day
    GROUP BY ALL
),
tagged AS (
    SELECT workload_id, name_parts, first_tag(own_tags, $tag_keys::VARCHAR[]) AS own,
        if(own IS NULL, first_tag(parent_tags, $tag_keys::VARCHAR[]), NULL) AS parent, service
    FROM workloads
),
parts AS (
    SELECT workload_id, ruled.first_day, ruled.last_day, unnest(parts, max_depth := 2) FROM ruled
    JOIN rules USING (rule)
    UNION ALL
    SELECT
        workload_id, coalesce(first_day, DATE '0001-01-01'), coalesce(last_day, DATE '9999-12-30'),
        coalesce(own.value, name_parts[1], parent.value, 'Unassigned'), 0, 100,
        CASE
            WHEN own IS NOT NULL THEN 'Its own tag ' || own.key || ' = ' || own.value
            WHEN name_parts IS NOT NULL THEN 'The first part of its name, ' || name_parts[1]
            WHEN parent IS NOT NULL
                THEN if(service = 'emr-serverless', 'Its application''s tag ', 'Its cluster''s tag ') || parent.key
                    || ' = ' || parent.value
            ELSE 'No rule, tag or name gives an owner'
        END
    FROM tagged LEFT JOIN ruled USING (workload_id) WHERE rule IS NULL
),
-- Letter case never makes two teams: the settings choose the spelling, else the data's most carefully written one.
spellings AS (
    SELECT team AS spelling, coalesce(configured, first_value(trim(nfc_normalize(team))) OVER (
        PARTITION BY team_key(team) ORDER BY team = lower(team), team = upper(team), team
    )) AS team
    FROM (SELECT DISTINCT team FROM parts)
    LEFT JOIN (SELECT unnest($spelling_keys::VARCHAR[]) AS key, unnest($spelling_teams::VARCHAR[]) AS configured)
        ON key = team_key(team)
)
SELECT parts.* REPLACE (spellings.team AS team), count(*) OVER (PARTITION BY workload_id) = 1 AS plain
FROM parts JOIN spellings ON spellings.spelling = parts.team;

-- One row for each team that a slice can name.
CREATE TABLE teams AS SELECT team, team_key(team) AS key FROM (SELECT team FROM owners UNION SELECT 'Idle');
