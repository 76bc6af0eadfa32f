"""`sparkcost scenario`."""

from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from cost_core import money
from cost_core.cli.options import DAY
from cost_core.cli.output import prints_rows, say
from cost_core.errors import InputError
from cost_core.home import Home
from cost_core.ledger.reader import open_reader
from cost_core.report_table import Table
from cost_core.store import audit
lazy from cost_core.whatif.scenarios import codec
lazy from cost_core.whatif.scenarios.changes import MOST_NAME, Scenario
lazy from cost_core.whatif.scenarios.library import Library
lazy from cost_core.whatif.scenarios.outcome import compare, period_of, run_scenario

_author = click.option("--author", help="Whose scenario, where several people have one of that name.")


def _period(function: Callable[..., Any]) -> Callable[..., Any]:
    first = click.option("--from", "first_day", type=DAY, help="The first day, in UTC, in place of the scenario's.")
    last = click.option("--to", "last_day", type=DAY, help="The last day, which is included.")
    return first(last(function))


@click.group("scenario")
def command() -> None:
    """Apply changes to jobs and clusters over a real period.

    Example: sparkcost scenario run plan.toml --from 2026-04-01 --to 2026-04-30
    """


@command.command("list")
@prints_rows
@click.pass_obj
def list_(home: Home) -> Table:
    """List the saved scenarios.

    Example: sparkcost scenario list
    """
    return _library(home).listing()


@command.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--name", help="In place of the name in the file.")
@click.option("--replace", "replacing", is_flag=True, help="Replace your scenario of that name.")
@click.pass_obj
def save(home: Home, file: Path, name: str | None, replacing: bool) -> None:
    """Save a scenario from a TOML or JSON file.

    Example: sparkcost scenario save plan.toml --name "Flex at night"
    """
    scenario = _read(file)
    scenario = replace(scenario, name=name or scenario.name)
    _library(home).save(scenario, replace=replacing)
    say(f"Saved {scenario.name!r}.")


@command.command()
@click.argument("name")
@_author
@click.pass_obj
def show(home: Home, name: str, author: str | None) -> None:
    """Print a saved scenario as JSON that `save` reads.

    Example: sparkcost scenario show "Flex at night" > plan.json
    """
    click.echo(codec.to_json(_library(home).load(name, author)), nl=False)


@command.command()
@click.argument("scenario")
@_period
@_author
@prints_rows
@click.pass_obj
def run(home: Home, scenario: str, first_day: date | None, last_day: date | None, author: str | None) -> Table:
    """Show each team's charge before and after. SCENARIO is a saved name, or a .toml or .json file.

    Example: sparkcost scenario run "Flex at night" --from 2026-04-01 --to 2026-04-30
    """
    outcome = run_scenario(open_reader(home), _during(_find(home, scenario, author), first_day, last_day))
    before, after, low, high = (
        money.dollars(getattr(outcome, f"{name}_micros")) for name in ("baseline", "scenario", "low", "high")
    )
    spread = f" (between {low} and {high})" * (low != high)
    say(f"From {outcome.first_day} to {outcome.last_day}, the AWS bill goes from {before} to {after}{spread}.")
    for line in filter(None, (outcome.idle_note, outcome.life_note, *outcome.assumptions, *outcome.warnings)):
        say(line)
    return outcome.teams


@command.command("compare")
@click.argument("scenarios", nargs=-1, required=True)
@_period
@_author
@click.option("--by-team", is_flag=True, help="A row for each scenario and team.")
@prints_rows
@click.pass_obj
def compare_(
    home: Home,
    scenarios: tuple[str, ...],
    first_day: date | None,
    last_day: date | None,
    author: str | None,
    by_team: bool,
) -> Table:
    """Compare scenarios over one period, by default the first one's.

    Example: sparkcost scenario compare "Flex at night" graviton.toml
    """
    reader, found = open_reader(home), [_find(home, name, author) for name in scenarios]
    leader = _during(found[0], first_day, last_day)
    days = period_of(reader, leader.first_day, leader.last_day)
    say(f"From {days[0]} to {days[1]} (UTC).")
    return compare(reader, found, *days, by_team)


@command.command()
@click.argument("name")
@_author
@click.pass_obj
def delete(home: Home, name: str, author: str | None) -> None:
    """Delete a saved scenario.

    Example: sparkcost scenario delete "Flex at night"
    """
    _library(home).delete(name, author)
    say(f"Deleted {name!r}.")


def _library(home: Home) -> Library:
    return Library(home, audit.local_user(), is_admin=True)


def _find(home: Home, name: str, author: str | None) -> Scenario:
    return _read(Path(name)) if name.lower().endswith((".toml", ".json")) else _library(home).load(name, author)


def _read(file: Path) -> Scenario:
    try:
        with file.open("rb") as opened:
            scenario = codec.from_file(file.name, opened.read(codec.MOST_BYTES + 1))
    except OSError as problem:
        raise InputError(f"Cannot read {file}: {problem.strerror}.") from None
    return replace(scenario, name=scenario.name or file.stem[:MOST_NAME])


def _during(scenario: Scenario, first_day: date | None, last_day: date | None) -> Scenario:
    return replace(scenario, first_day=first_day, last_day=last_day) if first_day or last_day else scenario
