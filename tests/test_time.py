"""Days are UTC days, wherever the host is."""

import json
import os
import subprocess
import sys
from datetime import UTC, date, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cost_core.ledger.selection import Selection
from tests.sources.replies.examples import glue_run
from tests.sources.tables.tables import CUR_LINE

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


def on_a_host(home, zone, locale):
    start = [sys.executable, "-c", "from cost_core.cli import main; main()", "--home", home.path]
    host = os.environ | {"TZ": zone, "LC_ALL": locale, "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    return lambda *words: subprocess.run([*start, *words], env=host, capture_output=True, check=True).stdout


@pytest.mark.parametrize(("zone", "locale"), [("America/Los_Angeles", "C"), ("Pacific/Kiritimati", "de_DE.UTF-8")])
def test_the_hosts_zone_and_locale_change_nothing(home, tmp_path, zone, locale):
    (tmp_path / "runs.csv").write_text(RUNS)
    sparkcost = on_a_host(home, zone, locale)
    sparkcost("import", tmp_path / "runs.csv")
    rows = json.loads(sparkcost("report", "--by", "day", "--format", "json"))
    assert {row["day"]: row["cost_usd"] for row in rows} == {day: f"{hours * 0.44:.6f}" for day, hours in HOURS.items()}


def test_replies_bills_and_statements_keep_to_utc_months(home, tmp_path):
    """Each run and line is in the hour before or after a month's end, which is another month in the host's zone."""
    (folder := tmp_path / "in").mkdir()
    runs = [
        glue_run(Id="a", JobName="café", StartedOn="2024-02-29T23:00:00", CompletedOn="2024-03-01T00:00:00"),
        glue_run(Id="b", JobName="café", StartedOn="2024-02-29T16:00:00-08:00", CompletedOn=1_709_254_800),
    ]
    (folder / "runs.json").write_text(json.dumps({"JobRuns": runs}, ensure_ascii=False), "utf-8")
    line = {name: cell for name, cell in CUR_LINE.items() if not name.endswith("_date")}
    line |= {"line_item_usage_start_date": datetime(2026, 4, 1, tzinfo=UTC), "line_item_unblended_cost": "7"}
    pq.write_table(pa.Table.from_pylist([line]), folder / "cur.parquet")
    sparkcost = on_a_host(home, "America/Los_Angeles", "C")
    sparkcost("import", folder)
    rows = json.loads(sparkcost("report", "--by", "day,job", "--format", "json"))
    assert [(row["day"], row["job"], float(row["cost_usd"])) for row in rows] == [
        ("2024-02-29", "café", 4.4),
        ("2024-03-01", "café", 4.4),
        ("2026-04-01", "orders", 7),
    ]
    (closed,) = json.loads(sparkcost("close", "2024-02", "--format", "json"))
    assert float(closed["total_usd"]) == 4.4
    assert b"caf" in sparkcost("report", "--by", "job")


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
