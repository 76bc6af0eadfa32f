"""Removing old detail while keeping its totals."""

from datetime import date

from cost_core import database, settings, times
from cost_core.errors import InputError
from cost_core.home import Home
from cost_core.ledger import build, publish


def prune(home: Home, before: date) -> int:
    """Remove the runs, metrics and event logs of the days before one, and return how many runs went."""
    chosen = settings.load(home)
    with publish.changing(home) as con:
        build.update(con, chosen)
        last_day = database.value(con, "SELECT max(day) FROM store.charges")
        if last_day is None or before > min(last_day, times.today()):
            raise InputError("--before must leave at least the ledger's last day, since pruned days take no new data.")
        removed = database.value(con, "SELECT count(*) FROM store.runs WHERE last_day < ?", [before])
        database.run_script(con, database.read_sql(__file__, "prune.sql"), {"before": before})
    return removed
