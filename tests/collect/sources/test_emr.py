import pytest

from tests.collect.account import at

NODE_HOUR = 0.192 + 0.048  # an m5.xlarge and EMR's fee on it


@pytest.fixture(autouse=True)
def free_volumes(configure):
    configure('[pricing.rates]\n"ebs:gp2" = 0\n"ebs:gp3" = 0')


def test_groups_and_fleets_are_priced_and_ended_clusters_left_alone(account, aws, collect, costs, stored):
    account.page_size, account.empty_pages = 1, True
    account.add_cluster("j-GROUPS", at(3), at(3, 10)).add_step("COMPLETED", at(3, 1))
    account.add_cluster("j-FLEETS", at(2), at(2, 5), fleets=True)

    collect("emr")
    assert costs("cluster") == pytest.approx({"j-GROUPS": 20 * NODE_HOUR, "j-FLEETS": 10 * NODE_HOUR})
    assert stored("SELECT cluster, status FROM store.steps") == [("j-GROUPS", "succeeded")]

    collect("emr")
    assert set(aws.calls) == {"sts.get_caller_identity", "emr.list_clusters"}


def test_an_old_cluster_is_followed_as_it_grows_and_ends(account, collect, costs, stored, clock):
    old = account.add_cluster("j-OLD", at(10))
    old.add_step("RUNNING", at(10, 1))
    old.add_step("COMPLETED", at(10, 2))
    account.add_cluster("j-NEW", at(6), at(6, 1))
    account.page_size = 1
    for day in (5, 4):
        clock(at(day))
        collect("emr")
    assert costs("cluster")["j-OLD"] == pytest.approx(2 * 6 * 24 * NODE_HOUR)
    assert stored("SELECT count(*), max(idle_timeout_seconds) FROM store.clusters WHERE cluster = 'j-OLD'") == [
        (2, 3600)
    ]
    assert stored("SELECT count(*) FROM store.instances WHERE cluster = 'j-OLD'") == [(2,)]

    old.add_instance("CORE", at(4, 1), at(4, 8))
    clock(at(3))
    collect("emr")
    assert costs("cluster")["j-OLD"] == pytest.approx((2 * 7 * 24 + 7) * NODE_HOUR)

    old.steps[-1]["Status"]["State"] = "FAILED"
    old.end(at(2))
    clock(at(1))
    collect("emr")
    assert costs("cluster")["j-OLD"] == pytest.approx((2 * 8 * 24 + 7) * NODE_HOUR)
    assert stored("SELECT status FROM store.steps WHERE step_id = 's-0' ORDER BY observed_ms") == [
        ("running",),
        ("failed",),
    ]


def test_spot_prices_are_weighted_by_time_and_asked_for_until_they_come(account, aws, collect, costs):
    account.add_cluster("j-SPOT", at(2), at(2, 4), market="SPOT")
    account.add_spot_price(at(9), "0.05")
    account.add_spot_price(at(2, 3), "0.09")
    aws.refuse("ec2.*", "UnauthorizedOperation", times=1)

    assert "Allow ec2:DescribeSpotPriceHistory" in collect("emr", exit_code=1)
    collect("emr")
    assert costs("cluster") == pytest.approx({"j-SPOT": 2 * (3 * 0.05 + 0.09 + 4 * 0.048)})
    collect("emr")
    assert not aws.calls["ec2.describe_spot_price_history"]


def test_a_cluster_whose_instances_were_denied_is_asked_for_again(account, aws, collect, costs):
    account.add_cluster("j-EARLY", at(9), at(9, 1))
    account.add_cluster("j-LATE", at(2), at(2, 1))
    aws.refuse("emr.list_instances", "AccessDeniedException")
    assert "Allow elasticmapreduce:ListInstances" in collect("emr", exit_code=1)

    aws.refuse("nothing", "")
    collect("emr")
    assert costs("service") == pytest.approx({"emr": 4 * NODE_HOUR})


def test_a_cluster_that_emr_forgot_is_given_up(account, aws, collect):
    account.add_cluster("j-GONE", at(1))
    collect("emr")
    account.clusters.clear()

    assert "EMR has forgotten j-GONE" in collect("emr")
    collect("emr")
    assert not aws.calls["emr.describe_cluster"]


def test_steps_that_were_throttled_are_asked_for_again(account, aws, collect, costs, stored, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    account.add_cluster("j-ONE", at(2), at(2, 1)).add_step("COMPLETED", at(2))
    aws.refuse("emr.list_steps", "ThrottlingException", times=1)
    collect("emr", exit_code=1)

    collect("emr")
    assert stored("SELECT step_id FROM store.steps") == [("s-0",)]
    assert costs("service") == pytest.approx({"emr": 2 * NODE_HOUR})
    collect("emr")
    assert not aws.calls["emr.describe_cluster"]


def test_steps_that_were_denied_are_read_once_they_are_allowed(account, aws, collect, stored):
    for day in range(2, 10):
        account.add_cluster(f"j-{day}", at(day), at(day, 1)).add_step("COMPLETED", at(day))
    aws.refuse("emr.list_steps", "AccessDeniedException")
    collect("emr", exit_code=1)
    assert "Allow elasticmapreduce:ListSteps" in collect("emr", exit_code=1)
    assert (aws.calls["emr.list_steps"], aws.calls["emr.describe_cluster"]) == (1, 0)

    aws.refuse("nothing", "")
    del account.clusters["j-9"]
    collect("emr")

    assert stored("SELECT count(*) FROM store.steps") == [(7,)]
    collect("emr")
    assert not aws.calls["emr.list_steps"]


def test_instances_that_emr_no_longer_lists_are_warned_of_once(account, collect, clock):
    account.add_cluster("j-OLD", at(45))
    account.add_cluster("j-NEW", at(25))
    clock(at(1))

    said = collect("emr")

    assert "so the estimate for cluster j-OLD may be low" in said and "for cluster j-NEW" not in said
    assert "may be low" not in collect("emr")
