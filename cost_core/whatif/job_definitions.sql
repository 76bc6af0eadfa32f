-- One row for each Glue job that has a definition.
SELECT job_no, arg_max(auto_scaling, observed_ms) AS auto_scaling, bool_or(command <> 'glueetl') AS is_other
FROM (SELECT *, unnest(names) AS name FROM job_places WHERE service = 'glue') AS place
JOIN glue_jobs AS defined ON defined.name = place.name
    AND coalesce(defined.account = job_account, true) AND coalesce(defined.region = job_region, true)
GROUP BY job_no
