import json

import pytest

from tests import facts


@pytest.fixture
def rows(run):
    def rows(words):
        done = run(f"{words} --format json")
        assert done.exit_code == 0, done.stderr
        return json.loads(done.stdout)

    return rows


@pytest.mark.parametrize(
    ("words", "cost"),
    [
        ("--workers 6 --worker-type G.1X --minutes 15", "0.660000"),
        ("--workers 6 --worker-type g.1x --minutes 15 --glue-version 6.0", "0.462000"),
        ("--workers 6 --worker-type G.1X --minutes 15 --flex", "0.435000"),
        ("--workers 6 --worker-type G.1X --minutes 15 --region sa-east-1", "1.035000"),
        ("--workers 10 --worker-type G.2X --minutes 0.3", "0.146667"),
        ("--workers 4 --worker-type G.025X --minutes 60", "0.440000"),
        ("--workers 4 --worker-type m5.xlarge --minutes 60", "1.200000"),
        ("--workers 4 --worker-type m5.xlarge --minutes 0.5", "0.020000"),
        ("--workers 1 --worker-type m5.xlarge --plus 10:m5.xlarge:spot --minutes 60", "1.728000"),
        ("--workers 1 --worker-type m5.xlarge --minutes 60 --ebs", "0.501111"),
        ("--workers 1 --worker-type zz9.xlarge --minutes 60", None),
    ],
)
def test_price(rows, words, cost):
    assert [row["cost_usd"] for row in rows(f"price {words}")] == [cost]


def test_price_uses_the_home_s_discount_and_totals_the_unrounded_cost(sparkcost, home):
    facts.configure(home, "[pricing]\ndiscount_percent = 10")
    words = "price --workers 2 --worker-type G.1X --minutes 1.001 --runs 1000000 --format json"
    done = sparkcost(*words.split())
    (row,) = json.loads(done.stdout)
    assert (row["cost_usd"], row["total_usd"]) == ("0.013213", "13213.200000")
    assert "Glue 5.1 in us-east-1: $0.396 a DPU-hour, with a 1-minute minimum." in done.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("price --workers 1 --worker-type G.1X --minutes 1", "2 workers or more"),
        ("price --workers 2 --worker-type G.3X --minutes 1", "not a Glue worker type"),
        ("price --workers 2 --worker-type G.4X --minutes 1 --flex", "Flex needs"),
        ("price --workers 2 --worker-type G.1X --minutes nan", "above 0"),
        ("price --workers 2 --worker-type G.1X --minutes 1 --region us-est-1", "nearest name is us-"),
        ("price --workers 2 --worker-type G.1X --minutes 1 --glue-version x", "not a Glue version"),
        ("price --workers 2 --worker-type G.1X --minutes 1 --spot", "are for EMR"),
        ("price --workers 2 --worker-type m5.xlarge --minutes 1 --plus 3", "Glue worker type"),
        ("price --workers 2 --worker-type m5.xlarge --minutes 1 --plus x:m5.xlarge", "is not like"),
        ("simulate once --workers 1", "one is the driver"),
        ("simulate once --worker-type m5.xlarge", "Glue needs a Glue worker type"),
        ("simulate once --worker-type huge", "not a Glue worker type"),
        ("simulate once --deadline 0", "above 0"),
        ("simulate once --files 5", "not both"),
        ("simulate once --python-shell --workers 4", "one machine"),
        ("simulate --serial-minutes nan", "0 or more"),
        ("simulate --files 5 --file-ms 0", "is empty"),
        ("compare", "Name a job"),
        ("compare broken", "no successful run"),
    ],
)
def test_a_mistake_is_explained(run, words, message):
    done = run(words)
    assert (done.exit_code, done.stdout) == (1, "")
    assert message in done.stderr


def test_simulate_gives_a_row_for_each_size_and_type(rows):
    found = rows("simulate once --workers 10,20 --worker-type G.1X,g.2x --runs 100")
    assert [(row["workers"], row["worker_type"]) for row in found] == [
        (n, t) for t in ("G.1X", "G.2X") for n in (10, 20)
    ]
    wanted = {"runtime_seconds": 3600, "cost_usd": "4.400000", "monthly_usd": "440.000000", "evidence": "history"}
    assert wanted.items() <= found[0].items()


def test_simulate_takes_every_job_that_fits(run, rows):
    found = {row["job"]: row for row in rows("simulate --workers 8")}
    assert (found["broken"]["runtime_seconds"], found["unpriced"]["cost_usd"]) == (None, None)
    assert found["emr"]["worker_type"] == "m5.xlarge"
    assert "Left out 2 of the jobs" in run("simulate --worker-type G.2X").stderr


def test_simulate_marks_its_advice(run, rows):
    assert [(row["workers"], row["advice"]) for row in rows("simulate idle") if row["advice"]] == [(6, "recommended")]
    assert "once (now 10 × G.1X): Not enough evidence." in run("simulate once").stderr


def test_simulate_a_typed_workload(rows):
    found = rows("simulate --files 500000 --readers 2 --merged-files 500 --workers 2")
    assert [(row["job"], row["runtime_seconds"]) for row in found] == [("workload", 25_000), ("merged workload", 25)]


def test_backtest_and_compare(run, rows):
    assert len(rows("backtest sized")) == 3
    assert "nothing to test" in run("backtest once").stderr
    assert rows("compare --parallel-minutes 2160 --workers 10")[0]["cost_usd"] == "4.400000"


@pytest.mark.parametrize("command", ["simulate", "backtest"])
def test_an_empty_home_gives_no_rows(sparkcost, command):
    done = sparkcost(command, "--format", "json")
    assert (done.exit_code, json.loads(done.stdout)) == (0, [])


def test_simulate_never_says_to_stay_on_a_type_that_the_job_is_not_on(run):
    told = run("simulate short --worker-type G.2X,G.4X --workers 30").stderr
    assert ") on G.2X: On that type, use" in told
    assert ") on G.4X: On that type, use" in told
    assert "Stay at" not in told


def test_simulate_asks_for_no_more_sizes_when_three_show_that_none_is_cheaper(run):
    assert "Stay at 9 × G.1X" in run("simulate sized").stderr


def test_simulate_names_a_cheaper_size_that_is_over_a_step_away(sparkcost, home):
    facts.land(home, [facts.glue_run("flat", start=day, workers=10 if day < 5 else 40) for day in range(10)])
    told = sparkcost("simulate", "flat").stderr
    assert "Move to 20 × G.1X" in told
    assert "10 × G.1X would cost less, but is over a 2x step away" in told
