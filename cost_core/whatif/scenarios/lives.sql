-- One row for each pool of an auto-terminating cluster with a changed application. A column that is named for a case
-- multiplies the pool's used and idle money.
WITH ending AS (
    SELECT pool_id, cluster, day, (used_micros + idle_micros) / cost_micros AS watched FROM pools
    WHERE day BETWEEN $first_day AND $last_day AND meter = 'cluster' AND cost_micros <> 0 AND cluster IN (
        SELECT cluster FROM clusters WHERE auto_terminate AND cluster IN (SELECT cluster FROM changed)
    )
),
lives AS (
    SELECT cluster, coalesce(min(from_ms), min(created_ms)) AS from_ms, coalesce(max(to_ms), max(until_ms)) AS to_ms
    FROM clusters LEFT JOIN nodes USING (cluster) WHERE cluster IN (SELECT cluster FROM ending) GROUP BY cluster
),
-- Other teams' applications keep the cluster alive too. Only their times are read, and only a factor comes of them.
apps AS (
    SELECT
        pool_id, run.cluster, run_no, greatest(started_ms, epoch_ms(day)) AS from_ms,
        least(until_ms, epoch_ms(day + 1)) AS to_ms, coalesce(COLUMNS('^(expected|low|high)$'), 1) AS '\1'
    FROM store.runs AS run JOIN ending ON ending.cluster = run.cluster AND day BETWEEN first_day AND last_day
    LEFT JOIN changed USING (run_no) WHERE kind = 'yarn'
),
-- Applications that overlap make one spell, which lasts until the last of them ends.
opened AS (
    SELECT *, coalesce(from_ms >= max(to_ms) OVER earlier, true) AS opens FROM apps
    WINDOW earlier AS (PARTITION BY pool_id ORDER BY from_ms, run_no ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
),
placed AS (
    SELECT *, max(from_ms) FILTER (opens) OVER (PARTITION BY pool_id ORDER BY from_ms, run_no) AS spell_ms FROM opened
),
spells AS (
    SELECT pool_id, max(to_ms) - spell_ms AS was_ms,
        max(sign(COLUMNS('^(expected|low|high)$'))
            * (from_ms - spell_ms + (to_ms - from_ms) * COLUMNS('^(expected|low|high)$'))) AS '\1'
    FROM placed GROUP BY pool_id, spell_ms
),
added AS (SELECT pool_id, sum(COLUMNS('^(expected|low|high)$') - was_ms) AS '\1_ms' FROM spells GROUP BY pool_id),
-- With nothing left to run, no cluster is started.
started AS (SELECT cluster, max(COLUMNS('^(expected|low|high)$')) > 0 AS '\1_starts' FROM apps GROUP BY cluster),
days AS (
    SELECT *,
        nullif(watched * greatest(least(to_ms, epoch_ms(day + 1)) - greatest(from_ms, epoch_ms(day)), 0), 0) AS paid_ms
    FROM ending JOIN lives USING (cluster) JOIN started USING (cluster) LEFT JOIN added USING (pool_id)
)
SELECT
    pool_id,
    if(expected_starts, greatest(0, 1 + coalesce(expected_ms / paid_ms, 0)), 0) AS expected,
    if(low_starts, greatest(0, 1 + coalesce(low_ms / paid_ms, 0)), 0) AS low,
    if(high_starts, greatest(0, 1 + coalesce(high_ms / paid_ms, 0)), 0) AS high
FROM days
