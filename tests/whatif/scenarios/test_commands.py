import json
import re
import shutil
from pathlib import Path

import pytest

from cost_core.whatif.scenarios import codec

PLAN = '[[changes]]\nchange = "usage"\nstatuses = ["failed"]\nfactor = 0\n'


@pytest.fixture
def rows(company, home, sparkcost):
    shutil.copytree(company.home.path, home.path)
    return lambda *words: json.loads(sparkcost(*words, "--format", "json").stdout)


def test_a_scenario_is_saved_run_compared_and_deleted(rows, sparkcost, tmp_path):
    (file := tmp_path / "no failures.toml").write_text(PLAN)
    assert sparkcost("scenario", "save", file).exit_code == 0
    assert "already have" in sparkcost("scenario", "save", file).stderr
    assert [row["name"] for row in rows("scenario", "list")] == ["no failures"]
    assert rows("scenario", "run", "no failures")[0]["difference_usd"] == "-4.400000"
    assert rows("scenario", "run", file, "--from", "2026-04-15")[0]["difference_usd"] == "0.000000"
    (copy := tmp_path / "copy.json").write_text(sparkcost("scenario", "show", "no failures").stdout)
    assert [row["difference_usd"] for row in rows("scenario", "compare", "no failures", copy)] == ["-4.400000"] * 2
    sparkcost("scenario", "delete", "no failures")
    assert rows("scenario", "list") == []


def test_replay_lists_replays_and_ranks(rows, sparkcost):
    assert {row["cluster"] for row in rows("replay") if not row["problem"]} == {"j-A", "j-FULL"}
    [row] = rows(
        "replay", "name-j-FULL", "--spot-percent", 100, "--spot-discount-percent", 50, "--interruption-percent", 0
    )
    assert (row["baseline_usd"], row["difference_usd"]) == ("1.440000", "-0.384000")
    assert [row["job"] for row in rows("replay", "j-A", "--nodes", 3, "--misfits")] == ["alpha"]
    assert {row["architecture"] for row in rows("replay", "j-A", "--graviton", "--rank")} == {"arm64"}
    assert "nearest is m5.xlarge" in sparkcost("replay", "j-A", "--instance-type", "m5.xlarg").stderr


@pytest.mark.parametrize("words", [("replay",), ("scenario", "run", "missing"), ("scenario", "run", "missing.toml")])
def test_an_empty_home_gets_a_message(sparkcost, words):
    result = sparkcost(*words)
    assert result.exit_code and re.search("no data yet|no saved scenario|Cannot read", result.stderr)


def test_the_manuals_example_is_a_scenario():
    manual = (Path(__file__).parents[3] / "docs" / "scenarios.md").read_text("utf-8")
    example = re.search("```toml\n(.*?)```", manual, re.DOTALL)[1]
    assert len(codec.from_file("plan.toml", example.encode()).changes) == 3
