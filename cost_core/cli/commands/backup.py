"""`sparkcost backup`."""

from pathlib import Path

import click

from cost_core.home import Home
lazy from cost_core.store import backup


@click.command("backup")
@click.argument("target", required=False, type=click.Path(path_type=Path))
@click.pass_obj
def command(home: Home, target: Path | None) -> None:
    """Copy the data, closed months, saved work and settings into one zip file, and print its path.

    TARGET is a .zip file or a folder; by default, `backups` in the home. The app may keep running.

    \b
    Example:
      sparkcost backup /var/backups/sparkcost.zip
    """
    click.echo(backup.back_up(home, target))
