-- Decides which sightings of the `changed_ids` are of one run, stores the new `sightings`, and adds the runs that
-- gained or lost one to `unsettled`. Stored sightings are matched again, so the order of imports does not matter.

-- One row for each sighting, with what can tell two runs of one id apart. A new one has no `run_no`. A YARN
-- application goes by its cluster, whatever account or region it was imported with.
CREATE OR REPLACE TEMP TABLE marks AS
SELECT
    row_no, run_no, dense_rank() OVER (ORDER BY id_of(seen), run_id) AS id_no, cluster,
    if(has_aws_id(seen), NULL, started_ms) AS start_ms,
    if(kind = 'yarn', NULL, account) AS account, if(kind = 'yarn', NULL, region) AS region,
    if(status = 'running', NULL, execution_seconds) AS seconds,
    if(status = 'running', observed_ms, NULL) AS polled_ms
FROM (
    SELECT rowid AS row_no, * FROM sightings
    UNION ALL BY NAME
    SELECT rowid AS row_no, * FROM store.run_snapshots AS snapshot WHERE id_of(snapshot) IN (FROM changed_ids)
) AS seen;

CREATE OR REPLACE TEMP MACRO same_place(one, other) AS
    fits(one.account, other.account) AND fits(one.region, other.region) AND fits(one.cluster, other.cluster);

-- A start on the minute may have lost its seconds, and one at midnight may be a bare date. It stands for a finer start,
-- unless the durations differ.
UPDATE marks SET start_ms = coalesce((
    SELECT min(other.start_ms) FROM marks AS other
    WHERE other.id_no = marks.id_no AND day_of(other.start_ms) = day_of(marks.start_ms)
        AND other.start_ms <> marks.start_ms
        AND (marks.start_ms % 86400000 = 0 OR abs(other.start_ms - marks.start_ms) < 60000)
        AND coalesce(abs(other.seconds - marks.seconds) < 1, true) AND same_place(other, marks)
), start_ms)
WHERE start_ms % 60000 = 0;

-- Two starts are the same if one can be the other cut or rounded to the second or to the minute.
UPDATE marks SET start_ms = same.first_ms
FROM (
    SELECT id_no, start_ms, max(start_ms) FILTER (is_new) OVER (PARTITION BY id_no ORDER BY start_ms) AS first_ms
    FROM (
        SELECT id_no, start_ms, lag(start_ms) OVER (PARTITION BY id_no ORDER BY start_ms) AS before_ms,
            coalesce(start_ms - before_ms >= if(0 IN (start_ms % 60000, before_ms % 60000), 60000, 1000), true)
                AS is_new
        FROM (SELECT DISTINCT id_no, start_ms FROM marks WHERE start_ms IS NOT NULL)
    )
) AS same
WHERE same.id_no = marks.id_no AND same.start_ms = marks.start_ms;

-- A sighting with no account, region or cluster takes that of one which fits it: of several, the closest in duration.
CREATE OR REPLACE TEMP MACRO closest(mark) AS TABLE
SELECT
    arg_min(other.account, (abs(other.seconds - mark.seconds), other.account)) AS account,
    arg_min(other.region, (abs(other.seconds - mark.seconds), other.region)) AS region,
    arg_min(other.cluster, (abs(other.seconds - mark.seconds), other.cluster)) AS cluster
FROM (FROM marks WHERE coalesce(account, region, cluster) IS NOT NULL) AS other
WHERE other.id_no = mark.id_no AND other.start_ms IS NOT DISTINCT FROM mark.start_ms AND same_place(other, mark);
UPDATE marks AS mark SET cluster = (SELECT found.cluster FROM closest(mark) AS found) WHERE cluster IS NULL;
UPDATE marks AS mark SET account = (SELECT found.account FROM closest(mark) AS found) WHERE account IS NULL;
UPDATE marks AS mark SET region = (SELECT found.region FROM closest(mark) AS found) WHERE region IS NULL;

-- One row for each sighting that is new or moves to another run. A run keeps its number where it can.
CREATE OR REPLACE TEMP TABLE matched AS
WITH runs AS (
    SELECT id_no, start_ms, (account, region, cluster) AS place, min(run_no) AS had_no, count(*) AS times_seen
    FROM marks GROUP BY ALL
),
claimed AS (
    SELECT *,
        if(row_number() OVER (PARTITION BY had_no ORDER BY start_ms, place) = 1, had_no, NULL) AS kept_no
    FROM runs
),
numbered AS (
    SELECT *, coalesce(kept_no, (SELECT coalesce(max(run_no), 0) FROM store.runs)
        + row_number() OVER (ORDER BY kept_no NULLS FIRST, start_ms, id_no, place)) AS run_no
    FROM claimed
)
SELECT row_no, mark.run_no AS old_no, run.run_no, polled_ms, times_seen
FROM marks AS mark JOIN numbered AS run
    ON run.id_no = mark.id_no AND run.start_ms IS NOT DISTINCT FROM mark.start_ms
    AND run.place IS NOT DISTINCT FROM (mark.account, mark.region, mark.cluster)
WHERE mark.run_no IS DISTINCT FROM run.run_no;

UPDATE store.run_snapshots AS snapshot SET run_no = matched.run_no
FROM matched WHERE old_no IS NOT NULL AND snapshot.rowid = row_no;

INSERT INTO store.run_snapshots BY NAME
SELECT sightings.*, run_no FROM sightings JOIN matched ON old_no IS NULL AND sightings.rowid = row_no;

CREATE OR REPLACE TEMP TABLE unsettled AS
SELECT run_no, min(polled_ms) AS polled_ms FROM (
    FROM unsettled
    UNION ALL SELECT run_no, polled_ms FROM matched
    UNION ALL SELECT unnest([old_no, run_no]), 0 FROM matched WHERE old_no IS NOT NULL
)
GROUP BY ALL;
