"""Days are UTC days, wherever the host is."""

import json
import os
import subprocess
import sys
from datetime import date

import pytest

from cost_core.ledger.selection import Selection

# Over 29 February, a month's end, and the clock changes in America and Europe. One worker costs $0.44 an hour.
RUNS = """run_id,job,service,started_at,duration_seconds,workers,worker_type
1,leap,glue,2024-02-28 23:00:00,93600,1,G.1X
2,spring,glue,2026-03-08T01:30:00-05:00,86400,1,G.1X
3,autumn,glue,2026-10-25T02:30:00+02:00,86400,1,G.1X
4,midnight,glue,2026-12-31T23:00:00Z,3600,1,G.1X
"""
HOURS = {
    "2024-02-28": 1,
    "2024-02-29": 24,
    "2024-03-01": 1,
    "2026-03-08": 17.5,
    "2026-03-09": 6.5,
    "2026-10-25": 23.5,
    "2026-10-26": 0.5,
    "2026-12-31": 1,
}


@pytest.mark.parametrize(("zone", "locale"), [("America/Los_Angeles", "C"), ("Pacific/Kiritimati", "de_DE.UTF-8")])
def test_the_hosts_zone_and_locale_change_nothing(home, tmp_path, zone, locale):
    (tmp_path / "runs.csv").write_text(RUNS)

    def sparkcost(*words):
        words = [sys.executable, "-c", "from cost_core.cli import main; main()", "--home", home.path, *words]
        return subprocess.run(
            words, env=os.environ | {"TZ": zone, "LC_ALL": locale}, capture_output=True, check=True
        ).stdout

    sparkcost("import", tmp_path / "runs.csv")
    rows = json.loads(sparkcost("report", "--by", "day", "--format", "json"))
    assert {row["day"]: row["cost_usd"] for row in rows} == {day: f"{hours * 0.44:.6f}" for day, hours in HOURS.items()}


@pytest.mark.parametrize(
    ("period", "before"),
    [
        ("2024-03-01 2024-03-31", "2024-02-01 2024-02-29"),
        ("2026-03-01 2026-03-30", "2026-02-01 2026-02-28"),
        ("2026-05-01 2026-05-10", "2026-04-01 2026-04-10"),
        ("2026-01-03 2026-01-09", "2025-12-27 2026-01-02"),
    ],
)
def test_the_period_before(period, before):
    first, second = (Selection(*map(date.fromisoformat, days.split())) for days in (period, before))
    assert first.previous() == second
