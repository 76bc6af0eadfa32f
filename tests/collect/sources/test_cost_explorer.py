import json

import pytest

from tests.collect.account import CLUSTER_TAG, at
from tests.collect.fake_aws import Refusal

GLUE, EMR = "AWS Glue", "Amazon Elastic MapReduce"
EC2, EBS = "Amazon Elastic Compute Cloud - Compute", "EC2 - Other"
ETL = "USE1-ETL-DPU-Hour"
ASKED = "ce.get_cost_and_usage"


@pytest.mark.parametrize("active", [{"team", CLUSTER_TAG}, {"cost-center"}])
def test_the_bill_replaces_estimates_whichever_tags_are_active(account, aws, collect, costs, sparkcost, active):
    account.active_tags, account.page_size = active, 1
    account.add_job("load", "Data")
    account.add_run("load", at(2))
    account.add_cluster("j-ONE", at(2), at(2, 5), tags={"cost-center": "Risk"})
    of_cluster = {CLUSTER_TAG: "j-ONE", "cost-center": "Risk"}
    account.add_cost(2, GLUE, ETL, "4.00", 10, {"team": "Data"})
    account.add_cost(2, GLUE, ETL, "-1.00", RECORD_TYPE="Credit", REGION="NoRegion")
    account.add_cost(2, GLUE, ETL, "70.00", 175, REGION="eu-west-1")
    account.add_cost(2, GLUE, ETL, "80.00", 200, LINKED_ACCOUNT="999988887777")
    account.add_cost(2, EMR, "BoxUsage:m5.xlarge", "0.40", 10, of_cluster)
    account.add_cost(2, EC2, "BoxUsage:m5.xlarge", "1.50", 10, of_cluster)
    account.add_cost(2, EBS, "EBS:VolumeUsage.gp3", "0.10", 1, of_cluster)
    account.add_cost(2, EC2, "BoxUsage:t3.large", "500.00", 10, {"cost-center": "Web"})
    account.add_cost(9, EC2, "BoxUsage:t3.large", "600.00", 10, {"cost-center": "Risk"})

    said = collect("glue,emr,cost-explorer")

    assert costs("team,basis") == {"Data billed": 4.0, "Risk billed": 2.0}
    assert f"requests: {aws.calls[ASKED]}, which cost ${aws.calls[ASKED] / 100:.2f}" in said
    rows = json.loads(sparkcost("reconcile", "--format", "json").stdout)
    assert sum(float(row["excluded_usd"]) for row in rows) == -1


def test_estimated_days_are_fetched_again_and_only_changes_stored(account, aws, collect, costs, stored):
    account.estimated_from = at(20).date()
    final, estimated, _ = (account.add_cost(day, GLUE, ETL, "1.00") for day in (200, 20, 19))
    collect("cost-explorer")

    final["usd"], estimated["usd"] = "9.00", "3.00"
    collect("cost-explorer")
    assert (costs("service"), aws.calls[ASKED]) == ({"glue": 5.0}, 4)
    assert stored("SELECT count(*) FROM store.bill_lines WHERE first_day > current_date - 20") == [(1,)]

    account.estimated_from, estimated["usd"] = at(0).date(), "2.00"
    collect("cost-explorer")
    assert costs("service") == {"glue": 4.0}

    assert "asked lately" in collect("cost-explorer")
    assert not aws.calls[ASKED]
    collect("cost-explorer", "--again")
    assert costs("service") == {"glue": 12.0}


def test_the_cap_stops_between_whole_periods_and_the_next_collection_goes_on(account, aws, collect, costs, configure):
    configure("[collect.cost_explorer]\nmax_requests = 9")
    account.add_cost(2, GLUE, ETL, "1.00")
    account.add_cost(100, GLUE, ETL, "20.00")
    account.add_cost(340, GLUE, ETL, "300.00")

    assert "cap of 9 requests" in collect("cost-explorer", exit_code=1)
    assert (costs("service"), aws.calls[ASKED]) == ({"glue": 21.0}, 9)

    collect("cost-explorer")
    assert costs("service") == {"glue": 321.0}


