-- Step 1 for the days in `batch_days`: what runs used, day by day, and what that costs at list prices.

SET VARIABLE first_day = $first_day;
SET VARIABLE last_day = $last_day;

-- Later steps carry two numbers in place of a run's text: `profile` for all that can decide its owner, and `turn` for
-- its place in a split, which must not depend on the order of imports.
CREATE OR REPLACE TEMP VIEW batch_runs AS
SELECT
    * REPLACE (
        -- With no time of its own, as for a dev endpoint, a run is paid for from its start to its end or last sighting.
        coalesce(execution_seconds, if(ended_ms IS NOT NULL OR status = 'running',
            (until_ms - started_ms) / 1000, NULL)) AS execution_seconds
    ),
    hash(kind, job, queue, "user", trigger, workflow, tags, account, region) AS profile,
    hash(run_id, name, cluster) AS turn
FROM store.runs
WHERE first_day <= getvariable('last_day') AND last_day >= getvariable('first_day');

CREATE OR REPLACE TEMP TABLE profiles AS
SELECT profile, kind, job, queue, "user", tags, coalesce(run.workflow, min(flow.workflow)) AS workflow
FROM (
    SELECT profile, any_value(COLUMNS(['kind', 'job', 'queue', 'user', 'trigger', 'workflow', 'tags', 'account',
        'region']))
    FROM batch_runs GROUP BY profile
) AS run
LEFT JOIN store.workflows AS flow
    ON flow.trigger = run.trigger AND fits(flow.account, run.account) AND fits(flow.region, run.region)
GROUP BY profile, kind, job, queue, "user", tags, run.workflow;

-- One row for each day of a run that passes midnight. Usage goes by successive polls where there are any, else by time.
CREATE OR REPLACE TEMP TABLE long_run_days AS
WITH long_runs AS (SELECT * FROM batch_runs WHERE first_day < last_day),
points AS (
    SELECT run_no, started_ms AS at_ms, 0 * memory_mb_seconds AS memory, 0 * vcore_seconds AS vcore FROM long_runs
    UNION ALL
    SELECT run_no, until_ms, memory_mb_seconds, vcore_seconds FROM long_runs
    UNION ALL
    SELECT run_no, poll.observed_ms, max(least(poll.memory_mb_seconds, run.memory_mb_seconds)),
        max(least(poll.vcore_seconds, run.vcore_seconds))
    FROM long_runs AS run JOIN store.run_snapshots AS poll USING (run_no)
    WHERE run.kind = 'yarn' AND poll.status = 'running'
        AND poll.observed_ms > run.started_ms AND poll.observed_ms < run.until_ms
        AND (poll.memory_mb_seconds IS NULL) = (run.memory_mb_seconds IS NULL)
        AND (poll.vcore_seconds IS NULL) = (run.vcore_seconds IS NULL)
    GROUP BY ALL
),
rising AS (
    SELECT run_no, at_ms, max(memory) OVER run AS memory, max(vcore) OVER run AS vcore
    FROM points WINDOW run AS (PARTITION BY run_no ORDER BY at_ms)
),
stretches AS (
    SELECT run_no, lag(at_ms) OVER run AS from_ms, at_ms AS to_ms, memory - lag(memory) OVER run AS memory,
        vcore - lag(vcore) OVER run AS vcore
    FROM rising WINDOW run AS (PARTITION BY run_no ORDER BY at_ms)
),
pieces AS (
    SELECT *, overlap_ms(from_ms, to_ms, day) AS day_ms, day_ms / (to_ms - from_ms) AS part
    FROM (
        SELECT *, unnest(days_between(greatest(day_of(from_ms), $first_day),
            least(last_day_of(from_ms, to_ms), $last_day)))
            AS day
        FROM stretches WHERE from_ms IS NOT NULL
    )
)
SELECT run.*, day, day_ms / (until_ms - started_ms) AS part, memory, vcore
FROM long_runs AS run JOIN (
    SELECT run_no, day, sum(day_ms)::BIGINT AS day_ms, sum(round(memory * part)) AS memory,
        sum(round(vcore * part)) AS vcore
    FROM pieces GROUP BY ALL
) USING (run_no);

CREATE OR REPLACE TEMP VIEW run_days AS
SELECT
    *,
    if(until_ms - started_ms > 86400000, (day = first_day)::INTEGER, part) AS run_part,
    -- Nothing that is billed by the second is billed for less than a minute.
    greatest(coalesce(execution_seconds, (until_ms - started_ms) / 1000), if(kind = 'yarn', 0, 60)) * part AS seconds
