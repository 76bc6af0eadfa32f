"""Sums made ahead of time give what the charges give, wherever a period starts and ends."""

import random
from datetime import date, timedelta

import pytest

from cost_core.home import Home
from cost_core.insights.changes import changes
from cost_core.ledger import rollups
from cost_core.ledger.reader import open_reader
from cost_core.ledger.selection import PRESETS, Selection, preset
from tests import facts

FIRST, DAYS = date(2023, 12, 20), 110  # a year's end and 29 February


@pytest.fixture(scope="module")
def daily(tmp_path_factory):
    """A run of another length every day, a job that two teams share, and runs that last nine days."""
    home, rng = Home(tmp_path_factory.mktemp("daily")), random.Random(5)
    facts.configure(home, '[[rules]]\njob = "shared"\nsplit = { A = 25, B = 75 }')
    starts = [24 * ((FIRST - facts.day(0)).days + n) for n in range(DAYS)]
    facts.land(
        home,
        [facts.glue_run(name, start + 20, rng.randint(1, 7)) for start in starts for name in ("own", "shared")],
        [facts.glue_run("stream", start + 6, 24 * 9, kind="streaming") for start in starts[::10]],
    )
    (quick := open_reader(home, interactive=True)).rollups.started().result()
    return open_reader(home), quick


@pytest.mark.parametrize("seed", range(16))
def test_any_period(daily, seed):
    rng = random.Random(seed)
    first, last = sorted(FIRST + timedelta(days=rng.randrange(DAYS)) for _ in range(2))
    period = Selection(first.replace(day=1 + first.day // 8 * 7) if seed % 2 else first, max(first, last))
    period = period.where("team", "A" if seed % 3 == 0 else ())

    whole, quick = (reader.slice(("job", "month"), period) for reader in daily)
    assert whole.rows and quick == whole
    whole, quick = (changes(reader, period.previous(), period).jobs().rows for reader in daily)
    assert quick == [pytest.approx(row, abs=1) for row in whole]
    assert [row["runs_after"] for row in quick] == [row["runs_after"] for row in whole]


@pytest.mark.parametrize("name", PRESETS)
def test_the_usual_periods_read_no_charges(daily, name):
    period = preset(name, *daily[0].span())
    for each in (period, period.previous()):
        assert daily[0].slice(("job",), each) == daily[1].slice(("job",), each)
    assert "ledger" not in rollups.by_workload(period, daily[1].rollups)


def test_a_long_run_counts_once_in_each_period_that_it_touches(daily):
    january, february = Selection(date(2024, 1, 1), date(2024, 1, 31)), Selection(date(2024, 2, 1), date(2024, 2, 29))
    for reader in daily:
        (row,) = [row for row in changes(reader, january, february).jobs().rows if row["job"] == "stream"]
        assert (row["runs_before"], row["runs_after"]) == (4, 4)
