-- One row for each scheduled run: the columns of `Run` as its service would report them, and its job's number.
-- EKS runs are left out until the bill reaches them, since nothing else gives their cost.
SELECT
    job_no, service, kind, cluster, account, $region AS region, started_ms, queue, "user", workflow,
    CASE
        WHEN kind = 'yarn' THEN printf('application_1767225600000_%d', serial_no)
        WHEN service = 'glue' THEN 'jr_' || md5(serial_no::VARCHAR) || if(attempt > 0, '_attempt_' || attempt, '')
        ELSE '00' || md5(serial_no::VARCHAR)[:14]
    END AS run_id,
    name,
    ['succeeded', 'failed', 'timeout', 'running'][outcome + 1] AS status,
    started_ms + seconds * 1000 AS observed_ms,
    if(status = 'running', NULL, observed_ms) AS ended_ms,
    if(service = 'glue', NULL, nullif(tags, '{}')) AS tags,
    kind IN ('spark', 'streaming') AS is_spark,
    if(is_spark, attempt, NULL) AS attempt,
    if(status = 'failed', [
        'ExecutorLostFailure: container killed for exceeding memory limits',
        'AnalysisException: path does not exist',
        'SlowDown: please reduce your request rate'
    ][job_no % 3 + 1], NULL) AS error,
    if(is_spark OR kind IN ('session', 'cluster'), worker_type, NULL) AS worker_type,
    if(is_spark OR kind IN ('session', 'cluster'), workers, NULL) AS workers,
    CASE WHEN kind = 'python-shell' THEN 0.0625 WHEN kind IN ('crawler', 'dev-endpoint') THEN workers END::DOUBLE
        AS max_capacity,
    if(is_spark OR kind = 'session', glue_version, NULL) AS glue_version,
    if(kind = 'spark', flex, NULL) AS flex,
    if(kind IN ('spark', 'python-shell'), timeout_minutes, NULL) AS timeout_minutes,
    seconds::DOUBLE AS execution_seconds,
    if(flex OR auto_scaling, round(workers * worker.dpu * greatest(seconds, 60) * if(auto_scaling, 0.7, 0.95)), NULL)
        AS dpu_seconds,
    if(kind = 'yarn', seconds * (workers * $executor_mb + 2048), NULL) AS memory_mb_seconds,
    if(kind = 'yarn', seconds * (workers + 1), NULL) AS vcore_seconds,
    if(service IN ('emr-serverless', 'emr-eks'), round(workers * 4 * seconds / 3600, 3), NULL) AS vcpu_hours,
    vcpu_hours * 4 AS memory_gb_hours,
    if(isnan(input_gb), NULL, input_gb * 1e9)::BIGINT AS input_bytes
FROM scheduled
JOIN jobs USING (job_no)
LEFT JOIN (SELECT name AS worker_type, dpu FROM glue_workers) AS worker USING (worker_type)
WHERE kind <> 'eks' OR started_ms + seconds * 1000 <= $billed_to_ms
ORDER BY started_ms, job_no
