"""Removing old detail while keeping its totals."""

from datetime import date

from cost_core import database, settings, times
from cost_core.errors import InputError
from cost_core.home import Home
from cost_core.ledger import build, publish


def prune(home: Home, before: date) -> tuple[date, int]:
    """Remove the runs, metrics and event logs of earlier months. Returns the first day kept and how many runs went.

    A month is never cut: a bill, a restatement or a discount that comes later is split by all of its runs.
    """
    chosen = settings.load(home)
    with publish.changing(home) as con:
        build.update(con, chosen)
        last_day = database.value(con, "SELECT max(day) FROM store.charges")
        if last_day is None or before > min(last_day, times.today()):
            raise InputError("--before must leave at least the ledger's last day, since pruned days take no new data.")
        before = database.value(con, "SELECT greatest(month_of(?), pruned_before) FROM store.meta", [before])
        removed = database.value(con, "SELECT count(*) FROM store.runs WHERE last_day < ?", [before])
        database.run_script(con, database.read_sql(__file__, "prune.sql"), {"before": before})
    return before, removed
