"""`sparkcost close`."""

from datetime import date

import click

from cost_core.cli.options import MONTH
from cost_core.cli.output import prints_rows, say
from cost_core.home import Home
from cost_core.report_table import Table
lazy from cost_core.ledger.reader import open_reader
lazy from cost_core.statements import checks, closing
lazy from cost_core.statements.model import month_name
lazy from cost_core.store import audit


@click.command("close")
@click.argument("first_day", metavar="MONTH", type=MONTH)
@click.option("--dry-run", is_flag=True, help="Show the warnings and the charges, and leave the month as it is.")
@prints_rows
@click.pass_obj
def command(home: Home, first_day: date, dry_run: bool) -> Table:
    """Freeze a month's statement. Later differences become adjustments on the first open month after it.

    \b
    Example:
      sparkcost close 2026-04
    """
    reader, month = open_reader(home), month_name(first_day)
    statement = closing.statement(reader, month) if dry_run else closing.close(reader, month, audit.local_user())
    for caution in checks.cautions(reader, month):
        say(f"Warning: {caution}")
    say("Nothing was changed." if dry_run else f"{month} is closed. `sparkcost reopen {month}` undoes that.")
    return statement.summary()
