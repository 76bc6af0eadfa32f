-- AWS's billing rules. The ledger and every what-if price through these macros.

-- The part of an amount up to a running total of weights. The difference between two neighbours is one share, so the
-- shares add up exactly and each is within a micro-dollar of its true value.
CREATE OR REPLACE MACRO portion(amount, upto, total) AS round(amount * (upto::DOUBLE / nullif(total, 0)))::BIGINT;
CREATE OR REPLACE MACRO share_of(amount, weight, upto, total) AS
    portion(amount, upto, total) - portion(amount, upto - weight, total);

CREATE OR REPLACE MACRO price_region(region) AS coalesce(region, 'us-east-1');

CREATE OR REPLACE MACRO glue_major(glue_version) AS try_cast(split_part(glue_version, '.', 1) AS INTEGER);

CREATE OR REPLACE MACRO glue_minimum_seconds(kind, glue_version) AS CASE
    WHEN kind IN ('crawler', 'dev-endpoint') THEN 600
    WHEN kind IN ('spark', 'streaming') AND glue_major(glue_version) < 2 THEN 600
    ELSE 60
END;

CREATE OR REPLACE MACRO glue_meter(kind, worker_type, glue_version, flex) AS CASE
    WHEN kind IN ('crawler', 'session', 'ray') THEN kind
    WHEN kind = 'dev-endpoint' THEN 'dev_endpoint'
    WHEN kind = 'python-shell' THEN 'etl'
    WHEN starts_with(upper(worker_type), 'R.') THEN 'etl_memory_optimized'
    WHEN glue_major(glue_version) >= 6 THEN if(flex, 'etl_flex_gen2', 'etl_gen2')
    ELSE if(flex, 'etl_flex', 'etl')
END;

-- One row for each row of `source`, which has a run's columns: adds its meter, DPUs and billed DPU-seconds.
-- `DPUSeconds` already allows for size, scaling and the minimum. `MaxCapacity` is already in DPUs.
CREATE OR REPLACE MACRO glue_usage(source) AS TABLE
WITH sized AS (
    SELECT
        run.*,
        glue_meter(run.kind, run.worker_type, run.glue_version, run.flex) AS meter,
        glue_minimum_seconds(run.kind, run.glue_version) AS minimum_seconds,
        coalesce(run.workers * worker.dpu, run.max_capacity, if(run.kind = 'python-shell', 0.0625, NULL)) AS dpu
    FROM query_table(source) AS run
    LEFT JOIN glue_workers AS worker ON upper(worker.name) = replace(upper(run.worker_type), '.GRAVITON', '')
)
SELECT
    *,
    CASE
        WHEN dpu_seconds > 0 THEN dpu_seconds
        WHEN execution_seconds = 0 THEN 0
        WHEN execution_seconds > 0 THEN dpu * greatest(execution_seconds, minimum_seconds)
    END AS billed_dpu_seconds,
    CASE
        WHEN flex AND coalesce(dpu_seconds, 0) = 0 THEN 'Flex with no DPUSeconds, taken at full size throughout'
        WHEN ends_with(upper(worker_type), '.GRAVITON') THEN 'Graviton workers taken at the x86 rate'
        WHEN glue_major(glue_version) >= 6 AND meter IN ('session', 'etl_memory_optimized')
            THEN 'Glue 6 taken at the older rate'
    END AS usage_assumed
FROM sized;

-- EC2, the EMR fee and Serverless workers are billed by the second, for at least a minute.
CREATE OR REPLACE MACRO billed_seconds(seconds) AS if(seconds < 60, 60, seconds);

-- AWS prorates a GB-month over 720 hours.
CREATE OR REPLACE MACRO ebs_usd_per_hour(gigabytes, usd_per_gb_month) AS
    if(gigabytes = 0, 0, gigabytes * usd_per_gb_month / 720);

CREATE OR REPLACE MACRO emr_release(label) AS
    try_cast(regexp_extract(label, '(\d+)\.(\d+)', 1) AS INTEGER) * 100
    + try_cast(regexp_extract(label, '(\d+)\.(\d+)', 2) AS INTEGER);
CREATE OR REPLACE MACRO root_volume_gb(label) AS if(emr_release(label) < 610, 10, 15);
CREATE OR REPLACE MACRO root_volume_type(label) AS if(emr_release(label) < 615, 'gp2', 'gp3');

-- One row for each row of `source`, which has region, day, instance_type, market, release, root_gb, volume_type and
-- volume_gb (the last four may be null): adds what one such instance costs an hour. A Spot bid is not a price.
CREATE OR REPLACE MACRO instance_rates(source) AS TABLE
WITH node AS (SELECT * FROM query_table(source))
SELECT
    node.*,
    ec2.usd AS ec2_usd_per_hour,
    fee.usd AS fee_usd_per_hour,
    ebs_usd_per_hour(coalesce(node.root_gb, root_volume_gb(node.release)), root.usd)
    + ebs_usd_per_hour(coalesce(node.volume_gb, spec.default_volume_gb, 0), volume.usd) AS ebs_usd_per_hour,
    ec2.assumed AS ec2_assumed,
    if(node.volume_gb IS NULL AND spec.default_volume_gb > 0, 'EMR''s default EBS volumes', root.assumed)
        AS ebs_assumed,
    spec.vcpu,
    spec.yarn_memory_mb
FROM node
LEFT JOIN instance_types AS spec ON spec.name = node.instance_type
LEFT JOIN rates AS ec2
    ON ec2.region = price_region(node.region)
    AND ec2.meter = if(node.market = 'spot', 'spot:', 'ec2:') || node.instance_type
    AND node.day BETWEEN ec2.first_day AND ec2.last_day
LEFT JOIN rates AS fee
    ON fee.region = price_region(node.region) AND fee.meter = 'emr:' || node.instance_type
    AND node.day BETWEEN fee.first_day AND fee.last_day
LEFT JOIN rates AS root
    ON root.region = price_region(node.region) AND root.meter = 'ebs:' || root_volume_type(node.release)
    AND node.day BETWEEN root.first_day AND root.last_day
LEFT JOIN rates AS volume
    ON volume.region = price_region(node.region) AND volume.meter = 'ebs:' || coalesce(node.volume_type, 'gp2')
    AND node.day BETWEEN volume.first_day AND volume.last_day;
