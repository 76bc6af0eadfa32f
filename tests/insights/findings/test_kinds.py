import json
import os
import shutil
import subprocess

import botocore.session
import pytest

from cost_core.insights.findings import actions
from cost_core.insights.findings.claims import KINDS
from tests.insights.planted import AWKWARD, one

# For each kind: where it is planted, and its near misses.
CASES = {
    "oversized": (["oversized", "history", "retired-and-large"], ["healthy-measured", "scales-well", "ended"]),
    "undersized": (["undersized"], ["small-enough"]),
    "auto-scaling": (["spiky", "skewed"], ["scaled", "healthy-measured"]),
    "flex": ([AWKWARD], ["backfill-on-large", "busy-backfill", "healthy", "dear", "dear-on-flex"]),
    "billing-minimum": (["brief", "brief-and-small"], ["over-a-minute"]),
    "glue-version": (["old", "retired", "retired-and-large"], ["new", "upgraded"]),
    "python-shell": (["tiny", "tiny-backfill"], ["not-tiny"]),
    "failed-runs": (["flaky", "yarn-flaky"], ["fails-once"]),
    "timeout": (["hangs"], ["never-hangs", "limit-lowered"]),
    "straggler": (["skewed"], ["even"]),
    "small-files": (["crumbs"], ["loaves"]),
    "bookmarks": (["rereads"], ["bookmarked", "steady"]),
    "dev-endpoint": (["forgotten"], ["deleted"]),
    "idle-session": (["left-open"], ["in-use"]),
    "crawler": (["eager"], ["patient", "calmed"]),
    "streaming": (["quiet-stream", "undefined-stream"], ["busy-stream"]),
    "idle-cluster": (["name-j-IDLE"], ["name-j-BUSY"]),
    "spot": (["name-j-TASKS"], ["name-j-SPOT", "name-j-BUSY"]),
    "instance-type": (["name-j-OLD", "name-j-IDLE"], ["name-j-BUSY"]),
    "warm-pool": (["app-warm"], ["app-used", "app-retired"]),
}


def test_every_kind_has_a_case():
    assert {*CASES, "no-metrics"} == set(KINDS)


@pytest.mark.parametrize("kind", CASES)
def test_planted_waste_is_found_and_its_near_miss_saves_nothing(planted, kind):
    wasteful, near_misses = CASES[kind]
    saving = [each for each in planted.findings if each.saving_micros]
    assert {each.subject.job for each in saving if each.kind == kind} == set(wasteful)
    assert not {each.subject.job for each in saving} & set(near_misses)
    names = "SELECT job FROM workloads UNION SELECT name FROM clusters UNION SELECT name FROM applications"
    assert set(near_misses) <= {row["job"] for row in planted.month.reader.rows(names)}


def test_a_costly_job_that_we_cannot_see_into_has_no_saving(planted):
    assert one(planted, "no-metrics", "dear").worth_micros is None
    blind = {each.subject.job for each in planted.findings if each.kind == "no-metrics"}
    assert not blind & {"dear-on-flex", "healthy", "busy-stream"}


def test_a_plain_healthy_nightly_job_yields_nothing(planted):
    assert not [each for each in planted.findings if each.subject.job in ("healthy", "healthy-measured")]


@pytest.mark.parametrize(
    ("kind", "job", "usd"),
    [
        ("dev-endpoint", "forgotten", 30 * 50),  # of 35 days on the bill
        ("warm-pool", "app-warm", 30 * 20),
        ("idle-session", "left-open", 10 * 7.5 * 2.2),
        ("crawler", "eager", (240 - 4 * 11) * 2 * 0.44 / 6),
        ("streaming", "quiet-stream", 719 * 2 * 0.44),
        ("timeout", "hangs", 46 * 4.4),
        ("failed-runs", "flaky", 12 * 4.4),
        ("glue-version", "old", 240 * 4.4 * 8 / 60),
        ("glue-version", "retired", 30 * 10 * (0.44 - 0.308)),
        ("flex", AWKWARD, 30 * 10 * (0.44 - 0.29)),
        ("billing-minimum", "brief-and-small", 240 * 2 * 0.44 / 60 / 2),
        ("python-shell", "tiny", 240 * (4.4 * 3 / 60 - 0.0625 * 0.44 * 12 / 60)),
        ("instance-type", "name-j-OLD", 719 * 4 * (0.26 - 0.24)),
    ],
)
def test_savings_worked_by_hand(planted, kind, job, usd):
    assert one(planted, kind, job).saving_micros / 1e6 == pytest.approx(usd, abs=0.01)


def test_a_resize_counts_only_runs_on_todays_size_and_less_than_the_expected_saving(planted):
    assert 160 < one(planted, "oversized", "history").saving_micros / 1e6 <= 20 * 20 * 0.44


def test_certain_savings_are_apart_from_predicted_ones(planted):
    certain = {(each.kind, each.subject.job) for each in planted.savings if each.certain}
    assert {("flex", AWKWARD), ("dev-endpoint", "forgotten"), ("instance-type", "name-j-OLD")} <= certain
    assert not {("oversized", "history"), ("instance-type", "name-j-IDLE"), ("spot", "name-j-TASKS")} & certain


def test_a_cluster_or_pool_belongs_to_its_owner_and_not_to_those_who_ran_on_it(planted):
    assert one(planted, "idle-cluster", "name-j-IDLE").team == one(planted, "warm-pool", "app-warm").team == "Platform"


@pytest.mark.skipif(not shutil.which("jq"), reason="jq is not installed")
def test_the_command_keeps_the_rest_of_the_definition_and_takes_any_name_as_text(planted, tmp_path):
    job = {"Name": AWKWARD, "Role": "etl", "CreatedOn": 1, "WorkerType": "G.1X", "MaxCapacity": 10, "Timeout": 90}
    (tmp_path / "definition").write_text(json.dumps(job))
    (tmp_path / "aws").write_text('#!/bin/sh\nprintf "%s\\n" "$@" >> calls\ncat definition\n')
    (tmp_path / "aws").chmod(0o700)
    path = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    command = one(planted, "flex", AWKWARD).claim.command
    subprocess.run(["sh", "-c", command], cwd=tmp_path, env=path, check=True, capture_output=True)
    kept = {"Role": "etl", "WorkerType": "G.1X", "Timeout": 90}
    assert json.loads((tmp_path / "job.json").read_text()) == kept | {"ExecutionClass": "FLEX"}
    calls = (tmp_path / "calls").read_text().splitlines()
    assert calls.count(f"--job-name={AWKWARD}") == calls.count("--region=eu-west-1") == 2
    assert not (tmp_path / "x").exists()


def test_a_region_that_was_only_assumed_is_not_in_a_command(planted):
    assert "--region" not in one(planted, "oversized", "oversized").claim.command


def test_commands_name_operations_and_options_that_aws_has(planted):
    session = botocore.session.get_session()
    glue = session.get_service_model("glue")
    assert set(glue.shape_for("Job").members) - set(glue.shape_for("JobUpdate").members) == {*actions.READ_ONLY_FIELDS}
    lines = {line for each in planted.findings for line in each.claim.command.splitlines() if line.startswith("aws ")}
    assert len(lines) > 20
    for line in lines:
        _, service, operation, *words = line.split()
        model = session.get_service_model(service).operation_model(operation.title().replace("-", ""))
        known = {"region", "query", "output", "cliinputjson", *map(str.lower, model.input_shape.members)}
        if operation == "add-instance-groups":  # the CLI renames its JobFlowId
            known.add("clusterid")
        assert {word.partition("=")[0].replace("-", "") for word in words if word.startswith("--")} <= known
