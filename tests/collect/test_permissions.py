import json
from fnmatch import fnmatchcase

from cost_core.collect.permissions import action, policy
from cost_core.settings.collect import SOURCES, Collect
from tests.collect.account import at


def allows(document, name, bucket=None, key=""):
    resource = f"arn:aws:s3:::{bucket}" + ("" if name == "s3:ListBucket" else f"/{key}")
    return any(
        name in statement["Action"]
        and any(fnmatchcase(resource, pattern) for pattern in statement["Resource"])
        and fnmatchcase(key, statement.get("Condition", {}).get("StringLike", {}).get("s3:prefix", "*"))
        for statement in document["Statement"]
    )


def test_the_policy_is_exactly_the_calls_that_are_made(
    account, yarn, bucket, configure, collect, sparkcost, calls_made
):
    account.page_size = 1
    logs = {"--enable-spark-ui": "true", "--spark-event-logs-path": f"{bucket.url}/logs/"}
    account.add_job("load", **{"--enable-metrics": ""}, **logs)
    account.add_run("load", at(3), None)
    account.add_run("load", at(2))
    account.crawls["raw"] = []
    account.add_cluster("j-GROUPS", at(2), market="SPOT")
    account.add_cluster("j-FLEETS", at(2), at(1), fleets=True)
    account.add_attempt("00run", at(2))
    account.add_eks_run("slow", at(3), "RUNNING")
    account.add_eks_run("quick", at(2))
    bucket.put("logs/notes.txt", "Not a log")
    bucket.put(
        "bills/cur.csv", "lineItem/UsageStartDate,lineItem/ProductCode,lineItem/UnblendedCost\n2026-04-01,AWSGlue,1"
    )
    configure(f"[collect]\nsources = {list(SOURCES)}\nyarn.port = {yarn.server_port}\ncur.url = '{bucket.url}/bills'")
    calls_made.clear()

    collect("")
    collect("glue,emr-eks")
    collecting = {action(service, operation) for service, operation, _ in calls_made}
    assert sparkcost("doctor").exit_code == 0

    document = json.loads(sparkcost("iam-policy").stdout)
    allowed = {name for statement in document["Statement"] for name in statement["Action"]}
    assert allowed - collecting == {"ce:ListCostAllocationTags"}  # for `doctor`
    for service, operation, asked in calls_made:
        name, key = action(service, operation), asked.get("Key") or asked.get("Prefix", "")
        assert name == "sts:GetCallerIdentity" or allows(document, name, asked.get("Bucket"), key), name
    assert not allows(document, "s3:GetObject", bucket.name, "payroll/2026.csv")
    assert not allows(document, "s3:ListBucket", bucket.name, "")


def test_a_jobs_log_path_cannot_widen_the_policy():
    document = policy(Collect(), ["event-logs"], ["s3://logs/*/"], "aws")
    assert document["Statement"][-1]["Resource"] == ["arn:aws:s3:::logs/${*}/*"]
