"""`sparkcost yarn-snapshot`."""

import click

from cost_core.home import DATA


@click.command("yarn-snapshot")
def command() -> None:
    """Print a script that saves YARN snapshots to S3 from a cluster's primary node.

    It is for clusters that `collect` cannot reach, or that end too soon. Give it to EMR as a bootstrap action with an
    S3 address as its argument, and import that address.

    \b
    Example:
      sparkcost yarn-snapshot | aws s3 cp - s3://bucket/yarn-snapshot.sh
      sparkcost import s3://bucket/yarn/
    """
    click.echo((DATA / "yarn-snapshot.sh").read_text("utf-8"), nl=False)
