"""A command that meets a full disk or a rival says so, changes nothing, and works the next time."""

import os
import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cost_core.statements import books
from tests.facts import costs, glue_run, land
from tests.importing.examples import bill, zipped


@pytest.fixture
def run(home):
    land(home, glue_run("orders"))
    start = [sys.executable, "-c", "from cost_core.cli import main; main()", "--home", home.path]
    return lambda *words, **options: subprocess.run([*start, *words], stderr=subprocess.PIPE, text=True, **options)


def fill_the_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))


def test_a_close_on_a_full_disk(run, home, sparkcost):
    failed = run("close", "2026-04", preexec_fn=fill_the_disk)
    assert (failed.returncode, "Nothing was changed" in failed.stderr) == (1, True), failed.stderr
    assert not books.closed_months(home)
    assert sparkcost("close", "2026-04").exit_code == 0
    assert list(books.closed_months(home)) == ["2026-04"]


def test_unzipping_on_a_full_disk_does_not_blame_the_file(run, home, sparkcost, tmp_path):
    (path := tmp_path / "bill.zip").write_bytes(zipped({"cur.csv": bill(4)}))
    assert "no room to unpack it" in run("import", path, preexec_fn=fill_the_disk).stderr
    assert costs(home, "job") == {"orders": 4.4}
    assert sparkcost("import", path).exit_code == 0


@pytest.mark.parametrize("ending", ["csv", "json", "xlsx", "parquet"])
def test_exporting_to_a_full_disk_keeps_the_earlier_file(run, tmp_path, ending):
    (path := tmp_path / f"costs.{ending}").write_text("earlier")
    failed = run("report", "--output", path, preexec_fn=fill_the_disk)
    assert (failed.returncode, "Traceback" in failed.stderr) == (1, False), failed.stderr
    assert path.read_text() == "earlier"


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_printing_to_a_full_disk(run):
    with Path("/dev/full").open("w") as full:
        failed = run("report", stdout=full)
    assert failed.returncode != 0
    assert failed.stderr.startswith("Error: No space left on device.")
    assert "Traceback" not in failed.stderr


def test_of_two_closes_at_once_one_wins(run):
    with ThreadPoolExecutor() as pool:
        won, lost = sorted(pool.map(lambda _: run("close", "2026-04"), "ab"), key=lambda done: done.returncode)
    assert (won.returncode, lost.returncode, "already closed" in lost.stderr) == (0, 1, True)


@pytest.mark.parametrize("damage", [b"\0" * 50, b"\xff\xfe[", b"rules = 3", b"a = " + b"[" * 5000], ids=range(4))
def test_damaged_settings_are_named_and_mending_them_is_enough(home, sparkcost, damage):
    land(home, glue_run("orders"))
    (settings := home.path / "sparkcost.toml").write_bytes(damage)
    failed = sparkcost("report")
    assert (failed.exit_code, settings.name in failed.stderr) == (1, True)
    settings.unlink()
    assert "$4.40" in sparkcost("report").stdout


def test_a_name_that_the_terminal_cannot_show_is_escaped(run, home):
    land(home, glue_run("経理"))
    western = {"env": os.environ | {"PYTHONIOENCODING": "cp1252"}, "stdout": subprocess.PIPE}
    assert r"\u7d4c\u7406" in run("report", "--by", "job", **western).stdout
    assert r"Rejected \u7d4c\u7406" in run("import", "経理", **western).stderr
