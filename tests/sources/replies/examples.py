"""Small valid replies, one of each format, and ways to read them."""

import json

from cost_core.records import Batch
from cost_core.sources.context import Context
from cost_core.sources.replies import parse_replies, parse_yarn

T0 = 1_776_124_800_000  # 2026-04-14T00:00:00Z
HOUR = 3_600_000


def at(hours):
    return (T0 + hours * HOUR) / 1000


def status(state, start=0, end=None, **more):
    return {"State": state, "Timeline": {"CreationDateTime": at(start), "EndDateTime": end and at(end)}, **more}


def glue_run(**changes):
    return {
        "Id": "jr_1",
        "JobName": "orders",
        "JobRunState": "SUCCEEDED",
        "StartedOn": at(1),
        "CompletedOn": at(2),
        "ExecutionTime": 3600,
        "WorkerType": "G.1X",
        "NumberOfWorkers": 10,
        "MaxCapacity": 10.0,
        "GlueVersion": "4.0",
    } | changes


def group(**changes):
    volume = {"VolumeSpecification": {"VolumeType": "gp3", "SizeInGB": 32}}
    return {
        "Id": "ig-1",
        "InstanceGroupType": "CORE",
        "InstanceType": "m5.xlarge",
        "Market": "SPOT",
        "RequestedInstanceCount": 3,
        "RunningInstanceCount": 2,
        "EbsBlockDevices": [volume, volume],
    } | changes


def fleet(**changes):
    return {
        "Id": "if-1",
        "InstanceFleetType": "TASK",
        "ProvisionedSpotCapacity": 8,
        "InstanceTypeSpecifications": [{"InstanceType": "r5.xlarge", "WeightedCapacity": 4}],
    } | changes


def cluster(its_id="j-A", **changes):
    return {
        "Id": its_id,
        "Name": "shared",
        "ClusterArn": f"arn:aws:elasticmapreduce:eu-west-1:011122223333:cluster/{its_id}",
        "Status": status("TERMINATED", 0, 10),
        "ReleaseLabel": "emr-7.5.0",
        "Tags": [{"Key": "CostCenter", "Value": "batch"}],
    } | changes


def instance(**changes):
    return {
        "Ec2InstanceId": "i-1",
        "InstanceGroupId": "ig-1",
        "InstanceType": "m5.xlarge",
        "Market": "ON_DEMAND",
        "Status": status("TERMINATED", 0, 10),
    } | changes


def serverless_run(**changes):
    return {
        "applicationId": "00app",
        "jobRunId": "00run",
        "name": "score",
        "arn": "arn:aws:emr-serverless:eu-west-1:111122223333:/applications/00app/jobruns/00run",
        "state": "SUCCESS",
        "createdAt": at(0),
        "startedAt": at(1),
        "endedAt": at(2),
        "tags": {"team": "ml"},
        "billedResourceUtilization": {"vCPUHour": 4.0, "memoryGBHour": 16.0, "storageGBHour": 1.0},
        "totalResourceUtilization": {"vCPUHour": 3.9, "memoryGBHour": 15.6, "storageGBHour": 21.0},
    } | changes


def app(number=1, **changes):
    return {
        "id": f"application_{T0}_{number:04}",
        "name": "train",
        "user": "hadoop",
        "queue": "default",
        "state": "FINISHED",
        "finalStatus": "SUCCEEDED",
        "applicationTags": "livy-batch-7,team:ml",
        "startedTime": T0 + HOUR,
        "finishedTime": T0 + 2 * HOUR,
        "elapsedTime": HOUR,
        "memorySeconds": 2_048_000,
        "vcoreSeconds": 1000,
    } | changes


def apps(*listed):
    return {"apps": {"app": list(listed)}}


def explorer(by, groups, day=14, metric="NetAmortizedCost", **more):
    """`groups` gives each amount by its keys, joined with `|`. In `by`, capitals are dimensions and the rest tags."""
    return {
        "GroupDefinitions": [{"Type": "DIMENSION" if key.isupper() else "TAG", "Key": key} for key in by],
        "ResultsByTime": [
            {
                "TimePeriod": {"Start": f"2026-04-{day}", "End": f"2026-04-{day + 1}"},
                "Total": {},
                "Estimated": False,
                "Groups": [
                    {"Keys": keys.split("|"), "Metrics": {metric: {"Amount": amount, "Unit": "USD"}}}
                    for keys, amount in groups.items()
                ],
            }
        ],
        **more,
    }


def listing(service, usage_type, usd, **attributes):
    term = {"effectiveDate": "2026-04-01T00:00:00Z", "priceDimensions": {"d": {"pricePerUnit": {"USD": usd}}}}
    return {
        "serviceCode": service,
        "product": {"attributes": {"usagetype": usage_type, "regionCode": "eu-west-1", **attributes}},
        "terms": {"OnDemand": {"t": term}},
    }


