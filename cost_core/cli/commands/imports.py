"""`sparkcost imports`."""

import click

from cost_core.cli.output import prints_rows
from cost_core.home import Home
from cost_core.report_table import Table
lazy from cost_core.store.imports import list_imports


@click.command("imports")
@click.pass_obj
@prints_rows
def command(home: Home) -> Table:
    """List what was imported, with the ids that `forget` takes.

    \b
    Example:
      sparkcost imports --format csv
    """
    return list_imports(home)