FROM (
    SELECT *, first_day AS day, 1::DOUBLE AS part, memory_mb_seconds::DOUBLE AS memory, vcore_seconds::DOUBLE AS vcore
    FROM batch_runs WHERE first_day = last_day
    UNION ALL FROM long_run_days
)
WHERE day IN (SELECT day FROM batch_days);

-- One row for each day of a run on a cluster of its own, which carries that cluster's list price.
CREATE OR REPLACE TEMP TABLE own_cluster_days AS
SELECT *, lower(worker_type) AS instance_type, 'on-demand' AS market, NULL::VARCHAR AS release, 0 AS root_gb,
    NULL::VARCHAR AS volume_type, 0 AS volume_gb
FROM run_days WHERE kind = 'cluster';

CREATE OR REPLACE TEMP TABLE own_cluster_usage AS
SELECT *, greatest(1, round(part * (until_ms - started_ms))) AS own_weight FROM own_cluster_days WHERE file_id = 0
UNION ALL BY NAME
SELECT *, part * (workers + 1) * if(execution_seconds = 0, 0, billed_seconds(execution_seconds)) / 3600 AS hours,
    round(hours * ec2_usd_per_hour * 1e9) AS ec2_nanos, round(hours * fee_usd_per_hour * 1e9) AS fee_nanos,
    ec2_nanos + fee_nanos AS own_weight
FROM instance_rates('own_cluster_days') WHERE file_id > 0;

-- One row for each day of a run on any cluster. Reading the runs again costs less than a copy of them would.
CREATE OR REPLACE TEMP VIEW cluster_usage AS
SELECT
    day, coalesce(cluster, concat_ws('|', '', account, price_region(region), tags)) AS place, own_tags, account, region,
    run_no, turn, profile, (day = first_day)::INTEGER AS runs, status, kind = 'yarn' AS on_yarn, memory, vcore,
    own_weight, hours, ec2_nanos, fee_nanos, run_part, seconds, capacity
FROM (
    SELECT * FROM run_days WHERE kind = 'yarn'
    UNION ALL BY NAME
    SELECT *, tags AS own_tags, (workers + 1) * seconds AS capacity FROM own_cluster_usage
);

-- One row for each cluster and day with runs. Memory is the weight unless more of them have a vcore figure, and the
-- other way round.
CREATE OR REPLACE TEMP TABLE used_places AS
SELECT
    day, place, max(account) AS account, max(region) AS region, max(own_tags) AS own_tags,
    round(sum(ec2_nanos) / 1000)::BIGINT AS own_ec2, round(sum(own_nanos) / 1000)::BIGINT - own_ec2 AS own_fee,
    CASE WHEN NOT bool_or(on_yarn) THEN 'cost' WHEN sum(memory_lead) >= 0 THEN 'memory' ELSE 'vcore' END AS weight,
    CASE WHEN NOT bool_or(on_yarn) THEN 'cost' WHEN sum(memory_lead) <= 0 THEN 'vcore' ELSE 'memory' END
        AS weight_vcore,
    sum(memory) AS memory, sum(vcore) AS vcore, sum(own) AS own
FROM (
    SELECT
        day, place, account, region, own_tags, on_yarn, sum(ec2_nanos) AS ec2_nanos,
        sum(ec2_nanos + fee_nanos) AS own_nanos, sum(memory) AS memory, sum(vcore) AS vcore, sum(own_weight) AS own,
        sum(if(memory > 0, 1, 0) - if(vcore > 0, 1, 0)) AS memory_lead
    FROM cluster_usage GROUP BY ALL
)
GROUP BY day, place;

-- One row for each day and meter of a run that is paid for by its own usage.
CREATE OR REPLACE TEMP VIEW glue_days AS SELECT * FROM run_days WHERE service = 'glue';
CREATE OR REPLACE TEMP TABLE metered_usage AS
WITH all_meters AS (
    SELECT *, part * billed_dpu_seconds / 3600 AS quantity, true AS counts FROM glue_usage('glue_days')
    UNION ALL BY NAME
    SELECT *, meter = 'vcpu' AS counts FROM (
        SELECT *, unnest(['vcpu', 'memory', 'storage']) AS meter,
            part * unnest([vcpu_hours, memory_gb_hours, storage_gb_hours]) AS quantity,
            -- Memory and storage count as vCPUs by the ratio of their list prices.
            part * (vcpu_hours + 0.11 * memory_gb_hours + 0.0021 * coalesce(storage_gb_hours, 0)) AS capacity
        FROM run_days WHERE service = 'emr-serverless'
    )
    WHERE meter <> 'storage' OR quantity > 0
    UNION ALL BY NAME
    -- EKS reports no usage: a run has a cost only where the bill names it.
    SELECT *, meter = 'fee' AS counts FROM (SELECT *, unnest(['fee', 'pod']) AS meter FROM run_days
    WHERE service = 'emr-eks')
)
SELECT
    day, service, account, region, resource_of(kind, name, cluster) AS resource,
    -- A bill names all attempts of a Serverless run by the one id.
    if(service = 'glue', NULL, split_part(run_id, '_attempt_', 1)) AS billed_run_id, meter, tags,
    hash(day, service, account, region, resource, billed_run_id, meter, tags) AS cell,
    run_no, turn, profile, (counts AND day = first_day)::INTEGER AS runs, status, day < last_day AS goes_on, quantity,
    usage_assumed, coalesce(dpu_seconds, 0) = 0 AS at_full_size, if(counts, run_part, NULL) AS run_part,
    if(counts, seconds, NULL) AS seconds, if(counts, capacity, NULL) AS capacity
