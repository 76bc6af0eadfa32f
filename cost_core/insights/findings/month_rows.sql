-- One row for each subject and run, and for its money with no run on each cluster.
CREATE TEMP TABLE month_rows AS
SELECT charge.*, started_ms, attempt, input_bytes,
    if(run.run_no IS NULL, NULL, coalesce(status, 'succeeded')) AS status,
    coalesce(execution_seconds, (until_ms - started_ms) / 1000) AS seconds,
    hash(upper(worker_type), workers, max_capacity, glue_version, coalesce(flex, false)) AS setup
FROM (SELECT subject_no, run_no, cluster, sum(micros)::BIGINT AS micros FROM month_charges GROUP BY ALL) AS charge
LEFT JOIN (
    -- The numbers come from the reader's own ledger, so these are runs that it may see.
    FROM store.runs WHERE last_day >= $first_day
) AS run USING (run_no);
