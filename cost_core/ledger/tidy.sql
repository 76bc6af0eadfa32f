-- After a collection: removes what a schedule would otherwise pile up.

-- AWS delivers a month up to three times a day. Of the replaced deliveries, only the latest is kept, for `forget`.
CREATE TEMP TABLE stale_files AS
WITH replaced AS (
    SELECT file_id, dense_rank() OVER (PARTITION BY payer, month ORDER BY import_id DESC) AS age
    FROM store.bill_periods JOIN store.files USING (file_id) JOIN store.imports USING (import_id)
    WHERE origin = 'collect' AND file_id NOT IN (SELECT file_id FROM store.bill_views)
)
SELECT file_id FROM replaced GROUP BY ALL HAVING min(age) > 1;
DELETE FROM store.bill_lines WHERE file_id IN (FROM stale_files);
DELETE FROM store.bill_periods WHERE file_id IN (FROM stale_files);

-- The latest row of a key counts, and an empty value ends the key.
DELETE FROM store.checkpoints WHERE value = '' OR rowid IN (
    SELECT rowid FROM store.checkpoints QUALIFY row_number()
        OVER (PARTITION BY key ORDER BY file_id DESC, rowid DESC) > 1
);

-- The latest success and the latest failure say all that is shown of a source.
DELETE FROM store.source_status WHERE rowid IN (
    SELECT rowid FROM store.source_status
    QUALIFY rank() OVER (PARTITION BY source, account, region, problem IS NULL ORDER BY at_ms DESC) > 1
);
