"""`sparkcost budgets`."""

import click

from cost_core.cli.output import prints_rows, say
from cost_core.home import Home
from cost_core.ledger.reader import open_reader
from cost_core.report_table import Table
lazy from cost_core.insights.budgets import budgets


@click.command("budgets")
@click.option("--team", "teams", multiple=True, help="Only this team; may be repeated.")
@prints_rows
@click.pass_obj
def command(home: Home, teams: tuple[str, ...]) -> Table:
    """Compare each team's month with its budget, and say on which day the budget runs out.

    Example: sparkcost budgets --format json
    """
    table = budgets(open_reader(home), teams)
    if not table.rows:
        say("No budget is set. Add `monthly_budget_usd` under `[teams.NAME]` in sparkcost.toml.")
    return table
