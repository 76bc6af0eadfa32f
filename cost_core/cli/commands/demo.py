"""`sparkcost demo`."""

import click

from cost_core.cli.output import progress, say
from cost_core.home import Home
lazy from cost_core import demo
lazy from cost_core.ledger.reader import open_reader


@click.command("demo")
@click.option("--runs", type=int, help="About how many runs to make, up to 10,000,000.")
@click.pass_obj
def command(home: Home, runs: int | None) -> None:
    """Fill an empty home with seeded sample data: six months of a made-up company, ending yesterday.

    Your own data cannot be added to that home, so give the sample a folder of its own.

    Example: sparkcost --home sample demo
    """
    with progress() as advance:
        demo.fill(home, runs, progress=advance)
    say(f"Made {open_reader(home).total()['runs']:,} sample runs in {home.path}. Try `sparkcost report` or `serve`.")
