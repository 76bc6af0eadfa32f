"""`sparkcost finding`."""

import click

from cost_core import money
from cost_core.cli.output import say
from cost_core.home import Home
from cost_core.ledger.reader import open_reader
from cost_core.store import audit
lazy from cost_core.insights.findings import advice, listing


@click.command("finding")
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@click.option("--accept", "status", flag_value="accepted", help="Agree to make the change.")
@click.option("--dismiss", "status", flag_value="dismissed", help="Leave it out of the advice and the plan.")
@click.option("--reopen", "status", flag_value="open", help="Take either decision back.")
@click.option("--note", default="", help="The reason, which is kept with the decision.")
@click.pass_obj
def command(home: Home, ids: tuple[str, ...], status: str | None, note: str) -> None:
    """Show findings of `advise` in full, or accept or dismiss them. Nothing is changed in AWS.

    Example: sparkcost finding 3f2a9c01de --dismiss --note "Needed until March"
    """
    reader = open_reader(home)
    if status:
        for finding in advice.decide(reader, ids, status, audit.local_user(), note):
            say(f"{finding.kind} for {finding.subject.job} is now {status}.")
        return
    chosen, whole = advice.find(reader, ids), advice.advise(reader)
    assert whole
    for finding, row in zip(chosen, listing.table(whole, chosen).rows, strict=True):
        traits = (f"{row['risk']} risk", row["certainty"], row["effect"], row["status"])
        lines = [
            f"{row['kind']}: {row['job']} ({row['team']})",
            f"Saving: {money.dollars(finding.saving_micros)} a month ({', '.join(filter(None, traits))})",
            f"Evidence: {row['evidence']}",
            *[f"Runs: {row['runs']}"] * bool(row["runs"]),
            *f"Change: {row['action']}\n".split("\n"),
        ]
        click.echo("\n".join("".join(filter(str.isprintable, line)) for line in lines))
