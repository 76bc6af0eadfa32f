-- Time and naming, as the store and the ledger share them.

CREATE OR REPLACE MACRO day_of(at_ms) AS DATE '1970-01-01' + (at_ms // 86400000)::INTEGER;
CREATE OR REPLACE MACRO ms_of(day) AS (day - DATE '1970-01-01')::BIGINT * 86400000;
CREATE OR REPLACE MACRO month_of(day) AS date_trunc('month', day)::DATE;

-- An interval includes its start and excludes its end, so one that ends at midnight is not on the next day.
CREATE OR REPLACE MACRO last_day_of(from_ms, to_ms) AS day_of(greatest(from_ms, to_ms - 1));
CREATE OR REPLACE MACRO days_between(first_day, last_day) AS
    generate_series(first_day::TIMESTAMP, last_day::TIMESTAMP, INTERVAL 1 DAY)::DATE[];
CREATE OR REPLACE MACRO days_of(from_ms, to_ms) AS days_between(day_of(from_ms), last_day_of(from_ms, to_ms));
CREATE OR REPLACE MACRO overlap_ms(from_ms, to_ms, day) AS
    greatest(0, least(to_ms, ms_of(day + 1)) - greatest(from_ms, ms_of(day)));

-- An account or region that a source does not state matches any.
CREATE OR REPLACE MACRO fits(one, other) AS coalesce(one = other, true);

-- What all sightings of a run share. A table may leave out an `emr` row's cluster, or a YARN application's name.
CREATE OR REPLACE MACRO id_of(run) AS
    hash(run.service, if(run.kind = 'cluster', NULL, run.cluster), if(run.kind = 'yarn', NULL, run.name), run.run_id);

-- AWS gives an id to one run only. Those of a runs table may start again in every file.
CREATE OR REPLACE MACRO has_aws_id(run) AS
    run.kind IN ('yarn', 'serverless', 'eks', 'crawler', 'session', 'dev-endpoint')
    OR regexp_matches(run.run_id, '^jr_[0-9a-f]{64}');

-- A job is a run's name without its UUIDs and dates. Each is first marked with U+0001, then cut out with the
-- separator before it. A date may not touch another digit, and the pass is made twice for dates side by side.
CREATE OR REPLACE MACRO date_pattern() AS
    '20[0-9]{2}(?:[-_/.](?:0[1-9]|1[0-2])[-_/.]|0[1-9]|1[0-2])(?:0[1-9]|[12][0-9]|3[01])';
CREATE OR REPLACE MACRO mark_dates(name) AS regexp_replace(
    name,
    '(^|[^0-9])(?:' || date_pattern() || '(?:[-_ ]' || date_pattern() || ')?'
    || '(?:[-_ Tt]?(?:[01][0-9]|2[0-3])(?:[-_:.]?[0-5][0-9]){0,2}(?:[._]?[0-9]{3,6})?(?:Z|[+][0-9]{2}:?[0-9]{2})?)?'
    || '|(?:[0-3][0-9][-_/.]){2}20[0-9]{2}|20[0-9]{2}[-_/](?:0[1-9]|1[0-2])|1[4-9][0-9]{8}(?:[0-9]{3})?)($|[^0-9])',
    '\1' || chr(1) || '\2', 'g'
);
CREATE OR REPLACE MACRO mark_uuids(name) AS
    regexp_replace(name, '(?i)[0-9a-f]{8}(?:[-_][0-9a-f]{4}){3}[-_][0-9a-f]{12}', chr(1), 'g');
CREATE OR REPLACE MACRO job_of(name) AS CASE
    WHEN regexp_matches(name, '[0-9]{4}|[0-9a-fA-F]{8}[-_]') THEN coalesce(nullif(regexp_replace(
        mark_dates(mark_dates(mark_uuids(name))),
        '^(?:\x01[-_ ./:=@]*)+|[-_ ./:=@]*(?:\(\x01\)|\[\x01\]|\x01)', '', 'g'
    ), ''), '(unnamed)')
    ELSE name
END;

-- One row for each row of `source`, which has a run's columns: adds its job and the days that it touches. Something
-- still running counts as far as it was seen to get.
CREATE OR REPLACE MACRO with_run_days(source) AS TABLE
WITH run AS NOT MATERIALIZED (SELECT * FROM query_table(source)),
jobs AS (SELECT name, job_of(name) AS job FROM (SELECT DISTINCT name FROM run))
SELECT
    run.*,
    jobs.job,
    greatest(started_ms, CASE
        WHEN ended_ms IS NOT NULL THEN ended_ms
        WHEN execution_seconds IS NOT NULL AND kind <> 'yarn' THEN started_ms + (execution_seconds * 1000)::BIGINT
        WHEN coalesce(status, 'running') = 'running' THEN observed_ms
        ELSE started_ms + (execution_seconds * 1000)::BIGINT
    END) AS until_ms,
    day_of(started_ms) AS first_day,
    last_day_of(started_ms, until_ms) AS last_day
FROM run JOIN jobs USING (name);
