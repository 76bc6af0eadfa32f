"""One region of a made-up account: what it holds, and how AWS would list it."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

from tests.collect.fake_aws import Refusal

MIDNIGHT = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
ROLE = "arn:aws:iam::111122223333:role/etl-service"
CLUSTER_TAG = "aws:elasticmapreduce:job-flow-id"


def at(days_ago, hour=0.0):
    return MIDNIGHT - timedelta(days=days_ago, hours=-hour)


def _moment(written):
    """A request's time: seconds in JSON, text in an address."""
    return datetime.fromisoformat(written) if isinstance(written, str) else datetime.fromtimestamp(written, UTC)


def _timeline(state, created, ended=None):
    return {"State": state, "Timeline": {"CreationDateTime": created} | ({"EndDateTime": ended} if ended else {})}


@dataclass
class Cluster:
    described: dict
    groups: list
    instances: list
    steps: list = field(default_factory=list)

    def end(self, ended):
        for part in (self.described, *self.instances):
            if "EndDateTime" not in part["Status"]["Timeline"]:
                part["Status"] = _timeline("TERMINATED", part["Status"]["Timeline"]["CreationDateTime"], ended)

    def add_instance(self, role, created, ended=None, market="ON_DEMAND"):
        name, owner = self.described["Id"], "Fleet" if "InstanceFleetType" in self.groups[0] else "Group"
        self.instances.append(
            {
                "Ec2InstanceId": f"i-{name}-{len(self.instances)}",
                f"Instance{owner}Id": f"ig-{name}-{role}",
                "InstanceType": "m5.xlarge",
                "Market": market,
                "Status": _timeline("TERMINATED" if ended else "RUNNING", created, ended),
            }
        )

    def add_step(self, state, created):
        self.steps.insert(0, {"Id": f"s-{len(self.steps)}", "Name": "load", "Status": _timeline(state, created)})


