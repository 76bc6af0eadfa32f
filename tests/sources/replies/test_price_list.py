import json
from datetime import date

import pytest

from tests.sources.replies.examples import listing, records


@pytest.mark.parametrize(
    ("service", "usage_type", "meter"),
    [
        ("AWSGlue", "EU-ETL-DPU-Hour", "glue:etl"),
        ("AWSGlue", "EU-ETL-DPU-Hour-Gen2", "glue:etl_gen2"),
        ("AmazonEC2", "EU-BoxUsage:m5.xlarge", "ec2:m5.xlarge"),
        ("AmazonEC2", "EU-EBS:VolumeUsage.gp3", "ebs:gp3"),
        ("ElasticMapReduce", "EU-BoxUsage:m5.xlarge", "emr:m5.xlarge"),
        ("ElasticMapReduce", "EU-EMR-SERVERLESS-ARM-vCPUHours", "serverless:vcpu:arm64"),
        ("ElasticMapReduce", "EU-EMR-SERVERLESS-StorageGBHours", "serverless:storage"),
        ("ElasticMapReduce", "EU-EMR-EKS-EC2-GBHours", "eks:memory"),
    ],
)
def test_meters(service, usage_type, meter):
    [price] = records({"PriceList": [json.dumps(listing(service, usage_type, "10.0000000000"))]})
    assert (price.region, price.meter, price.from_day, price.usd) == ("eu-west-1", meter, date(2026, 4, 1), "10")


@pytest.mark.parametrize(
    "attributes", [{"operatingSystem": "Windows"}, {"preInstalledSw": "SQL Ent"}, {"locationType": "AWS Outposts"}]
)
def test_another_product_under_the_same_usage_type_is_not_the_price(attributes):
    assert records(listing("AmazonEC2", "EU-BoxUsage:m5.xlarge", "9", **attributes)) == []


def test_an_old_listing_has_only_its_regions_long_name():
    old = listing("AWSGlue", "EU-ETL-DPU-Hour", "0.44", regionCode="", location="EU (Ireland)")
    assert records(old)[0].region == "eu-west-1"