_WORKER = {"workerCount": 3, "workerConfiguration": {"cpu": "4 vCPU", "memory": "16 GB"}}
_GRAPH = {
    "Nodes": [
        {"Name": "orders", "JobDetails": {"JobRuns": [glue_run()]}},
        {"Name": "start", "TriggerDetails": {"Trigger": {"Name": "start"}}},
    ]
}
REPLIES = {
    "runs": {"JobRuns": [glue_run()]},
    "jobs": {"Jobs": [{"Name": "orders", "Command": {"Name": "glueetl"}, "CreatedOn": at(0), "Tags": {"a": "b"}}]},
    "crawls": {
        "Crawls": [{"CrawlId": "c1", "State": "COMPLETED", "StartTime": at(1), "EndTime": at(2), "DPUHour": 0.3}]
    },
    "sessions": {
        "Sessions": [{"Id": "nb", "Status": "READY", "CreatedOn": at(1), "ExecutionTime": 1800.0, "IdleTimeout": 60}]
    },
    "endpoints": {
        "DevEndpoints": [
            {"EndpointName": "dev", "RoleArn": "r", "Status": "READY", "NumberOfNodes": 5, "CreatedTimestamp": at(0)}
        ]
    },
    "triggers": {"Triggers": [{"Name": "t", "Type": "SCHEDULED", "Actions": [], "WorkflowName": "nightly"}]},
    "workflows": {"Runs": [{"Name": "nightly", "WorkflowRunId": "wr_1", "Graph": _GRAPH}]},
    "tags": {"Tags": {"Team": "Data"}},
    "cluster": {"Cluster": cluster(InstanceGroups=[group()]), "AutoTerminationPolicy": {"IdleTimeout": 900}},
    "groups": {"InstanceGroups": [group()]},
    "fleets": {"InstanceFleets": [fleet()]},
    "instances": {"Instances": [instance()]},
    "steps": {
        "Steps": [
            {
                "Id": "s-1",
                "Config": {},
                "Status": {"State": "COMPLETED", "Timeline": {"StartDateTime": at(1), "EndDateTime": at(2)}},
                "AdditionalInfo": {"ResourceManagerApplicationIds": ["application_1_1", "application_1_2"]},
            }
        ]
    },
    "spot": {
        "SpotPriceHistory": [
            {"AvailabilityZone": "eu-west-1a", "InstanceType": "m5.xlarge", "SpotPrice": "0.071200", "Timestamp": at(0)}
        ]
    },
    "serverless": {"jobRun": serverless_run()},
    "application": {
        "application": {
            "applicationId": "00app",
            "arn": "arn:aws:emr-serverless:eu-west-1:111122223333:/applications/00app",
            "releaseLabel": "emr-7.5.0",
            "type": "Spark",
            "architecture": "ARM64",
            "initialCapacity": {"Driver": _WORKER | {"workerCount": 1}, "Executor": _WORKER},
            "autoStopConfiguration": {"enabled": True, "idleTimeoutMinutes": 30},
            "tags": {"team": "ml"},
        }
    },
    "eks": {
        "jobRuns": [
            {"id": "r", "virtualClusterId": "vc", "state": "COMPLETED", "createdAt": at(1), "finishedAt": at(2)}
        ]
    },
    "virtual": {"virtualClusters": [{"id": "vc", "containerProvider": {}, "createdAt": at(0), "tags": {}}]},
    "metrics": {
        "MetricDataResults": [{"Label": "jr_1 glue.driver.workerUtilization", "Timestamps": [at(1)], "Values": [0.4]}]
    },
    "prices": {"PriceList": [listing("AWSGlue", "EU-ETL-Flex-DPU-Hour", "0.2900000000")]},
    "explorer": explorer(["SERVICE", "team"], {"AWS Glue|team$ml": "1.5", "EC2 - Other|team$": "2"}),
}
TOLD = Context(cluster="j-A", job="orders")


def parse(*documents, context=TOLD):
    """The records, and the batch with what was skipped and rejected."""
    batch = Batch("reply", "")
    return parse_replies(documents, context, batch), batch


def records(*documents, context=TOLD):
    found, batch = parse(*documents, context=context)
    assert batch.rejected == []
    return found


def yarn(content, context=TOLD):
    batch = Batch("reply", "")
    parse_yarn(content if isinstance(content, bytes) else json.dumps(content).encode(), context, batch)
    return batch


def rows(batch, record_type):
    return [row for held, table in batch.tables if held is record_type for row in table.to_pylist()]
