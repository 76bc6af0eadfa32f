-- One row for each team, job and reason for owning it, in one month. The columns are those of `Line`.
-- Sums by workload have no reason, so they answer only for workloads that have the same one for all time.
WITH charged AS (
    FROM {sums} JOIN (SELECT workload_id, reason AS why FROM owners WHERE plain) USING (workload_id)
    UNION ALL BY NAME
    SELECT *, reason AS why FROM ledger
    WHERE day BETWEEN $first_day AND $last_day AND workload_id IN (SELECT workload_id FROM owners WHERE NOT plain)
)
SELECT
    $month AS for_month, false AS adjustment, team, service, account, region, job, why AS reason,
    sum(team_runs)::BIGINT AS runs,
    sum(unknown)::BIGINT AS unknown,
    coalesce(sum(used_micros + idle_micros + unmatched_micros) FILTER (NOT billed), 0)::BIGINT AS estimated_micros,
    coalesce(sum(used_micros + idle_micros + unmatched_micros), 0)::BIGINT AS exact_micros,
    coalesce(sum(used_micros), 0)::BIGINT AS used_micros,
    coalesce(sum(idle_micros), 0)::BIGINT AS idle_micros,
    coalesce(sum(unmatched_micros), 0)::BIGINT AS unmatched_micros
FROM charged
GROUP BY team, service, account, region, job, why
ORDER BY team, service, account, region, job, why
