"""`sparkcost prune`."""

from datetime import date

import click

from cost_core.cli.options import DAY
from cost_core.cli.output import say
from cost_core.home import Home
from cost_core.ledger.prune import prune


@click.command("prune")
@click.option("--before", type=DAY, required=True, help="Detail is kept from the start of this day's month.")
@click.pass_obj
def command(home: Home, before: date) -> None:
    """Remove old runs, metrics and event logs, and keep the totals.

    Only whole months are pruned. They can still be sliced by every dimension but run, and still follow new ownership
    rules. New bills and prices no longer change them, so import their bills first. This cannot be undone, so take a
    backup.

    Example: sparkcost prune --before 2025-01-01
    """
    kept_from, runs = prune(home, before)
    if kept_from < before:
        say(f"Only whole months are pruned, so that {before:%Y-%m} can still add up to its bill.")
    say(f"Removed the detail of {runs:,} runs before {kept_from}. Their totals are kept.")
