"""Real replies give the figures in their manifest."""

import json
from collections import Counter

import pytest

from cost_core.records import BillLine, Cluster, GlueJob, Instance, NodeGroup, Price, Run
from cost_core.times import from_ms
from tests.importing.examples import read
from tests.sources.replies.examples import rows

ROLES = {"MASTER": "primary", "CORE": "core", "TASK": "task"}


@pytest.fixture
def each(samples, tmp_path):
    """The path, batch and expected figures of every sample in a folder."""
    manifest = json.loads((samples / "aws" / "MANIFEST.json").read_text("utf-8"))

    def sampled(folder, **context):
        entries = [entry for entry in manifest if entry["path"].startswith(f"{folder}/")]
        assert entries
        for entry in entries:
            [batch], _ = read(tmp_path, path := samples / "aws" / entry["path"], **context)
            yield path, batch, entry["expected"]

    return sampled


def utc(instant_ms):
    return from_ms(instant_ms).isoformat(timespec="seconds")


def test_glue_runs_and_their_dollars(each, sparkcost, costs):
    dollars = {}
    for path, batch, expected in each("glue_job_runs"):
        assert [(run["run_id"], run["status"].upper(), utc(run["started_ms"])) for run in rows(batch, Run)] == [
            (run["id"], run["state"], run["started_utc"]) for run in expected["per_run"]
        ]
        dollars |= {run["id"]: run["usd"] for run in expected["per_run"]}
        assert sparkcost("import", path).exit_code == 0
    assert costs("run") == pytest.approx(dollars, abs=1e-6)


def test_glue_jobs(each):
    for _, batch, expected in each("glue_jobs"):
        names = ("command", "max_capacity", "worker_type", "glue_version")
        assert {job["name"]: {name: job[name] for name in names} for job in rows(batch, GlueJob)} == expected["per_job"]


def test_yarn_applications(each):
    for _, batch, expected in each("yarn_apps", cluster="j-A"):
        runs = rows(batch, Run)
        if expected["vcore_seconds"] is None:
            assert (runs, "no start time" in batch.rejected[0]) == ([], True)
            continue
        assert (len(runs), batch.rejected) == (expected["apps"], [])
        assert sum(run["status"] == "running" for run in runs) == expected["states"].get("RUNNING", 0)
        assert min((utc(run["started_ms"]) for run in runs), default=None) == expected["first_start_utc"]
        for counter in ("vcore_seconds", "memory_mb_seconds"):
            assert sum(run[counter] for run in runs) == expected[counter]


def test_clusters(each):
    for _, batch, expected in each("emr_cluster"):
        [found] = rows(batch, Cluster)
        assert [found["cluster"], found["state"], found["release"], found["region"], utc(found["created_ms"])] == [
            expected[name] for name in ("id", "state", "release", "region", "created_utc")
        ]
        assert (found["ended_ms"] and (found["ended_ms"] - found["created_ms"]) / 1000) == expected["lifetime_seconds"]
        nodes = rows(batch, NodeGroup)
        assert [(row["role"], row["instance_type"]) for row in nodes] == [
            *((ROLES[role], machine) for role, machine, _, _ in expected["groups"]),
            *((ROLES[role], machine) for role, machines in expected["fleets"] for machine in machines),
        ]
        assert [row["instances"] for row in nodes if expected["groups"]] == [group[2] for group in expected["groups"]]


def test_instances_and_fleets(each):
    for _, batch, expected in each("emr_instances", cluster="j-A"):
        found, seconds = rows(batch, Instance), Counter()
        for row in (row for row in found if row["ended_ms"]):
            market = row["market"].upper().replace("-", "_")
            seconds[f"{row['instance_type']}/{market}"] += (row["ended_ms"] - row["created_ms"]) / 1000
        assert (len(found), seconds) == (expected["instances"], expected["ended_instance_seconds_creation_to_end"])
        assert bool(batch.notes) == bool(expected["without_type"])
    [(_, batch, _)] = each("emr_instance_groups")
    assert [(row["role"], row["instances"]) for row in rows(batch, NodeGroup)] == [("core", 4), ("primary", 1)]


def test_serverless_dollars(each, sparkcost, costs):
    [(path, _, expected)] = each("emr_serverless")
    assert "storage is left out" in sparkcost("import", path).stderr
    assert costs() == pytest.approx({"emr-serverless": expected["usd_without_storage"]}, abs=2e-6)


def test_cost_explorer_accounts_for_every_row(each):
    for _, batch, expected in each("ce_json"):
        lines = rows(batch, BillLine)
        assert len(lines) + batch.skipped.total() == expected["group_rows"]
        assert (sum(line["cost_micros"] for line in lines) / 1e6 if lines else None) == expected["glue"]
        assert sum(line["provisional"] for line in lines) == expected["estimated_periods"]


def test_an_offer_file_gives_only_shared_linux_prices(each):
    [(_, batch, expected)] = each("price_list")
    assert {price["meter"]: float(price["usd"]) for price in rows(batch, Price)} == {
        price["usagetype"].replace("BoxUsage", "ec2"): price["usd"]
        for price in expected["on_demand"]
        if price["usagetype"].startswith("BoxUsage")
    }
