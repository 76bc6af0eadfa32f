"""Clusters that end with their work. Each has a primary and two workers, which cost $0.72 an hour together."""

import pytest

from cost_core.home import Home
from cost_core.ledger.reader import open_reader
from cost_core.whatif.cluster.setup import Setup
from cost_core.whatif.scenarios.changes import ClusterChange
from tests.facts import cluster, land, window, yarn_app
from tests.whatif.cluster.test_pace import times
from tests.whatif.scenarios.test_outcome import POLICIES, by_team, gains, run, scaled

OWNER, DATA, FINANCE = ({"team": team} for team in ("Platform", "Data", "Finance"))


def steps(first=1, second=1):
    """Half an hour to start, two steps of 2 h and 1 h, and a quarter of an hour to end."""
    hours = 0.75 + 2 * first + second
    apps = [("first", 0.5, 2 * first, 2, DATA), ("second", 0.5 + 2 * first, second, 1, FINANCE)]
    return [cluster(hours=hours, tags=OWNER, auto_terminate=True), *(yarn_app(*app) for app in apps if app[2])]


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("transient"))
    land(
        home,
        *steps(),
        cluster("j-BOTH", hours=4, tags=OWNER, auto_terminate=True),
        yarn_app("long", 0, 4, 1, DATA, cluster="j-BOTH"),
        yarn_app("short", 0, 3, 1, FINANCE, cluster="j-BOTH"),
        cluster("j-NIGHT", start=22, hours=5, tags=OWNER, auto_terminate=True),
        window(22, 27, "j-NIGHT"),
        yarn_app("night", 23, 4, 2, DATA, cluster="j-NIGHT"),
    )
    return open_reader(home)


@pytest.mark.parametrize("factors", [{"first": 0.5}, {"first": 0, "second": 3}])
def test_a_scenario_equals_the_ledger_of_the_cluster_that_would_have_run(tmp_path, factors):
    for name, records in {"before": steps(), "after": steps(**factors)}.items():
        land(Home(tmp_path / name), *records)
    for policy in POLICIES:
        before, after = (open_reader(Home(tmp_path / name)).with_policy(*policy) for name in ("before", "after"))
        expected = by_team(after.slice(), "cost_micros")
        assert by_team(run(before, *scaled(factors)).teams, "scenario_micros") == pytest.approx(expected, abs=5)


@pytest.mark.parametrize(
    ("factors", "hours"),
    [
        ({"first": 0.5}, -1),
        ({"first": 2}, 2),
        ({"first": 0, "second": 0}, -3.75),
        ({"long": 0.5}, -1),
        ({"short": 0.5}, 0),
        ({"short": 2}, 2),
        ({"night": 0.25}, -3),
        ({"night": 0}, -5),
    ],
)
def test_the_bill_follows_the_clusters_life(reader, factors, hours):
    outcome = run(reader, *scaled(factors))
    assert outcome.difference_micros == pytest.approx(hours * 720_000, abs=2)
    assert bool(outcome.life_note) == bool(hours)
    assert not outcome.warnings or "short" in factors


def test_only_what_another_job_keeps_alive_becomes_idle(reader):
    alone, beside = (run(reader.with_policy(idle="owner"), *scaled({name: 0.5})) for name in ("first", "short"))
    assert (gains(alone), alone.idle_note) == ({"Data": -0.72}, None)
    assert "lowers the AWS bill by $0.72" in alone.life_note
    assert gains(beside) == {"Finance": -0.54, "Platform": 0.54}
    assert beside.moved_to_idle_micros == 540_000


def test_a_member_gets_the_same_charge_beside_another_teams_job(reader):
    whole, own = (run(each, *scaled({"long": 0.5})) for each in (reader, reader.for_teams(["Data"])))
    assert gains(own) == {"Data": by_team(whole.teams, "difference_micros")["Data"] / 1e6}


@pytest.mark.parametrize(("first", "nodes"), [(0.5, 4), (0, 1), (2, 1), (1, 1)])
def test_a_change_to_the_cluster_stacks_with_its_changed_life(reader, first, nodes):
    """Only the first step fills both nodes, so only its time follows the size."""
    outcome = run(reader, *scaled({"first": first}), ClusterChange(clusters=("j-A",), setup=Setup(nodes=nodes)))
    micros = (0.75 + 2 * first * times(nodes / 2, 3.75)[0] + 1) * (nodes + 1) * 240_000
    assert outcome.clusters.rows[0]["scenario_micros"] == pytest.approx(micros, abs=5)
    assert outcome.difference_micros == pytest.approx(micros - 3.75 * 720_000, abs=5)
