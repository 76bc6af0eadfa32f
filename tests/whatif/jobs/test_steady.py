"""Streaming and Python shell jobs, at $0.44 a DPU-hour."""

import json

import pytest
from click.testing import CliRunner

from cost_core.cli import main
from cost_core.home import Home
from cost_core.ledger.reader import open_reader
from cost_core.records import GlueJob, Metric
from cost_core.whatif.scenarios.changes import GlueChange
from tests.facts import at, glue_run, land
from tests.whatif.scenarios.test_outcome import gains, run


def stream(name, start=0, hours=48, auto_scaling=None, **fields):
    running = {"status": "running", "ended_ms": None, "run_id": f"{name}{start}", "tags": {"team": name}}
    defined = GlueJob(name=name, observed_ms=at(0), command="gluestreaming", auto_scaling=auto_scaling)
    return [glue_run(name, start, hours, **running | fields), defined]


def shell(name, dpu, seconds, start=1, **fields):
    size = {"kind": "python-shell", "worker_type": None, "workers": None, "max_capacity": dpu}
    return glue_run(name, start, seconds / 3600, **size, **fields)


@pytest.fixture(scope="module")
def steady_home(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("steady"))
    land(
        home,
        stream("blind"),
        stream("seen"),
        [Metric(run_id="seen0", name="worker_utilization", at_ms=at(hour), value=0.4) for hour in range(40)],
        stream("ceiling", auto_scaling=True),
        stream("metered", dpu_seconds=48 * 3600 * 4.0),
        *(stream("shifts", start, 6, status="stopped", ended_ms=at(start + 6)) for start in (0, 24)),
        glue_run("undefined", 0, 48, worker_type="G.025X", workers=4),
        shell("big", 1, 600),
        shell("quick", 0.0625, 10),
        shell("tried", 1, 300),
        shell("tried", 0.0625, 900, start=5),
        shell("failing", 1, 300, status="failed"),
    )
    return home


@pytest.fixture
def simulate(steady_home):
    def rows(words, *columns):
        done = CliRunner().invoke(main, ["--home", str(steady_home.path), "simulate", *words.split(), "--format=json"])
        assert done.exit_code == 0, done.output
        found = [[row[name] for name in columns] for row in json.loads(done.stdout)]
        return [
            tuple(each and float(each) if "usd" in name else each for name, each in zip(columns, row, strict=True))
            for row in found
        ]

    return rows


@pytest.mark.parametrize(
    ("words", "day_usd"),
    [
        ("blind --workers 5", 52.8),
        ("blind --workers 5 --flex", 52.8),
        ("blind --workers 5 --auto-scaling", 52.8),
        ("blind --workers 4 --worker-type G.025X", 10.56),
        ("blind --workers 10 --glue-version 6.0", 73.92),
        ("undefined --workers 2", 5.28),
        ("shifts --workers 10", 26.4),
        ("metered --workers 20", 42.24),
        ("metered --workers 3", 31.68),
        ("metered --workers 10 --no-auto-scaling", 105.6),
    ],
)
def test_a_streams_cost_follows_its_capacity(simulate, words, day_usd):
    assert simulate(words, "cost_usd", "monthly_usd", "evidence") == [
        (pytest.approx(day_usd), pytest.approx(30 * day_usd), "streaming")
    ]


@pytest.mark.parametrize(
    ("words", "warning"),
    [
        ("blind --workers 9", "may fall behind its source. With no metrics"),
        ("seen --workers 4", "is likely to fall behind its source: when busy, it would need 120%"),
        ("seen --workers 10 --growth 3", "it would need 120%"),
        ("blind --workers 10 --flex", "cannot use Flex"),
        ("ceiling --workers 10", "the cost at the ceiling"),
    ],
)
def test_what_a_stream_is_warned_of(simulate, words, warning):
    assert warning in simulate(words, "warnings")[0][0]


def test_a_stream_with_room_is_not_warned_of_falling_behind(simulate):
    assert "behind" not in simulate("seen --workers 7", "warnings")[0][0]


def test_python_shell_has_two_sizes(simulate):
    assert simulate("big", "worker_type", "cost_usd") == [
        ("Python shell, 0.0625 DPU", 0.004583),
        ("Python shell, 1 DPU", 0.073333),
    ]
    untried, own = simulate("big", "cost_high_usd")
    assert untried == pytest.approx(own) and own > (0.073333,)
    assert "Memory falls from 16 to 1 GB" in simulate("big", "warnings")[0][0]
    assert simulate("quick", "cost_usd") == [(0.000458,), (0.007333,)]
    assert simulate("tried", "runtime_seconds", "cost_usd") == [(900, 0.006875), (300, 0.036667)]
    assert simulate("failing", "cost_usd", "evidence") == [(None, "none")] * 2


def test_every_job_is_simulated_once(simulate):
    streams = ["blind", "ceiling", "metered", "seen", "shifts", "undefined"]
    assert simulate("--workers 5", "job") == [(name,) for name in streams]


def test_a_scenario_resizes_streams(steady_home):
    reader = open_reader(steady_home)
    halved = run(reader, GlueChange(jobs=("blind", "metered"), workers=5))
    assert gains(halved) == {"blind": -105.6}
    assert any("blind and 1 more: A smaller stream may fall behind" in line for line in halved.warnings)
    assert run(reader, GlueChange(flex=True), GlueChange(python_shell=True)).difference_micros == 0
    lowered = run(reader, GlueChange(jobs=("ceiling",), workers=5))
    assert (lowered.difference_micros, lowered.high_micros) == (-105_600_000, lowered.baseline_micros)
