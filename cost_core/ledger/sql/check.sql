-- One row for each way in which the stored days of a batch do not add up. None is the only good answer.
WITH charged AS (
    SELECT
        day, billed, sum(runs) AS runs,
        -- Idle is counted once as the runs carry it, and once as the pools hold it.
        sum(used_micros + unmatched_micros + if(mirror, 0, idle_micros)) AS spread,
        sum(used_micros_vcore + unmatched_micros + if(mirror, 0, idle_micros_vcore)) AS spread_vcore,
        sum(used_micros + unmatched_micros + if(run_no IS NULL, idle_micros, 0)) AS apart,
        sum(used_micros_vcore + unmatched_micros + if(run_no IS NULL, idle_micros_vcore, 0)) AS apart_vcore
    FROM store.charges WHERE day BETWEEN $first_day AND $last_day AND day IN (SELECT day FROM batch_days)
    GROUP BY ALL
),
owed AS (
    SELECT day, true AS billed, sum(usage_micros) AS micros FROM store.bill_days
    WHERE day IN (SELECT day FROM batch_days) GROUP BY ALL
    UNION ALL
    SELECT day, false, sum(cost_micros) FROM batch_pools WHERE NOT billed GROUP BY ALL
),
started AS (
    SELECT first_day AS day, count(*) AS runs FROM batch_runs WHERE first_day IN (SELECT day FROM batch_days)
    GROUP BY ALL
)
SELECT format('on {}, {} pools of {} micro-dollars were charged as {}', day, if(billed, 'billed', 'estimated'),
    coalesce(micros, 0), [spread, spread_vcore, apart, apart_vcore])
FROM charged FULL JOIN owed USING (day, billed)
WHERE list_distinct([coalesce(micros, 0), coalesce(spread, 0), coalesce(spread_vcore, 0), coalesce(apart, 0),
    coalesce(apart_vcore, 0)]) <> [coalesce(micros, 0)]
UNION ALL
SELECT format('on {}, {} runs started and {} were charged', day, coalesce(started.runs, 0), coalesce(counted.runs, 0))
FROM started FULL JOIN (SELECT day, sum(runs) AS runs FROM charged GROUP BY ALL) AS counted USING (day)
WHERE coalesce(started.runs, 0) <> coalesce(counted.runs, 0)
UNION ALL
SELECT 'two workloads have one fingerprint' FROM store.workloads GROUP BY fingerprint HAVING count(*) > 1;
