"""How commands print rows and report progress."""

import functools
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import click
lazy from rich.console import Console
lazy from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from cost_core import export, money
from cost_core.errors import InputError
from cost_core.files import replacing
from cost_core.report_table import Table

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def prints_rows(function: Callable[..., Table]) -> Callable[..., None]:
    """Give a command that returns a table the `--format` and `--output` options."""

    @click.option("--format", "form", type=click.Choice(["table", "csv", "json"]), default="table", show_default=True)
    @click.option(
        "--output", type=click.Path(dir_okay=False, path_type=Path), help="Write a .csv, .json, .xlsx or .parquet file."
    )
    @functools.wraps(function)
    def wrapper(*args: Any, form: str, output: Path | None, **kwargs: Any) -> None:
        if output and output.suffix.lower()[1:] not in export.WRITERS:
            raise InputError(f"--output must end in .csv, .json, .xlsx or .parquet, not {output.name}.")
        table = function(*args, **kwargs)
        if output:
            write_file(output, export.WRITERS[output.suffix.lower()[1:]](table))
        else:
            click.echo(_as_text(table) if form == "table" else export.WRITERS[form](table), nl=False)

    return wrapper


def write_file(path: Path, content: bytes) -> None:
    try:
        with replacing(path) as temporary:
            temporary.write_bytes(content)
    except OSError as problem:
        raise InputError(f"Cannot write {path}: {problem.strerror}.") from None
    say(f"Wrote {path}")


def say(message: str) -> None:
    """Tell the person something, on stderr."""
    click.echo(_CONTROL.sub(" ", message), err=True)


@contextmanager
def progress() -> Iterator[Callable[[str, int, int], None]]:
    """Yield a `(what, done, total)` callback that draws a bar when stderr is a terminal."""
    if not sys.stderr.isatty():
        yield lambda what, done, total: None
        return
    columns = (BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}", markup=False))
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("")
        yield lambda what, done, total: bar.update(task, description=what, completed=done, total=total)


def _cell(name: str, content: Any) -> str:
    if name.endswith("_micros") or content is None:
        return money.dollars(content)
    if isinstance(content, float):
        return f"{content:,.0f}" if abs(content) >= 1000 else f"{content:.4g}"
    if isinstance(content, datetime):
        return f"{content:%Y-%m-%d %H:%M:%S}"
    return _CONTROL.sub(" ", str(content))


def _as_text(table: Table) -> str:
    columns = []
    for name in table.columns:
        cells = [name.removesuffix("_micros"), *(_cell(name, row[name]) for row in table.rows)]
        numeric = any(isinstance(row[name], int | float | Decimal) for row in table.rows)
        width = max(map(len, cells))
        columns.append([cell.rjust(width) if numeric else cell.ljust(width) for cell in cells])
    return "".join("  ".join(line).rstrip() + "\n" for line in zip(*columns, strict=True))
