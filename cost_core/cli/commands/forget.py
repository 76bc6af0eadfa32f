"""`sparkcost forget`."""

import click

from cost_core.cli.output import say
from cost_core.home import Home


@click.command("forget")
@click.argument("import_id", metavar="ID", type=click.IntRange(1, 10**9))
@click.pass_obj
def command(home: Home, import_id: int) -> None:
    """Take one import back. `sparkcost imports` lists the ids.

    \b
    Example:
      sparkcost forget 3
    """
    from cost_core.ledger import publish

    publish.forget(home, import_id)
    say(f"Import {import_id} is forgotten.")
