import pytest

from tests.collect.account import at
from tests.collect.fake_aws import Refusal

LINUX = {"operatingSystem": "Linux", "tenancy": "Shared", "preInstalledSw": "NA", "capacitystatus": "Used"}


def test_a_new_price_starts_on_its_day_and_is_stored_once(account, collect, costs, stored):
    account.add_job("load")
    before, after = (account.add_run("load", at(day))["Id"] for day in (9, 2))
    account.add_cluster("j-ONE", at(2), at(2, 1))
    account.add_product("AWSGlue", "USE1-ETL-DPU-Hour", "0.50", at(5))
    account.add_product("AWSGlue", "USE1-Crawler-DPU-Hour", "0.44", at(5))
    account.add_product("AmazonEC2", "BoxUsage:m5.xlarge", "0.2", at(5), instanceType="m5.xlarge", **LINUX)

    collect("glue,emr,prices")
    collect("prices")

    assert costs("run") | {before: 4.4, after: 5.0} == costs("run")
    assert stored("SELECT meter FROM store.prices ORDER BY ALL") == [("ec2:m5.xlarge",), ("glue:etl",)]


def test_a_price_list_that_is_down_is_a_notice_and_is_asked_again(account, aws, collect, configure, stored):
    configure('[collect]\nsources = ["glue", "prices"]')
    account.add_product("AWSGlue", "USE1-ETL-DPU-Hour", "0.50", at(5))
    aws.refuse("pricing.*", "InternalErrorException", status=500)

    assert "The prices already known stay in force" in collect("")
    assert aws.calls["pricing.get_products"] == 2
    assert stored("SELECT source FROM store.source_status") == [("glue",)]

    aws.refuse("nothing", "")
    collect("")
    assert stored("SELECT meter FROM store.prices") == [("glue:etl",)]


@pytest.mark.parametrize(
    ("named", "region", "code", "status"),
    [
        ("prices", "us-east-1", "InternalErrorException", 500),
        ("", "us-south-9", "InternalErrorException", 500),
        ("", "us-east-1", "AccessDeniedException", 400),
    ],
)
def test_it_is_a_failure_when_asked_for_needed_or_denied(aws, collect, configure, named, region, code, status):
    configure(f'[collect]\nsources = ["prices"]\nregions = ["{region}"]')
    aws.refuse("pricing.*", code, status=status)

    assert "pricing:GetProducts" in collect(named, exit_code=1)


def test_prices_that_came_before_a_failure_are_kept(account, aws, collect, stored):
    def refuse_instances(name, asked):
        if any(each["Field"] == "instanceType" for each in asked.get("Filters", ())):
            raise Refusal("AccessDeniedException")

    account.add_cluster("j-ONE", at(2), at(2, 1))
    account.add_product("AWSGlue", "USE1-ETL-DPU-Hour", "0.50", at(5))
    account.add_product("AmazonEC2", "BoxUsage:m5.xlarge", "0.2", at(5), instanceType="m5.xlarge", **LINUX)
    aws.before = refuse_instances
    collect("emr,prices", exit_code=1)
    assert stored("SELECT meter FROM store.prices") == [("glue:etl",)]

    aws.refuse("nothing", "")
    collect("prices")
    assert stored("SELECT meter FROM store.prices ORDER BY ALL") == [("ec2:m5.xlarge",), ("glue:etl",)]


def test_a_bare_collection_succeeds_on_plain_moto(aws, moto_url, monkeypatch, collect):
    monkeypatch.setenv("AWS_ENDPOINT_URL", moto_url)
    monkeypatch.setenv("AWS_DEFAULT_REGION", "eu-west-3")

    assert "The prices already known stay in force" in collect("")
