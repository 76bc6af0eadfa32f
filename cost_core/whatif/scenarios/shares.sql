-- One row for each team and each pool whose runs share something: a cluster's day, or warm capacity. All other pools
-- are one row for each team, with pool 0. A column that ends in a case is what the changes add to that money.
-- Money that no change can reach is left out.
WITH changed AS (
    SELECT DISTINCT workload_id FROM factors
    WHERE turn >= 0 OR list_distinct([*COLUMNS('_(expected|low|high)$')]) <> [1]
),
shared AS (
    SELECT pool_id FROM pools
    WHERE day BETWEEN $first_day AND $last_day AND (meter = 'cluster' OR idle_micros <> 0) AND pool_id IN (
        SELECT pool_id FROM replayed
        UNION SELECT pool_id FROM ledger WHERE day BETWEEN $first_day AND $last_day AND workload_id IN (FROM changed)
    )
),
reached AS (
    FROM changed
    UNION SELECT workload_id FROM ledger WHERE day BETWEEN $first_day AND $last_day AND pool_id IN (FROM shared)
),
scaled AS (
    SELECT
        coalesce(shared.pool_id, 0) AS pool_id, team, ledger.run_no IS NOT NULL AS of_runs, used_micros, idle_micros,
        unmatched_micros, factors.* EXCLUDE (workload_id, status, turn),
        runs_expected * coalesce(rerun.expected, 1) - 1 AS expected,
        runs_low * coalesce(rerun.low, rerun.expected, 1) - 1 AS low,
        runs_high * coalesce(rerun.high, rerun.expected, 1) - 1 AS high,
        factors.turn >= 0 AND rerun.expected IS NULL AS unpredicted,
        -- A job that teams share changes as a whole, even for someone who sees only a part of it.
        100 / $percent_seen AS to_whole
    FROM ledger
    JOIN (FROM factors SEMI JOIN reached USING (workload_id)) AS factors
        ON factors.workload_id = ledger.workload_id AND factors.status IS NOT DISTINCT FROM ledger.status
    LEFT JOIN reruns AS rerun ON rerun.run_no = ledger.run_no AND rerun.turn = factors.turn
    LEFT JOIN shared ON shared.pool_id = ledger.pool_id
    WHERE day BETWEEN $first_day AND $last_day AND cost_micros IS NOT NULL
)
SELECT
    pool_id, team, of_runs, sum(used_micros)::DOUBLE AS used, sum(idle_micros)::DOUBLE AS idle,
    sum(unmatched_micros)::DOUBLE AS unmatched, sum(if(unpredicted, used_micros, 0))::BIGINT AS unpredicted,
    sum(used_micros * COLUMNS('^(expected|low|high)$')) AS 'used_\1',
    sum(used_micros * to_whole * COLUMNS('^(expected|low|high)$')) AS 'whole_\1',
    sum(idle_micros * (COLUMNS('^idle_(expected|low|high)$') - 1)) AS 'idle_\1',
    sum(unmatched_micros * (COLUMNS('^unmatched_(expected|low|high)$') - 1)) AS 'unmatched_\1'
FROM scaled GROUP BY pool_id, team, of_runs
