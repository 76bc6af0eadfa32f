"""The `sparkcost` command."""

import gc
import importlib
import io
import pkgutil
import sys
from pathlib import Path
from typing import Any

import click

from cost_core.cli import commands
from cost_core.errors import SparkCostError
from cost_core.home import Home


class _Commands(click.Group):
    """Imports only the command that is run, so that each starts quickly."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(found.name.rstrip("_").replace("_", "-") for found in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = "import_" if cmd_name == "import" else cmd_name.replace("-", "_")
        return importlib.import_module(f"{commands.__name__}.{module}").command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except SparkCostError as problem:
            raise click.ClickException(str(problem)) from None
        except BrokenPipeError:
            raise  # click ends quietly, as `| head` expects
        except OSError as problem:
            place = f" ({problem.filename})" if problem.filename else ""
            raise click.ClickException(f"{problem.strerror or problem}{place}. Mend that, and try again.") from None


@click.group("sparkcost", cls=_Commands)
@click.option(
    "--home",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for settings and data. Default: SPARKCOST_HOME, else your user data folder.",
)
@click.version_option(package_name="spark-cost-explorer")
@click.pass_context
def main(ctx: click.Context, home: Path | None) -> None:
    """What each team spent on Glue and EMR, whether it matches the bill, and what another size would cost."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name that its encoding lacks is escaped, as on stderr
        sys.stdout.reconfigure(errors="backslashreplace")
    gc.set_threshold(100_000)  # at the default, collecting takes a tenth of the time for 10,000 jobs
    ctx.obj = Home.find(home)
