"""The files that a month's statement is issued as."""

import hashlib
import io
import re
import threading
import zipfile
from collections import Counter
from collections.abc import Iterator
from typing import Any

import msgspec
import tomlkit

from cost_core import export
from cost_core.report_table import Table
from cost_core.statements import finance
from cost_core.statements.books import rule_tables
from cost_core.statements.model import Statement
lazy from cost_core.statements.pdf import to_pdf

_drawing = threading.Lock()  # reportlab's fonts are shared, and not safe to subset from two threads


def team_pdf(statement: Statement, team: str) -> bytes:
    with _drawing:
        return to_pdf(statement.only(team.__eq__))


def team_workbook(statement: Statement, team: str) -> bytes:
    own = statement.only(team.__eq__)
    summary, about = own.summary(), {"month": own.month, "status": own.status}
    return export.to_workbook(
        {
            "Summary": Table(("month", *summary.columns, "status"), [row | about for row in summary.rows]),
            "Jobs": own.jobs(),
            "Adjustments": own.adjustments(),
        }
    )


def journal_csv(statement: Statement) -> bytes:
    return export.to_csv(finance.journal(statement))


def focus_csv(statement: Statement) -> bytes:
    return export.to_csv(finance.focus(statement))


def rules_toml(statement: Statement) -> str:
    """The settings that produced the charges, in the form of `sparkcost.toml`."""
    return tomlkit.dumps(_stated(msgspec.to_builtins(rule_tables(statement.rules))))


def file_stems(statement: Statement) -> dict[str, str]:
    """A name for each team's files that is safe on any system and belongs to no other team."""
    plain = {team: re.sub(r"\W+", "-", team).strip("-")[:50] for team in statement.by_team}
    uses = Counter(name.casefold() for name in plain.values())
    return {
        team: f"statement-{statement.month}-{name}"
        + ("" if name and uses[name.casefold()] == 1 else f"-{hashlib.sha256(team.encode()).hexdigest()[:6]}")
        for team, name in plain.items()
    }


def all_files(statement: Statement) -> Iterator[tuple[str, bytes]]:
    yield f"journal-{statement.month}.csv", journal_csv(statement)
    yield f"focus-{statement.month}.csv", focus_csv(statement)
    yield f"rules-{statement.month}.toml", rules_toml(statement).encode()
    yield from team_files(statement)


def team_files(statement: Statement) -> Iterator[tuple[str, bytes]]:
    for team, stem in file_stems(statement).items():
        yield f"{stem}.pdf", team_pdf(statement, team)
        yield f"{stem}.xlsx", team_workbook(statement, team)


def archive(statement: Statement) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, file in all_files(statement):
            packed.writestr(name, file)
    return content.getvalue()


def _stated(value: Any) -> Any:
    """TOML has no null."""
    if isinstance(value, dict):
        return {key: _stated(inner) for key, inner in value.items() if inner is not None}
    return [_stated(inner) for inner in value] if isinstance(value, list | tuple) else value
