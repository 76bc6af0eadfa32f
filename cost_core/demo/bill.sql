-- One row for each bill line: a day of one meter of a Glue job, application, EKS run or cluster.
WITH on_apps AS (
    SELECT run.*, resource, app.tags AS app_tags, architecture, warm_vcpu
    FROM runs AS run JOIN (SELECT job_no, resource FROM jobs) USING (job_no) JOIN apps AS app USING (cluster)
    WHERE service IN ('emr-serverless', 'emr-eks')
),
-- Pre-initialized workers are paid for all day, whether or not a run uses them.
app_usage AS (
    SELECT service, account, resource, if(service = 'emr-eks', run_id, NULL) AS run_id, app_tags AS tags, architecture,
        started_ms AS from_ms, observed_ms AS to_ms, vcpu_hours
    FROM on_apps
    UNION ALL
    SELECT 'emr-serverless', account, 'application/' || cluster, NULL, tags, architecture, $from_ms, $to_ms,
        warm_vcpu * ($to_ms - $from_ms) / 3600000 * 0.9
    FROM apps WHERE warm_vcpu > 0
),
app_meters AS (
    SELECT *, unnest(['vcpu', 'memory']) AS meter, unnest([vcpu_hours, vcpu_hours * 4]) AS quantity FROM app_usage
),
spans AS (
    SELECT 'glue' AS product, 'glue' AS service, run.account, resource, meter, jobs.tags, started_ms AS from_ms,
        observed_ms AS to_ms, billed_dpu_seconds / 3600 AS quantity, cost_usd AS usd
    FROM glue AS run JOIN jobs USING (job_no)
    UNION ALL BY NAME
    SELECT 'emr' AS product, service, account, resource, run_id, used.meter, tags, from_ms, to_ms, quantity,
        quantity * rate.usd AS usd
    FROM app_meters AS used
    JOIN rates AS rate ON rate.region = $region AND rate.last_day = DATE '9999-12-31'
        AND rate.meter = if(service = 'emr-eks', 'eks:' || used.meter,
            concat_ws(':', 'serverless', used.meter, architecture))
    UNION ALL BY NAME
    -- A pod's share of its node, at the price of an m6i.xlarge.
    SELECT 'pod' AS product, service, account, resource, run_id, tags, from_ms, to_ms, vcpu_hours / 4 * rate.usd AS usd
    FROM app_usage
    JOIN rates AS rate ON rate.region = $region AND rate.last_day = DATE '9999-12-31' AND rate.meter = 'ec2:m6i.xlarge'
    WHERE service = 'emr-eks'
    UNION ALL BY NAME
    SELECT unnest(['ec2', 'emr', 'ebs']) AS product, 'emr' AS service, account, resource, tags, created_ms AS from_ms,
        coalesce(ended_ms, $to_ms) AS to_ms, unnest([ec2_usd, fee_usd, ebs_usd]) * (to_ms - created_ms) / 3600000 AS usd
    FROM instances JOIN (SELECT account, resource, tags FROM cluster_tags) ON resource = 'cluster/' || cluster
),
pieces AS (
    SELECT *, (least(to_ms, (day_no + 1) * 86400000) - greatest(from_ms, day_no * 86400000)) / (to_ms - from_ms) AS part
    FROM (SELECT *, unnest(generate_series(greatest(from_ms, $from_ms) // 86400000, (to_ms - 1) // 86400000)) AS day_no
    FROM spans)
)
SELECT
    1 AS detail, $payer AS payer, DATE '1970-01-01' + day_no::INTEGER AS first_day, first_day AS last_day, account,
    $region AS region, product, service, meter, resource, run_id, tags,
    sum(round(quantity * part * 1e9)) / 1e9 AS quantity,
    round(sum(round(usd * part * 1e9)) * $net_share / 1000)::BIGINT AS cost_micros
FROM pieces GROUP BY day_no, account, product, service, meter, resource, run_id, tags
ORDER BY day_no, resource, run_id, product, meter
