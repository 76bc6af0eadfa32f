"""The worked cases: each `case.json` runs commands in a new home and states the rows that they must print."""

import json
from decimal import Decimal
from pathlib import Path

import pytest

CASES = sorted((Path(__file__).parent / "cases").rglob("case.json"))


def by_key(rows, keys):
    keyed = {tuple(str(row.get(name)).casefold() for name in keys): row for row in rows}
    assert len(keyed) == len(rows), "two rows have the same key"
    return keyed


def check_rows(step, printed):
    """Each wanted row is there, right to `within`. Other rows must cost nothing."""
    got = by_key(printed, step["keys"])
    for key, wanted in by_key(step["rows"], step["keys"]).items():
        assert key in got, step["run"]
        row = got.pop(key)
        for column in wanted.keys() - step["keys"]:
            assert row.get(column) is not None, (step["run"], key, column)
            expected = pytest.approx(Decimal(wanted[column]), abs=Decimal(step["within"]), rel=0)
            assert Decimal(str(row[column])) == expected, (step["run"], key, column)
    assert [key for key, row in got.items() if Decimal(str(row.get("cost_usd") or 0))] == [], step["run"]


def test_the_cases_are_found():
    assert {case.parents[1].name for case in CASES} >= {"chargeback", "whatif", "close"}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.parent.name)
def test_case(case, home, sparkcost, monkeypatch):
    monkeypatch.chdir(case.parent)
    home.path.mkdir()
    for step in json.loads(case.read_text("utf-8"))["steps"]:
        if "settings" in step:
            home.settings_file.write_text(step["settings"], "utf-8")
            continue
        done = sparkcost(*step["run"], *(["--format", "json"] if "rows" in step else []))
        assert done.exit_code == 0, (step["run"], done.stderr)
        if "rows" in step:
            check_rows(step, json.loads(done.stdout))