FROM all_meters;

-- One row for each cluster and day that has an estimate or applications, or on which it may have been alive.
CREATE OR REPLACE TEMP TABLE places AS
WITH alive AS (
    SELECT day, name_in(resource) AS place
    FROM store.resource_spans JOIN batch_days ON day BETWEEN first_day AND last_day WHERE alive
),
known AS (SELECT cluster AS place, * EXCLUDE (cluster) FROM store.cluster_days
WHERE day IN (SELECT day FROM batch_days))
SELECT
    day, place, if(starts_with(place, '|'), NULL, place) AS cluster, 'cluster/'
        || if(starts_with(place, '|'), NULL, place) AS resource,
    coalesce(life.account, used.account) AS account, coalesce(life.region, used.region) AS region,
    coalesce(known.ec2_micros, own_ec2) AS ec2_micros, coalesce(known.fee_micros, own_fee) AS fee_micros, ebs_micros,
    coalesce(known.unpriced, true) AND own_ec2 IS NULL AS unpriced, known.assumed, memory_mb_seconds, vcore_seconds,
    coalesce(yarn_seen, false) AS yarn_seen, coalesce(missed_share, 0) AS missed_share,
    alive.place IS NOT NULL AS alive, own_tags, coalesce(open_factor, 1) AS open_factor,
    used.place IS NOT NULL OR alive_ms IS NOT NULL OR known.ec2_micros IS NOT NULL AS observed
FROM used_places AS used
FULL JOIN known USING (day, place)
FULL JOIN alive USING (day, place)
LEFT JOIN store.cluster_lives AS life ON life.cluster = place;

-- One row for each smallest thing that a bill line can pay for: a job's meter, a Serverless or EKS run's, or the EMR
-- fee of a cluster.
CREATE OR REPLACE TEMP TABLE bare_cells AS
SELECT cell, day, service, account, region, resource, billed_run_id AS run_id, meter, tags AS run_tags,
    bool_and(goes_on) AS goes_on,
    sum(round(quantity * 1e9)) / 1e9 AS quantity, NULL::VARCHAR AS place, NULL::BIGINT AS fee_micros
FROM metered_usage GROUP BY ALL
UNION ALL
SELECT hash(day, place), day, 'emr', account, region, resource, NULL, NULL, own_tags, false, NULL, place, fee_micros
FROM places;

CREATE OR REPLACE TEMP TABLE cells AS
SELECT
    cell.*, known.tags AS resource_tags, tags_over(known.tags, run_tags) AS tags, streaming, auto_scaling, label,
    coalesce(cell.region, known_region) AS price_region, rate.meter AS price_meter,
    24 * CASE cell.meter WHEN 'vcpu' THEN initial_vcpu WHEN 'memory' THEN initial_memory_gb END AS warm_hours,
    rate.usd AS rate_usd, coalesce(cell.quantity * rate.usd * 1e6, fee_micros) AS list_micros,
    coalesce(rate.assumed, if(service = 'emr-serverless' AND architecture IS NULL, 'Architecture taken as x86', NULL))
        AS assumed
FROM bare_cells AS cell
LEFT JOIN resources_on('bare_cells') AS known
    ON known.day = cell.day AND known.resource = cell.resource
    AND known.account IS NOT DISTINCT FROM cell.account AND known.region IS NOT DISTINCT FROM cell.region
LEFT JOIN rates AS rate
    ON rate.region = price_region(coalesce(cell.region, known_region)) AND cell.day BETWEEN rate.first_day
        AND rate.last_day
    AND rate.meter = CASE
        WHEN service = 'glue' THEN 'glue:' || cell.meter
        WHEN cell.meter = 'storage' THEN 'serverless:storage'
        WHEN service = 'emr-serverless' THEN concat_ws(':', 'serverless', cell.meter, coalesce(architecture, 'x86_64'))
    END;
