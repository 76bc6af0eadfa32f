"""`sparkcost restore`."""

from pathlib import Path

import click

from cost_core import settings
from cost_core.cli.output import say
from cost_core.errors import SettingsError
from cost_core.home import Home
from cost_core.settings.access import Access
lazy from cost_core.store import audit, backup


@click.command("restore")
@click.argument("source", metavar="BACKUP", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.pass_obj
def command(home: Home, source: Path) -> None:
    """Put a backup in place of the home's content, which is kept as a backup itself. The app may keep running.

    \b
    Example:
      sparkcost restore /var/backups/sparkcost.zip
    """
    access = _access(home)
    kept = backup.restore(home, source, audit.local_user())
    say(f"Restored {source}." + (f" What it replaced is in {kept}." if kept else ""))
    if kept and _access(home) != access:
        say(f"Warning: who may use the app went back too. Check [access] in {home.settings_file}.")


def _access(home: Home) -> Access | None:
    try:
        return settings.load(home).access
    except SettingsError:
        return None
