import json
from datetime import date

import pytest

from cost_core.home import Home
from cost_core.insights.changes import CAUSES, cautions, changes
from cost_core.ledger.reader import open_reader
from cost_core.ledger.selection import Selection
from tests.facts import cluster, configure, day, glue_run, land, line, serverless_run, window, yarn_app
from tests.store.old_formats import prune_within_month

BEFORE, AFTER = Selection(day(0), day(0)), Selection(day(1), day(1))


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("changes"))
    configure(home, '[[rules]]\njob = "everything"\nsplit = { A = 75, B = 25 }')
    land(
        home,
        [glue_run(name) for name in ("steady", "gone", "oftener", "slower", "wider", "flex", "everything")],
        [glue_run(name, 25) for name in ("steady", "fresh", "oftener", "oftener")],
        glue_run("slower", 25, hours=3),
        glue_run("wider", 25, worker_type="G.2X"),
        glue_run("flex", 25, flex=True),
        [glue_run("everything", 25, hours=0.5, workers=30, flex=True) for _ in range(2)],
        glue_run("always-on", 0, hours=48, kind="streaming"),
        glue_run("past-midnight", 23, hours=2),
        serverless_run("serverless"),
        serverless_run("serverless", 25, vcpu_hours=200.0, memory_gb_hours=800.0),
        cluster(hours=48),
        window(0, 48),
        yarn_app("yarn", hours=4),
        yarn_app("yarn", 25, hours=8),
        line(7, "emr", on=1, service="emr-eks"),
    )
    return open_reader(home)


def steps(found, job):
    row = next(row for row in found.jobs().rows if row["job"] == job)
    return {cause: row[f"{cause}_micros"] / 1e6 for cause in CAUSES if row[f"{cause}_micros"]}


@pytest.mark.parametrize(
    ("job", "expected"),
    [
        ("steady", {}),
        ("always-on", {}),
        ("past-midnight", {}),
        ("fresh", {"new": 4.4}),
        ("gone", {"ended": -4.4}),
        ("oftener", {"run_count": 4.4}),
        ("slower", {"duration": 8.8}),
        ("wider", {"size": 4.4}),
        ("flex", {"price": -1.5}),
        ("everything", {"run_count": 4.4, "duration": -4.4, "size": 8.8, "price": -4.5}),
        ("serverless", {"size": 7.5738}),
        ("yarn", {"duration": 1.44, "idle": -1.44}),
        ("(fee)", {"unmatched": 7}),
    ],
)
def test_each_change_has_its_cause(reader, job, expected):
    assert steps(changes(reader, BEFORE, AFTER), job) == expected


@pytest.mark.parametrize("idle", ["spread", "owner", "separate"])
@pytest.mark.parametrize("teams", [(), ("A",), ("Unassigned", "B")])
def test_it_adds_up_to_the_ledger(reader, idle, teams):
    reader = reader.with_policy(idle=idle)
    before, after = BEFORE.where("team", teams), AFTER.where("team", teams)
    found = changes(reader, before, after)
    totals = [reader.total(period)["cost_micros"] for period in (before, after)]
    assert [found.before_micros, found.after_micros] == totals
    assert found.causes.total("change_micros") == found.jobs().total("change_micros") == totals[1] - totals[0]
    for row in found.causes.rows:
        assert (found.jobs(row["cause"]).total(f"{row['cause']}_micros") or 0) == row["change_micros"]


def test_a_member_sees_only_their_share(reader):
    found = changes(reader.for_teams(["B"]), BEFORE, AFTER)
    assert len(found.jobs().rows) == 1
    assert steps(found, "everything") == {"run_count": 1.1, "duration": -1.1, "size": 2.2, "price": -1.125}


def test_an_unfair_comparison_is_pointed_out(reader):
    assert cautions(reader, BEFORE, AFTER) == []
    assert len(cautions(reader, Selection(date(2026, 1, 1), day(0)), AFTER)) == 2


def test_pruned_runs_are_not_given_a_cause_that_is_unknown(tmp_path):
    home = Home(tmp_path)
    land(home, glue_run("job"), glue_run("job", 25, hours=2), glue_run("job", 28, hours=2))
    prune_within_month(home, day(1))
    assert steps(changes(open_reader(home), BEFORE, AFTER), "job") == {"run_count": 4.4, "pruned": 8.8}


@pytest.fixture
def home(reader):
    return reader.home


def test_the_command_lists_the_jobs_behind_a_cause(sparkcost):
    result = sparkcost("changes", "--from", day(1), "--cause", "price", "--format", "json")
    assert [(row["job"], row["price_usd"]) for row in json.loads(result.stdout)] == [
        ("everything", "-4.500000"),
        ("flex", "-1.500000"),
    ]


@pytest.mark.parametrize(
    ("words", "message"),
    [(("--from", day(9)), "after its last day"), (("--to", "0001-01-01"), "2006"), (("--team", "x"), "Neither period")],
)
def test_the_command_refuses_what_makes_no_sense(sparkcost, words, message):
    result = sparkcost("changes", *words)
    assert result.exit_code == 1
    assert message in result.stderr
