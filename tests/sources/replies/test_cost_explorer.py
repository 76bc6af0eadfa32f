from datetime import date

import pytest

from cost_core.errors import InputError
from cost_core.records import Detail
from cost_core.sources.context import Context
from cost_core.tags import CLUSTER_TAG
from tests.sources.replies.examples import explorer, parse, records

EC2 = "Amazon Elastic Compute Cloud - Compute"


def result(reply):
    return reply["ResultsByTime"][0]


def test_by_service_keeps_glue_and_emr_and_counts_the_rest():
    reply = explorer(["SERVICE"], {"AWS Glue": "1.5", "Amazon Elastic MapReduce": "2", EC2: "9", "AWS Lambda": "4"})
    result(reply)["Estimated"] = True
    lines, batch = parse(reply)
    assert [(line.product, line.service, line.cost_micros) for line in lines] == [
        ("glue", "glue", 1_500_000),
        ("emr", None, 2_000_000),
    ]
    assert {(line.detail, line.provisional, line.resource, line.last_day) for line in lines} == {
        (Detail.BY_SERVICE, True, None, date(2026, 4, 14))
    }
    assert batch.skipped.total() == 2


def test_a_view_by_tag_is_complete_when_any_page_has_an_untagged_group():
    by = ["SERVICE", "CostCenter"]
    first = explorer(by, {f"{EC2}|CostCenter$a$b": "3"})
    [line] = records(first)
    assert (line.detail, line.complete, line.tag_key) == (Detail.BY_TAG, False, "cost-center")
    assert line.tags == '{"cost-center":"a$b"}'
    assert [line.complete for line in records(first, explorer(by, {f"{EC2}|CostCenter$": "99"}))] == [True]


def test_emrs_own_tag_names_the_cluster():
    [line] = records(explorer(["SERVICE", CLUSTER_TAG], {f"{EC2}|{CLUSTER_TAG}$j-B": "3"}))
    assert (line.product, line.resource, line.tags) == ("ec2", "cluster/j-B", "{}")
    [line] = records(explorer([CLUSTER_TAG], {f"{CLUSTER_TAG}$j-B": "3", f"{CLUSTER_TAG}$": "99"}))
    assert (line.product, line.resource, line.cost_micros) == ("cluster", "cluster/j-B", 3_000_000)


def test_a_view_that_was_filtered_to_one_cluster():
    [line] = records(explorer(["SERVICE"], {EC2: "3"}), context=Context(cluster="j-B", product="cluster"))
    assert (line.product, line.resource, line.detail, line.complete) == ("ec2", "cluster/j-B", Detail.BY_TAG, False)


@pytest.mark.parametrize(("by", "key"), [("USAGE_TYPE", "BoxUsage:m5.xlarge"), ("team", "team$ml"), ("REGION", "x")])
def test_an_unnamed_service_must_be_given(by, key):
    with pytest.raises(InputError, match="--service"):
        records(explorer([by], {key: "3"}))
    assert records(explorer([by], {key: "3"}), context=Context(product="emr"))[0].product == "emr"


def test_the_best_metric_and_the_quantity_of_a_meter():
    reply = explorer(["USAGE_TYPE", "LINKED_ACCOUNT"], {"USE1-ETL-DPU-Hour|011122223333": "9"}, metric="UnblendedCost")
    more = {"AmortizedCost": {"Amount": "4.4"}, "UsageQuantity": {"Amount": "10", "Unit": "DPU-Hour"}}
    result(reply)["Groups"][0]["Metrics"] |= more
    [line] = records(reply)
    assert (line.metric, line.cost_micros, line.meter, line.quantity) == ("amortized", 4_400_000, "etl", 10)
    assert line.account == "011122223333"


def test_hours_add_up_before_rounding_and_a_repeated_page_counts_once():
    hours = [explorer(["SERVICE"], {"AWS Glue": "0.0000004"}) for _ in range(5)]
    for hour, page in enumerate(hours):
        result(page)["TimePeriod"] = {"Start": f"2026-04-14T0{hour}:00:00Z", "End": f"2026-04-14T0{hour + 1}:00:00Z"}
    assert [line.cost_micros for line in records(*hours, *hours)] == [2]


def test_credits_are_marked_and_a_discount_counts_once():
    groups = {"AWS Glue|Usage": "9", "AWS Glue|Credit": "-2", "AWS Glue|Enterprise Discount Program Discount": "-1"}
    by = ["SERVICE", "RECORD_TYPE"]
    assert [line.charge for line in records(explorer(by, groups))] == ["usage", "credit"]
    assert [line.charge for line in records(explorer(by, groups, metric="UnblendedCost"))][-1] == "discount"


def test_without_group_definitions_the_keys_tell():
    reply = explorer(["team", "SERVICE"], {"team$ml|AWS Glue": "1", "team$|Tax": "2"})
    assert records(reply["ResultsByTime"]) == records(reply) != []


def test_what_would_give_a_wrong_total_is_refused():
    day, month, euros = (explorer(["SERVICE"], {"AWS Glue": "1"}) for _ in range(3))
    dearer = explorer(["SERVICE"], {"AWS Glue": "54.36"})
    result(month)["TimePeriod"] = {"Start": "2026-04-01", "End": "2026-05-01"}
    result(euros)["Groups"][0]["Metrics"]["NetAmortizedCost"]["Unit"] = "EUR"
    for pages, cause in [
        ([day, month], "overlap"),
        ([euros], "EUR"),
        ([day, dearer], r"\$1.00 and \$54.36 for AWS Glue on 2026-04-14.*--account"),
        ([day | {"ResultsByTime": [result(day), result(dearer)]}], "--account"),
        ([day, explorer(["USAGE_TYPE"], {"ETL-DPU-Hour": "1"})], "different ways"),
        ([explorer(["SERVICE"], {"AWS Glue": "1"}, metric="UsageQuantity")], "no cost metric"),
        ([explorer(["SERVICE"], {"AWS Glue": "NaN"})], "not an amount"),
    ]:
        with pytest.raises(InputError, match=cause):
            records(*pages)
