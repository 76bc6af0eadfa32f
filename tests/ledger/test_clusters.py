"""EMR on EC2: estimates, bills that find their cluster, and the split among applications."""

import pytest

from cost_core.ledger.reader import open_reader
from cost_core.records import Cluster, NodeGroup, SpotPrice, YarnCapacity
from tests.facts import (
    at,
    batch,
    cluster,
    costs,
    cur_line,
    day,
    glue_run,
    land,
    line,
    tag_line,
    window,
    yarn_app,
)

BATCH = {"cost-center": "batch"}


def test_each_instance_pays_at_least_a_minute(home):
    land(home, cluster(hours=10 / 3600))
    assert costs(home, "cluster") == {"j-A": 0.012}


def test_spot_is_weighted_by_time_where_prices_are_known_and_assumed_otherwise(home):
    land(home, cluster(core=1, market="spot", zone="us-east-1a"), yarn_app("a"))
    assert costs(home, "cluster") == {"j-A": 3.648}  # 10 h x (0.24 + 0.4 x 0.192 + 0.048)
    assert "Spot taken as 60%" in open_reader(home).rows("SELECT assumed FROM ledger")[0]["assumed"]
    prices = [(-5, "0.05"), (8, "0.10"), (30, "9")]
    land(home, [SpotPrice(zone="us-east-1a", instance_type="m5.xlarge", from_ms=at(h), usd=usd) for h, usd in prices])
    assert costs(home, "cluster") == {"j-A": 3.48}
    assert open_reader(home).rows("SELECT assumed FROM ledger") == [{"assumed": None}]


def test_groups_stand_in_for_instances_that_were_never_listed(home):
    group = {"cluster": "j-A", "instance_type": "m5.xlarge", "volume_gb": 0, "observed_ms": at(10)}
    land(home, cluster(core=None))
    assert costs(home, "cluster", "cost,unknown") == {"j-A": (None, 1)}
    land(
        home,
        NodeGroup(group_id="p", role="primary", instances=1, **group),
        NodeGroup(group_id="c", role="core", instances=4, **group),
    )
    assert costs(home, "cluster", "cost,unknown") == {"j-A": (12, 0)}


def test_a_cluster_that_never_started_costs_nothing(home):
    times = {"created_ms": at(0), "ended_ms": at(0.1), "observed_ms": at(0.1)}
    land(home, Cluster(cluster="j-A", state="TERMINATED_WITH_ERRORS", auto_terminate=True, **times))
    assert costs(home) == {}


def test_a_running_cluster_counts_to_when_it_was_last_seen(home):
    land(home, cluster(hours=1, ended=False))
    assert costs(home, "cluster") == {"j-A": 0.72}
    land(home, yarn_app("a", start=29), window(29, 30))
    assert costs(home, "day") == {day(0): 17.28, day(1): 4.32}


def test_an_empty_day_is_idle_only_where_yarn_was_seen(home):
    land(home, cluster(hours=48, tags={"team": "Platform"}), window(0, 24))
    assert costs(home, "day,team", "idle,unmatched") == {
        (day(0), "Platform"): (17.28, 0),
        (day(1), "Platform"): (0, 17.28),
    }


def test_missed_time_is_unmatched_until_a_snapshot_fills_it(home):
    land(home, cluster(), yarn_app("a", hours=5), window(0, 5), window(5, 10, missed=True))
    assert costs(home, "cluster", "used,idle,unmatched") == {"j-A": (1.8, 1.8, 3.6)}
    land(home, window(4, 11))
    assert costs(home, "cluster", "used,idle,unmatched") == {"j-A": (1.8, 5.4, 0)}


def test_yarns_own_capacity_beats_the_default(home):
    land(home, cluster(), yarn_app("a", hours=5), YarnCapacity(cluster="j-A", observed_ms=at(2), memory_mb=12288))
    assert costs(home, "job", "used,idle") == {"a": (3.6, 3.6)}


def test_idle_is_never_negative(home):
    land(home, cluster(), yarn_app("a", hours=9, nodes=50))
    assert costs(home, "job", "used,idle") == {"a": (7.2, 0)}


