"""`sparkcost collect`."""

from collections.abc import Callable
from datetime import date
from typing import Any

import click

from cost_core.cli import options, output
from cost_core.home import Home
from cost_core.settings.collect import SOURCES, Source
lazy from cost_core.collect.run import collect


def source_option(function: Callable[..., Any]) -> Callable[..., Any]:
    def check(ctx: click.Context, param: click.Parameter, given: tuple[tuple[str, ...], ...]) -> tuple[str, ...]:
        names = tuple(name for some in given for name in some)
        if unknown := [name for name in names if name not in SOURCES]:
            raise click.BadParameter(f"{unknown[0]!r} is not a source. Choose from {', '.join(SOURCES)}.")
        return names

    words = f"Only these of {', '.join(SOURCES)}."
    return click.option(
        "--source", "sources", type=options.WORDS, metavar="S,...", multiple=True, callback=check, help=words
    )(function)


@click.command("collect")
@click.option("--since", type=options.DAY, help="How far back to go. Default: all that AWS has, or what is new.")
@source_option
@click.option("--again", is_flag=True, help="Read even what was collected before. Nothing counts twice.")
@click.pass_obj
def command(home: Home, since: date | None, sources: tuple[Source, ...], again: bool) -> None:
    """Pull runs, clusters, bills and prices from AWS and YARN.

    With no settings it reads boto3's usual account and region. It fetches only what is new, and goes on where an
    interrupted collection stopped. If a source fails, the others still land and the exit code is 1.

    \b
    Examples:
      sparkcost collect
      sparkcost collect --source glue,cost-explorer --since 2026-04-01
    """
    with output.progress() as progress:
        outcome = collect(home, sources, since, progress, again=again)
    for line in (*outcome.summary, *outcome.cautions, *outcome.problems):
        output.say(line)
    if outcome.problems:
        raise SystemExit(1)
