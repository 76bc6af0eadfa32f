-- One row for each job whose runs are real clusters: the latest that succeeded, and the list cost of its own nodes.
WITH latest AS (
    SELECT job_no, cluster, kind, worker_type, workers, seconds FROM sized_runs
    WHERE kind = 'cluster' AND run_id = cluster AND succeeded
    QUALIFY row_number() OVER (PARTITION BY job_no ORDER BY started_ms DESC, run_id) = 1
)
SELECT latest.*, region, micros, primary_micros FROM latest
JOIN (
    SELECT cluster, sum(node_micros)::DOUBLE AS micros, sum(if(role = 'primary', node_micros, 0)) AS primary_micros
    FROM (SELECT *, ec2_micros + fee_micros + coalesce(ebs_micros, 0) AS node_micros FROM node_days)
    WHERE cluster IN (SELECT cluster FROM latest) GROUP BY cluster HAVING count(*) = count(ec2_micros + fee_micros)
) USING (cluster)
JOIN (SELECT DISTINCT job_no, job_region AS region FROM job_places) USING (job_no)
WHERE micros > 0
