import pytest

from cost_core.errors import InputError
from cost_core.sources.context import Context
from tests.sources.replies.examples import HOUR, REPLIES, T0, glue_run, records

NO_WORKERS = {"WorkerType": None, "NumberOfWorkers": None}


def test_a_job_keeps_flags_and_none_of_its_arguments():
    defaults = {
        "--password": "hunter2",
        "--enable-metrics": "",
        "--enable-auto-scaling": "true",
        "--enable-observability-metrics": "TRUE",
        "--enable-spark-ui": "true",
        "--spark-event-logs-path": "s3://logs/",
        "--job-bookmark-option": "job-bookmark-pause",
    }
    fixed = {"--enable-auto-scaling": "false"}
    [job] = records({"Job": {"Name": "a", "DefaultArguments": defaults, "NonOverridableArguments": fixed}})
    assert (job.metrics_enabled, job.observability_enabled, job.auto_scaling, job.bookmarks) == (
        True,
        True,
        False,
        False,
    )
    assert job.event_logs_path == "s3://logs/"
    assert "hunter2" not in repr(job)


@pytest.mark.parametrize(
    ("changes", "kind"),
    [
        ({}, "spark"),
        (NO_WORKERS | {"MaxCapacity": 2}, "spark"),
        (NO_WORKERS | {"MaxCapacity": 0.0625}, "python-shell"),
        ({"LogGroupName": "/aws-glue/python-jobs"}, "python-shell"),
        ({"WorkerType": "G.025X", "NumberOfWorkers": 2, "MaxCapacity": 0.5}, "spark"),
        ({"WorkerType": "Z.2X"}, "ray"),
    ],
)
def test_a_runs_kind(changes, kind):
    assert records(glue_run(**changes))[0].kind == kind


def test_a_run_is_reported_as_it_is_and_not_priced():
    [run] = records(glue_run(ExecutionTime=7, DPUSeconds=0.0, ExecutionClass="FLEX", JobRunState="ERROR"))
    assert (run.execution_seconds, run.dpu_seconds, run.flex, run.status) == (7, None, True, "failed")
    assert (run.region, run.account) == (None, None)


def test_a_final_run_with_no_end_does_not_keep_running():
    [run] = records(glue_run(CompletedOn=None, JobRunState="STOPPED"), context=Context(observed_ms=T0 + 99 * HOUR))
    assert run.ended_ms == T0 + 2 * HOUR


def test_crawls_sessions_and_endpoints():
    crawl, session, endpoint = records(REPLIES["crawls"], REPLIES["sessions"], REPLIES["endpoints"])
    assert (crawl.name, crawl.dpu_seconds, crawl.status) == ("orders", 1080, "succeeded")
    assert (session.run_id, session.status, session.timeout_minutes) == ("nb@1776128400", "running", 60)
    assert (endpoint.max_capacity, endpoint.ended_ms, endpoint.observed_ms) == (5, None, T0 + 2 * HOUR)


def test_a_workflow_run_names_the_workflow_of_its_runs_and_triggers():
    assert [record.workflow for record in records(REPLIES["workflows"])] == ["nightly", "nightly"]


@pytest.mark.parametrize(("told", "resource"), [("orders", "job/orders"), ("crawler/raw", "crawler/raw")])
def test_tags_belong_to_what_the_context_names(told, resource):
    [tags] = records(REPLIES["tags"], context=Context(job=told))
    assert (tags.resource, tags.tags) == (resource, '{"team":"Data"}')


@pytest.mark.parametrize("name", ["tags", "crawls"])
def test_a_reply_that_names_nothing_asks_for_job(name):
    with pytest.raises(InputError, match="--job"):
        records(REPLIES[name], context=Context())


def test_a_run_that_has_ended_in_an_unknown_state_is_not_running():
    assert [run.status for run in records([glue_run(JobRunState=state) for state in ("NEW", " failed")])] == [
        None,
        "failed",
    ]
