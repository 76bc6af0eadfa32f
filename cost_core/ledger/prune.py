"""Removing old detail while keeping its totals."""

from datetime import date

from cost_core import database, settings, times
from cost_core.errors import InputError
from cost_core.home import Home
from cost_core.ledger import build, publish

# An amount for several days is spread by its runs, so they stay or go together.
_WHOLE_LINES = """
SELECT if(count(*) > 0, month_of($before), $before) FROM store.bill_lines
WHERE charge = 'usage' AND first_day < $before AND last_day >= $before
"""


def prune(home: Home, before: date) -> tuple[date, int]:
    """Remove the runs, metrics and event logs of earlier days. Returns the first day kept and how many runs went."""
    chosen = settings.load(home)
    with publish.changing(home) as con:
        build.update(con, chosen)
        last_day = database.value(con, "SELECT max(day) FROM store.charges")
        if last_day is None or before > min(last_day, times.today()):
            raise InputError("--before must leave at least the ledger's last day, since pruned days take no new data.")
        before = database.value(con, _WHOLE_LINES, {"before": before})
        removed = database.value(con, "SELECT count(*) FROM store.runs WHERE last_day < ?", [before])
        database.run_script(con, database.read_sql(__file__, "prune.sql"), {"before": before})
    return before, removed
