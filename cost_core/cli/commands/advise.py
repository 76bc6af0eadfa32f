"""`sparkcost advise`."""

import click

from cost_core import money
from cost_core.cli.output import prints_rows, say
from cost_core.errors import InputError
from cost_core.home import Home
from cost_core.ledger.reader import open_reader
from cost_core.report_table import Table
lazy from cost_core.insights import plan
lazy from cost_core.insights.findings import advice, listing


@click.command("advise")
@click.option("--target", metavar="PERCENT", help="Only the least risky findings that cut the bill by this much.")
@click.option("--team", "teams", multiple=True, help="Only this team's costs; may be repeated.")
@click.option("--all", "with_dismissed", is_flag=True, help="List dismissed findings too.")
@prints_rows
@click.pass_obj
def command(home: Home, target: str | None, teams: tuple[str, ...], with_dismissed: bool) -> Table:
    """Rank what could be saved, from the last 30 days of data. No dollar is counted in two rows.

    The table is brief. `sparkcost finding ID` and the other formats have the evidence and the change to make.

    Example: sparkcost advise --target 30
    """
    percent, reader = None if target is None else _percent(target), open_reader(home)
    found = advice.advise(reader, teams)
    if not found:
        say("There is no data yet. Try `sparkcost import`, `collect` or `demo`.")
        return Table(listing.COLUMNS, [])
    findings = found.findings if with_dismissed else found.live
    certain = advice.total([finding for finding in found.savings if finding.certain])
    say(
        f"Of {money.dollars(found.spend_micros)} spent from {found.first_day} to {found.last_day},"
        f" {money.dollars(advice.total(found.savings))} could be saved, of which {money.dollars(certain)} is certain."
        + f" Another {money.dollars(found.moved_micros)} would only move between teams."
        * bool(found.moved_micros)
    )
    if found.caveat:
        say(found.caveat)
    if percent is not None:
        made = plan.make_plan(found, percent)
        findings = made.findings
        say(made.summary)
    options = click.get_current_context().params
    if options["form"] != "table" or options["output"]:
        return listing.table(found, findings)
    if findings:
        say("For the evidence and the change to make: sparkcost finding ID")
    return listing.brief(findings)


def _percent(text: str) -> float:
    try:
        return float(text.removesuffix("%"))
    except ValueError:
        raise InputError("--target is a percentage, such as 30.") from None
