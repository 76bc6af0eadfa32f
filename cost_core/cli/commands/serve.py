"""`sparkcost serve`."""

import click

from cost_core import settings
from cost_core.cli.output import say
from cost_core.home import Home
lazy from cost_core.ui import connection, server


@click.command("serve")
@click.option("--port", metavar="N", type=click.IntRange(1, 65535), help="Default: the first free one from 8501.")
@click.option("--address", metavar="A", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.pass_obj
def command(home: Home, port: int | None, address: str) -> None:
    """Start the app. While the home is empty, it shows sample data.

    \b
    Example:
      sparkcost serve --port 8600
    """
    mode = settings.load(home).access.mode  # a mistake there is better told here than in the browser
    if mode is None and not connection.is_loopback(address):
        say(f"On {address} the app shows no data until `mode` under [access] in {home.settings_file} is set.")
    server.serve(home, address, port, shared=mode is not None)
