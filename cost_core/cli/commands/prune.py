"""`sparkcost prune`."""

from datetime import date

import click

from cost_core.cli.options import DAY
from cost_core.cli.output import say
from cost_core.home import Home
from cost_core.ledger.prune import prune


@click.command("prune")
@click.option("--before", type=DAY, required=True, help="The first day whose detail is kept.")
@click.pass_obj
def command(home: Home, before: date) -> None:
    """Remove old runs, metrics and event logs, and keep the totals.

    Pruned days can still be sliced by every dimension but run, and still follow new ownership rules. New bills and
    prices no longer change them. This cannot be undone, so take a backup first.

    Example: sparkcost prune --before 2025-01-01
    """
    kept_from, runs = prune(home, before)
    if kept_from != before:
        say(f"The bill has an amount for several days around {before}, so that whole month is kept.")
    say(f"Removed the detail of {runs:,} runs before {kept_from}. Their totals are kept.")
