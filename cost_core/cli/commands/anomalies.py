"""`sparkcost anomalies`."""

from datetime import date

import click

from cost_core.cli.options import DAY
from cost_core.cli.output import prints_rows, say
from cost_core.home import Home
from cost_core.ledger.reader import open_reader
from cost_core.report_table import Table
lazy from cost_core.insights import anomalies, calendar


@click.command("anomalies")
@click.option("--from", "first_day", type=DAY, help="The first day. Default: 30 days up to --to.")
@click.option("--to", "last_day", type=DAY, help="The last day. Default: the last day with data.")
@click.option("--team", "teams", multiple=True, help="Only this team; may be repeated.")
@prints_rows
@click.pass_obj
def command(home: Home, first_day: date | None, last_day: date | None, teams: tuple[str, ...]) -> Table:
    """List the days on which a job or team cost far more than usual for that weekday.

    Example: sparkcost anomalies --from 2026-04-01 --team Finance
    """
    reader = open_reader(home)
    selection = calendar.period(first_day, last_day or calendar.known_days(reader)[1]).where("team", teams)
    table = anomalies.anomalies(reader, selection)
    if not table.rows:
        say("No anomalies." if reader.slice(("team",), selection).rows else "Nothing matches.")
    return table
