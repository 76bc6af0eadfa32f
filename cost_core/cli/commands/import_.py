"""`sparkcost import`."""

from typing import Any

import click

from cost_core.cli import output
from cost_core.errors import InputError
from cost_core.home import Home
from cost_core.sources.context import Context, check_typed
lazy from cost_core.importing.paths import import_paths


def _typed(ctx: click.Context, param: click.Parameter, given: str | None) -> str | None:
    try:
        check_typed(str(param.name), given)
    except InputError as problem:
        raise click.BadParameter(str(problem)) from None
    return given


@click.command("import")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option(
    "--cluster",
    metavar="ID",
    callback=_typed,
    help="The EMR cluster of YARN, instance and step files that have no describe-cluster reply beside them.",
)
@click.option(
    "--region",
    metavar="R",
    callback=_typed,
    help="The region of whatever states none. Without it, list prices are us-east-1's.",
)
@click.option(
    "--account",
    metavar="ID",
    callback=_typed,
    help="The account of whatever states none, or `all` for a bill that covers several.",
)
@click.option(
    "--service",
    "product",
    type=click.Choice(["glue", "emr", "ec2", "ebs", "cluster"]),
    help="What a Cost Explorer view that names no service was filtered to. `cluster` is all of a cluster's costs.",
)
@click.option("--job", metavar="NAME", help="The job or crawler of tags, crawls and metrics that name none.")
@click.option("--date-order", type=click.Choice(["day-first", "month-first"]), help="How a table means 03/04/2026.")
@click.option("--decimal", type=click.Choice(["point", "comma"]), help="Which mark starts a table's decimals.")
@click.pass_obj
def command(home: Home, paths: tuple[str, ...], account: str | None, **options: Any) -> None:
    """Read files, folders and s3:// prefixes, recognising each by its content.

    It reads the JSON replies of Glue, EMR, EMR Serverless, EMR on EKS, Cost Explorer, CloudWatch and the Price List;
    YARN's applications; CUR and FOCUS bills; Cost Explorer's CSV; the tables of AWS's EMR chargeback sample; a runs
    table; and Spark event logs. Each may be gzipped or zipped. If a file or row is rejected, the rest is still
    imported and the exit code is 1.

    \b
    Examples:
      sparkcost import exports/ s3://bills/cur/
      sparkcost import apps.json --cluster j-2AXXXXXXGAPLF
    """
    context = Context(account=None if account == "all" else account, **options)
    with output.progress() as progress:
        result = import_paths(home, paths, context, progress, any_account=account == "all")
    for line in (*result.summary(), *result.cautions(), *result.problems()):
        output.say(line)
    if not result.ok:
        raise SystemExit(1)
