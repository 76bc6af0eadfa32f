"""Quick commands stay quick by leaving the heavy libraries unloaded."""

import subprocess
import sys

import pytest

from tests.facts import glue_run, land

SCRIPT = "import sys; from cost_core.cli import main; main(standalone_mode=False); print(*sys.modules)"
HEAVY = {"boto3", "numpy", "pandas", "pyarrow", "scipy", "streamlit"}


@pytest.mark.parametrize("word", ["--help", "report", "reconcile", "imports"])
def test_a_quick_command_loads_no_heavy_library(home, word):
    land(home, glue_run("orders"))
    printed = subprocess.check_output([sys.executable, "-c", SCRIPT, "--home", home.path, word], text=True)
    assert (HEAVY | {"duckdb"}) & set(printed.splitlines()[-1].split()) == {"duckdb"}
