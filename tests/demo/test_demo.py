from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import pytest

from cost_core import demo, settings, times
from cost_core.demo import definition, generate
from cost_core.errors import InputError
from cost_core.home import Home
from cost_core.ledger.reader import open_reader
from cost_core.ledger.selection import Selection
from cost_core.records import Run, spark_log
from cost_core.store import generations
from tests.benchmarks import company
from tests.facts import configure
from tests.homes import full_home  # noqa: F401

TINY = definition.Company(days=5, jobs=(definition.Job(name="etl"),))


@pytest.fixture
def reader(full_home):  # noqa: F811
    return open_reader(full_home)


def test_it_is_six_months_of_a_whole_company(reader):
    first_day, last_day = reader.span()
    assert ((last_day - first_day).days, last_day) == (182, times.today() - timedelta(days=1))
    assert set(reader.teams()) == {*reader.settings.teams, "Unassigned"}
    assert {row["service"] for row in reader.slice(("service",)).rows} == {"glue", "emr", "emr-serverless", "emr-eks"}
    total = reader.total()
    assert (total["unknown"], total["unmatched_micros"], total["idle_micros"] > 0) == (0, 0, True)


def test_the_bill_has_a_discount_and_lags_by_two_days(reader):
    estimated = reader.slice(("day",), Selection().where("basis", "estimated")).rows
    assert [(reader.span()[1] - row["day"]).days for row in estimated] == [1, 0]
    ratios = reader.rows("SELECT cost_micros / estimate_micros AS ratio FROM pools WHERE billed AND meter = 'cluster'")
    assert all(row["ratio"] == pytest.approx(0.92, abs=0.001) for row in ratios)


def test_event_logs_and_metrics_belong_to_runs(reader):
    logs = reader.rows("SELECT content FROM event_logs SEMI JOIN runs USING (run_id)")
    assert [spark_log.decode(row["content"]).task_count > 100 for row in logs] == [True, True]
    assert not reader.rows("SELECT 1 FROM metrics ANTI JOIN runs USING (run_id)")


def test_a_home_with_data_is_refused(reader):
    with pytest.raises(InputError, match="already has data"):
        demo.fill(reader.home)


@pytest.mark.parametrize("runs", [0, 10**7 + 1])
def test_a_size_out_of_range_is_refused(sparkcost, runs):
    assert "from 1 to 10,000,000" in sparkcost("demo", "--runs", runs).stderr


def test_settings_that_are_there_are_kept(home):
    configure(home, "# mine")
    demo.fill_with(home, TINY, 1, date(2026, 3, 2))
    assert settings.read_text(home) == "# mine"
    assert open_reader(home).total()["runs"] == 5


def runs_of(batches):
    return [table for batch in batches for record_type, table in batch.tables if record_type is Run]


@pytest.mark.parametrize("runs", [1000, 100_000])
def test_it_makes_about_as_many_runs_as_asked(runs):
    scaled = definition.sample_company().with_runs(runs)
    assert sum(map(len, runs_of(generate.history(scaled, 1, date(2026, 6, 30))))) == pytest.approx(runs, rel=0.05)


def test_the_seed_decides_everything():
    first, again, other = (runs_of(company.batches(300, seed, days=10)) for seed in (1, 1, 2))
    assert first == again != other


def test_a_bill_made_in_pieces_covers_every_run(home, monkeypatch):
    monkeypatch.setattr(generate, "_STRETCH_RUNS", 2)
    late = definition.Job(name="past-midnight", hour=23, minutes=200)
    stream = definition.Job(name="stream", kind="streaming", per_day=0)
    demo.fill_with(home, definition.Company(days=7, jobs=(late, stream)), 1, date(2026, 3, 4))
    rates = open_reader(home).rows(
        "SELECT rate_usd, unmatched_micros, used_micros / quantity AS paid FROM ledger WHERE billed"
    )
    assert len(rates) == 14
    assert all(row["paid"] == pytest.approx(404_800, rel=1e-4) and not row["unmatched_micros"] for row in rates)


def test_the_app_s_sample_is_made_once_and_renewed_daily(home, monkeypatch):
    monkeypatch.setattr(demo, "sample_company", lambda: TINY)
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(demo.ensure_demo, [home] * 3)) == {Home(home.path / "demo")}
    assert generations.current(home.demo).name.startswith("000000001-")
    assert generations.current(home) is None
    today = times.today()
    monkeypatch.setattr(times, "today", lambda: today + timedelta(days=1))
    assert open_reader(demo.ensure_demo(home)).span() == (today - timedelta(days=4), today)
