from tests.collect.account import at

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
