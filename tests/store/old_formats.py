"""Stores as earlier releases wrote them."""

from pathlib import Path

from cost_core import database
from cost_core.ledger import prune, publish
from cost_core.store import generations


def prune_within_month(home, before):
    """Format 1 could be pruned at any day."""
    with publish.changing(home) as con:
        database.run_script(con, database.read_sql(prune.__file__, "prune.sql"), {"before": before})


def as_format(number, source, home):
    """The same rows in the tables of an earlier format."""
    home.store.mkdir(parents=True)
    with generations.read(generations.current(source)) as con:
        con.execute(f"ATTACH {database.literal(home.store / '000000001-old.duckdb')} AS old; USE old")
        con.execute(Path(__file__).with_name(f"format-{number}.sql").read_text("utf-8"))
        tables = "SELECT table_name, list(column_name) FROM duckdb_columns() WHERE database_name = ? GROUP BY ALL"
        old = dict(con.execute(tables, ["old"]).fetchall())
        for table, _ in con.execute(tables, ["store"]).fetchall():
            if table in old:
                con.execute(f"INSERT INTO old.{table} BY NAME SELECT COLUMNS(?) FROM store.{table}", [old[table]])
            else:
                con.execute(f"CREATE TABLE old.{table} AS FROM store.{table}")
        con.execute("UPDATE old.meta SET schema_version = ?", [number])
