"""Each cluster has a primary and m5.xlarge workers at $0.24 an hour: $0.192 for EC2 and $0.048 for EMR."""

from types import SimpleNamespace

import pytest

from cost_core.errors import InputError
from cost_core.home import Home
from cost_core.insights.findings import fleets
from cost_core.ledger.reader import open_reader
from cost_core.whatif.cluster.history import history_of, list_clusters
from cost_core.whatif.cluster.replay import rank_types, replay_cluster
from cost_core.whatif.cluster.setup import Assumptions, Setup
from tests.facts import DAY, cluster, cur_line, day, land, window, yarn_app

INSTANT = Assumptions(start_minutes=0, scale_down_minutes=0, interruption_percent=0)


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("replay"))
    land(
        home,
        cluster("j-A", core=4, tags={"team": "Platform"}),
        yarn_app("first", 1, 1, nodes=4, tags={"team": "Data"}),
        yarn_app("second", 2, 1, nodes=1, tags={"team": "Finance"}),
        cluster("j-BILLED", core=4),
        yarn_app("billed", 1, 1, nodes=2, cluster="j-BILLED", tags={"team": "Data"}),
        cur_line(6.72, "ec2", resource="cluster/j-BILLED"),
        cur_line(2.40, "emr", resource="cluster/j-BILLED", service="emr"),
        cluster("j-BLIND", core=4),
        cluster("j-GAP", core=4),
        yarn_app("seen", 0, 1, cluster="j-GAP"),
        window(5, 10, "j-GAP", missed=True),
        cluster("j-FULL", core=4, hours=2, auto_terminate=True),
        yarn_app("full", 0, 2, nodes=4, cluster="j-FULL"),
        cluster("j-LONE", core=4, hours=2, auto_terminate=True),
        cluster("j-SPOT", start=20.123, hours=9.4567, core=3, market="spot"),
        yarn_app("night", 23, 2, nodes=2, cluster="j-SPOT"),
        cluster("j-WIDE", core=4),
        yarn_app("wide", 1, 1, cluster="j-WIDE", vcore_seconds=3600),
        cur_line(3, "ec2", on=1, resource="cluster/j-WIDE"),
        cluster("j-CRON", core=8, hours=24),
        [yarn_app(name, 2, 2, nodes=2, cluster="j-CRON") for name in "wxyz"],
        cluster("j-TIGHT", core=4, hours=2),
        yarn_app("tight", 0, 2, nodes=4, cluster="j-TIGHT"),
        cluster("j-DARK", core=4),
        yarn_app("dusk", 0, 2, nodes=4, cluster="j-DARK"),
        window(2, 7, "j-DARK", missed=True),
        cur_line(5, "ec2", resource="cluster/j-BARE"),
    )
    return open_reader(home)


def replay(reader, name, assumed=INSTANT, **setup):
    return replay_cluster(reader, name, DAY, day(1), Setup(**setup), assumed)


def usd(result):
    return pytest.approx(result.scenario_micros / 1e6, abs=1e-5)


def test_no_change_is_the_ledger(reader):
    ledger = {row["cluster"]: row["cost_micros"] for row in reader.slice(["cluster"]).rows}
    for name in ledger.keys() - {"j-BARE"}:
        result = replay(reader, name, Assumptions(spot_discount_percent=10, relative_speed=3, cpu_need_percent=50))
        assert {result.baseline_micros, result.scenario_micros, result.low_micros, result.high_micros} == {ledger[name]}
        assert not result.delayed and not result.misfits


def test_naming_todays_setup_changes_nothing(reader):
    assert replay(reader, "j-SPOT", instance_type="m5.xlarge", nodes=3, spot_percent=100).difference_micros == 0


def test_fewer_nodes_cost_less_and_queue(reader):
    result = replay(reader, "j-A", nodes=2)
    assert usd(result) == 3 * 10 * 0.24
    assert (result.baseline_utilisation, result.utilisation) == (0.125, 0.25)
    assert result.longest_wait_seconds == 3600  # two node-hours wait for two nodes
    assert [(row["job"], row["needs_gb"]) for row in result.misfit_jobs.rows] == [("first", 48)]


@pytest.mark.parametrize(("nodes", "late_hours"), [(8, 0), (4, 2), (2, 6), (1, 14)])
def test_applications_that_start_together_are_late_by_the_time_that_their_work_takes(reader, nodes, late_hours):
    result = replay(reader, "j-CRON", nodes=nodes)  # 16 node-hours, which took 2 hours
    assert result.delayed == (4 if late_hours else 0)
    assert {result.mean_wait_seconds, result.p95_wait_seconds, result.longest_wait_seconds} == {late_hours * 3600}


def test_a_ceiling_on_scaling_adds_its_queue_to_the_time_to_start(reader):
    assert replay(reader, "j-CRON", Assumptions(start_minutes=10), min_nodes=1, max_nodes=4).mean_wait_seconds == 7800


def test_time_that_was_not_watched_is_no_part_of_a_wait(reader):
    assert replay(reader, "j-DARK", nodes=2).longest_wait_seconds == 7200


def test_advice_sees_the_same_waits(reader):
    history = history_of(reader, "j-CRON", DAY, day(1))
    month = SimpleNamespace(reader=reader)
    assert fleets.replay(month, [history], Setup(nodes=4)).wait_seconds == 7200
    # A quarter slower, on nodes that give YARN 11,712 MB in place of 12,288.
    on_graviton = fleets.replay(month, [history], Setup(graviton=True))
    assert on_graviton.wait_seconds == pytest.approx(7200 * (1.25 * 12288 / 11712 - 1), abs=0.1)


