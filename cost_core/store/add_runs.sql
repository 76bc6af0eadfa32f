-- Moves the `staged_runs` whose ids are new into the store. The others go to `sightings`, for `match_runs.sql`.

DELETE FROM staged_runs WHERE day_of(coalesce(ended_ms, observed_ms)) < (SELECT pruned_before FROM store.meta);

-- Only the ids of the whole history are read. The other columns are fetched for the few runs that match.
CREATE OR REPLACE TEMP TABLE same_ids AS
SELECT run_no FROM store.runs WHERE hash(run_id) IN (SELECT hash(run_id) FROM staged_runs);
SET VARIABLE first_match = (SELECT min(run_no) FROM same_ids);

CREATE OR REPLACE TEMP TABLE known_runs AS
SELECT * EXCLUDE (job, until_ms, first_day, last_day) FROM store.runs AS run
WHERE run_no >= getvariable('first_match') AND run_no IN (FROM same_ids) AND file_id > 0
    AND id_of(run) IN (SELECT id_of(staged) FROM staged_runs AS staged)
    AND (has_aws_id(run) OR first_day BETWEEN (SELECT day_of(min(started_ms)) - 1 FROM staged_runs)
        AND (SELECT day_of(max(started_ms)) + 1 FROM staged_runs));

CREATE OR REPLACE TEMP TABLE seen_again AS
SELECT id_of(staged) AS id FROM staged_runs AS staged GROUP BY ALL HAVING count(*) > 1
UNION
SELECT id_of(known) FROM known_runs AS known;

CREATE OR REPLACE TEMP VIEW fresh_runs AS
SELECT * FROM staged_runs AS staged WHERE id_of(staged) NOT IN (FROM seen_again);

SET VARIABLE last_run_no = (SELECT coalesce(max(run_no), 0) FROM store.runs);

INSERT INTO store.runs BY NAME
SELECT *, getvariable('last_run_no') + row_number() OVER () AS run_no
FROM (SELECT * FROM with_run_days('fresh_runs') ORDER BY first_day);

INSERT INTO changed_days
SELECT DISTINCT first_day, last_day FROM store.runs WHERE run_no > getvariable('last_run_no');

INSERT INTO sightings BY NAME SELECT * FROM staged_runs AS staged WHERE id_of(staged) IN (FROM seen_again);

-- The collector reads recent runs again on every pass. A sighting that repeats a collected one is not worth keeping.
-- One that repeats a file's is kept, since that import may be forgotten.
DELETE FROM sightings
WHERE $collected AND status <> 'running'
    AND rowid IN (
        SELECT sighting FROM (
            SELECT rowid AS sighting, hash(*COLUMNS(* EXCLUDE (file_id, observed_ms))) AS content FROM sightings
        )
        WHERE content IN (
            SELECT hash(*COLUMNS(* EXCLUDE (file_id, observed_ms, run_no))) FROM known_runs
            WHERE file_id IN (SELECT file_id FROM store.files JOIN store.imports USING (import_id)
                WHERE origin = 'collect')
        )
    );

INSERT INTO changed_ids SELECT DISTINCT id_of(sighting) FROM sightings AS sighting;

INSERT INTO store.run_snapshots BY NAME
SELECT * FROM known_runs AS known
WHERE id_of(known) IN (FROM changed_ids) AND run_no NOT IN (SELECT run_no FROM store.run_snapshots);

DROP VIEW fresh_runs;
