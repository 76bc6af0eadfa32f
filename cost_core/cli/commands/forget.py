"""`sparkcost forget`."""

import click

from cost_core.cli.output import say
from cost_core.home import Home
lazy from cost_core.ledger import publish


@click.command("forget")
@click.argument("import_id", metavar="ID", type=click.IntRange(1, 10**9))
@click.option("--keep-pruned", is_flag=True, help="Go ahead although its charges on pruned days stay.")
@click.pass_obj
def command(home: Home, import_id: int, keep_pruned: bool) -> None:
    """Take one import back. `sparkcost imports` lists the ids.

    \b
    Example:
      sparkcost forget 3
    """
    if pruned_before := publish.forget(home, import_id, keep_pruned=keep_pruned):
        say(f"Import {import_id} is forgotten from {pruned_before} on. Its charges on earlier, pruned days stay.")
    else:
        say(f"Import {import_id} is forgotten.")
