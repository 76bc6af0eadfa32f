-- From the typed rows of `emr_cluster_instances_usage` to `clusters`, `node_groups` and `instances`.
-- An instance's day is an `Instance` of its own, named ID@DAY, so that exports of different periods add up.

CREATE TEMP TABLE checked AS
WITH named AS (
    SELECT
        *,
        coalesce(emr_clusterid, $cluster) AS cluster,
        instancedatecollect // 86400000 * 86400000 AS midnight_ms,
        CASE letters(emr_node_type)
            WHEN 'master' THEN 'primary' WHEN 'primary' THEN 'primary' WHEN 'core' THEN 'core' WHEN 'task' THEN 'task'
        END AS role,
        CASE letters(emr_market) WHEN 'spot' THEN 'spot' WHEN 'ondemand' THEN 'on-demand' END AS market,
        emr_instance_day_run_seconds AS seconds,
        row_number() OVER (
            PARTITION BY emr_ec2_instance_id, midnight_ms ORDER BY problem NOT NULL, loadtime DESC, seconds DESC, line
        ) > 1 AS is_repeat
    FROM typed
),

timed AS (  -- on the day that an instance ends, the sample records the seconds of its whole life
    SELECT
        *,
        coalesce(
            emr_ec2_end_datetime // 86400000 * 86400000 = midnight_ms AND emr_ec2_creation_datetime < midnight_ms
            AND abs((emr_ec2_end_datetime - emr_ec2_creation_datetime) / 1000 - seconds) < 120,
            false
        ) AS states_life,
        seconds - if(seconds > 86400, coalesce(sum(seconds) FILTER (NOT is_repeat AND problem IS NULL) OVER (
            PARTITION BY emr_ec2_instance_id ORDER BY midnight_ms RANGE BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
        ), 0), 0) AS day_seconds
    FROM named
)

SELECT
    * REPLACE (coalesce(problem, CASE
        WHEN cluster IS NULL THEN 'emr_clusterid is empty, and --cluster was not given'
        WHEN emr_node_type NOT NULL AND role IS NULL THEN 'emr_node_type is not MASTER, CORE or TASK'
        WHEN emr_market NOT NULL AND market IS NULL THEN 'emr_market is neither ON_DEMAND nor SPOT'
        WHEN NOT (states_life OR is_repeat OR day_seconds BETWEEN 0 AND 86400)
            THEN 'emr_instance_day_run_seconds does not fit in a day'
    END) AS problem),
    concat_ws('/', cluster, role, lower(emr_instance_type), market) AS group_id,
    $account::VARCHAR AS account,
    coalesce(lower(emr_region), $region) AS region
FROM timed;

CREATE TEMP TABLE instance_days AS
WITH usable AS (
    SELECT *, min(midnight_ms) OVER (PARTITION BY cluster) AS table_start_ms
    FROM checked
    WHERE problem IS NULL AND NOT is_repeat
),

stated AS (
    SELECT
        *,
        (day_seconds * 1000)::BIGINT AS length_ms,
        -- A part of a day that the next day continues is the day's end.
        least(midnight_ms + 86400000 - length_ms, CASE
            WHEN emr_ec2_creation_datetime NOT NULL THEN greatest(midnight_ms, emr_ec2_creation_datetime)
            WHEN lead(midnight_ms) OVER (PARTITION BY emr_ec2_instance_id ORDER BY midnight_ms) = midnight_ms + 86400000
                THEN midnight_ms + 86400000
            ELSE midnight_ms
        END) AS from_ms
    FROM usable
    WHERE NOT states_life
),

pieces AS (
    SELECT *, midnight_ms AS day_ms, from_ms + length_ms AS to_ms FROM stated
    UNION ALL BY NAME
    SELECT
        *,
        greatest(day_ms, emr_ec2_creation_datetime) AS from_ms,
        least(day_ms + 86400000, emr_ec2_end_datetime) AS to_ms
    FROM (
        SELECT *, unnest(generate_series(
            greatest(emr_ec2_creation_datetime // 86400000 * 86400000, table_start_ms), midnight_ms, 86400000
        )) AS day_ms
        FROM usable
        WHERE states_life
    )
)

FROM pieces QUALIFY row_number() OVER (PARTITION BY emr_ec2_instance_id, day_ms ORDER BY states_life) = 1;

CREATE TEMP VIEW instances AS
SELECT
    cluster,
    emr_ec2_instance_id || '@' || day_of(day_ms) AS instance_id,
    group_id,
    lower(emr_instance_type) AS instance_type,
    market,
    from_ms AS created_ms,
    to_ms AS ended_ms,
    to_ms AS observed_ms
FROM instance_days
WHERE to_ms > from_ms;

CREATE TEMP VIEW node_groups AS
SELECT cluster, group_id, lower(emr_instance_type) AS instance_type, role, market, max(to_ms) AS observed_ms
FROM instance_days
WHERE role NOT NULL
GROUP BY ALL;

CREATE TEMP VIEW clusters AS
SELECT
    cluster,
    max(emr_clustername) AS name,
    max(account) AS account,
    max(region) AS region,
    min(from_ms) AS created_ms,
    max(to_ms) AS observed_ms
FROM instance_days
GROUP BY ALL;
