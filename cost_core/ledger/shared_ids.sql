-- One row for each way in which an import's runs may have been matched wrongly, with the first few of them by name.
WITH seen AS (
    SELECT *, id_of(snapshot) AS id, has_aws_id(snapshot) AS aws_id,
        file_id IN (SELECT file_id FROM store.files WHERE import_id = $import) AS is_new,
        status IS DISTINCT FROM 'running' AS ended
    FROM store.run_snapshots AS snapshot
),
touched AS NOT MATERIALIZED (FROM seen WHERE id IN (SELECT id FROM seen WHERE is_new)),
doubts AS (
    SELECT false AS merged, run_id, name FROM touched WHERE kind <> 'yarn'
    GROUP BY id, run_id, name, if(aws_id, NULL, day_of(started_ms)) HAVING bool_or(is_new) AND min(run_no) < max(run_no)
    UNION ALL
    -- A copy in local time may fall on another day, up to 14 hours away.
    SELECT false, run_id, name FROM touched WHERE NOT aws_id
    WINDOW by_start AS (PARTITION BY id ORDER BY started_ms, file_id)
    QUALIFY run_no <> lag(run_no) OVER by_start AND started_ms - lag(started_ms) OVER by_start < 841 * 60000
        AND (is_new OR lag(is_new) OVER by_start)
    UNION ALL
    -- AWS may move the start of a run that was waiting.
    SELECT true, run_id, arg_min(name, (name = run_id, name)) FROM touched WHERE ended OR NOT aws_id
    GROUP BY run_no, run_id
    HAVING bool_or(is_new) AND (
        max(started_ms) - min(started_ms) >= 60000 OR min(workers) FILTER (ended) < max(workers) FILTER (ended)
        OR max(execution_seconds) FILTER (ended) - min(execution_seconds) FILTER (ended) >= 60
    )
)
SELECT merged, count(*) AS ids, min(run_id || ' of ' || name, 5) AS names
FROM (SELECT DISTINCT * FROM doubts) GROUP BY merged ORDER BY merged
