-- Adds to `changed_days` the days whose clusters, resources or bills differ from the `old_` copies.

INSERT INTO changed_days
SELECT DISTINCT day, day FROM (
    (FROM store.cluster_days EXCEPT FROM old_cluster_days) UNION ALL (FROM old_cluster_days EXCEPT
    FROM store.cluster_days)
);

-- A span that was only cut short or drawn out changes the days in between, and no others.
CREATE OR REPLACE TEMP TABLE changed_spans AS
WITH sides AS (
    SELECT *, 'old' AS side FROM (FROM old_resource_spans EXCEPT FROM store.resource_spans)
    UNION ALL
    SELECT *, 'new' FROM (FROM store.resource_spans EXCEPT FROM old_resource_spans)
)
SELECT resource, alive, if(count(DISTINCT side) = 2, min(last_day) + 1, first_day) AS first_day,
    max(last_day) AS last_day
FROM sides
GROUP BY resource, account, region, tags, streaming, auto_scaling, label, architecture, initial_vcpu, initial_memory_gb,
    alive, sides.first_day;

INSERT INTO changed_days
SELECT DISTINCT day, day
FROM store.workloads
JOIN changed_spans USING (resource)
JOIN store.charges USING (workload_id)
WHERE day BETWEEN first_day AND last_day;

-- A cluster may draw bill lines to itself by its tags on any day that it may have been alive.
INSERT INTO changed_days
WITH lives AS (
    SELECT resource, first_day, last_day FROM store.resource_spans WHERE alive
    UNION SELECT resource, first_day, last_day FROM old_resource_spans WHERE alive
)
SELECT DISTINCT greatest(span.first_day, lives.first_day), least(span.last_day, lives.last_day)
FROM changed_spans AS span JOIN lives USING (resource);

INSERT INTO changed_days
SELECT DISTINCT first_day, last_day FROM store.runs
WHERE trigger IN (
    SELECT trigger FROM (FROM store.workflows EXCEPT FROM old_workflows)
    UNION SELECT trigger FROM (FROM old_workflows EXCEPT FROM store.workflows)
);