def test_polls_place_usage_on_its_day(home):
    long = {"run_id": "x", "start": 12, "hours": 24}
    bill = [cur_line(100, "ec2", on=n, resource="cluster/j-A") for n in (0, 1)]
    land(
        home,
        bill,
        yarn_app("a", **long, memory_mb_seconds=400),
        [yarn_app("b", start=h, memory_mb_seconds=100) for h in (1, 40)],
    )
    assert costs(home, "day,job")[day(0), "a"] == 66.666667
    land(home, yarn_app("a", **long, memory_mb_seconds=100, status="running", ended_ms=None, observed_ms=at(24)))
    assert costs(home, "day,job") == {(day(0), "a"): 50, (day(0), "b"): 50, (day(1), "a"): 75, (day(1), "b"): 25}
    assert costs(home, "job", "runs") == {"a": 1, "b": 2}


def test_vcores_weigh_where_memory_is_missing_and_no_figure_is_unknown(home):
    apps = [
        yarn_app(name, memory_mb_seconds=None, vcore_seconds=vcores)
        for name, vcores in (("a", 3), ("b", 1), ("c", None))
    ]
    land(home, apps, cur_line(8, "ec2", resource="cluster/j-A"))
    assert costs(home, "job", "cost,unknown") == {"a": (6, 0), "b": (2, 0), "c": (None, 1)}


def test_an_auto_terminating_cluster_is_one_run_until_yarn_data_comes(home):
    land(home, cluster(start=20, auto_terminate=True, tags={"team": "ml"}))
    assert costs(home, "job,team,kind", "runs,used") == {("name-j-A", "ml", "cluster"): (1, 7.2)}
    land(home, yarn_app("a", start=20, hours=10, nodes=2))
    assert costs(home, "job", "runs,used") == {"a": (1, 7.2)}


def test_a_run_on_its_own_cluster_pays_for_one_more_instance(home):
    own = {"service": "emr", "kind": "cluster", "glue_version": None}
    land(home, glue_run("a", workers=4, worker_type="m5.xlarge", **own), glue_run("b", worker_type="x9.huge", **own))
    assert costs(home, "job", "cost,unknown") == {"a": (1.2, 0), "b": (None, 1)}


def test_any_line_for_a_cluster_replaces_its_estimate_with_a_warning(home):
    landed = land(home, cluster(), yarn_app("a"), cur_line(1.5, "emr", service="emr", resource="cluster/j-A"))
    assert costs(home, "basis") == {"billed": 1.5}
    assert any("no EC2" in warning for warning in landed.warnings)


def test_a_line_for_all_of_emr_replaces_only_the_fee(home):
    land(home, cluster(), yarn_app("a"), line(5, "emr"))
    assert costs(home, "job,basis", "runs,cost") == {
        ("a", "estimated"): (1, 5.76),
        ("a", "billed"): (0, 1.44),
        ("(not itemised)", "billed"): (0, 3.56),
    }


def test_clusters_alive_with_a_tag_split_its_line_by_estimate(home):
    clusters = [
        cluster("j-A", core=2, tags=BATCH),
        cluster("j-B", core=0, tags=BATCH),
        cluster("j-C", start=-48, tags=BATCH),
    ]
    landed = land(
        home, *clusters, tag_line(80, "cost-center", "batch", "ec2"), tag_line(20, "cost-center", "batch", "emr")
    )
    assert costs(home, "cluster") == {"j-A": 75, "j-B": 25, "j-C": 7.2}
    assert any("may share the tag" in warning for warning in landed.warnings)


def test_a_tags_line_is_not_added_to_what_a_finer_bill_names(home):
    by_id = batch(tag_line(30, "job-flow", "", "ec2", resource="cluster/j-A"))
    land(
        home,
        cluster("j-A", tags=BATCH),
        cluster("j-B", tags=BATCH),
        by_id,
        tag_line(100, "cost-center", "batch", "ec2"),
    )
    assert costs(home, "cluster") == {"j-A": 30, "j-B": 70}