class Account:
    def __init__(self, number="111122223333", region="us-east-1", page_size=1000):
        self.number, self.region, self.page_size, self.empty_pages = number, region, page_size, False
        self.jobs, self.runs, self.crawls, self.tags = {}, {}, {}, {}
        self.triggers, self.sessions, self.endpoints = [], [], []
        self.clusters, self.spot_prices, self.attempts, self.eks_runs = {}, [], {}, {}
        self.costs, self.estimated_from, self.active_tags = [], date.max, {"team", CLUSTER_TAG, "cost-center"}
        self.products, self.points, self.athena = [], {}, None

    def _page(self, key, items, asked, token="NextToken"):
        """With `empty_pages`, an empty page comes before each that has items."""
        start, _, paused = asked.get(token, "0").partition("+")
        if self.empty_pages and not paused:
            return {key: [], token: f"{start}+1"}
        end = int(start) + min(self.page_size, int(asked.get("MaxResults") or asked.get("maxResults") or 1000))
        return {key: items[int(start) : end]} | ({token: str(end)} if end < len(items) else {})

    def sts_get_caller_identity(self, **_):
        return {"Account": self.number, "Arn": f"arn:aws:iam::{self.number}:user/etl-service"}

    def sts_assume_role(self, RoleArn, **asked):
        if asked.get("ExternalId") != "agreed":
            raise Refusal("AccessDenied")
        keys = {"AccessKeyId": f"ROLE{RoleArn.split(':')[4]}", "SecretAccessKey": "testing", "SessionToken": "testing"}
        return {"Credentials": keys | {"Expiration": datetime.now(UTC) + timedelta(hours=1)}}

    # Glue

    def add_job(self, name, team=None, **arguments):
        self.jobs[name] = {"Name": name, "Command": {"Name": "glueetl"}, "DefaultArguments": arguments}
        self.runs[name], self.tags[f"job/{name}"] = [], {"team": team} if team else {}

    def add_run(self, job, started, seconds=3600, **fields):
        """An hour on 10 G.1X workers costs $4.40. Add a job's runs in the order that they began."""
        run = {"Id": f"jr_{job}_{len(self.runs[job])}", "JobName": job, "StartedOn": started, "GlueVersion": "5.0"}
        run |= {"WorkerType": "G.1X", "NumberOfWorkers": 10, "JobRunState": "RUNNING"}
        self.runs[job].insert(0, run)
        if seconds is not None:
            self.finish(run, seconds)
        run |= fields
        return run

    @staticmethod
    def finish(run, seconds):
        run.update(JobRunState="SUCCEEDED", ExecutionTime=seconds)
        run["CompletedOn"] = run["StartedOn"] + timedelta(seconds=seconds)

    def _runs(self, job):
        if job not in self.runs:
            raise Refusal("EntityNotFoundException")
        return self.runs[job]

    def glue_get_jobs(self, **asked):
        return self._page("Jobs", list(self.jobs.values()), asked)

    def glue_get_job_runs(self, JobName, **asked):
        return self._page("JobRuns", self._runs(JobName), asked)

    def glue_get_job_run(self, JobName, RunId):
        return {"JobRun": next(run for run in self._runs(JobName) if run["Id"] == RunId)}

    def glue_get_tags(self, ResourceArn):
        return {"Tags": self.tags.get(ResourceArn.removeprefix(f"arn:aws:glue:{self.region}:{self.number}:"), {})}

    def glue_get_triggers(self, **asked):
        return self._page("Triggers", self.triggers, asked)

    def glue_list_crawlers(self, **asked):
        return self._page("CrawlerNames", list(self.crawls), asked)

    def glue_list_crawls(self, CrawlerName, Filters=({"FieldValue": 0},), **asked):
        from_seconds = int(Filters[0]["FieldValue"]) / 1000
        crawls = [crawl for crawl in self.crawls.get(CrawlerName, ()) if crawl["StartTime"].timestamp() >= from_seconds]
        return self._page("Crawls", crawls, asked)

    def glue_list_sessions(self, **asked):
        page = self._page("Sessions", self.sessions, asked)
        return page | {"Ids": [session["Id"] for session in page["Sessions"]]}

    def glue_get_dev_endpoints(self, **asked):
        return self._page("DevEndpoints", self.endpoints, asked)

    # EMR on EC2

    def add_cluster(self, name, created, ended=None, fleets=False, market="ON_DEMAND", tags=None):
        """A primary and a core node. Its address is this machine's."""
        kind, roles = "Fleet" if fleets else "Group", ("MASTER", "CORE")
        described = {
            "Id": name,
            "Name": f"cluster {name}",
            "Status": _timeline("WAITING", created),
            "ClusterArn": f"arn:aws:elasticmapreduce:{self.region}:{self.number}:cluster/{name}",
            "InstanceCollectionType": f"INSTANCE_{kind.upper()}",
            "Ec2InstanceAttributes": {"Ec2AvailabilityZone": f"{self.region}a"},
            "MasterPublicDnsName": "127.0.0.1",
            "ReleaseLabel": "emr-7.5.0",
            "Tags": [{"Key": key, "Value": value} for key, value in (tags or {"team": "Platform"}).items()],
        }
        machine = {"InstanceType": "m5.xlarge"}
        size = {"InstanceTypeSpecifications": [machine]} if fleets else machine
        groups = [{"Id": f"ig-{name}-{role}", f"Instance{kind}Type": role, **size} for role in roles]
        cluster = self.clusters[name] = Cluster(described, groups, [])
        for role in roles:
            cluster.add_instance(role, created, market=market)
        if ended:
            cluster.end(ended)
        return cluster

    def _cluster(self, name):
        if name not in self.clusters:
            raise Refusal("InvalidRequestException", f"Cluster id '{name}' is not valid.")
        return self.clusters[name]

    def emr_list_clusters(self, CreatedAfter=0, ClusterStates=None, **asked):
        listed = [
            {key: cluster.described[key] for key in ("Id", "Name", "Status", "ClusterArn")}
            for cluster in self.clusters.values()
            if cluster.described["Status"]["Timeline"]["CreationDateTime"] >= _moment(CreatedAfter)
            and (ClusterStates is None or cluster.described["Status"]["State"] in ClusterStates)
        ]
        return self._page("Clusters", listed, asked, "Marker")

    def emr_describe_cluster(self, ClusterId):
        return {"Cluster": self._cluster(ClusterId).described}

    def emr_get_auto_termination_policy(self, ClusterId):
        self._cluster(ClusterId)
        return {"AutoTerminationPolicy": {"IdleTimeout": 3600}}

    def emr_list_instance_groups(self, ClusterId, **asked):
        return self._page("InstanceGroups", self._cluster(ClusterId).groups, asked, "Marker")

    def emr_list_instance_fleets(self, ClusterId, **asked):
        return self._page("InstanceFleets", self._cluster(ClusterId).groups, asked, "Marker")

    def emr_list_instances(self, ClusterId, **asked):
        return self._page("Instances", self._cluster(ClusterId).instances, asked, "Marker")

    def emr_list_steps(self, ClusterId, **asked):
        return self._page("Steps", self._cluster(ClusterId).steps, asked, "Marker")

    def add_spot_price(self, since, usd):
        price = {"AvailabilityZone": f"{self.region}a", "InstanceType": "m5.xlarge", "ProductDescription": "Linux/UNIX"}
        self.spot_prices.insert(0, price | {"SpotPrice": usd, "Timestamp": since})

    def ec2_describe_spot_price_history(self, StartTime, **asked):
        later = sum(price["Timestamp"] >= _moment(StartTime) for price in self.spot_prices)
        return self._page("SpotPriceHistory", self.spot_prices[: later + 1], asked)

    # EMR Serverless, with one application, and EMR on EKS, with one virtual cluster

    def _application(self):
        arn = f"arn:aws:emr-serverless:{self.region}:{self.number}:/applications/00app"
        times = {"createdAt": at(90), "updatedAt": at(90)}
        return {"arn": arn, "releaseLabel": "emr-7.5.0", "type": "SPARK", "state": "STOPPED", **times}

    def add_attempt(self, run_id, started, state="SUCCESS", vcpu_hours=100.0):
        """A hundred vCPU-hours cost $5.2624."""
        attempts = self.attempts.setdefault(run_id, [])
        run = {key: self._application()[key] for key in ("arn", "releaseLabel")}
        run |= {"applicationId": "00app", "jobRunId": run_id, "name": "score", "createdBy": ROLE, "executionRole": ROLE}
        run |= {"state": state, "stateDetails": "As asked", "attempt": len(attempts) + 1, "attemptCreatedAt": started}
        run |= {"createdAt": attempts[0]["createdAt"] if attempts else started, "updatedAt": started}
        run |= {"jobDriver": {"sparkSubmit": {"entryPoint": "score.py"}}, "startedAt": started}
        attempts.append(run)
        if state != "RUNNING":
            self.end_attempt(run, state, vcpu_hours)
        return run

    @staticmethod
    def end_attempt(run, state="SUCCESS", vcpu_hours=100.0):
        run.update(state=state, **dict.fromkeys(("endedAt", "updatedAt"), run["startedAt"] + timedelta(hours=1)))
        run["billedResourceUtilization"] = {"vCPUHour": vcpu_hours, "memoryGBHour": 0.0, "storageGBHour": 0.0}

    def emr_serverless_list_applications(self, **asked):
        listed = [{"id": "00app", **self._application()}] if self.attempts else []
        return self._page("applications", listed, asked, "nextToken")

    def emr_serverless_get_application(self, applicationId):
        details = {"applicationId": applicationId, "architecture": "X86_64", "tags": {"team": "Science"}}
        return {"application": details | self._application()}

    def emr_serverless_list_job_runs(self, applicationId, createdAtAfter=0, **asked):
        detail = ("jobRunId", "jobDriver", "startedAt", "endedAt", "billedResourceUtilization")
        listed = [
            {"id": run_id} | {key: value for key, value in attempts[-1].items() if key not in detail}
            for run_id, attempts in self.attempts.items()
            if attempts[0]["createdAt"] >= _moment(createdAtAfter)
        ]
        return self._page("jobRuns", listed, asked, "nextToken")

    def emr_serverless_get_job_run(self, applicationId, jobRunId, attempt=0):
        if jobRunId not in self.attempts:
            raise Refusal("ResourceNotFoundException")
        return {"jobRun": self.attempts[jobRunId][int(attempt) - 1]}

    def add_eks_run(self, run_id, created, state="COMPLETED"):
        run = {"id": run_id, "name": "train", "virtualClusterId": "vc1", "state": state, "createdAt": created}
        self.eks_runs[run_id] = run | ({} if state == "RUNNING" else {"finishedAt": created + timedelta(hours=1)})

    def emr_containers_list_virtual_clusters(self, **asked):
        cluster = {"id": "vc1", "containerProvider": {"type": "EKS", "id": "eks"}, "tags": {"team": "Science"}}
        return self._page("virtualClusters", [cluster] if self.eks_runs else [], asked, "nextToken")

    def emr_containers_list_job_runs(self, virtualClusterId, createdAfter=0, **asked):
        listed = [run for run in self.eks_runs.values() if run["createdAt"] >= _moment(createdAfter)]
        return self._page("jobRuns", listed, asked, "nextToken")

    def emr_containers_describe_job_run(self, virtualClusterId, id):
        if id not in self.eks_runs:
            raise Refusal("ResourceNotFoundException")
        return {"jobRun": self.eks_runs[id]}

    # Cost Explorer

    def add_cost(self, days_ago, service, usage_type, usd, hours=0, tags=(), **dimensions):
        line = {"LINKED_ACCOUNT": self.number, "REGION": self.region, "RECORD_TYPE": "Usage", **dimensions}
        line |= {"SERVICE": service, "USAGE_TYPE": usage_type, "tags": dict(tags)}
        self.costs.append(line | {"day": at(days_ago).date(), "usd": usd, "hours": hours})
        return self.costs[-1]

    def _passes(self, line, test):
        if "And" in test:
            return all(self._passes(line, inner) for inner in test["And"])
        if "Not" in test:
            return not self._passes(line, test["Not"])
        return line[test["Dimensions"]["Key"]] in test["Dimensions"]["Values"]

    def _group(self, line, by):
        if by["Type"] == "DIMENSION":
            return line[by["Key"]]
        return f"{by['Key']}${line['tags'].get(by['Key'], '') if by['Key'] in self.active_tags else ''}"

    def ce_get_cost_and_usage(self, TimePeriod, Filter=None, GroupBy=(), **asked):
        start, end = map(date.fromisoformat, (TimePeriod["Start"], TimePeriod["End"]))
        assert start < end and len(GroupBy) <= 2
        sums = defaultdict(lambda: [Decimal(), 0])
        for line in self.costs:
            if start <= line["day"] < end and self._passes(line, Filter or {"And": []}):
                total = sums[line["day"], tuple(self._group(line, by) for by in GroupBy)]
                total[:] = total[0] + Decimal(line["usd"]), total[1] + line["hours"]
        page = self._page("ResultsByTime", sorted(sums.items()), asked, "NextPageToken")
        page["ResultsByTime"] = [
            {
                "TimePeriod": {"Start": str(day), "End": str(day + timedelta(days=1))},
                "Estimated": day >= self.estimated_from,
                "Groups": [{"Keys": list(keys), "Metrics": _amounts(usd, hours)}],
            }
            for (day, keys), (usd, hours) in page["ResultsByTime"]
        ]
        return page | {"GroupDefinitions": list(GroupBy)}

    def ce_list_cost_allocation_tags(self, TagKeys):
        status = {True: "Active", False: "Inactive"}
        tags = [{"TagKey": key, "Type": "UserDefined", "Status": status[key in self.active_tags]} for key in TagKeys]
        return {"CostAllocationTags": tags}

    # CloudWatch, the Price List and Athena

    def cloudwatch_get_metric_data(self, MetricDataQueries, StartTime, EndTime):
        results = []
        for query in MetricDataQueries:
            metric = query["MetricStat"]["Metric"]
            series = (metric["MetricName"], *(each["Value"] for each in metric.get("Dimensions", ())))
            points = {
                when: n for when, n in self.points.get(series, {}).items() if StartTime <= when.timestamp() < EndTime
            }
            named = {"Id": query["Id"], "Label": query.get("Label", "")}
            results.append(named | {"Timestamps": list(points), "Values": list(points.values())})
        return {"MetricDataResults": results}

    def add_product(self, service, usage_type, usd, effective, **attributes):
        attributes |= {"servicecode": service, "usagetype": usage_type, "regionCode": self.region}
        term = {"effectiveDate": effective.isoformat(), "priceDimensions": {"a": {"pricePerUnit": {"USD": usd}}}}
        self.products.append({"product": {"attributes": attributes}, "terms": {"OnDemand": {"a": term}}})

    def pricing_get_products(self, ServiceCode, Filters=(), **asked):
        wanted = {"servicecode": ServiceCode} | {each["Field"]: each["Value"] for each in Filters}
        listed = [json.dumps(each) for each in self.products if wanted.items() <= each["product"]["attributes"].items()]
        return self._page("PriceList", listed, asked)

    def athena_get_table_metadata(self, TableName, **_):
        columns = [{"Name": name, "Type": its_type} for name, its_type in self.athena.columns.items()]
        return {"TableMetadata": {"Name": TableName, "Columns": columns}}

    def athena_start_query_execution(self, QueryString, ResultConfiguration, **_):
        return {"QueryExecutionId": self.athena.start(QueryString, ResultConfiguration["OutputLocation"])}

    def athena_get_query_execution(self, QueryExecutionId):
        return {"QueryExecution": self.athena.executions[QueryExecutionId]}


def _amounts(usd, hours):
    return {
        "NetAmortizedCost": {"Amount": str(usd), "Unit": "USD"},
        "UsageQuantity": {"Amount": str(hours), "Unit": "N/A"},
    }
