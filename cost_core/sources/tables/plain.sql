-- Values in the forms that programs write, which are read at DuckDB's speed. `values.py` reads all other forms.

CREATE TEMP MACRO cleaned(cell) AS nullif(nfc_normalize(CASE
    WHEN unicode(cell) BETWEEN 33 AND 126 AND unicode(right(cell, 1)) BETWEEN 33 AND 126 THEN cell
    WHEN cell LIKE ' "%"' THEN trim(replace(cell[3:-2], '""', '"'))  -- quoted after a separator and a space
    ELSE regexp_replace(cell, '^[\s\pZ\x00]+|[\s\pZ\x00]+$', '', 'g')
END), '');

CREATE TEMP MACRO plain_number(cell) AS
    CASE WHEN getvariable('plain_decimals') OR NOT contains(cell::VARCHAR, '.') THEN TRY_CAST(cell AS DOUBLE) END;

CREATE TEMP MACRO plain_money(cell) AS CASE
    WHEN getvariable('plain_decimals') OR NOT contains(cell::VARCHAR, '.') THEN TRY_CAST(cell AS DECIMAL(18, 10))
END;

-- The cast would take 03-04-26 for the year 3, and would drop an offset or a zone's name.
CREATE TEMP MACRO plain_time(cell) AS CASE
    WHEN typeof(cell) LIKE 'TIMESTAMP%' OR typeof(cell) = 'DATE' THEN epoch_ms(TRY_CAST(cell AS TIMESTAMP))
    WHEN regexp_matches(cell::VARCHAR, '^20\d\d-\d\d-\d\d([T ][\d:.]+(Z|\+00|\+00:00)?)?$')
        THEN epoch_ms(TRY_CAST(cell AS TIMESTAMP))
    WHEN regexp_matches(cell::VARCHAR, '^20\d\d-\d\d-\d\d[T ][\d:.]+[-+][01]\d(:[0-5]\d)?$')
        THEN epoch_ms(TRY_CAST(cell AS TIMESTAMPTZ))
END;

CREATE TEMP MACRO is_blank(cell) AS cell IS NULL OR lower(cell) IN ('-', 'n/a', '#n/a', 'na', 'nan', 'none', 'null');

-- Programs write the first or the last day that they can for something that has not ended.
CREATE TEMP MACRO is_never(cell) AS
    is_blank(cell) OR regexp_matches(cell, '^(9999|1970|0001)-|[-/.](9999|1970|0001)( |$)');

CREATE TEMP MACRO letters(cell) AS regexp_replace(lower(cell), '[^a-z0-9]', '', 'g');

CREATE TEMP MACRO quoted(cell) AS to_json(left(cell, 60))::VARCHAR;

CREATE TEMP MACRO day_of(instant_ms) AS DATE '1970-01-01' + (instant_ms // 86400000)::INTEGER;