def test_the_bill_lands_when_credits_cannot_be_asked_for(account, aws, collect, costs):
    def refuse_credits(name, asked):
        if {"Type": "DIMENSION", "Key": "RECORD_TYPE"} in asked.get("GroupBy", ()):
            raise Refusal("ValidationException")

    aws.before = refuse_credits
    account.add_cost(390, GLUE, ETL, "1.00")

    said = collect("cost-explorer", "--since", at(500).date(), exit_code=1)

    assert "credits, refunds and tax" in said and "keeps no days before" in said
    assert costs("service") == {"glue": 1.0}


def test_instances_are_found_once_whenever_clusters_and_tags_become_known(account, collect, costs):
    account.active_tags = {"cost-center"}
    account.add_cluster("j-ONE", at(9), at(9, 5), tags={"cost-center": "Risk"})
    of_cluster = {CLUSTER_TAG: "j-ONE", "cost-center": "Risk"}
    account.add_cost(9, EMR, "BoxUsage:m5.xlarge", "0.40", 10, of_cluster)
    account.add_cost(9, EC2, "BoxUsage:m5.xlarge", "1.50", 10, of_cluster)
    account.add_cost(9, GLUE, ETL, "4.00", 10, {"team": "Data"})
    collect("cost-explorer")

    collect("emr,cost-explorer")
    assert costs("service") == {"emr": 1.9, "glue": 4.0}

    account.active_tags |= {CLUSTER_TAG, "team"}
    collect("cost-explorer", "--again")
    assert costs("service") == {"emr": 1.9, "glue": 4.0}


@pytest.mark.parametrize("estimated_days", [0, 30])
def test_what_leaves_the_bill_leaves_the_ledger(account, collect, costs, sparkcost, estimated_days):
    """A whole day, one product of a day, every cluster of a day, every tag of a day, and a credit."""
    account.estimated_from = at(estimated_days).date()
    account.add_job("load", "Data")
    account.add_run("load", at(1))
    of_cluster = {CLUSTER_TAG: "j-ONE"}
    account.add_cost(2, GLUE, ETL, "1.00")
    account.add_cost(2, EC2, "BoxUsage:m5.xlarge", "20.00", 10, of_cluster)
    account.add_cost(2, EMR, "USE1-EMR-SERVERLESS-vCPUHours", "300.00")
    staying = list(account.costs)
    account.add_cost(1, GLUE, ETL, "4.00", 10, {"team": "Data"})
    account.add_cost(2, GLUE, ETL, "0.05", tags={"team": "Data"})
    account.add_cost(2, EBS, "EBS:VolumeUsage.gp3", "0.10", 1, of_cluster)
    account.add_cost(2, EMR, "BoxUsage:m5.xlarge", "0.40", 10, of_cluster)
    account.add_cost(2, GLUE, ETL, "-7.00", RECORD_TYPE="Credit", REGION="NoRegion")
    everything = list(account.costs)

    for account.costs, total, excluded in ((everything, 325.55, -7), (staying, 321, 0), (everything, 325.55, -7)):
        collect("glue,cost-explorer")
        assert costs("basis") == {"billed": total}
        rows = json.loads(sparkcost("reconcile", "--format", "json").stdout)
        assert sum(float(row["excluded_usd"] or 0) for row in rows) == excluded


def test_what_leaves_a_stand_in_tag_leaves_the_ledger_and_is_stored_once(account, collect, costs):
    account.active_tags = {"cost-center"}
    for name, usd in (("Risk", "1.50"), ("Sales", "2.00")):
        account.add_cluster(f"j-{name}", at(2), at(2, 5), tags={"cost-center": name})
        account.add_cost(2, EC2, "BoxUsage:m5.xlarge", usd, 10, {"cost-center": name})
    collect("emr,cost-explorer")

    account.costs.pop()
    collect("cost-explorer")

    assert costs("team") == {"Risk": 1.5}
    assert "Nothing new" in collect("cost-explorer")


def test_a_day_is_not_zeroed_when_another_tag_takes_over(account, collect, costs):
    account.add_cluster("j-ONE", at(2), at(2, 5), tags={"cost-center": "Risk"})
    account.add_cost(2, EC2, "BoxUsage:m5.xlarge", "1.50", 10, {CLUSTER_TAG: "j-ONE", "cost-center": "Risk"})
    collect("emr,cost-explorer")

    account.active_tags = {"cost-center"}
    collect("cost-explorer")

    assert costs("team") == {"Risk": 1.5}