def test_an_export_finds_clusters_by_other_tags_only_when_it_names_none(home):
    tags = BATCH | {"team": "Web"}
    web = [cur_line(50, "ec2", tags={"team": "Web"}), cur_line(20, "ec2", tags={"team": "Web", "name": "shop"})]
    land(home, cluster(hours=48, tags=tags), web, cur_line(9, "ec2", tags=tags | {"name": "n"}))
    assert costs(home, "basis")["billed"] == 9
    land(home, web)
    assert costs(home, "basis")["billed"] == 50
    next_day = cur_line(50, "ec2", on=1, tags=tags)
    land(home, web, next_day, cur_line(7, "ec2", resource="cluster/j-A"), cur_line(3, "ebs", tags=BATCH))
    assert costs(home, "basis")["billed"] == 7


def test_a_months_line_for_a_tag_lands_on_the_days_that_its_cluster_lived(home):
    land(home, cluster(hours=48, core=None, tags=BATCH), tag_line(90, "cost-center", "batch", "ec2", on=-13, to=16))
    assert costs(home, "day") == {day(0): 45, day(1): 45}


def test_a_bill_alone_names_the_clusters_owner(home):
    land(home, cur_line(9, "ec2", resource="cluster/j-A", tags={"team": "ml"}))
    assert costs(home, "team,cluster", "unmatched") == {("ml", "j-A"): 9}


def test_a_months_line_does_not_bunch_on_the_days_that_were_seen(home):
    month = [cur_line(3000, "ec2", on=-13, to=16, resource=f"cluster/{name}") for name in ("j-A", "j-B")]
    land(home, yarn_app("a"), cluster("j-B", start=-13 * 24, hours=1, ended=False), month)
    assert set(costs(home, "day,cluster").values()) == {100}


def test_two_views_of_a_clusters_money_are_never_added(home):
    clusters = [cluster("j-A", tags=BATCH | {"app": "x"}), cluster("j-B", tags=BATCH)]
    by_centre = batch(tag_line(40, "cost-center", "batch", "ec2"), tag_line(8, "cost-center", "batch", "emr"))
    table = batch(tag_line(4, "cost-center", "batch", "emr", resource="cluster/j-A"))
    land(home, *clusters, by_centre, batch(tag_line(10, "app", "x", "ec2")), table)
    assert costs(home, "service") == {"emr": 48}


def test_only_an_export_overrules_a_collected_owner(home):
    land(home, cluster(tags=BATCH | {"team": "New"}), tag_line(5, "cost-center", "batch", "ec2"))
    assert costs(home) == {"New": 5}
    land(home, cur_line(6, "ec2", resource="cluster/j-A", tags={"env": "prod"}))
    assert costs(home) == {"New": 6}
    land(home, cur_line(7, "ec2", resource="cluster/j-A", tags={"cost-center": "Old"}))
    assert costs(home) == {"Old": 7}


def test_a_run_on_its_own_cluster_meets_a_bill_by_its_tag(home):
    run = glue_run("a", service="emr", kind="cluster", workers=3, worker_type="m5.xlarge", tags={"team": "A"})
    land(home, run, tag_line(0.2, "team", "A", "emr"), tag_line(0.8, "team", "A", "ec2"))
    assert costs(home, "job,basis", "used") == {("a", "billed"): 1}


def test_a_bill_for_a_running_clusters_last_day_pays_for_all_of_it(home):
    land(
        home,
        cluster(hours=6, ended=False),
        yarn_app("a", hours=5, nodes=2),
        cur_line(24, "ec2", resource="cluster/j-A"),
    )
    assert costs(home, "job", "used,idle") == {"a": (5, 19)}


@pytest.mark.parametrize(("weight", "charged", "unknown"), [("memory", "a", "b"), ("vcore", "b", "a")])
def test_applications_that_each_have_only_one_weight(home, weight, charged, unknown):
    apps = yarn_app("a", vcore_seconds=None), yarn_app("b", memory_mb_seconds=None)
    land(home, cluster(hours=10), window(0, 10), *apps)
    rows = open_reader(home).with_policy(weight=weight).slice(("job",)).rows
    assert [(row["job"], row["cost_micros"], row["unknown"]) for row in rows] == [
        (charged, 7_200_000, 0),
        (unknown, None, 1),
    ]
