import gzip
import json
from datetime import date, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cost_core.errors import InputError
from cost_core.money import micros
from tests.sources.tables.tables import CUR_LINE, FOCUS_LINE, as_csv, read

IN_CLUSTER = '{"aws_elasticmapreduce_job_flow_id": "j-A", "user_cost_center": "7"}'


def line(**changes):
    """A CUR line; names that start with an underscore stand for `line_item_...`."""
    return CUR_LINE | {f"line_item{name}" if name[0] == "_" else name: cell for name, cell in changes.items()}


def ec2(**changes):
    instance = {"_product_code": "AmazonEC2", "_usage_type": "BoxUsage:m5.xlarge", "_resource_id": "i-1"}
    return line(**{**instance, "resource_tags": IN_CLUSTER, **changes})


def test_hours_are_summed_by_day_and_rounded_once(file):
    hours = [line(_unblended_cost="0.0000004", _usage_amount="1")] * 10
    last_hour = line(_usage_start_date="2026-04-15T23:00:00Z", _usage_end_date="2026-04-16T00:00:00Z")
    found = read(file, as_csv(*hours, last_hour))
    assert found.pick("bill_lines", "first_day", "last_day", "meter", "resource", "quantity", "cost_micros") == [
        (date(2026, 4, 14), date(2026, 4, 14), "etl", "job/orders", 10, 4),
        (date(2026, 4, 15), date(2026, 4, 15), "etl", "job/orders", 10, 4_400_000),
    ]
    assert set(found.pick("bill_lines", "region", "tags", "metric")) == {("us-east-1", '{"team":"Sales"}', "amortized")}


def test_many_small_lines_keep_their_total(file):
    jobs = [line(_resource_id=f"job/{number}", _unblended_cost="0.0000004") for number in range(100)]
    assert sum(cost for (cost,) in read(file, as_csv(*jobs)).pick("bill_lines", "cost_micros")) == 40


def test_commitments_are_amortized_and_their_fees_skipped(file):
    found = read(
        file,
        as_csv(
            ec2(_line_item_type="SavingsPlanCoveredUsage", savings_plan_savings_plan_effective_cost="3"),
            ec2(_line_item_type="DiscountedUsage", reservation_effective_cost="2", reservation_net_effective_cost="1"),
            *(ec2(_line_item_type=kind) for kind in ("SavingsPlanNegation", "RIFee", "Fee", "Credit")),
            ec2(_usage_type="EBS:VolumeUsage.gp3"),
            ec2(resource_tags="{}"),
            ec2(resource_tags="", _resource_id="i-2"),
        ),
    )
    assert found.pick("bill_lines", "product", "resource", "tags", "quantity", "cost_micros") == [
        ("ebs", "cluster/j-A", '{"cost-center":"7"}', None, 4_400_000),
        ("ec2", "cluster/j-A", '{"cost-center":"7"}', None, 4_000_000),
        ("ec2", None, "{}", None, 8_800_000),
    ]
    assert found.batch.skipped.total() == 4


def test_covered_hours_with_no_effective_cost_are_labelled(file):
    found = read(file, as_csv(ec2(_line_item_type="SavingsPlanCoveredUsage")))
    assert found.pick("bill_lines", "metric", "cost_micros") == [("unblended", 4_400_000)]
    assert "no effective cost" in found.batch.notes[0]


@pytest.mark.parametrize(
    ("net", "net_discount", "expected"),
    [
        ("4", "0", [("usage", 4_000_000)]),
        ("4", "", [("usage", 4_000_000)]),
        ("4", "-0.4", [("usage", 4_000_000)]),
        ("", "", [("discount", -400_000), ("usage", 4_400_000)]),
    ],
)
def test_a_discount_counts_once(file, net, net_discount, expected):
    discount = line(_line_item_type="EdpDiscount", _unblended_cost="-0.4", _net_unblended_cost=net_discount)
    found = read(file, as_csv(line(_net_unblended_cost=net), discount))
    assert found.pick("bill_lines", "charge", "cost_micros") == expected


def test_a_monthly_line_keeps_its_period(file):
    tax = line(_line_item_type="Tax", _usage_start_date="2026-04-01", _usage_end_date="2026-05-01")
    assert read(file, as_csv(tax)).pick("bill_lines", "charge", "first_day", "last_day", "quantity") == [
        ("tax", date(2026, 4, 1), date(2026, 4, 30), None)
    ]


def test_pods_count_only_for_emr_jobs(file):
    labels = {"user_emr_containers_amazonaws_com_job_id": "0r", "user_team": "Web", "aws_eks_namespace": "spark"}
    labels["user_emr_containers_amazonaws_com_virtual_cluster_id"] = "0v"
    pod = line(_product_code="AmazonEKS", _unblended_cost="", split_line_item_parent_resource_id="i-1")
    pod |= {
        "split_line_item_split_cost": "3",
        "split_line_item_net_split_cost": "2",
        "split_line_item_unused_cost": "1",
    }
    found = read(file, as_csv(pod | {"resource_tags": json.dumps(labels)}, pod))
    assert found.pick("bill_lines", "product", "service", "resource", "run_id", "tags", "cost_micros") == [
        ("pod", "emr-eks", "virtual-cluster/0v", "0r", '{"team":"Web"}', 3_000_000)
    ]
    assert found.batch.skipped == {"pods of other workloads": 1}


