-- One row for each bill file of an import and each earlier file that gives other amounts for the same thing.
-- Exports are left out: they replace each other by delivery.
WITH amounts AS (
    SELECT
        file_id, detail, tag_key, product, first_day, last_day,
        -- A filtered view speaks only for what it names.
        if(complete AND product <> 'cluster', '', coalesce(resource, tags)) AS named,
        list_sort(list_distinct(list(account))) AS accounts, list_sort(list_distinct(list(region))) AS regions,
        (min(metric), bool_or(meter IS NOT NULL), bool_or(resource IS NOT NULL)) AS form,
        bool_or(provisional) AS provisional, sum(cost_micros)::BIGINT AS micros
    FROM store.bill_lines WHERE detail > 1 AND charge = 'usage' GROUP BY ALL
),
rivals AS (
    SELECT
        earlier.file_id AS earlier_id, later.file_id AS later_id, first_day, last_day,
        earlier.micros AS earlier_micros, later.micros AS later_micros,
        earlier.accounts = [] OR later.accounts = [] AS lacks_account,
        -- Between views that are not alike, `bills.sql` chooses the finer, which may be the earlier.
        (earlier.form, earlier.accounts, earlier.regions) = (later.form, later.accounts, later.regions)
            AND earlier.provisional >= later.provisional AS alike
    FROM amounts AS later JOIN amounts AS earlier USING (detail, product, first_day, last_day, named)
    WHERE later.file_id IN (SELECT file_id FROM store.files WHERE import_id = $import)
        AND earlier.file_id < later.file_id AND earlier.tag_key IS NOT DISTINCT FROM later.tag_key
        AND (earlier.accounts = later.accounts OR [] IN (earlier.accounts, later.accounts))
        AND (earlier.regions = later.regions OR [] IN (earlier.regions, later.regions))
    QUALIFY earlier.file_id = max(earlier.file_id) OVER (
        PARTITION BY later.file_id, product, first_day, last_day, named
    )
)
SELECT
    any_value(earlier.name) AS earlier, any_value(later.name) AS later,
    sum(earlier_micros)::BIGINT AS earlier_micros, sum(later_micros)::BIGINT AS later_micros,
    min(rivals.first_day) AS first_day, max(rivals.last_day) AS last_day,
    bool_or(lacks_account) AS lacks_account, alike
FROM rivals
JOIN store.files AS earlier ON earlier.file_id = earlier_id
JOIN store.files AS later ON later.file_id = later_id
GROUP BY later_id, earlier_id, alike
HAVING bool_or(earlier_micros <> later_micros)
ORDER BY later_id, earlier_id, alike
