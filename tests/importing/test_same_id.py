"""Runs that share an id. An hour of ten G.1X workers costs $4.40."""

from itertools import permutations

import pytest

from cost_core.home import Home
from cost_core.ledger import publish
from tests import facts
from tests.sources.replies.examples import glue_run

A, B = "111111111111", "222222222222"
AWS_ID = "jr_" + "0a" * 32
RUN = {
    "run_id": "1",
    "job": "etl",
    "service": "glue",
    "started_at": "2026-04-14 01:00",
    "duration_seconds": "3600",
    "workers": "10",
    "worker_type": "G.1X",
    "account": "",
    "region": "",
    "status": "succeeded",
    "cluster": "",
    "glue_version": "",
    "execution_class": "",
    "dpu_seconds": "",
}
HALF = {"duration_seconds": "1800"}
APART, MERGED = "each is charged as a run of its own", "only the furthest advanced is charged"


def at(time, **more):
    return {"started_at": f"2026-04-14 {time}".strip(), **more}


@pytest.fixture(params=["one file", "two imports"])
def imported(request, sparkcost, save):
    """Import rows, and return what the last import said."""

    def run(*rows):
        for number, group in enumerate([rows] if request.param == "one file" else [[row] for row in rows]):
            lines = [RUN, *((RUN | row).values() for row in group)]
            result = sparkcost("import", save(f"{number}.csv", "\n".join(map(",".join, lines))))
            assert result.exit_code == 0
        return result.stderr

    return run


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"account": A}, {"account": B}),
        ({"account": A, "run_id": AWS_ID}, {"account": B, "run_id": AWS_ID}),
        ({"region": "us-east-1"}, {"region": "us-west-2"}),
        (at("01:00"), at("01:01")),
        (at("01:00:10"), at("01:00:20")),
        (at("00:00"), at("09:00")),
        (at("20:00"), {"started_at": "2026-04-15 05:00"}),
        (at("01:00", run_id="jr_1"), at("09:00", run_id="jr_1")),
    ],
)
def test_different_runs_are_both_charged_and_named(imported, costs, one, other):
    said = imported(one, other | HALF)
    assert costs() == {"glue": 6.6}
    assert f"Run {(RUN | one)['run_id']} of etl: " in said
    assert APART in said
    assert "seen before" not in said


def test_ids_that_start_again_each_day_need_no_warning(imported, costs):
    assert "of etl" not in imported({}, {"started_at": "2026-04-15 01:00"} | HALF)
    assert costs() == {"glue": 6.6}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({}, {"account": A, "region": "us-east-1"}),
        ({"account": A}, {"region": "us-east-1"}),
        ({"status": "running"} | HALF, {}),
        (at("01:00:40.678"), at("01:00:40")),
        (at("01:00:40.678"), at("01:00:41")),
        (at("01:00:40.678"), at("01:00")),
        (at("23:59:59.700"), {"started_at": "2026-04-15 00:00:00"}),
        (at("00:50", run_id=AWS_ID, status="running") | HALF, {"run_id": AWS_ID}),
    ],
)
def test_one_run_seen_twice_is_charged_once(imported, costs, one, other):
    assert "of etl" not in imported(one, other)
    assert costs() == {"glue": 4.4}


@pytest.mark.parametrize(
    ("one", "other"),
    [({}, HALF), (at(""), at("09:00")), (at("01:00", run_id=AWS_ID), at("03:00", run_id=AWS_ID))],
)
def test_copies_that_disagree_are_charged_once_and_named(imported, costs, one, other):
    said = imported(one, other)
    assert costs() == {"glue": 4.4}
    assert f"Run {(RUN | one)['run_id']} of etl: " in said
    assert MERGED in said


def test_a_copy_with_no_account_finds_its_run_in_any_order(tmp_path):
    runs = [facts.glue_run("etl", hours=n, run_id="1", account=account) for n, account in ((0.5, A), (1, B), (1, None))]
    for number, order in enumerate(permutations(runs)):
        home = Home(tmp_path / str(number))
        ids = {run.account: facts.land(home, run).import_id for run in order}
        assert facts.costs(home, "account", "runs,cost") == {A: (1, 2.2), B: (1, 4.4)}
        publish.forget(home, ids[B])
        assert facts.costs(home, "account", "runs,cost") == {A: (1, 4.4)}


def test_a_collection_adds_only_the_runs_that_a_file_lacks(home):
    facts.land(home, facts.glue_run("etl", run_id=AWS_ID))
    for _ in range(2):
        runs = [facts.glue_run("etl", hours=n, run_id=AWS_ID, account=account) for n, account in ((0.5, A), (1, B))]
        facts.land(home, runs, origin="collect")
        assert facts.costs(home, "account", "runs,cost") == {A: (1, 2.2), B: (1, 4.4)}


