-- Removes the detail of the days before $before. Their charges are summed by workload, day, status and basis, under
-- run number 0, and those days are never built again. A run that reaches into a later day is kept for that day's sake.

SET VARIABLE kept_from = (SELECT coalesce(pruned_before, DATE '1970-01-01') FROM store.meta);

-- Prices and tags bear on other days than their file's. Metrics and event logs bear on no charge.
UPDATE store.imports SET in_pruned_days = true
WHERE getvariable('kept_from') < $before AND import_id IN (
    SELECT import_id FROM store.files
    WHERE (first_day < $before AND last_day >= getvariable('kept_from')
            AND file_id NOT IN (SELECT file_id FROM store.metrics UNION SELECT file_id FROM store.event_logs))
        OR file_id IN (
            SELECT file_id FROM store.prices WHERE from_day < $before
            UNION
            SELECT file_id FROM store.tags WHERE resource IN (
                SELECT resource FROM store.workloads JOIN store.charges USING (workload_id)
                WHERE day >= getvariable('kept_from') AND day < $before
            )
        )
);

CREATE TEMP TABLE summed AS
SELECT
    day, workload_id, status, billed, mirror, if(run_no IS NULL, NULL, 0) AS run_no, sum(runs) AS runs,
    sum(unknown) AS unknown, sum(COLUMNS('_micros'))
FROM store.charges WHERE day < $before
GROUP BY day, workload_id, status, billed, mirror, charges.run_no IS NULL, used_micros IS NULL,
    used_micros_vcore IS NULL;

DELETE FROM store.charges WHERE day < $before;
INSERT INTO store.charges BY NAME SELECT * FROM summed ORDER BY day, workload_id;

DELETE FROM store.run_snapshots WHERE run_no IN (SELECT run_no FROM store.runs WHERE last_day < $before);
DELETE FROM store.runs WHERE last_day < $before;
DELETE FROM store.pools WHERE day < $before AND meter IS DISTINCT FROM 'cluster';
DELETE FROM store.bill_lines WHERE last_day < month_of($before);
DELETE FROM store.metrics WHERE at_ms < ms_of($before);
DELETE FROM store.event_logs WHERE started_ms < ms_of($before);
DELETE FROM store.steps WHERE ended_ms < ms_of($before);

UPDATE store.meta SET pruned_before = greatest(pruned_before, $before);
