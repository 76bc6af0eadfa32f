-- One row for each service, day, team and heir: what the team spent on jobs that have since passed wholly to the heir.
WITH spent AS MATERIALIZED (
    SELECT service, job, team, day, sum(cost_micros) AS micros FROM ledger
    WHERE {chosen} AND job IN (SELECT unnest($jobs::VARCHAR[])) GROUP BY ALL HAVING micros <> 0
),
tenures AS (SELECT service, job, team, min(day) AS first_day, max(day) AS last_day FROM spent GROUP BY ALL),
-- Teams that share a job, or use one name side by side, have handed nothing over.
heirs AS (
    SELECT service, job, heir.team AS heir FROM tenures AS heir JOIN tenures AS other USING (service, job)
    WHERE other.team <> heir.team
    GROUP BY ALL HAVING bool_and(other.last_day <= heir.first_day AND other.first_day < heir.first_day)
)
SELECT service, day, team, heir, sum(micros)::BIGINT AS micros
FROM spent JOIN heirs USING (service, job) WHERE team <> heir GROUP BY ALL