def test_a_yarn_application_goes_by_its_cluster(home):
    facts.land(home, facts.cluster(), [facts.yarn_app("app", run_id="1", account=account) for account in (A, B)])
    assert facts.costs(home, "job", "runs")["app"] == 1


def test_two_runs_in_one_minute_each_find_their_copy_without_seconds(imported, costs):
    imported(at("01:00:10") | HALF, at("01:00:40"), at("01:00") | HALF, at("01:00"))
    assert costs() == {"glue": 6.6}


@pytest.mark.parametrize(
    ("stated", "usd"),
    [
        ({"glue_version": "6.0"}, 3.08),
        ({"execution_class": "FLEX"}, 2.9),
        ({"worker_type": "R.1X"}, 5.2),
        ({"status": "running", "glue_version": "6.0"}, 3.08),
    ],
)
def test_a_barer_copy_keeps_the_runs_rate(imported, costs, stated, usd):
    imported(stated, {"status": "", "workers": "", "worker_type": "", "dpu_seconds": "36000"})
    assert costs("status") == {None if "status" in stated else "succeeded": usd}


def test_reported_dpu_seconds_count_with_no_status(imported, costs):
    imported({"status": "", "dpu_seconds": "18000"}, {"status": "", "duration_seconds": "3601"})
    assert costs() == {"glue": 2.2}


def test_a_copy_in_local_time_leaves_glues_run_in_its_month(imported, sparkcost, save, costs):
    run = glue_run(Id=AWS_ID, JobName="etl", Attempt=0, StartedOn="2026-04-30T20:00Z", CompletedOn="2026-04-30T21:00Z")
    sparkcost("import", save("runs.json", {"JobRuns": [run]}))
    assert MERGED in imported({"run_id": AWS_ID, "started_at": "2026-05-01 05:00"})
    assert costs("month") == {"2026-04": 4.4}


def test_an_emr_row_with_no_cluster_is_the_one_that_names_it(imported, costs):
    emr = {"service": "emr", "workers": "4", "worker_type": "m5.xlarge"}
    imported(emr, emr | {"cluster": "j-B"}, emr | {"cluster": "j-A"} | HALF)
    assert costs("cluster") == {"j-A": 0.6, "j-B": 1.2}


@pytest.mark.parametrize("status", ["running", "succeeded"])
def test_a_yarn_application_with_no_name_is_the_named_one(home, status):
    apps = [facts.yarn_app("a", run_id="application_1_1", status=status), facts.yarn_app("b")]
    facts.land(home, facts.cluster(), apps)
    facts.land(home, facts.yarn_app("application_1_1", run_id="application_1_1"))
    assert facts.costs(home, "job") == {"a": 3.6, "b": 3.6}


def test_a_crawl_is_one_run_however_its_crawler_is_named(sparkcost, save, costs):
    crawl = {"CrawlId": "c", "State": "COMPLETED", "StartTime": 1776128400, "EndTime": 1776132000, "DPUHour": 1}
    path = save("crawls.json", {"Crawls": [crawl]})
    for name in ("raw", "crawler/raw"):
        sparkcost("import", path, "--job", name)
    assert costs("job") == {"raw": 0.44}


def test_a_collected_run_stays_when_a_file_that_had_it_is_forgotten(home):
    run = facts.glue_run("etl", run_id=AWS_ID, account=A)
    file = facts.land(home, run)
    facts.land(home, run, origin="collect")
    publish.forget(home, file.import_id)
    assert facts.costs(home, "job") == {"etl": 4.4}


def test_the_attempts_of_a_serverless_run_share_its_bill(home):
    attempts = [facts.serverless_run("s", run_id=run_id) for run_id in ("r", "r_attempt_2")]
    named = {"service": "emr-serverless", "resource": "application/app1", "run_id": "r"}
    bill = [facts.cur_line(usd, "emr", meter=meter, **named) for meter, usd in (("vcpu", 10), ("memory", 4))]
    facts.land(home, attempts, bill)
    assert facts.costs(home, "run") == {"r": 7, "r_attempt_2": 7}


def test_runs_with_one_id_split_a_bill_alike_in_any_order(tmp_path):
    runs = [facts.glue_run("etl", start, tags={"team": team}, run_id="1") for start, team in enumerate("ABC", 1)]
    splits = []
    for number, order in enumerate((runs, runs[::-1], runs[1:] + runs[:1])):
        home = Home(tmp_path / str(number))
        for record in (*order, facts.line(10)):
            facts.land(home, record)
        splits.append(facts.costs(home))
    assert sorted(splits[0].values()) == [3.333333, 3.333333, 3.333334]
    assert splits == splits[:1] * 3
