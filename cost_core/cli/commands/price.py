"""`sparkcost price`: a calculator that needs no data."""

import click

from cost_core import money
from cost_core.cli.options import COUNTS, WORDS
from cost_core.cli.output import prints_rows, say
from cost_core.errors import InputError
from cost_core.home import Home
from cost_core.report_table import Table
from cost_core.whatif import setups
lazy from cost_core.ledger.reader import open_reader
lazy from cost_core.pricing.book import PriceBook
lazy from cost_core.whatif import calculator


@click.command("price")
@click.option("--workers", type=COUNTS, required=True, help="On Glue, with the driver. On EMR, without the primary.")
@click.option("--worker-type", required=True, help="A Glue worker type, or an instance type for EMR on EC2.")
@click.option("--minutes", type=float, required=True, help="How long one run takes.")
@click.option("--glue-version", help=f"Sets the rate and the billing minimum. Default: {setups.DEFAULT_GLUE_VERSION}.")
@click.option("--flex", is_flag=True, help="Glue's Flex execution class.")
@click.option("--region", default="us-east-1", show_default=True)
@click.option("--runs", type=click.IntRange(0, 10**9), default=1, show_default=True, help="The runs in the total.")
@click.option("--spot", is_flag=True, help="EMR: the workers are Spot instances.")
@click.option("--plus", type=WORDS, default=(), metavar="N:TYPE[:spot],...", help="EMR: more workers, of other types.")
@click.option("--primary", help="EMR: the primary node's instance type. Default: the workers' type.")
@click.option("--ebs", is_flag=True, help="EMR: add the default root and data volumes.")
@prints_rows
@click.pass_obj
def command(
    home: Home,
    workers: tuple[int, ...],
    worker_type: str,
    minutes: float,
    glue_version: str | None,
    flex: bool,
    region: str,
    runs: int,
    spot: bool,
    plus: tuple[str, ...],
    primary: str | None,
    ebs: bool,
) -> Table:
    """Price a Glue size or an EMR instance mix for a given runtime.

    It uses today's list prices, with the rates and discount in your settings. cost is for one run.

    \b
    Examples:
      sparkcost price --workers 2,10,40 --worker-type G.1X --minutes 8 --runs 5000
      sparkcost price --workers 2 --worker-type m5.xlarge --plus 8:r5.2xlarge:spot --minutes 45 --ebs
    """
    book, region, name = open_reader(home).book, region.strip().lower(), setups.machine(worker_type).name
    if setups.kind_of(worker_type) == "spark":
        if spot or plus or primary or ebs:
            raise InputError("--spot, --plus, --primary and --ebs are for EMR instance types, not for Glue workers.")
        version = glue_version or setups.DEFAULT_GLUE_VERSION
        sizes = [setups.Setup("spark", name, count, version, flex) for count in workers]
        table = calculator.price_glue_sizes(book, sizes, minutes, runs, region)
        rate = table.rows[0]["rate_micros"]
        price = "no known rate" if rate is None else f"${money.usd(rate).normalize():f} a DPU-hour"
        minimum = table.rows[0]["minimum_seconds"] // 60
        notes = [f"Glue {version}{' Flex' * flex} in {region}: {price}, with a {minimum}-minute minimum."]
        notes += setups.worker_limits(sizes[0])
    else:
        if flex or glue_version:
            raise InputError("--flex and --glue-version are for Glue worker types, not for EMR instance types.")
        setups.check_instance_type(primary or name)
        others = [calculator.parse_nodes(text) for text in plus]
        mixes = [[calculator.Nodes(count, name, spot), *others] for count in workers]
        table = calculator.price_emr_mixes(book, mixes, minutes, runs, region, primary, ebs)
        notes = [f"EMR on EC2 in {region}, with one primary node and {'default' if ebs else 'no'} EBS volumes."]
    _explain(book, table, notes)
    return table


def _explain(book: PriceBook, table: Table, notes: list[str]) -> None:
    if book.settings.discount_percent:
        notes.append(f"List prices are less your {book.settings.discount_percent}% discount.")
    if table.rows[0]["cost_micros"] is None:
        notes.append("The price book lacks a rate for this. Add one under [pricing.rates] in sparkcost.toml.")
    for note in notes:
        say(note)
