"""`sparkcost reopen`."""

from datetime import date

import click

from cost_core.cli.options import MONTH
from cost_core.cli.output import prints_rows, say
from cost_core.home import Home
from cost_core.report_table import Table
lazy from cost_core.ledger.reader import open_reader
lazy from cost_core.statements import closing
lazy from cost_core.statements.model import month_name
lazy from cost_core.store import audit


@click.command("reopen")
@click.argument("first_day", metavar="MONTH", type=MONTH)
@click.option("--reason", default="", help="Why, for the audit log.")
@prints_rows
@click.pass_obj
def command(home: Home, first_day: date, reason: str) -> Table:
    """Undo a close, on record, and print the month's charges as they now stand.

    \b
    Example:
      sparkcost reopen 2026-04 --reason "Closed before the bill was final"
    """
    reader, month = open_reader(home), month_name(first_day)
    closing.reopen(home, month, audit.local_user(), reason)
    say(f"{month} is open again. The audit log keeps the totals that were withdrawn.")
    return closing.statement(reader, month).summary()
