"""Importing YARN applications, allocation included, against Python's `json.load` of the same file."""

import json
import random
import sys
from collections.abc import Iterator
from pathlib import Path

from tests.benchmarks.harness import SPARKCOST, Result, command, scratch

MOST_APPLICATIONS = 500_000
START_MS, DAYS = 1_767_225_600_000, 90
# Hadoop repeats the key `entry`, which no dictionary can do.
SECONDS_MAP = '{"entry":{"key":"memory-mb","value":"%d"},"entry":{"key":"vcores","value":"%d"}}'


def application(number, count, rng):
    """One application with every field that Hadoop 3 sends."""
    its_id = f"application_{START_MS}_{number:06}"
    host = f"ip-10-0-{rng.randrange(256)}-{rng.randrange(256)}.ec2.internal"
    job, seconds, containers = rng.randrange(2000), rng.randrange(20, 1800), rng.randrange(2, 20)
    started = START_MS + number * DAYS * 86_400_000 // count
    failed = rng.random() < 0.03
    memory, vcores = seconds * containers * 4096, seconds * containers
    fields = {
        "id": its_id,
        "user": f"etl-{job % 25}",
        "name": f"job_{job}",
        "queue": f"queue-{job % 6}",
        "state": "FINISHED",
        "finalStatus": "FAILED" if failed else "SUCCEEDED",
        "progress": 100.0,
        "trackingUI": "History",
        "trackingUrl": f"http://{host}:20888/proxy/{its_id}/",
        "diagnostics": "User application exited with status 1" if failed else "",
        "clusterId": START_MS,
        "applicationType": "SPARK",
        "applicationTags": f"livy-batch-{number},team:team-{job % 40}",
        "priority": 0,
        "startedTime": started,
        "launchTime": started + 400,
        "finishedTime": started + seconds * 1000,
        "elapsedTime": seconds * 1000,
        "amContainerLogs": f"http://{host}:8042/node/containerlogs/container_{START_MS}_{number:06}_01_000001/hadoop",
        "amHostHttpAddress": f"{host}:8042",
        "masterNodeId": f"{host}:8041",
        **dict.fromkeys(["allocatedMB", "allocatedVCores", "reservedMB", "reservedVCores", "runningContainers"], -1),
        "memorySeconds": memory,
        "vcoreSeconds": vcores,
        **dict.fromkeys(["queueUsagePercentage", "clusterUsagePercentage"], 0.0),
        **dict.fromkeys(["preemptedResourceMB", "preemptedResourceVCores", "numNonAMContainerPreempted"], 0),
        **dict.fromkeys(["numAMContainerPreempted", "preemptedMemorySeconds", "preemptedVcoreSeconds"], 0),
        "preemptedResourceSecondsMap": {},
        "logAggregationStatus": "SUCCEEDED",
        "unmanagedApplication": False,
        "amNodeLabelExpression": "",
        "timeouts": {"timeout": [{"type": "LIFETIME", "expiryTime": "UNLIMITED", "remainingTimeInSeconds": -1}]},
    }
    return f'{json.dumps(fields, separators=(",", ":"))[:-1]},"resourceSecondsMap":{SECONDS_MAP % (memory, vcores)}}}'


def write_files(folder, count):
    rng = random.Random(count)
    folder.mkdir()
    with (folder / "apps.json").open("w") as file:
        file.write('{"apps":{"app":[')
        file.writelines("," * bool(number) + application(number, count, rng) for number in range(count))
        file.write("]}}")
    groups = [
        {"Id": f"ig-{role}", "InstanceGroupType": role, "InstanceType": "r5.4xlarge", "RequestedInstanceCount": nodes}
        for role, nodes in [("MASTER", 1), ("CORE", 40)]
    ]
    timeline = {"CreationDateTime": START_MS, "EndDateTime": START_MS + (DAYS + 1) * 86_400_000}
    cluster = {"Id": "j-BENCH", "Status": {"State": "TERMINATED", "Timeline": timeline}, "InstanceGroups": groups}
    (folder / "cluster.json").write_text(json.dumps({"Cluster": cluster}))


def run(sizes: list[int]) -> Iterator[Result]:
    count = min(max(sizes), MOST_APPLICATIONS)
    with scratch() as name:
        folder = Path(name, "in")
        write_files(folder, count)
        loaded = command(sys.executable, "-c", "import json, sys; json.load(open(sys.argv[1]))", folder / "apps.json")
        imported = command(SPARKCOST, "--home", Path(name, "home"), "import", folder)
        work = f"Import {count:,} YARN applications ({(folder / 'apps.json').stat().st_size / 2**20:,.0f} MB)"
    ratio, judged = imported.seconds / loaded.seconds, count == MOST_APPLICATIONS
    measured = f"{imported.seconds:.1f} s, {ratio:.2f}x `json.load`"
    yield Result(work, measured, "within 2x" if judged else "", ratio <= 2 if judged else None)
    yield Result(f"{work}: peak memory", f"{imported.peak_mb:,.0f} MB", "2 GB", imported.peak_mb <= 2048)
