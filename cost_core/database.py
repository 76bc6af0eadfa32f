"""DuckDB connections as the product uses them: in UTC, offline, and within a memory budget."""

import os
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import duckdb

Connection = duckdb.DuckDBPyConnection
Row = dict[str, Any]
Parameters = dict[str, Any] | list[Any] | None

READING_MEMORY = "750MB"  # with a server's own arrays and cached answers, this keeps it under 2 GB


def connect(memory_limit: str = "1GB") -> Connection:
    """An in-memory database that spills to a temporary folder of its own."""
    return duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "memory_limit": memory_limit,
            "max_temp_directory_size": "20GB",  # no query may fill the disk
            "temp_directory": str(Path(tempfile.gettempdir(), f"sparkcost-{os.urandom(8).hex()}")),
        }
    ).execute("SET GLOBAL TimeZone = 'UTC'; SET enable_progress_bar = false")


def literal(text: str | Path) -> str:
    """Quote text for the few places where DuckDB takes no parameter."""
    return "'" + str(text).replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def rows(con: Connection, sql: str, parameters: Parameters = None) -> list[Row]:
    """Run a query and return exact Python values by column name."""
    result = con.execute(sql, parameters)
    names = [column[0] for column in result.description]
    return [dict(zip(names, values, strict=True)) for values in result.fetchall()]


def value(con: Connection, sql: str, parameters: Parameters = None) -> Any:
    """The first column of the first row, or None."""
    found = con.execute(sql, parameters).fetchall()
    return found[0][0] if found else None


@cache
def read_sql(beside: str, name: str) -> str:
    """The text of a `.sql` file, given the `__file__` of a module in the same folder."""
    return (Path(beside).parent / name).read_text("utf-8")


def run_script(con: Connection, sql: str, parameters: dict[str, Any] | None = None) -> None:
    """Run several statements, giving each the parameters that it names."""
    for statement in con.extract_statements(sql):
        con.execute(statement, {name: (parameters or {})[name] for name in statement.named_parameters})
