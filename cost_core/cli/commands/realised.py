"""`sparkcost realised`."""

import click

from cost_core import money
from cost_core.cli.output import prints_rows, say
from cost_core.home import Home
from cost_core.ledger.reader import open_reader
from cost_core.report_table import Table
lazy from cost_core.insights.realised import realised, totals


@click.command("realised")
@click.option("--team", "teams", multiple=True, help="Only this team's costs; may be repeated.")
@prints_rows
@click.pass_obj
def command(home: Home, teams: tuple[str, ...]) -> Table:
    """Show what changes to jobs in the last 90 days of data saved, beside what was predicted.

    `before`, `predicted` and `after` are the cost of one run, and `realised` is for all runs since.

    Example: sparkcost realised --team Finance
    """
    reader = open_reader(home)
    table = realised(reader.for_teams(teams) if teams else reader)
    saved, added = totals(table)
    say(
        f"Changes saved {money.dollars(saved)} and added {money.dollars(added)}: {money.dollars(saved - added)} net."
        if table.rows
        else "No job's configuration changed in the last 90 days of data."
    )
    return table
