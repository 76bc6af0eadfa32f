"""`sparkcost iam-policy`."""

import json

import click

from cost_core import settings
from cost_core.cli.commands.collect import source_option
from cost_core.home import Home
from cost_core.settings.collect import Source
lazy from cost_core.collect.permissions import policy
lazy from cost_core.collect.sources.event_logs import addresses


@click.command("iam-policy")
@source_option
@click.option("--partition", type=click.Choice(["aws", "aws-us-gov", "aws-cn"]), default="aws", show_default=True)
@click.pass_obj
def command(home: Home, sources: tuple[Source, ...], partition: str) -> None:
    """Print the least IAM policy that `collect` and `doctor` need.

    It allows S3 only where the settings, or the Glue jobs collected so far, say that bills and event logs lie.

    \b
    Example:
      sparkcost iam-policy > policy.json
    """
    chosen = settings.load(home).collect
    log_urls = addresses(home, chosen.event_logs.urls)
    click.echo(json.dumps(policy(chosen, sources or chosen.usual_sources, log_urls, partition), indent=2))
