-- Moves `staged_runs` into the store. Runs that were seen before, or twice now, go to `run_snapshots` and are listed in
-- `unsettled`, for `settle_runs.sql`.

-- AWS's ids are unique, but those of a runs table may start again in every file, so there the day counts too.
CREATE OR REPLACE TEMP MACRO id_day(run) AS
    if(run.kind = 'cluster' OR (run.service = 'glue' AND NOT starts_with(run.run_id, 'jr_')),
        run.started_ms // 86400000, 0);
CREATE OR REPLACE TEMP MACRO identity_of(run) AS hash(run.service, run.cluster, run.name, run.run_id, id_day(run));

DELETE FROM staged_runs WHERE day_of(coalesce(ended_ms, observed_ms)) < (SELECT pruned_before FROM store.meta);

-- Only the ids of the whole history are read. The other columns are fetched for the few runs that match.
CREATE OR REPLACE TEMP TABLE same_ids AS
SELECT run_no FROM store.runs WHERE hash(run_id) IN (SELECT hash(run_id) FROM staged_runs);
SET VARIABLE first_match = (SELECT min(run_no) FROM same_ids);

CREATE OR REPLACE TEMP TABLE known_runs AS
SELECT * FROM store.runs AS run
WHERE run_no >= getvariable('first_match') AND run_no IN (FROM same_ids)
    AND identity_of(run) IN (SELECT identity_of(staged) FROM staged_runs AS staged);

CREATE OR REPLACE TEMP TABLE seen_again AS
SELECT identity_of(staged) AS identity FROM staged_runs AS staged GROUP BY ALL HAVING count(*) > 1
UNION
SELECT identity_of(known) FROM known_runs AS known;

CREATE OR REPLACE TEMP VIEW fresh_runs AS
SELECT * FROM staged_runs AS staged WHERE identity_of(staged) NOT IN (SELECT identity FROM seen_again);

SET VARIABLE last_run_no = (SELECT coalesce(max(run_no), 0) FROM store.runs);

INSERT INTO store.runs BY NAME
SELECT *, getvariable('last_run_no') + row_number() OVER () AS run_no
FROM (SELECT * FROM with_run_days('fresh_runs') ORDER BY first_day);

INSERT INTO changed_days
SELECT DISTINCT first_day, last_day FROM store.runs WHERE run_no > getvariable('last_run_no');

CREATE OR REPLACE TEMP TABLE sightings AS
SELECT
    staged.*,
    coalesce(
        known.run_no,
        (SELECT coalesce(max(run_no), 0) FROM store.runs)
        + dense_rank() OVER (ORDER BY known.run_no NULLS FIRST, staged.service, staged.cluster, staged.name,
            staged.run_id,
            id_day(staged))
    ) AS run_no
FROM staged_runs AS staged
LEFT JOIN known_runs AS known
    ON known.run_id = staged.run_id AND known.name = staged.name AND known.service = staged.service
    AND known.cluster IS NOT DISTINCT FROM staged.cluster AND id_day(known) = id_day(staged)
WHERE identity_of(staged) IN (SELECT identity FROM seen_again);

-- The collector reads recent runs again on every pass. A sighting that says nothing new is not worth keeping.
DELETE FROM sightings
WHERE $collected AND status <> 'running'
    AND rowid IN (
        SELECT sighting FROM (
            SELECT rowid AS sighting, hash(*COLUMNS(* EXCLUDE (file_id, observed_ms))) AS content FROM sightings
        )
        WHERE content IN (
            SELECT hash(*COLUMNS(* EXCLUDE (file_id, observed_ms, job, until_ms, first_day, last_day))) FROM known_runs
        )
    );

INSERT INTO store.run_snapshots BY NAME
SELECT * EXCLUDE (job, until_ms, first_day, last_day) FROM known_runs
WHERE run_no IN (SELECT run_no FROM sightings) AND run_no NOT IN (SELECT run_no FROM store.run_snapshots);

INSERT INTO store.run_snapshots BY NAME SELECT * FROM sightings;

CREATE OR REPLACE TEMP TABLE unsettled AS
SELECT run_no, min(observed_ms) FILTER (status = 'running') AS polled_ms FROM sightings GROUP BY ALL;

DROP VIEW fresh_runs;
