import json
import sqlite3
import threading
import zipfile
from contextlib import closing as closed_after

import pytest

from cost_core import database
from cost_core.errors import SparkCostError, StoreError
from cost_core.home import Home
from cost_core.ledger.reader import open_reader
from cost_core.statements import closing, documents
from cost_core.store import audit, backup, generations, schema
from tests import facts

SETTINGS = "# kept\n[teams.Sales]\nmonthly_budget_usd = 5\n"


def bill(home, usd):
    facts.land(home, facts.cur_line(usd, resource="job/orders", tags={"team": "Sales"}))


def state(home):
    statements = [closing.statement(open_reader(home), month) for month in ("2026-04", "2026-05")]
    return statements, facts.costs(home), home.settings_file.read_text()


def repacked(source, change):
    with zipfile.ZipFile(source) as packed:
        members = {name: packed.read(name) for name in packed.namelist()}
    change(members, source.with_name("part"))
    with zipfile.ZipFile(source, "w") as packed:
        for name, content in members.items():
            packed.writestr(name, content)


@pytest.fixture
def made(home, tmp_path):
    """A backup of a home where April is closed at $100 and has since become $110."""
    facts.configure(home, SETTINGS)
    bill(home, 100)
    closing.close(open_reader(home), "2026-04", "admin@example.com")
    bill(home, 110)
    return backup.back_up(home, tmp_path / "made.zip")


def test_a_restored_backup_gives_the_same_statements(home, made, tmp_path):
    other = Home(tmp_path / "other")
    assert backup.restore(other, made, "admin@example.com") is None
    assert state(other) == state(home)
    assert documents.team_pdf(state(other)[0][0], "Sales") == documents.team_pdf(state(home)[0][0], "Sales")
    assert made.stat().st_mode & 0o077 == 0


def test_restore_keeps_what_it_replaces_and_the_whole_audit_log(home, made, sparkcost):
    before = state(home)
    closing.reopen(home, "2026-04", "admin@example.com")
    bill(home, 300)
    facts.configure(home, '[access]\nmode = "oidc"')
    later, held = state(home), open_reader(home)
    told = sparkcost("restore", made).stderr
    assert "What it replaced is in" in told
    assert "Check [access]" in told
    assert state(home) == before
    assert held.slice(("job",)).total("cost_micros") == 300_000_000
    assert [row["action"] for row in audit.log(home).rows] == [
        "Restored a backup",
        "Reopened 2026-04",
        "Closed 2026-04",
    ]
    (kept,) = (home.path / "backups").iterdir()
    sparkcost("restore", kept)
    assert state(home) == later


def test_restore_mends_a_home_whose_files_are_all_damaged(home, made):
    before = state(home)
    bill(home, 5)
    for file in (generations.current(home), home.saved_file, home.settings_file):
        file.write_bytes(b"\xff not what it was" * 500)
    with pytest.raises(StoreError, match="cannot be backed up"):
        backup.back_up(home, made)
    assert zipfile.ZipFile(backup.restore(home, made, "admin@example.com")).read("saved.sqlite").startswith(b"\xff not")
    assert state(home) == before


def test_a_backup_with_only_settings_empties_the_home(home, made, tmp_path):
    facts.configure(bare := Home(tmp_path / "bare"), "# bare")
    backup.restore(home, backup.back_up(bare), "admin@example.com")
    assert facts.costs(home) == {}
    assert closing.months(open_reader(home)) == []


def newer_store(members, path):
    path.write_bytes(members["store.duckdb"])
    with database.connect() as con:
        con.execute(f"ATTACH {database.literal(path)} AS store; UPDATE store.meta SET schema_version = 99")
    members["store.duckdb"] = path.read_bytes()


def newer_saved(members, path):
    path.write_bytes(members["saved.sqlite"])
    with closed_after(sqlite3.connect(path)) as con:
        con.execute("PRAGMA user_version = 99")
    members["saved.sqlite"] = path.read_bytes()


def flip(made):
    content = bytearray(made.read_bytes())
    content[len(content) // 2] ^= 0xFF
    made.write_bytes(content)


def member(name, content):
    return lambda made: repacked(made, lambda members, _: members.update({name: content}))


def test_a_damaged_or_newer_backup_is_refused_with_nothing_lost(home, made):
    spoilers = [
        (flip, "damaged"),
        (lambda made: made.write_bytes(made.read_bytes()[:-200]), "damaged"),
        (lambda made: made.write_text("team,cost"), "not made by"),
        (lambda made: repacked(made, lambda members, _: members.pop("saved.sqlite")), "damaged"),
        (member("store.duckdb", b"x" * 20_000), "store is damaged"),
        (member("saved.sqlite", b"x" * 20_000), "saved work is damaged"),
        (member("backup.json", "[]"), "not made by"),
        (member("backup.json", json.dumps({"format": 1, "parts": []})), "not made by"),
        (member("backup.json", json.dumps({"format": 2})), "newer"),
        (lambda made: repacked(made, newer_store), "newer"),
        (lambda made: repacked(made, newer_saved), "newer"),
    ]
    good, files = made.read_bytes(), {path: path.read_bytes() for path in home.path.rglob("*") if path.is_file()}
    for spoil, message in spoilers:
        made.write_bytes(good)
        spoil(made)
        with pytest.raises(SparkCostError, match=f"{message}.*Nothing was changed"):
            backup.restore(home, made, "admin@example.com")
        assert {path: path.read_bytes() for path in home.path.rglob("*") if path.is_file()} == files


def test_backup_overwrites_only_another_backup(home, made, sparkcost):
    assert sparkcost("backup", made).stdout.strip() == str(made)
    assert "is not a backup" in sparkcost("backup", home.settings_file).stderr
    assert sparkcost("backup", f"{made.parent}/nightly/").stdout.startswith(f"{made.parent}/nightly/sparkcost-")
    assert home.settings_file.read_text() == SETTINGS


def test_readers_see_no_error_during_backups_and_restores(home, made):
    stop, seen = threading.Event(), []

    def read():
        while not stop.wait(0.01):
            try:
                seen.append(closing.statement(open_reader(home), "2026-04").summary().total("total_micros"))
            except Exception as problem:
                seen.append(problem)

    (reader := threading.Thread(target=read)).start()
    try:
        for _ in range(3):
            backup.restore(home, backup.back_up(home), "admin@example.com")
    finally:
        stop.set()
        reader.join()
    assert set(seen) == {100_000_000}


def add_a_table(con):
    con.execute("CREATE TABLE store.later (n INTEGER)")


def test_a_migration_takes_a_backup_first_and_the_old_version_can_go_back_to_it(home, made, monkeypatch, sparkcost):
    before, old = state(home), generations.current(home).read_bytes()
    with monkeypatch.context() as upgraded:
        upgraded.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, add_a_table])
        facts.land(home, facts.glue_run("new"))
    (copy,) = (home.path / "backups").iterdir()
    assert copy.read_bytes() == old
    for words in (["report"], ["forget", 1], ["close", "2026-05"], ["backup"]):
        assert "newer Spark Cost Explorer" in sparkcost(*words).stderr
    assert sparkcost("restore", copy).exit_code == 0
    assert state(home) == before


def test_a_migration_that_fails_changes_nothing(home, made, monkeypatch):
    def fail(con):
        con.execute("DELETE FROM store.charges")
        raise OSError("disk full")

    current = generations.current(home)
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, fail])
    with pytest.raises(StoreError, match="last good data is unchanged"):
        bill(home, 1)
    assert generations.current(home) == current