def test_a_day_that_is_restated_within_two_weeks_is_seen_at_no_extra_cost(account, aws, collect, costs):
    final = account.add_cost(14, GLUE, ETL, "1.00")
    collect("cost-explorer")

    final["usd"] = "2.00"
    collect("cost-explorer")

    assert (costs("service"), aws.calls[ASKED]) == ({"glue": 2.0}, 4)


@pytest.mark.parametrize("first_every_hours", [12, 700])
def test_an_estimated_day_is_refreshed_in_the_end(account, collect, costs, clock, configure, first_every_hours):
    account.estimated_from = at(40).date()
    line = account.add_cost(35, GLUE, ETL, "1.00")
    configure(f"[collect.cost_explorer]\nevery_hours = {first_every_hours}")
    clock(at(1))
    for _ in range(3):
        collect("cost-explorer")
    line["usd"] = "2.00"
    assert "asked lately" in collect("cost-explorer")

    configure("")
    clock(at(1, 12))
    collect("cost-explorer")

    assert costs("service") == {"glue": 2.0}


def test_credits_that_were_turned_down_are_made_up_for(account, aws, collect, sparkcost):
    def refuse_credits(name, asked):
        if {"Type": "DIMENSION", "Key": "RECORD_TYPE"} in asked.get("GroupBy", ()):
            raise Refusal("ValidationException")

    account.add_cost(200, GLUE, ETL, "-1.00", RECORD_TYPE="Credit", REGION="NoRegion")
    aws.before = refuse_credits
    collect("cost-explorer", exit_code=1)

    aws.refuse("nothing", "")
    collect("cost-explorer")

    rows = json.loads(sparkcost("reconcile", "--format", "json").stdout)
    assert ([row["excluded_usd"] for row in rows], aws.calls[ASKED]) == (["-1.000000"], 4)


def test_an_old_cluster_that_is_collected_late_still_gets_its_instances(account, aws, collect, costs):
    account.active_tags = {"cost-center"}
    for name, day in (("Risk", 50), ("Sales", 55)):
        account.add_cluster(f"j-{name}", at(day), at(day, 5), tags={"cost-center": name})
        account.add_cost(day, EC2, "BoxUsage:m5.xlarge", "1.50", 10, {"cost-center": name})
    aws.refuse("emr.list_instances", "AccessDeniedException", times=1)
    collect("emr,cost-explorer", exit_code=1)

    collect("emr,cost-explorer")

    assert costs("team,basis") == {"Risk billed": 1.5, "Sales billed": 1.5}
    collect("emr,cost-explorer")
    assert aws.calls[ASKED] == 4


@pytest.mark.parametrize("kept_days", [0, 1, 100])
def test_a_history_that_cost_explorer_has_lost_stays(account, collect, costs, sparkcost, kept_days):
    """An account that joins or leaves an organization can no longer see its earlier days."""
    for day in (1, 2, 3, 4, 100, 101, 340):
        account.add_cost(day, GLUE, ETL, "1.00")
    account.add_cost(101, GLUE, ETL, "-0.50", RECORD_TYPE="Credit", REGION="NoRegion")
    collect("cost-explorer")

    account.costs = [line for line in account.costs if line["day"] >= at(kept_days).date()]
    said = collect("cost-explorer", "--again")

    assert costs("basis") == {"billed": 7.0}
    rows = json.loads(sparkcost("reconcile", "--format", "json").stdout)
    assert sum(float(row["excluded_usd"] or 0) for row in rows) == -0.5
    assert "The stored bill stays" in said


def test_days_that_a_reply_has_not_reached_stay(account, collect, costs):
    for day in range(1, 6):
        account.add_cost(day, GLUE, ETL, "1.00")
    collect("cost-explorer")

    del account.costs[:3]
    collect("cost-explorer")

    assert costs("basis") == {"billed": 5.0}


def test_instances_are_not_zeroed_when_they_only_lose_their_tag(account, collect, costs):
    account.add_cost(2, EMR, "BoxUsage:m5.xlarge", "0.40", 10, {CLUSTER_TAG: "j-ONE"})
    account.add_cost(2, EC2, "BoxUsage:m5.xlarge", "1.50", 10, {CLUSTER_TAG: "j-ONE"})
    collect("cost-explorer")

    account.active_tags = set()
    collect("cost-explorer")

    assert costs("service") == {"emr": 1.9}
