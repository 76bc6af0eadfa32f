-- One row for each team, job and reason for owning it, in one month. The columns are those of `Line`.
SELECT
    $month AS for_month, false AS adjustment, team, service, account, region, job, reason,
    sum(team_runs)::BIGINT AS runs,
    sum(unknown)::BIGINT AS unknown,
    coalesce(sum(cost_micros) FILTER (NOT billed), 0)::BIGINT AS estimated_micros,
    coalesce(sum(cost_micros), 0)::BIGINT AS exact_micros,
    coalesce(sum(used_micros) FILTER (cost_micros IS NOT NULL), 0)::BIGINT AS used_micros,
    coalesce(sum(idle_micros) FILTER (cost_micros IS NOT NULL), 0)::BIGINT AS idle_micros,
    coalesce(sum(unmatched_micros) FILTER (cost_micros IS NOT NULL), 0)::BIGINT AS unmatched_micros
FROM ledger
WHERE day BETWEEN $first_day AND $last_day
GROUP BY team, service, account, region, job, reason
ORDER BY team, service, account, region, job, reason
