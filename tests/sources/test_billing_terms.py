import re

import pytest

from cost_core.pricing.catalog import list_prices
from cost_core.sources import billing_terms
from cost_core.sources.billing_terms import Terms, charge_of, classify, price_meter, region_of

GLUE_ARN = "arn:aws:glue:us-east-1:111122223333:"
SERVERLESS_ARN = "arn:aws:emr-serverless:us-east-1:111122223333:/applications/00a/jobruns/00r"


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (("AWSGlue", "USE1-ETL-DPU-Hour", GLUE_ARN + "job/a/b"), Terms("glue", "glue", "etl", "job/a/b")),
        (("AWS Glue", "ETL-DPU-Hour-Gen2"), Terms("glue", "glue", "etl_gen2")),
        (("Glue", "EU-Catalog-Request", "91cacd5b"), Terms("glue", "glue", "Catalog-Request")),
        (("Amazon Elastic MapReduce",), Terms("emr", None)),
        (("ElasticMapReduce", "BoxUsage:m5.xlarge", "arn:x:cluster/j-1A"), Terms("emr", "emr", None, "cluster/j-1A")),
        (
            ("ElasticMapReduce", "USE2-EMR-SERVERLESS-ARM-MemoryGBHours", SERVERLESS_ARN),
            Terms("emr", "emr-serverless", "memory", "application/00a", "00r"),
        ),
        (("ElasticMapReduce", "EMR-SERVERLESS-StorageGBHours"), Terms("emr", "emr-serverless", "storage")),
        (("ElasticMapReduce", "APS1-EMR-EKS-EC2-vCPUHours"), Terms("emr", "emr-eks", "vcpu")),
        (("AmazonEC2", "USW2-SpotUsage:r5.xlarge", "i-1"), Terms("ec2", "emr")),
        (("AmazonEC2", "EBS:VolumeUsage.gp3"), Terms("ebs", "emr")),
        (("AmazonEC2", None, "vol-1"), Terms("ebs", "emr")),
        (("EC2 - Other",), Terms("ebs", "emr")),
        (("EC2 インスタンス",), Terms("ec2", "emr")),
        (("EC2-ELB",), None),
        (("Amazon EC2 Container Registry (ECR)",), None),
    ],
)
def test_classify(words, expected):
    assert classify(*words) == expected


def test_the_pattern_finds_every_known_name():
    assert all(re.search(billing_terms.SERVICE_PATTERN, name) for name in billing_terms._PRODUCT_BY_NAME)


@pytest.mark.parametrize(
    ("line_type", "charge"),
    [
        ("DiscountedUsage", "usage"),
        ("Enterprise Discount Program Discount", "discount"),
        ("BundledDiscount", "discount"),
        ("Savings Plan recurring fee", "commitment"),
        ("Tax", "tax"),
        (None, "usage"),
    ],
)
def test_charge(line_type, charge):
    assert charge_of(line_type) == charge


def test_region():
    texts = ["us-gov-west-1", "eu-west-1b", GLUE_ARN + "job/a", "global", "arn:aws:s3:::eu-west-1", None]
    assert [region_of(text) for text in texts] == ["us-gov-west-1", "eu-west-1", "us-east-1", None, None, None]


def test_price_meters_are_those_of_the_price_book():
    found = [
        price_meter("AWSGlue", "USE1-ETL-Flex-DPU-Hour-Gen2"),
        price_meter("AmazonEC2", "USE2-BoxUsage:m5.xlarge"),
        price_meter("ElasticMapReduce", "BoxUsage:m5.xlarge"),
        price_meter("AmazonEC2", "EBS:VolumeUsage.gp3"),
        price_meter("ElasticMapReduce", "USE1-EMR-SERVERLESS-ARM-vCPUHours"),
        price_meter("ElasticMapReduce", "USE1-EMR-SERVERLESS-StorageGBHours"),
        price_meter("ElasticMapReduce", "USE1-EMR-EKS-EC2-GBHours"),
    ]
    assert len(set(found)) == 7
    assert set(found) <= {meter for _, meter, _, _ in list_prices()}
    assert price_meter("AWSGlue", "USE1-GlueInteractiveSession-DPU-Hour-Gen2") is None