def test_managed_scaling_pays_for_what_is_needed(reader):
    assert usd(replay(reader, "j-A", min_nodes=1, max_nodes=4)) == (10 + 9 + 4) * 0.24
    slow = replay(reader, "j-A", Assumptions(start_minutes=10, scale_down_minutes=20), min_nodes=1, max_nodes=4)
    assert usd(slow) == (10 + 8.5 + 4 * 1.5) * 0.24
    assert (slow.delayed, slow.longest_wait_seconds) == (1, 600)
    assert slow.low_micros < slow.scenario_micros < slow.high_micros


def test_an_idle_time_out_stops_every_node(reader):
    result = replay(reader, "j-A", idle_minutes=30)
    assert result.scenario_micros / 1e6 == pytest.approx(5 * (0.5 + 2 + 0.5) * 0.24, abs=0.021)


def test_spot_leaves_the_fee_and_the_primary(reader):
    result = replay(reader, "j-A", Assumptions(spot_discount_percent=50), spot_percent=50)
    assert usd(result) == 12 - 20 * 0.096
    assert result.low_micros < result.scenario_micros < result.high_micros


def test_a_bills_discount_carries_over_but_not_onto_spot(reader):
    assert usd(replay(reader, "j-BILLED", nodes=2)) == 9.12 * 3 / 5
    on_spot = replay(reader, "j-BILLED", Assumptions(spot_discount_percent=50), spot_percent=100)
    assert usd(on_spot) == 2.40 + 6.72 / 5 + 40 * 0.096
    assert on_spot.basis == "billed"


def test_time_that_was_not_watched_saves_nothing(reader):
    blind = replay(reader, "j-BLIND", min_nodes=1, max_nodes=8, idle_minutes=5)
    assert (blind.difference_micros, blind.utilisation, blind.delayed) == (0, None, None)
    assert "100%" in blind.warnings[0]
    assert usd(replay(reader, "j-GAP", min_nodes=1, max_nodes=4)) == (10 + 5 + 20) * 0.24


def test_overtime_is_paid_for_and_adds_no_nodes(reader):
    result = replay(reader, "j-TIGHT", nodes=1)
    assert (usd(result), result.nodes, result.longest_wait_seconds) == (2 * 8 * 0.24, 1, 6 * 3600)


def test_a_faster_type_ends_a_transient_cluster_sooner(reader):
    usual, fast = (replay(reader, "j-FULL", Assumptions(relative_speed=s), instance_type="m5.2xlarge") for s in (1, 2))
    assert fast.scenario_micros == pytest.approx(usual.scenario_micros / 2, abs=1)


def test_another_type_keeps_both_memory_and_cores(reader):
    assert replay(reader, "j-A", instance_type="m5.2xlarge").nodes == 2
    assert replay(reader, "j-A", instance_type="r5.xlarge").nodes == 4
    assert replay(reader, "j-A", Assumptions(cpu_need_percent=50), instance_type="r5.xlarge").nodes == 2


def test_graviton_swaps_node_for_node(reader):
    result = replay(reader, "j-A", graviton=True)
    hourly = sum(reader.book.rate(None, f"{meter}:m6g.xlarge").usd for meter in ("ec2", "emr"))
    assert usd(result) == 50 * float(hourly)
    assert result.misfits == 0


def test_the_ranking_agrees_with_a_replay_and_puts_misfits_last(reader):
    rows = rank_types(reader, "j-WIDE", DAY, day(1), Setup(), INSTANT).rows
    by_type = {row["instance_type"]: row for row in rows}
    assert by_type["m5.xlarge"]["difference_micros"] == 0
    assert by_type["c5.xlarge"]["misfits"] == 1
    assert rows[0]["misfits"] == 0 < rows[-1]["misfits"]
    assert (
        rows[0]["scenario_micros"] == replay(reader, "j-WIDE", instance_type=rows[0]["instance_type"]).scenario_micros
    )


def test_the_ranking_keeps_the_capacity_of_a_node_count(reader):
    rows = rank_types(reader, "j-A", DAY, day(1), Setup(nodes=8), INSTANT).rows
    assert {row["instance_type"]: row["nodes"] for row in rows}["m5.4xlarge"] == 2


def test_a_member_replays_only_clusters_that_no_other_team_ran_on(reader):
    member = reader.for_teams(["Data"])
    assert {row["cluster"] for row in list_clusters(member, DAY, day(1)).rows} == {"j-A", "j-BILLED"}
    assert replay(member, "j-BILLED", nodes=2) == replay(reader, "j-BILLED", nodes=2)
    with pytest.raises(InputError, match="Other teams ran on it"):
        replay(member, "j-A")
    with pytest.raises(InputError, match="No EMR cluster"):
        replay(member, "j-GAP")


def test_a_billed_day_with_no_known_nodes_stays(reader):
    result = replay(reader, "j-WIDE", nodes=1)
    assert usd(result) == 3 + 2 * 10 * 0.24
    assert result.warnings[0].startswith("$3.00 is from days")


def test_a_cluster_known_only_from_the_bill_is_refused(reader):
    with pytest.raises(InputError, match="nodes are not known"):
        replay(reader, "j-BARE")


@pytest.mark.parametrize(
    "setup",
    [
        {"nodes": 0},
        {"min_nodes": 2},
        {"min_nodes": 3, "max_nodes": 2},
        {"nodes": 2, "min_nodes": 1, "max_nodes": 2},
        {"spot_percent": float("nan")},
        {"instance_type": "m5.huge"},
    ],
)
def test_impossible_setups_are_refused(setup):
    with pytest.raises(InputError):
        Setup(**setup)
