"""`sparkcost doctor`."""

import click

from cost_core.cli import output
from cost_core.cli.commands.collect import source_option
from cost_core.home import Home
from cost_core.settings.collect import Source
lazy from cost_core.collect.doctor import examine


@click.command("doctor")
@source_option
@click.pass_obj
def command(home: Home, sources: tuple[Source, ...]) -> None:
    """Check credentials, each permission, cost allocation tags and YARN, and say how to mend each.

    It stores nothing. Checking Cost Explorer costs a cent for each account and region. The exit code is 1 if
    `collect` would fail.

    \b
    Example:
      sparkcost doctor --source glue,yarn
    """
    failed = 0
    for check in examine(home, sources):
        verdict = "FAIL" if check.fails else "warn" if check.advice else "ok"
        line = f"{verdict:<4}  {check.place}: {check.what}" + (f". {check.advice}" if check.advice else "")
        click.echo("".join(filter(str.isprintable, line)))
        failed += check.fails
    output.say(f"Checks that failed: {failed}." if failed else "Ready to collect.")
    if failed:
        raise SystemExit(1)
