"""The ledger's queries that only pages use."""

from datetime import date

import pytest

from cost_core.home import Home
from cost_core.ledger import comparisons, coverage, jobs, pivots
from cost_core.ledger.reader import open_reader
from cost_core.ledger.run_lists import list_runs
from cost_core.ledger.selection import EVERYTHING, Selection, preset
from cost_core.records import SourceStatus
from cost_core.ui import charts, colours, filters
from tests import facts


@pytest.fixture(scope="module")
def patchy(tmp_path_factory):
    """Twenty days of one job, less two. It doubles in size on day 10, and its bill stops after day 4."""
    home = Home(tmp_path_factory.mktemp("patchy"))
    runs = [facts.glue_run("etl", start=24 * n, workers=10 if n < 10 else 20) for n in range(20) if n not in (7, 8)]
    statuses = [SourceStatus(source="glue", at_ms=facts.at(n), problem=said) for n, said in enumerate(("Denied", None))]
    late_team = facts.glue_run("new", start=24 * 19, tags={"team": "Aardvark"})
    early_team = facts.glue_run("old", tags={"team": "Zebra"})
    facts.land(home, runs, statuses, late_team, early_team, [facts.line(9, on=n) for n in range(5)])
    return open_reader(home)


def test_gaps_and_stale_sources_are_named_only_for_periods_that_they_touch(patchy):
    assert coverage.doubts(patchy, EVERYTHING) == [
        "No bill (Glue): 19 Apr to 3 May 2026.",
        "No runs (Glue): 21 Apr to 22 Apr 2026.",
    ]
    assert coverage.doubts(patchy, Selection(facts.day(0), facts.day(4))) == []
    assert coverage.doubts(patchy, EVERYTHING.where("service", "emr")) == []


def test_a_job_s_size_by_day(patchy):
    history = jobs.history(patchy, "etl", Selection(facts.day(9), facts.day(10)))
    assert [(row["size"], row["size_unit"]) for row in history.days.rows] == [
        (10, "G.1X workers"),
        (20, "G.1X workers"),
    ]
    assert history.median_seconds == 3600


def test_a_team_that_stopped_spending_is_part_of_the_change(patchy):
    teams = comparisons.teams_with_change(patchy, Selection(facts.day(1), facts.day(1)))
    assert {row["team"]: row["change_micros"] for row in teams.rows} == {"Unassigned": 4_400_000, "Zebra": -4_400_000}


def test_forty_teams_have_forty_colours():
    assert len(set(colours.assign(map(str, range(40))).values()) - set(colours.GREYS.values())) == 40


def test_no_two_names_in_a_chart_share_a_colour():
    first, second = colours.PALETTE[:2]
    assert colours.distinct([first, second, first]) == list(colours.PALETTE[:3])


def test_a_new_team_takes_nobody_s_colour(patchy):
    assert [colours.teams(patchy)[team] for team in ("Zebra", "Aardvark")] == list(colours.PALETTE[:2])


@pytest.mark.parametrize(("by", "across"), [(("team",), "job"), (("job", "cluster"), "month"), (("day",), "team")])
def test_a_pivot_s_rows_add_up_and_a_limit_changes_none(full_home, by, across):
    reader = open_reader(full_home)
    whole = pivots.pivot(reader, by, across, "cost_micros", EVERYTHING)
    assert whole.total("total_micros") == reader.total()["cost_micros"]
    assert all(sum(row[name] for name in whole.columns[len(by) + 1 :]) == row["total_micros"] for row in whole.rows)
    assert pivots.pivot(reader, by, across, "cost_micros", EVERYTHING, 3).rows == whole.rows[:3]


@pytest.mark.parametrize("by", ["team", "job"])
@pytest.mark.parametrize("limit", [12, None])
def test_charts_draw_every_dollar(full_home, monkeypatch, by, limit):
    reader, drawn = open_reader(full_home), []
    monkeypatch.setattr(charts, "draw", lambda build, rows, *_, about: drawn.append(sum(row["usd"] for row in rows)))
    total = reader.total()["cost_micros"]
    charts.over_time(reader.slice(("day", by)), by, None, "")
    charts.ranked(reader.slice((by,), limit=limit), by, None, "", total_micros=total)
    assert drawn == pytest.approx([total / 1e6] * 2, abs=0.001)


@pytest.mark.parametrize(
    ("name", "first", "last"),
    [
        ("7d", "02-25", "03-03"),
        ("month", "03-01", "03-03"),
        ("previous-month", "02-01", "02-28"),
        ("all", "01-05", "03-03"),
    ],
)
def test_presets_end_at_the_last_day_with_data(name, first, last):
    days = filters.days(preset(name, date(2026, 1, 5), date(2026, 3, 3)))
    assert [f"{day:%m-%d}" for day in days] == [first, last]


def test_a_run_with_a_bill_for_some_of_its_days_is_partly_estimated(home):
    facts.land(home, facts.glue_run("stream", hours=40), facts.line(200, on=0))
    assert [row["basis"] for row in list_runs(open_reader(home), EVERYTHING).rows] == ["partly estimated"]
