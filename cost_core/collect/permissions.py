"""The calls that each source makes, and the least policy that allows them."""

from collections.abc import Iterable
from typing import Any

from cost_core.settings.collect import Collect, Source

# By boto3's name for the service. S3 and Athena are allowed resource by resource, in `policy`.
CALLS: dict[Source, dict[str, tuple[str, ...]]] = {
    "glue": {
        "glue": (
            "GetJobs",
            "GetJobRuns",
            "GetJobRun",
            "GetTags",
            "GetTriggers",
            "ListCrawlers",
            "ListCrawls",
            "ListSessions",
            "GetDevEndpoints",
        )
    },
    "emr": {
        "emr": (
            "ListClusters",
            "DescribeCluster",
            "ListInstanceGroups",
            "ListInstanceFleets",
            "ListInstances",
            "ListSteps",
            "GetAutoTerminationPolicy",
        ),
        "ec2": ("DescribeSpotPriceHistory",),
    },
    "emr-serverless": {"emr-serverless": ("ListApplications", "GetApplication", "ListJobRuns", "GetJobRun")},
    "emr-eks": {"emr-containers": ("ListVirtualClusters", "ListJobRuns", "DescribeJobRun")},
    "yarn": {"emr": ("ListClusters", "DescribeCluster")},
    "cost-explorer": {"ce": ("GetCostAndUsage", "ListCostAllocationTags")},
    "metrics": {"cloudwatch": ("GetMetricData",)},
    "prices": {"pricing": ("GetProducts",)},
}
_S3_ACTIONS = {"ListObjectsV2": "ListBucket", "HeadObject": "GetObject"}
Statement = dict[str, Any]


def action(service: str, operation: str) -> str:
    """IAM's name for a call."""
    name = _S3_ACTIONS.get(operation, operation) if service == "s3" else operation
    return f"{'elasticmapreduce' if service == 'emr' else service}:{name}"


def policy(chosen: Collect, sources: Iterable[Source], log_urls: Iterable[str], partition: str) -> dict[str, Any]:
    """`log_urls` are where Spark event logs lie."""
    sources = set(sources)
    actions = {
        action(service, operation)
        for source in sources
        for service, operations in CALLS.get(source, {}).items()
        for operation in operations
    }
    statements = [_allow(sorted(actions), ["*"])]
    urls = set(log_urls) if "event-logs" in sources else set()
    if "cur" in sources and chosen.cur.url:
        urls |= {url for url in (chosen.cur.url, chosen.cur.athena_output) if url}
        statements += _athena(chosen, partition)
    for url in sorted(urls):
        bucket, _, prefix = url.removeprefix("s3://").partition("/")
        listing = _allow(["s3:ListBucket"], [f"arn:{partition}:s3:::{bucket}"])
        statements.append(listing | {"Condition": {"StringLike": {"s3:prefix": f"{_exactly(prefix)}*"}}})
        statements.append(_allow(["s3:GetObject"], [_objects(url, partition)]))
    roles = {login.role_arn for login in (*chosen.accounts, chosen.cur) if login.role_arn}
    statements.append(_allow(["sts:AssumeRole"], sorted(roles)))
    return {"Version": "2012-10-17", "Statement": [each for each in statements if each["Action"] and each["Resource"]]}


def _athena(chosen: Collect, partition: str) -> list[Statement]:
    """Athena reads the catalog and writes its result with the caller's own permissions."""
    cur = chosen.cur
    if not (cur.athena_table and cur.athena_output and cur.url):
        return []
    database, _, table = cur.athena_table.partition(".")
    athena, glue = f"arn:{partition}:athena:*:*", f"arn:{partition}:glue:*:*"
    buckets = {f"arn:{partition}:s3:::{url.split('/')[2]}" for url in (cur.url, cur.athena_output)}
    return [
        _allow(
            ["athena:StartQueryExecution", "athena:GetQueryExecution"], [f"{athena}:workgroup/{cur.athena_workgroup}"]
        ),
        _allow(["athena:GetTableMetadata"], [f"{athena}:datacatalog/AwsDataCatalog"]),
        _allow(
            ["glue:GetDatabase", "glue:GetTable", "glue:GetPartition", "glue:GetPartitions"],
            [f"{glue}:catalog", f"{glue}:database/{database}", f"{glue}:table/{database}/{table}"],
        ),
        _allow(["s3:GetBucketLocation"], sorted(buckets)),
        _allow(["s3:PutObject", "s3:AbortMultipartUpload"], [_objects(cur.athena_output, partition)]),
    ]


def _objects(url: str, partition: str) -> str:
    bucket, _, prefix = url.removeprefix("s3://").partition("/")
    return f"arn:{partition}:s3:::{bucket}/{_exactly(prefix)}*"


def _exactly(prefix: str) -> str:
    """A job's owner chooses its log path, which must not widen the policy with a wildcard or a variable."""
    return "".join(f"${{{character}}}" if character in "*?$" else character for character in prefix)


def _allow(actions: list[str], resources: list[str]) -> Statement:
    return {"Effect": "Allow", "Action": actions, "Resource": resources}
