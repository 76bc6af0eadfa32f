from cost_core.ledger.reader import open_reader
from tests.pages.reading import rows, tiles, words


def test_one_job_with_its_failures(open_page, small_home):
    app = open_page("jobs", small_home, job="etl")
    assert tiles(app) == {
        "Cost": "$17.60",
        "Change": "–",
        "Failed runs": "1",
        "Cost of failures": "$8.80",
        "Median runtime": "60.0 min",
    }
    assert [row["status"] for row in rows(app)] == ["failed", "succeeded", "succeeded"]


def test_finding_a_job(open_page, small_home):
    app = open_page("jobs", small_home)
    assert [row["job"] for row in rows(app.text_input(key="url_find").input("O'B").run())] == ["o'brien"]
    assert "has “zzz” in its name" in words(app.text_input(key="url_find").input("zzz").run())


def test_cost_by_workflow(open_page, small_home):
    assert rows(open_page("jobs", small_home, view="workflow"))[1] == {
        "workflow": "nightly",
        "runs": 1,
        "failed_runs": 0,
        "failed_micros": 0,
        "cost_micros": 4.4,
    }


def test_a_run_without_metrics_is_unknown_and_not_idle(open_page, small_home):
    for run in open_reader(small_home).rows("SELECT run_no, run_id FROM runs WHERE job = 'etl'"):
        shown = words(open_page("jobs", small_home, job="etl", run=str(run["run_no"])))
        assert "CloudWatch metrics" in shown
        assert ("how busy it was is unknown" in shown) == (run["run_id"] != "measured")


def test_a_job_that_is_gone_matches_nothing(open_page, small_home):
    app = open_page("jobs", small_home, job="gone")
    assert "Nothing matches" in words(app)
    assert not app.metric
