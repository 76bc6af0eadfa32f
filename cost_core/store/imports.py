"""What was imported."""

from cost_core import database, times
from cost_core.home import Home
from cost_core.report_table import Table
from cost_core.store import generations

_COLUMNS = ("id", "imported_at", "origin", "source", "formats", "files", "records", "skipped", "rejected", "from", "to")
_IMPORTS = """
SELECT
    import_id AS id, imported_ms AS imported_at, origin, label AS source,
    string_agg(DISTINCT format, ', ' ORDER BY format) AS formats, count(*) AS files, sum(records) AS records,
    sum(skipped) AS skipped, sum(rejected) AS rejected, min(first_day) AS "from", max(last_day) AS "to"
FROM store.imports JOIN store.files USING (import_id)
GROUP BY ALL
ORDER BY id
"""


def list_imports(home: Home) -> Table:
    if (generation := generations.current(home)) is None:
        return Table(_COLUMNS, [])
    with generations.read(generation) as con:
        found = database.rows(con, _IMPORTS)
    return Table(_COLUMNS, [row | {"imported_at": times.from_ms(row["imported_at"] // 1000 * 1000)} for row in found])
