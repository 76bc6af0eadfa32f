-- From the typed rows of a runs table to `runs`, in which a row is a `Run`, and `problems`, the rows that are not.

CREATE TEMP TABLE checked AS
WITH named AS (
    SELECT
        typed.* REPLACE (coalesce(statuses.status, if(is_blank(typed.status), NULL, 'other')) AS status),
        CASE
            WHEN letters(service) IN ('glue', 'awsglue') THEN 'glue'
            WHEN letters(service) IN ('emr', 'awsemr', 'amazonemr', 'emronec2') THEN 'emr'
        END AS known_service,
        if(statuses.status IS NULL AND NOT is_blank(typed.status), typed.status, NULL) AS unknown_status,
        worker_types.name AS glue_worker,
        worker_types.kind AS glue_kind,
        known_service = 'glue' AND (
            worker_types.word NOT NULL AND glue_worker IS NULL
            OR workers = 0.0625 AND coalesce(glue_worker, worker_type, 'Standard') = 'Standard'
        ) IS TRUE AS in_dpus,
        started_at + TRY_CAST(duration_seconds * 1000 AS DECIMAL(15, 0))::BIGINT AS reached_ms
    FROM typed
    LEFT JOIN statuses ON statuses.word = letters(typed.status)
    LEFT JOIN worker_types ON worker_types.word = letters(worker_type)
)
SELECT
    line,
    unknown_status,
    coalesce(problem, CASE
        WHEN known_service IS NULL THEN 'service ' || quoted(service) || ' is neither glue nor emr'
        WHEN least(duration_seconds, workers, dpu_seconds, input_bytes) < 0 THEN 'a number in it is negative'
        WHEN duration_seconds > 5 * 365 * 86400 OR reached_ms > $latest_ms
            THEN 'it lasts for years; is that in seconds?'
        WHEN workers > 100000 OR dpu_seconds > 1e12 THEN 'its size is too large to be true'
        WHEN known_service = 'glue' AND (dpu_seconds > 0 OR glue_kind = 'python-shell') AND workers IS NULL THEN NULL
        WHEN workers IS NULL THEN 'workers is empty'
        WHEN worker_type IS NULL AND NOT in_dpus AND (known_service = 'emr' OR dpu_seconds IS NULL)
            THEN 'worker_type is empty'
        WHEN workers <> floor(workers) AND NOT in_dpus THEN 'workers ' || workers || ' is not a whole number'
        WHEN workers = 0 AND known_service = 'glue' AND duration_seconds > 0 AND coalesce(dpu_seconds, 0) = 0
            THEN 'it ran on no workers'
    END, CASE
        WHEN known_service = 'glue' AND letters(execution_class) NOT IN ('flex', 'standard')
            AND NOT is_blank(execution_class)
            THEN 'execution_class ' || quoted(execution_class) || ' is neither STANDARD nor FLEX'
    END) AS problem,
    known_service AS service,
    CASE
        WHEN known_service = 'emr' THEN 'cluster'
        WHEN in_dpus AND workers <= 1 THEN 'python-shell'
        ELSE coalesce(glue_kind, 'spark')
    END AS kind,
    run_id,
    job AS name,
    if(known_service = 'emr', cluster, NULL) AS cluster,
    coalesce(account, $account) AS account,
    coalesce(lower(region), $region) AS region,
    status,
    started_at AS started_ms,
    if(status = 'running', NULL, reached_ms) AS ended_ms,
    reached_ms AS observed_ms,
    CASE WHEN team NOT NULL THEN '{"team":' || to_json(team)::VARCHAR || '}' END AS tags,
    CASE
        WHEN known_service = 'emr' THEN lower(worker_type)
        WHEN NOT in_dpus THEN coalesce(glue_worker, worker_type)
    END AS worker_type,
    CASE WHEN NOT in_dpus THEN TRY_CAST(workers AS INTEGER) END AS workers,
    CASE WHEN in_dpus THEN workers END AS max_capacity,
    CASE  -- a spreadsheet turns 4.0 into 4 or 4,0
        WHEN known_service = 'emr' OR is_blank(glue_version) THEN NULL
        WHEN length(glue_version) = 1 THEN glue_version || '.0'
        ELSE coalesce(
            TRY_CAST(replace(replace(lower(glue_version), 'glue', ''), ',', '.') AS DOUBLE)::VARCHAR, glue_version
        )
    END AS glue_version,
    CASE WHEN known_service = 'glue' THEN letters(execution_class) = 'flex' END AS flex,
    duration_seconds AS execution_seconds,
    if(known_service = 'glue', dpu_seconds, NULL) AS dpu_seconds,
    TRY_CAST(input_bytes AS BIGINT) AS input_bytes
FROM named;

DROP TABLE raw;

CREATE TEMP VIEW problems AS SELECT line, problem FROM checked;

-- The store decides which rows are of one run.
CREATE TEMP VIEW runs AS SELECT * EXCLUDE (line, problem, unknown_status) FROM checked WHERE problem IS NULL;
