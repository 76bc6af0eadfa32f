-- Rebuilds the row of each run in `unsettled` from its snapshots. The furthest advanced one gives the measurements;
-- the others fill in what it does not say about the run.

CREATE OR REPLACE TEMP TABLE settled_snapshots AS
WITH ranked AS (
    SELECT
        *,
        row_number() OVER (
            PARTITION BY run_no
            ORDER BY
                coalesce(status <> 'running', ended_ms IS NOT NULL) DESC,
                coalesce(dpu_seconds > 0 AND status IS DISTINCT FROM 'running', false) DESC,
                memory_mb_seconds DESC, vcore_seconds DESC, vcpu_hours DESC, execution_seconds DESC,
                -- A table's times may be local or rounded. Only replies state an attempt or a user.
                ended_ms IS NOT NULL AND (attempt IS NOT NULL OR "user" IS NOT NULL) DESC,
                observed_ms DESC, content
        ) AS place
    FROM (
        SELECT *, hash(*COLUMNS(* EXCLUDE (file_id, run_no))) AS content
        FROM store.run_snapshots WHERE run_no IN (SELECT run_no FROM unsettled)
    )
),
described AS (
    SELECT
        run_no,
        arg_min(COLUMNS(['cluster', 'account', 'region', 'queue', 'user', 'trigger', 'workflow', 'input_bytes',
            'glue_version', 'flex']), place),
        arg_min_null(COLUMNS(['worker_type', 'workers', 'max_capacity']),
            (worker_type IS NULL AND workers IS NULL AND max_capacity IS NULL, place)),
        arg_min(name, (name = run_id, place)) AS name,
        arg_min(status, place) FILTER (place = 1 OR status <> 'running') AS status,
        arg_min(nullif(tags, '{}'), place) AS tags
    FROM ranked GROUP BY run_no
)
SELECT
    ranked.* EXCLUDE (place, content, cluster, account, region, queue, "user", trigger, workflow, input_bytes,
        glue_version, flex, worker_type, workers, max_capacity, name, status, tags),
    described.* EXCLUDE (run_no)
FROM ranked JOIN described USING (run_no)
WHERE place = 1;

CREATE OR REPLACE TEMP TABLE settled AS SELECT * FROM with_run_days('settled_snapshots');
CREATE OR REPLACE TEMP TABLE before AS SELECT * FROM store.runs WHERE run_no IN (SELECT run_no FROM unsettled);

-- A run that only went on running leaves its earlier days as they were, which keeps a streaming job cheap to follow.
INSERT INTO changed_days
WITH summary AS (
    SELECT
        side, run_no, first_day, last_day, until_ms, status,
        hash(kind, name, cluster, account, region, status, started_ms, queue, "user", trigger, workflow, tags,
            worker_type, workers, max_capacity, glue_version, flex, dpu_seconds, vcpu_hours, memory_gb_hours,
            storage_gb_hours, memory_mb_seconds IS NULL, vcore_seconds IS NULL) AS fixed,
        hash(until_ms, execution_seconds, memory_mb_seconds, vcore_seconds) AS progress,
        kind = 'yarn' OR (service = 'glue' AND ended_ms IS NULL AND until_ms - started_ms > 600000) AS steady
    FROM (SELECT 'old' AS side, * FROM before UNION ALL BY NAME SELECT 'new' AS side, * FROM settled)
)
SELECT
    CASE
        WHEN old.fixed = new.fixed AND old.steady AND old.status = 'running' AND polled_ms > old.until_ms
            THEN old.last_day
        ELSE least(old.first_day, new.first_day)
    END,
    greatest(old.last_day, new.last_day)
FROM unsettled
LEFT JOIN (SELECT * FROM summary WHERE side = 'old') AS old USING (run_no)
LEFT JOIN (SELECT * FROM summary WHERE side = 'new') AS new USING (run_no)
WHERE (old.fixed, old.progress) IS DISTINCT FROM (new.fixed, new.progress) OR polled_ms IS NOT NULL;

DELETE FROM store.runs WHERE run_no IN (SELECT run_no FROM unsettled);
INSERT INTO store.runs BY NAME SELECT * FROM settled ORDER BY first_day;
