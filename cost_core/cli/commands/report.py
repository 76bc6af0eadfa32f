"""`sparkcost report`."""

from datetime import date

import click

from cost_core.cli.options import DAY, WORDS
from cost_core.cli.output import prints_rows, say
from cost_core.errors import InputError
from cost_core.home import Home
from cost_core.ledger.reader import open_reader
from cost_core.ledger.selection import Selection
from cost_core.report_table import Table


@click.command("report")
@click.option("--by", type=WORDS, default="team", show_default=True, help="The dimensions to sum by.")
@click.option("--from", "first_day", type=DAY, help="The first day, in UTC.")
@click.option("--to", "last_day", type=DAY, help="The last day, which is included.")
@click.option("--team", "teams", multiple=True, help="Only this team; may be repeated.")
@prints_rows
@click.pass_obj
def command(home: Home, by: tuple[str, ...], first_day: date | None, last_day: date | None, teams: tuple[str]) -> Table:
    """Slice the ledger.

    Dimensions: team, service, account, region, cluster, job, run, kind, queue, user, workflow, status, day, month,
    basis, tag:KEY and each part of the naming convention.

    Example: sparkcost report --by team,job --from 2026-04-01 --to 2026-04-30
    """
    if first_day and last_day and first_day > last_day:
        raise InputError("--from is after --to.")
    reader = open_reader(home)
    table = reader.slice(by, Selection(first_day, last_day).where("team", teams))
    if not table.rows:
        say(
            "Nothing matches."
            if reader.span()
            else "There is no data yet. Try `sparkcost import`, `collect` or `demo`."
        )
    if unknown := table.total("unknown"):
        say(f"{unknown:,} charges lack a price or a usage figure and are not in these sums.")
    return table
