"""Two-hour clusters that end with their work. Each has a primary and ten workers, at $0.24 an hour for a node."""

import pytest

from cost_core.home import Home
from cost_core.ledger.reader import open_reader
from cost_core.whatif.cluster.setup import Setup
from cost_core.whatif.scenarios.changes import ClusterChange
from tests.facts import cluster, land, yarn_app
from tests.whatif.cluster.test_replay import replay
from tests.whatif.runtime.test_history import Observation, predict_history
from tests.whatif.scenarios.test_outcome import run


def times(size, hours=2):
    """The job simulator's expected, low and high runtime at `size` times today's, against today's."""
    (found,) = predict_history([Observation(40, hours * 3600)], [40 * size])
    return [seconds / hours / 3600 for seconds in (found.seconds, found.low_seconds, found.high_seconds)]


def dollars(result):
    return pytest.approx([micros / 1e6 for micros in amounts(result)], abs=0.005)


def amounts(result):
    return result.scenario_micros, result.low_micros, result.high_micros


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    land(
        home := Home(tmp_path_factory.mktemp("pace")),
        *(cluster(name, core=10, hours=2, auto_terminate=True) for name in ("j-BLIND", "j-FULL", "j-LATE", "j-HALF")),
        yarn_app("full", 0, 2, nodes=10, cluster="j-FULL"),
        yarn_app("late", 0.5, 1.5, nodes=10, cluster="j-LATE"),
        yarn_app("half", 0, 2, nodes=5, cluster="j-HALF"),
    )
    return open_reader(home)


@pytest.mark.parametrize("name", ["j-BLIND", "j-FULL"])
@pytest.mark.parametrize("nodes", [1, 5, 20, 35])
def test_a_full_cluster_costs_what_the_job_simulator_says(reader, name, nodes):
    result = replay(reader, name, nodes=nodes)
    assert dollars(result) == [(nodes + 1) * 0.24 * 2 * time for time in times(nodes / 10)]
    assert result.nodes == nodes


@pytest.mark.parametrize("name", ["j-BLIND", "j-FULL"])
def test_twice_the_nodes_may_halve_the_time_or_gain_nothing(reader, name):
    expected, low, high = amounts(replay(reader, name, nodes=20))
    assert low < 21 * 240_000 < 11 * 2 * 240_000 < expected < 21 * 2 * 240_000 <= high


def test_start_up_takes_as_long_at_any_size(reader):
    assert dollars(replay(reader, "j-LATE", nodes=20)) == [21 * 0.24 * (0.5 + 1.5 * time) for time in times(2)]
    fewer = replay(reader, "j-LATE", nodes=5)
    assert dollars(fewer) == [6 * 0.24 * (0.5 + 1.5 * time) for time in times(0.5)]
    assert fewer.longest_wait_seconds == pytest.approx(5400 * (times(0.5)[0] - 1), abs=1)


def test_a_half_full_cluster_is_expected_to_take_as_long_but_may_have_run_in_bursts(reader):
    assert dollars(replay(reader, "j-HALF", nodes=5)) == [2.88, 2.88, 1.44 * (1 + times(0.5)[2])]
    assert dollars(replay(reader, "j-HALF", nodes=20)) == [10.08, *(5.04 * (1 + time) for time in times(2)[1:])]


def test_todays_size_is_certain(reader):
    assert set(amounts(replay(reader, "j-BLIND", nodes=10))) == {5_280_000}
    assert set(amounts(replay(reader, "j-HALF", min_nodes=1, max_nodes=10))) == {2_880_000}


@pytest.mark.parametrize("name", ["j-BLIND", "j-LATE"])
@pytest.mark.parametrize("nodes", [5, 20])
def test_a_scenario_has_the_same_range(reader, name, nodes):
    outcome = run(reader, ClusterChange(clusters=(name,), setup=Setup(nodes=nodes)))
    others = 3 * 5_280_000
    assert [micros - others for micros in amounts(outcome)] == pytest.approx(
        amounts(replay(reader, name, nodes=nodes)), abs=2
    )
