"""The stored format changes only together with its version."""

from pathlib import Path

import pytest

from cost_core import database
from cost_core.errors import InputError
from cost_core.home import Home
from cost_core.insights.changes import changes
from cost_core.ledger import publish
from cost_core.ledger.reader import open_reader
from cost_core.ledger.selection import Selection
from cost_core.store import schema
from tests import facts
from tests.store.old_formats import as_format, prune_within_month


def described():
    con = database.connect()
    con.execute("ATTACH ':memory:' AS store")
    schema.create(con)
    tables = con.execute("SELECT sql FROM duckdb_tables() WHERE database_name = 'store' ORDER BY table_name")
    return "".join(f"{sql}\n" for (sql,) in tables.fetchall())


def test_the_tables_are_those_of_the_current_version():
    """If this fails, add a migration, and a file for the new version beside the old one."""
    assert described() == Path(__file__).with_name(f"format-{schema.current_version()}.sql").read_text("utf-8")


@pytest.mark.parametrize("number", range(1, schema.current_version()))
def test_an_earlier_format_opens_whole(home, tmp_path, number):
    runs = [facts.glue_run("etl", 24 * n, hours=n + 1) for n in range(3)]
    facts.land(home, runs, facts.cluster(hours=72), facts.yarn_app("app", 30), facts.line(50, on=2))
    prune_within_month(home, facts.day(1))
    as_format(number, home, old := Home(tmp_path / "old"))

    migrated, expected = open_reader(old), open_reader(home)

    by, days = ("day", "job", "run", "basis"), [Selection(facts.day(n), facts.day(n)) for n in (1, 2)]
    assert migrated.slice(by) == expected.slice(by)
    assert changes(migrated, *days).jobs() == changes(expected, *days).jobs()
    assert changes(migrated, *days).jobs("duration").rows
    with pytest.raises(InputError, match="were pruned"):
        publish.forget(old, 1)
    assert len(list((old.path / "backups").iterdir())) == 1
