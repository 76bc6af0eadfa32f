"""`sparkcost changes`."""

from datetime import date

import click

from cost_core import money
from cost_core.cli.options import DAY
from cost_core.cli.output import prints_rows, say
from cost_core.errors import InputError
from cost_core.home import Home
from cost_core.insights import calendar, changes
from cost_core.ledger.reader import open_reader
from cost_core.report_table import Table


@click.command("changes")
@click.option("--from", "first_day", type=DAY, help="The period's first day. Default: 30 days up to --to.")
@click.option("--to", "last_day", type=DAY, help="Its last day. Default: the last day with data, before today.")
@click.option(
    "--against", type=DAY, nargs=2, help="The first and last day to compare with. Default: the period before."
)
@click.option("--team", "teams", multiple=True, help="Only this team; may be repeated.")
@click.option("--by", type=click.Choice(["cause", "job"]), default="cause", show_default=True)
@click.option("--cause", type=click.Choice(list(changes.CAUSES)), help="List the jobs behind one cause.")
@prints_rows
@click.pass_obj
def command(
    home: Home,
    first_day: date | None,
    last_day: date | None,
    against: tuple[date, date] | None,
    teams: tuple[str, ...],
    by: str,
    cause: str | None,
) -> Table:
    """Say why cost changed between two periods, in causes that add up exactly.

    Example: sparkcost changes --from 2026-04-01 --to 2026-04-30 --cause duration
    """
    reader = open_reader(home)
    after = calendar.period(first_day, last_day or changes.last_whole_day(reader)).where("team", teams)
    before = calendar.period(*against).where("team", teams) if against else after.previous()
    found = changes.changes(reader, before, after)
    if not found.by_job:
        raise InputError("Neither period has a known cost. Check the days and the team.")
    for period, micros in ((before, found.before_micros), (after, found.after_micros)):
        say(f"{period.first_day} to {period.last_day}: {money.dollars(micros)}")
    for caution in changes.cautions(reader, before, after):
        say(caution)
    if cause:
        behind = found.jobs(cause)
        return Table(("job", "service", "team", "before_micros", "after_micros", f"{cause}_micros"), behind.rows)
    return found.jobs() if by == "job" else found.causes
