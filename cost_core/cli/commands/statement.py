"""`sparkcost statement`."""

from datetime import date
from pathlib import Path

import click

from cost_core.cli.options import MONTH
from cost_core.cli.output import prints_rows, say, write_file
from cost_core.errors import InputError
from cost_core.home import Home
from cost_core.report_table import Table
lazy from cost_core.ledger.reader import open_reader
lazy from cost_core.statements import closing, documents, finance
lazy from cost_core.statements.model import Statement, month_name


@click.command("statement")
@click.argument("first_day", metavar="MONTH", type=MONTH)
@click.option("--team", "teams", multiple=True, help="Only this team; may be repeated.")
@click.option(
    "--show",
    type=click.Choice(["teams", "jobs", "adjustments", "journal", "focus"]),
    default="teams",
    show_default=True,
    help="Which rows to print.",
)
@click.option(
    "--documents",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write each team's PDF and Excel statement here; without --team, also the journal, FOCUS export and rules.",
)
@prints_rows
@click.pass_obj
def command(home: Home, first_day: date, teams: tuple[str, ...], show: str, folder: Path | None) -> Table:
    """Print a month's charges, in cents: frozen if it is closed, else a draft.

    \b
    Examples:
      sparkcost statement 2026-04
      sparkcost statement 2026-04 --documents statements/
      sparkcost statement 2026-04 --show journal --output journal.csv
    """
    reader = open_reader(home)
    statement = closing.statement(reader.for_teams(teams) if teams else reader, month_name(first_day))
    say(f"{statement.status}." if statement.lines else f"There are no such charges in {statement.month}.")
    if folder:
        _write_documents(statement, folder, only_teams=bool(teams))
    views = {"teams": Statement.summary, "jobs": Statement.jobs, "adjustments": Statement.adjustments}
    return {**views, "journal": finance.journal, "focus": finance.focus}[show](statement)


def _write_documents(statement: Statement, folder: Path, only_teams: bool) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as problem:
        raise InputError(f"Cannot make {folder}: {problem.strerror}.") from None
    for name, content in documents.team_files(statement) if only_teams else documents.all_files(statement):
        write_file(folder / name, content)
