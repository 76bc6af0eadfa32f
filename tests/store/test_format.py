"""The stored format changes only together with its version."""

from pathlib import Path

from cost_core import database
from cost_core.store import schema


def described():
    con = database.connect()
    con.execute("ATTACH ':memory:' AS store")
    schema.create(con)
    tables = con.execute("SELECT sql FROM duckdb_tables() WHERE database_name = 'store' ORDER BY table_name")
    return "".join(f"{sql}\n" for (sql,) in tables.fetchall())


def test_the_tables_are_those_of_the_current_version():
    """If this fails, add a migration, and a file for the new version beside the old one."""
    assert described() == Path(__file__).with_name(f"format-{schema.current_version()}.sql").read_text("utf-8")
