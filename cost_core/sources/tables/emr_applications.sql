-- From the typed rows of `emr_applications_execution_log` to `runs`, in which a row is a `Run`.

CREATE TEMP TABLE checked AS
WITH named AS (
    SELECT
        typed.*,
        coalesce(emr_clusterid, $cluster) AS cluster,
        starttime + TRY_CAST(greatest(runtime_seconds, 0) * 1000 AS DECIMAL(15, 0))::BIGINT AS elapsed_ms,
        -- FINISHED is not success: the application's own verdict is in `job_status`.
        CASE
            WHEN endtime IS NULL AND coalesce(state.status, verdict.status, 'running') = 'running' THEN 'running'
            WHEN state.status IN ('failed', 'stopped') THEN state.status
            ELSE nullif(verdict.status, 'running')
        END AS status
    FROM typed
    LEFT JOIN statuses AS state ON state.word = letters(job_state)
    LEFT JOIN statuses AS verdict ON verdict.word = letters(job_status)
)
SELECT
    * REPLACE (coalesce(problem, CASE
        WHEN cluster IS NULL THEN 'emr_clusterid is empty, and --cluster was not given'
        WHEN endtime < starttime THEN 'it ends before it starts'
        WHEN runtime_seconds > 5 * 365 * 86400 THEN 'it lasts for years; is that in seconds?'
        WHEN least(vcore_seconds, memory_seconds) < -1 THEN 'its usage is negative'
    END) AS problem),
    coalesce(endtime, elapsed_ms) AS reached_ms,
    $account::VARCHAR AS account,
    $region::VARCHAR AS region
FROM named;

CREATE TEMP TABLE runs AS
SELECT
    'emr' AS service,
    'yarn' AS kind,
    app_id AS run_id,
    coalesce(app_name, app_id) AS name,
    cluster,
    account,
    region,
    status,
    queue,
    starttime AS started_ms,
    if(status = 'running', NULL, reached_ms) AS ended_ms,
    max(reached_ms) OVER () AS observed_ms,
    nullif(memory_seconds::BIGINT, -1) AS memory_mb_seconds,
    nullif(vcore_seconds::BIGINT, -1) AS vcore_seconds
FROM checked
WHERE problem IS NULL
QUALIFY row_number() OVER (
    PARTITION BY cluster, app_id
    ORDER BY status IS DISTINCT FROM 'running' DESC, memory_seconds DESC, checked.vcore_seconds DESC,
        loadtime DESC, line DESC
) = 1;