@pytest.mark.parametrize(
    "tags",
    [
        {"resourceTags/user:CostCenter": "7", "resourceTags/aws:elasticmapreduce:job-flow-id": "j-A"},
        {"resource_tags_user_cost_center": "7", "resource_tags_aws_elasticmapreduce_job_flow_id": "j-A"},
        {"resource_tags": "{aws_elasticmapreduce_job_flow_id=j-A, user_cost_center=7, aws_created_by=a, b}"},
        {"resource_tags": IN_CLUSTER, "tags": '{"resourceTags/user:CostCenter": "7", "accountTag/team": "x"}'},
    ],
)
def test_tags_in_each_spelling(file, tags):
    fee = line(_product_code="ElasticMapReduce", _usage_type="", _resource_id="", resource_tags="") | tags
    assert read(file, as_csv(fee)).pick("bill_lines", "service", "resource", "tags") == [
        ("emr", "cluster/j-A", '{"cost-center":"7"}')
    ]


def test_parquet_with_maps_and_mixed_types(file):
    columns = {name: [cell] for name, cell in ec2().items()} | {
        "line_item_usage_account_id": [11122223333],
        "line_item_usage_start_date": pa.array(
            [datetime.fromisoformat("2026-04-14T01:00Z")], pa.timestamp("ns", "CET")
        ),
        "line_item_unblended_cost": [1.005],
        "line_item_net_unblended_cost": [""],
        "product": pa.array([[("region", "eu-west-1")]], pa.map_(pa.string(), pa.string())),
        "resource_tags": pa.array([list(json.loads(IN_CLUSTER).items())], pa.map_(pa.string(), pa.string())),
    }
    pq.write_table(pa.table(columns), file)
    assert read(file).pick("bill_lines", "account", "first_day", "region", "resource", "cost_micros") == [
        ("011122223333", date(2026, 4, 14), "eu-west-1", "cluster/j-A", 1_005_000)
    ]


def test_a_bill_with_nothing_in_scope_still_names_its_month(file):
    bare = "lineItem/UsageStartDate,lineItem/ProductCode,lineItem/UnblendedCost\n2026-04-30T23:00:00Z,AmazonS3,x\n"
    found = read(file, bare)
    assert found.records == {"bill_periods": [{"payer": "", "month": date(2026, 4, 1)}]}
    assert found.batch.skipped == {"lines of other services": 1}


def test_the_billing_period_shows_the_date_order(file):
    typed = line(bill_billing_period_start_date="01/04/2026", _usage_start_date="03/04/2026 01:00", _usage_end_date="")
    assert read(file, as_csv(typed)).pick("bill_lines", "first_day") == [(date(2026, 4, 3),)]


def test_focus_takes_effective_cost_of_aws_rows(file):
    unused = FOCUS_LINE | {"ServiceName": "Amazon Elastic Compute Cloud", "CommitmentDiscountStatus": "Unused"}
    other = FOCUS_LINE | {"ProviderName": "Microsoft", "BillingCurrency": "EUR", "BillingAccountId": "x"}
    found = read(file, as_csv(FOCUS_LINE, unused, other))
    assert found.pick("bill_lines", "product", "tags", "cost_micros") == [("glue", '{"team":"NA"}', 1_200_250_000)]
    assert found.pick("bill_periods", "payer") == [("011122223333",)]


WHOLE = as_csv(line(), line(), line(_product_code="AmazonS3"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (as_csv(line(_currency_code="EUR")), "in EUR"),
        (as_csv(line(), line(_unblended_cost="4,40 €")), 'line 3: the cost "4,40 €" is not an amount in US dollars'),
        (as_csv(line(_unblended_cost="")), "line 2: it has no cost"),
        (as_csv(line(_unblended_cost="NaN")), "line 2: it has no cost"),
        (as_csv(line(_usage_start_date="")), "line 2: it has no start"),
        (as_csv(line(_usage_start_date="2026-02-30T00:00:00Z")), "is not a date"),
        (as_csv(line(resource_tags='{"user_team')), "tags"),
        (as_csv(line(_usage_account_id="1.11122E+11")), "has lost digits"),
        (as_csv(line(_product_code="")), "line_item_product_code is empty"),
        (WHOLE.replace("unblended_cost", "x"), "no column line_item_unblended_cost"),
        (WHOLE[:-60], "line 4: it has 9 fields"),
        (WHOLE[:-6], "cut short"),
        (gzip.compress(WHOLE.encode())[:-20], "cut short"),
    ],
    ids=lambda cell: cell if len(cell) < 70 else "",
)
def test_an_unusable_bill_is_refused_whole(file, content, cause):
    with pytest.raises(InputError, match=cause):
        read(file, content)


def test_real_bills_give_their_known_figures(samples):
    entries = json.loads((samples / "aws" / "MANIFEST.json").read_text("utf-8"))
    entries = entries["files"] if isinstance(entries, dict) else entries
    bills = [entry for entry in entries if entry["path"].startswith(("cur/", "focus/"))]
    assert len(bills) >= 8
    for entry in bills:
        path = samples / "aws" / entry["path"]
        if "koku" in path.name:
            with pytest.raises(InputError, match="in NOK"):
                read(path)
            continue
        lines = read(path).pick("bill_lines", "product", "charge", "cost_micros")
        glue = sum(cost for product, _, cost in lines if product == "glue")
        assert glue == pytest.approx(micros(str(entry["expected"].get("glue_usd", 0))), abs=5), path.name
