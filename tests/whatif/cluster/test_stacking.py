"""Several changes to one cluster, which has a primary and four m5.xlarge workers for ten hours."""

import json

import pytest

from cost_core.home import Home
from cost_core.ledger.reader import open_reader
from cost_core.whatif.scenarios import codec
from cost_core.whatif.scenarios.outcome import run_scenario
from tests.facts import cluster, land, yarn_app

FEWER = {"setup": {"nodes": 2}}
SPOT = {"setup": {"spot_percent": 50}, "assumptions": {"spot_discount_percent": 80, "interruption_percent": 0}}
GRAVITON = {"setup": {"graviton": True}, "assumptions": {"relative_speed": 1.1}}
DEFAULTS = {
    "interruption_percent": 5.0,
    "relative_speed": 1.0,
    "cpu_need_percent": 100.0,
    "start_minutes": 8.0,
    "scale_down_minutes": 10.0,
}


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    land(home := Home(tmp_path_factory.mktemp("stacking")), cluster(core=4), yarn_app("load"))
    return open_reader(home)


def run(reader, *changes):
    """By way of a file and a link, which must both keep what was stated."""
    content = json.dumps({"changes": [{"change": "cluster"} | change for change in changes]}).encode()
    return run_scenario(reader, codec.from_link(codec.to_link(codec.from_file("plan.json", content))))


def test_a_later_change_keeps_the_assumptions_that_it_does_not_state(reader):
    outcome = run(reader, FEWER, SPOT, GRAVITON)
    # Three m6g.xlarge at $0.154 for EC2 and $0.039 for EMR. One of them is on Spot.
    assert outcome.scenario_micros / 1e6 == pytest.approx(10 * (2.2 * 0.154 + 3 * 0.039), abs=1e-5)
    assert "1.1 times today's speed" in " ".join(outcome.assumptions)


def test_a_stated_default_undoes_an_earlier_figure(reader):
    kept, undone = (run(reader, GRAVITON, FEWER | {"assumptions": later}) for later in ({}, {"relative_speed": 1}))
    assert "at 1.1 times" in " ".join(kept.assumptions)
    assert "at 1 times" in " ".join(undone.assumptions)


def test_graviton_can_be_undone(reader):
    assert run(reader, GRAVITON, {"setup": {"graviton": False, "nodes": 2}}).scenario_micros == 30 * 240_000


def test_a_saved_change_that_spells_out_every_default_undoes_nothing(reader):
    said = " ".join(run(reader, SPOT, GRAVITON | {"assumptions": DEFAULTS | {"relative_speed": 1.1}}).assumptions)
    assert "80% off on-demand, and interruptions repeat 0%" in said
    assert "at 1.1 times" in said
