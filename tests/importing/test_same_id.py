"""Runs that share an id. An hour of ten G.1X workers costs $4.40."""

from itertools import permutations

import pytest

from cost_core.home import Home
from cost_core.ledger import publish
from tests import facts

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
