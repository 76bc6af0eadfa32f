import pytest

from cost_core.errors import InputError
from cost_core.sources.context import Context
from tests.sources.replies.examples import HOUR, REPLIES, T0, cluster, fleet, group, instance, parse, records, status


def test_a_described_cluster_states_its_own_place_whatever_the_context():
    found, tags, nodes = records(REPLIES["cluster"], context=Context(cluster="j-B", region="us-east-2"))
    assert (found.region, found.account, found.idle_timeout_seconds) == ("eu-west-1", "011122223333", 900)
    assert (tags.resource, tags.tags) == ("cluster/j-A", '{"cost-center":"batch"}')
    assert (nodes.cluster, nodes.role, nodes.market, nodes.instances, nodes.volume_gb) == ("j-A", "core", "spot", 2, 64)


def test_a_listed_cluster_leaves_its_tags_unknown():
    assert [record.table for record in records({"Clusters": [cluster(Tags=None)]})] == ["clusters"]


def test_a_cluster_that_failed_validation_had_no_instances():
    failed = status("TERMINATED_WITH_ERRORS", 0, 1, StateChangeReason={"Code": "VALIDATION_ERROR"})
    assert records(cluster(Status=failed, InstanceGroups=[group(RunningInstanceCount=0)]))[-1].instances == 0


@pytest.mark.parametrize(
    ("changes", "counts"),
    [
        ({}, [2]),
        ({"ProvisionedSpotCapacity": 0, "TargetSpotCapacity": 5}, [2]),
        ({"ProvisionedSpotCapacity": 0, "Status": status("TERMINATED", 0, 1)}, [None]),
        ({"InstanceTypeSpecifications": [{"InstanceType": "a"}, {"InstanceType": "b"}]}, [None, None]),
    ],
)
def test_a_fleets_units_give_a_count_only_where_they_can(changes, counts):
    assert [nodes.instances for nodes in records(fleet(**changes))] == counts


def test_an_instance_needs_a_cluster_or_a_group():
    [found] = records(instance(), context=Context())
    assert (found.cluster, found.group_id) == (None, "ig-1")
    for reply in (instance(InstanceGroupId=""), REPLIES["steps"]):
        with pytest.raises(InputError, match="--cluster"):
            records(reply, context=Context())


def test_an_instance_that_never_started_or_has_ended_stops_costing():
    waiting = instance(Ec2InstanceId=None, Status=status("AWAITING_FULFILLMENT"))
    [ended], batch = parse({"Instances": [waiting, instance(Status=status("TERMINATED", 1))]})
    assert (ended.ended_ms, batch.skipped.total()) == (T0 + HOUR, 1)


def test_steps_and_spot_prices():
    step, price = records(REPLIES["steps"], REPLIES["spot"])
    assert (step.cluster, step.status, step.application_ids) == ("j-A", "succeeded", "application_1_1,application_1_2")
    assert (price.zone, price.from_ms, price.usd) == ("eu-west-1a", T0, "0.0712")
    assert records(REPLIES["spot"]["SpotPriceHistory"][0] | {"ProductDescription": "Windows"}) == []
