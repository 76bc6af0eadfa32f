"""Whatever happens to a writer, the last good data opens and the next attempt succeeds."""

import resource
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from cost_core import database
from cost_core.errors import InputError, LedgerError, SettingsError, StoreError
from cost_core.home import Home
from cost_core.ledger.reader import open_reader
from cost_core.store import generations
from tests.facts import configure, costs, glue_run, land
from tests.store.old_formats import as_format

HEADER = "run_id,job,service,started_at,duration_seconds,workers,worker_type\n"
# Runs the CLI, and kills it just before its Nth SQL step or file operation.
KILLED = """
import os, shutil, signal, sys
from cost_core import cli, database
left = int(sys.argv.pop(1))
def fatal(function):
    def call(*args, **kwargs):
        global left
        if (left := left - 1) == 0:
            os.kill(os.getpid(), signal.SIGKILL)
        return function(*args, **kwargs)
    return call
for module, name in ((database, "run_script"), (shutil, "copyfile"), (os, "fsync"), (os, "replace")):
    setattr(module, name, fatal(getattr(module, name)))
cli.main()
"""


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    land(home := Home(tmp_path_factory.mktemp("first")), glue_run("old"))
    return home


@pytest.fixture
def home(first, tmp_path):
    return Home(shutil.copytree(first.path, tmp_path / "home"))


def importing(home, job, code="from cost_core.cli import main; main()", *arguments, **options):
    file = home.path.parent / f"{job}.csv"
    file.write_text(f"{HEADER}1,{job},glue,2026-04-14T01:00:00Z,3600,10,G.1X\n")
    words = [sys.executable, "-c", code, *arguments, "--home", home.path, "import", file]
    return subprocess.run(words, capture_output=True, text=True, **options)


def test_an_import_killed_at_each_step_lands_whole_or_not_at_all(home):
    outcomes = []
    for step in range(1, 40):
        code = importing(home, "new", KILLED, str(step)).returncode
        outcomes.append(costs(home, "job"))
        if code != -signal.SIGKILL:
            break
    assert code == 0
    assert outcomes[:10] == [{"old": 4.4}] * 10
    assert all(outcome in ({"old": 4.4}, {"old": 4.4, "new": 4.4}) for outcome in outcomes)
    assert outcomes[-1] == {"old": 4.4, "new": 4.4}
    assert not list(home.store.glob(".*"))


def test_a_migration_killed_at_each_step_leaves_the_old_store_or_the_new(first, tmp_path):
    as_format(1, first, home := Home(tmp_path / "old"))
    old, content = generations.current(home), generations.current(home).read_bytes()
    for step in range(1, 40):
        words = [sys.executable, "-c", KILLED, str(step), "--home", home.path, "report"]
        assert subprocess.run(words, capture_output=True).returncode in (0, -signal.SIGKILL)
        assert old.read_bytes() == content
        if generations.current(home) != old:
            break
    assert step > 10
    assert costs(home, "job") == {"old": 4.4}


@pytest.mark.parametrize("spare_bytes", [-100_000, 1000])
def test_a_full_disk_loses_nothing(home, spare_bytes):
    most = generations.current(home).stat().st_size + spare_bytes
    failed = importing(home, "new", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (most, most)))
    assert (failed.returncode, "Traceback" in failed.stderr) == (1, False)
    assert "last good data is unchanged" in failed.stderr
    assert costs(home, "job") == {"old": 4.4}
    land(home, glue_run("new"))
    assert costs(home, "job") == {"old": 4.4, "new": 4.4}


def test_two_writers_both_land_while_a_reader_keeps_its_view(home):
    reader = open_reader(home)
    with ThreadPoolExecutor() as pool:
        assert [done.returncode for done in pool.map(lambda job: importing(home, job), "ab")] == [0, 0]
    assert [row["job"] for row in reader.slice(["job"]).rows] == ["old"]
    assert costs(home, "job") == {"old": 4.4, "a": 4.4, "b": 4.4}


def test_a_ledger_that_does_not_add_up_is_not_published(home, monkeypatch):
    def run_and_lose_a_micro_dollar(con, sql, parameters=None, run_script=database.run_script):
        run_script(con, sql, parameters)
        if "INSERT INTO store.charges" in sql:
            con.execute("UPDATE store.charges SET used_micros = used_micros - 1")

    monkeypatch.setattr(database, "run_script", run_and_lose_a_micro_dollar)
    with pytest.raises(LedgerError, match="does not add up"):
        land(home, glue_run("new"))
    assert costs(home, "job") == {"old": 4.4}


def test_damaged_settings_stop_an_import_and_mending_them_is_enough(home):
    configure(home, "[allocation")
    with pytest.raises(SettingsError):
        land(home, glue_run("new"))
    configure(home, "[pricing]\ndiscount_percent = 50")
    assert costs(home, "job") == {"old": 2.2}


def test_a_generation_that_was_cut_short_is_named(home):
    land(home, glue_run("new"))
    newest = generations.current(home)
    newest.write_bytes(newest.read_bytes()[:20_000])
    with pytest.raises(StoreError, match=newest.name):
        open_reader(home)
    newest.unlink()
    assert costs(home, "job") == {"old": 4.4}


def test_an_impossible_time_is_refused(home):
    with pytest.raises(InputError, match="10 years"):
        land(home, glue_run("forever", hours=10**6))
