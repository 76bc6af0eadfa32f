from cost_core.ledger.reader import open_reader
from tests import facts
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


def test_a_stream_that_started_before_the_period(open_page, home):
    facts.land(home, facts.glue_run("stream", hours=24 * 20, kind="streaming"))
    listed = open_page("jobs", home, period="7d")
    assert any("adds to the cost but not to the count" in str(part.proto) for part in listed.main)
    app = open_page("jobs", home, job="stream", period="7d")
    assert "1 run started before this period and went on into it." in words(app)
    assert "unknown" not in words(app)
    assert [tile.proto.delta_description for tile in app.metric][:3:2] == ["No run started", ""]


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
