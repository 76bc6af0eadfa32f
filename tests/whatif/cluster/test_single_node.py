"""A cluster that is only a primary: an m5.xlarge at $0.24 an hour for ten hours, which is full for two of them."""

import pytest

from cost_core.home import Home
from cost_core.ledger.reader import open_reader
from cost_core.whatif.cluster.replay import usual_changes
from cost_core.whatif.cluster.setup import Assumptions, Setup
from tests.facts import DAY, cluster, day, land, yarn_app
from tests.whatif.cluster.test_replay import replay, usd

HALF_OFF = Assumptions(spot_discount_percent=50, start_minutes=0, scale_down_minutes=0)


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    land(home := Home(tmp_path_factory.mktemp("single")), cluster(core=0), yarn_app("load", 1, 2))
    return open_reader(home)


@pytest.mark.parametrize(
    ("setup", "dollars"),
    [
        ({}, 2.40),
        ({"nodes": 3}, 4 * 2.40),
        ({"nodes": 1}, 2 * 2.40),
        ({"nodes": 3, "spot_percent": 100}, 2.40 + 30 * (0.096 + 0.048)),
        ({"nodes": 1, "instance_type": "m5.2xlarge"}, 2.40 + 4.80),
        ({"nodes": 2, "graviton": True}, 30 * 0.193),
        ({"min_nodes": 1, "max_nodes": 4}, 2 * 2.40),
        ({"instance_type": "m5.2xlarge"}, 4.80),
        ({"instance_type": "c5.xlarge"}, 10 * (0.17 + 0.043)),
        ({"graviton": True}, 1.93),
    ],
)
def test_the_primary_is_paid_for_once(reader, setup, dollars):
    assert usd(replay(reader, "j-A", HALF_OFF, **setup)) == dollars


def test_the_primary_does_not_move_to_spot(reader):
    result = replay(reader, "j-A", HALF_OFF, spot_percent=100)
    assert {result.scenario_micros, result.low_micros, result.high_micros} == {2_400_000}
    assert result.warnings == ("Its only node is its primary, so the share on Spot changes nothing.",)
    assert (result.delayed, result.utilisation) == (0, result.baseline_utilisation)


def test_only_changes_that_need_no_workers_are_offered(reader):
    offered = {setup for setup, _ in usual_changes(reader, "j-A", DAY, day(1))}
    assert offered == {Setup(graviton=True), Setup(idle_minutes=60)}
