"""Waste as a plain export shows it: with no metrics, no input sizes and no bill."""

import json

import pytest

from cost_core.insights.findings.advice import advise
from cost_core.ledger.reader import open_reader
from tests.facts import cluster, land
from tests.insights.planted import defined, nightly


@pytest.fixture
def found(home):
    def found(*records):
        land(home, *records)
        return {(each.kind, each.subject.job): each for each in advise(open_reader(home)).findings}

    return found


def lasting(name, hours):
    return [run for day, each in enumerate(hours) for run in nightly(name, [day], each)]


def test_a_climbing_runtime_counts_only_with_bookmarks_known_to_be_off(found):
    climb = [1, 2, 3, 4, 5, 6, 7, 8]
    findings = found(
        [*lasting("off", climb), defined("off", bookmarks=False)],
        [*lasting("on", climb), defined("on", bookmarks=True)],
        [*lasting("one-step", [1] * 4 + [3] * 4), defined("one-step", bookmarks=False)],
        [*lasting("one-slow-run", [1] * 7 + [3]), defined("one-slow-run", bookmarks=False)],
        lasting("undefined", climb),
    )
    # The hours past 1.5 come to 24.5, and half of them is counted at $4.40.
    assert {key: each.saving_micros for key, each in findings.items()} == {
        ("bookmarks", "off"): pytest.approx(53_900_000, abs=1),
        ("bookmarks", "undefined"): None,
    }


def test_a_job_on_two_workers_that_cost_less_on_ten_is_undersized(found):
    findings = found(nightly("slow", range(15), 590 / 3600), nightly("slow", range(15, 30), 7620 / 3600, workers=2))
    assert findings["undersized", "slow"].claim.workers == 4
    assert 0 < findings["undersized", "slow"].saving_micros < 15 * (1_862_667 - 721_111)


def test_an_endpoint_that_is_only_listed_is_named_with_no_saving(sparkcost, tmp_path):
    listed = [
        {"EndpointName": name, "Status": status, "NumberOfNodes": 5, "CreatedTimestamp": "2026-03-01T00:00:00Z"}
        for name, status in (("forgotten", "READY"), ("never-made", "FAILED"))
    ]
    (path := tmp_path / "endpoints.json").write_text(json.dumps({"DevEndpoints": listed}))
    sparkcost("import", path)
    (row,) = json.loads(sparkcost("advise", "--format", "json").stdout)
    assert (row["kind"], row["job"], row["monthly_saving_usd"]) == ("dev-endpoint", "forgotten", None)
    assert "delete-dev-endpoint --endpoint-name=forgotten" in row["action"]


def test_a_costly_cluster_with_no_yarn_data_is_named(found):
    ((key, finding),) = found(cluster("j-DARK", 0, 24 * 29, 4, {"team": "Platform"})).items()
    assert (key[0], finding.team, finding.saving_micros) == ("no-metrics", "Platform", None)
    assert "no YARN applications" in finding.claim.evidence


def test_advice_says_when_its_runs_were_pruned(home, sparkcost):
    land(home, nightly("job"))
    assert "pruned" not in sparkcost("advise").stderr
    day = str(open_reader(home).span()[1].replace(day=1))
    sparkcost("prune", "--before", day)
    assert f"Runs before {day} were pruned" in sparkcost("advise").stderr


def test_a_job_that_seldom_runs_can_still_hang_or_fail(found):
    findings = found(
        nightly("hangs", [1, 2], 1 / 6) + nightly("hangs", [3], 48, status="timeout"),
        nightly("slow-once", [1, 2], 1 / 6) + nightly("slow-once", [3], 1, status="timeout"),
        nightly("fails", [1], 2) + nightly("fails", [2, 3], 2, status="failed"),
        nightly("cheap", [3], 1, status="failed"),
    )
    assert {key: each.saving_micros for key, each in findings.items() if each.saving_micros} == {
        ("timeout", "hangs"): pytest.approx(47 * 4_400_000, abs=1),
        ("failed-runs", "fails"): 4 * 4_400_000,
    }


def test_an_emr_job_of_the_runs_table_on_an_old_generation(found):
    on_emr = {"service": "emr", "kind": "cluster", "glue_version": None, "workers": 4}
    findings = found(
        nightly("old", worker_type="m4.xlarge", **on_emr), nightly("new", worker_type="m5.xlarge", **on_emr)
    )
    # Five nodes for 30 hours, at $0.24 in place of $0.26.
    assert {key: each.saving_micros for key, each in findings.items()} == {
        ("instance-type", "old"): pytest.approx(3_000_000, abs=1)
    }
