"""`sparkcost check`."""

from typing import Any

import click

from cost_core import times
from cost_core.cli.output import prints_rows, say
from cost_core.home import Home
from cost_core.ledger.reader import open_reader
from cost_core.report_table import Table
lazy from cost_core.insights import check, notifications

_FAILED = "check failed"


class _ExitsAfterPrinting(click.Command):
    def invoke(self, ctx: click.Context) -> Any:
        super().invoke(ctx)
        ctx.exit(int(ctx.meta[_FAILED]))


@click.command("check", cls=_ExitsAfterPrinting)
@click.option("--no-notify", is_flag=True, help="Send nothing, whatever `[alerts] notify` says.")
@prints_rows
@click.pass_context
def command(ctx: click.Context, no_notify: bool) -> Table:
    """Exit 1 on a blown budget, an anomaly or stale data. For cron and CI.

    Each new alert goes once to every address under `[alerts] notify` in sparkcost.toml.

    Example: sparkcost collect; sparkcost check
    """
    home: Home = ctx.obj
    reader = open_reader(home)
    found = check.alerts(reader, times.today())
    outcome = notifications.notify(home, () if no_notify else reader.settings.alerts.notify, found)
    for problem in outcome.problems:
        say(problem)
    if outcome.sent:
        say(f"New alerts sent: {outcome.sent:,}.")
    if not found:
        say("No blown budget, no anomaly, and the data is fresh.")
    ctx.meta[_FAILED] = bool(found or outcome.problems)
    return check.as_table(found)
