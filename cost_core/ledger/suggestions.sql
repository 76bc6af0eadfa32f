-- One row for each group of unassigned spend, with the condition of a rule that would claim it.
-- Rules outrank tags, so a wide condition is offered only where it would take nothing from a second team.
WITH spend AS (
    SELECT workload_id, sum(cost_micros) AS cost_micros, sum(team_runs) AS runs
    FROM ledger WHERE team = 'Unassigned' AND {period} GROUP BY ALL
),
conditions AS (
    SELECT workload_id, job, unnest([
        {{'rank': 1, 'field': 'workflow', 'pattern': workflow}},
        {{'rank': 2, 'field': 'job', 'pattern': nullif(regexp_extract(job, '^[\pL\pN]{{2,}}[-_. ]'), '') || '*'}},
        {{'rank': 3, 'field': 'queue', 'pattern': if(lower(queue) IN ('default', 'root.default'), NULL, queue)}},
        {{'rank': 4, 'field': 'user', 'pattern': if(lower("user") IN ('hadoop', 'root', 'livy', 'spark', 'hive'), NULL,
            "user")}},
        {{'rank': 5, 'field': 'cluster', 'pattern': cluster}},
        {{'rank': 6, 'field': 'job', 'pattern': job}},
        {{'rank': 7, 'field': 'service', 'pattern': if(job IS NULL, service, NULL)}}
    ], recursive := true)
    FROM workloads
),
named AS (
    SELECT *, main.team_key(pattern) AS key FROM conditions WHERE pattern IS NOT NULL
),
-- Who owns the rest of what each condition matches.
neighbours AS (
    SELECT field, key, count(DISTINCT team) AS teams, min(team) AS team
    FROM named JOIN (SELECT workload_id, team FROM owners WHERE team NOT IN ('Unassigned', 'Idle')) USING (workload_id)
    GROUP BY ALL
),
-- Best is a condition that one team already owns; then a family of job names; then the job alone.
chosen AS (
    SELECT *, coalesce(teams, 0) AS owners
    FROM spend JOIN named USING (workload_id) LEFT JOIN neighbours USING (field, key)
    WHERE rank >= 6 OR teams = 1 OR (teams IS NULL AND rank <= 2)
    QUALIFY row_number() OVER (PARTITION BY workload_id ORDER BY owners <> 1, rank) = 1
)
SELECT
    field, min(pattern) AS pattern, any_value(owners) AS owners,
    if(any_value(owners) = 1, any_value(team), NULL) AS team,
    count(DISTINCT job) AS jobs, arg_max(job, (coalesce(cost_micros, 0), job)) AS example, sum(runs)::BIGINT AS runs,
    sum(cost_micros)::BIGINT AS cost_micros
FROM chosen
GROUP BY field, key
ORDER BY cost_micros DESC NULLS LAST, field, key
LIMIT $most
