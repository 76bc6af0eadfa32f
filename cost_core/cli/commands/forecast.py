"""`sparkcost forecast`."""

import click

from cost_core import money
from cost_core.cli.output import prints_rows, say
from cost_core.home import Home
from cost_core.ledger.reader import open_reader
from cost_core.ledger.selection import EVERYTHING
from cost_core.report_table import Table
lazy from cost_core.insights.forecast import forecast


@click.command("forecast")
@click.option("--team", "teams", multiple=True, help="Only this team; may be repeated.")
@prints_rows
@click.pass_obj
def command(home: Home, teams: tuple[str, ...]) -> Table:
    """Forecast each team's cost to the end of the month and for the next quarter, with a 90% range.

    Example: sparkcost forecast --team Finance --format csv
    """
    ahead = forecast(open_reader(home), EVERYTHING.where("team", teams))
    if not ahead.teams:
        say("Nothing matches.")
        return ahead.table()
    month = ahead.total.between(*ahead.month)
    low, high = money.dollars(month.low_micros), money.dollars(month.high_micros)
    say(f"From data through {ahead.last_day}, the month comes to {money.dollars(month.micros)} ({low} to {high}).")
    for caution in ahead.cautions():
        say(caution)
    return ahead.table()
