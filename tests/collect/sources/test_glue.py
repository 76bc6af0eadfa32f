from datetime import timedelta

import boto3
import pytest

from tests.collect.account import ROLE, at


def test_everything_that_glue_bills_is_collected_through_short_and_empty_pages(account, collect, costs, home, clock):
    account.page_size, account.empty_pages = 2, True
    for job in ("load", "clean", "merge"):
        account.add_job(job, "Data", **{"--password": "hunter2-secret"})
    for day in (5, 4, 3, 2, 1):
        account.add_run("merge", at(day), TriggerName="nightly", Arguments={"--token": "hunter2-secret"})
    account.triggers = [{"Name": "nightly", "WorkflowName": "close"}]
    account.crawls["raw"] = [
        {"CrawlId": "c1", "State": "COMPLETED", "StartTime": at(2), "EndTime": at(2, 1), "DPUHour": 2.0}
    ]
    account.sessions = [
        {"Id": "nb", "Status": "STOPPED", "CreatedOn": at(2), "CompletedOn": at(2, 1), "DPUSeconds": 3600.0}
    ]
    account.endpoints = [{"EndpointName": "dev", "Status": "READY", "NumberOfNodes": 5, "CreatedTimestamp": at(1, 22)}]
    account.tags |= {
        "crawler/raw": {"team": "Lake"},
        "session/nb": {"team": "Science"},
        "devEndpoint/dev": {"team": "Dev"},
    }
    clock(at(0))

    collect("glue")

    assert costs("team") == {"Data": 22.0, "Lake": 0.88, "Science": 0.44, "Dev": 4.4}
    assert costs("workflow")["close"] == 22.0
    assert not any(b"hunter2" in file.read_bytes() for file in home.store.iterdir())


def test_with_nothing_new_a_job_takes_one_call_and_nothing_is_stored(account, aws, collect, stored, monkeypatch):
    monkeypatch.setattr("cost_core.collect.landing.HELD_RECORDS", 100)
    for job in ("load", "clean"):
        account.add_job(job)
        for hour in range(260):
            account.add_run(job, at(20, hour))
    collect("glue")
    before = stored("SELECT count(*) FROM store.runs UNION ALL SELECT count(*) FROM store.glue_jobs")

    assert "Nothing new" in collect("glue")
    assert (aws.calls["glue.get_job_runs"], aws.calls["glue.get_job_run"], aws.calls["glue.get_tags"]) == (2, 0, 0)
    assert before == [(520,), (2,)]


def test_runs_that_finish_or_state_their_usage_later_are_read_again(account, aws, collect, costs, clock):
    account.page_size = 2
    account.add_job("load")
    slow = account.add_run("load", at(1, 1), None, ExecutionTime=5 * 3600)
    flex = account.add_run("load", at(1, 2), ExecutionClass="FLEX")
    newest = [account.add_run("load", at(1, hour)) for hour in (3, 4)][-1]
    clock(at(1, 6))
    collect("glue")
    assert costs("run") | {slow["Id"]: 22.0, flex["Id"]: 2.9} == costs("run")

    account.finish(slow, 7 * 3600)
    flex["DPUSeconds"] = newest["DPUSeconds"] = 3600.0
    added = account.add_run("load", at(1, 7))
    clock(at(1, 9))
    collect("glue")

    assert costs("run") == {slow["Id"]: 30.8, flex["Id"]: 0.29, "jr_load_2": 4.4, newest["Id"]: 0.44, added["Id"]: 4.4}
    assert (aws.calls["glue.get_job_runs"], aws.calls["glue.get_job_run"]) == (2, 1)


def test_since_limits_the_history_and_an_earlier_day_extends_it(account, collect, costs):
    account.add_job("load")
    for day in (40, 20, 10, 2):
        account.add_run("load", at(day))

    collect("glue", "--since", at(10).date())
    assert costs("job", "runs") == {"load": 2}
    collect("glue", "--since", at(30).date())
    assert costs("job") == {"load": 13.2}


def test_a_new_tag_starts_between_the_last_two_readings(account, collect, costs, clock):
    account.add_job("load", "Old")
    for day in (30, 12, 8):
        account.add_run("load", at(day))
    for day in (30, 11):
        clock(at(day, 2))
        collect("glue")
    account.tags["job/load"] = {"team": "New"}
    clock(at(8, 2))
    collect("glue")

    assert costs("team") == {"Old": 8.8, "New": 4.4}


def test_denied_tags_do_not_cost_the_runs(account, aws, collect, costs):
    for job in ("clean", "load"):
        account.add_job(job, "Data")
        account.add_run(job, at(1))
    aws.refuse("glue.get_tags", "AccessDeniedException")

    said = collect("glue", exit_code=1)
    assert said.count("Allow glue:GetTags") == 1 and "job/clean and 1 more" in said
    assert costs("team") == {"Unassigned": 8.8}

    aws.refuse("glue.get_dev_endpoints", "AccessDeniedException", message="GetDevEndpoints is currently disabled.")
    del account.runs["clean"]  # deleted just after it was listed
    collect("glue")
    assert costs("team") == {"Unassigned": 4.4, "Data": 4.4}


def test_moto_agrees_on_the_calls(aws, moto_url, monkeypatch, collect, stored):
    monkeypatch.setenv("AWS_ENDPOINT_URL", moto_url)
    monkeypatch.setenv("AWS_DEFAULT_REGION", "eu-north-1")
    glue = boto3.Session().client("glue")
    glue.create_job(Name="load", Role=ROLE, Command={"Name": "glueetl"}, MaxCapacity=2, Tags={"team": "Data"})
    run_id = glue.start_job_run(JobName="load")["JobRunId"]

    collect("glue", "--since", (at(0) - timedelta(days=1)).date())

    assert stored("SELECT run_id, region FROM store.runs") == [(run_id, "eu-north-1")]
    assert stored("SELECT resource, tags FROM store.tags") == [("job/load", '{"team":"Data"}')]


def test_runs_that_began_in_one_instant_are_found_across_pages(account, collect, costs):
    account.page_size = 1
    account.add_job("load")
    for _ in range(3):
        account.add_run("load", at(1))
        account.add_run("load", at(1))
        collect("glue")

    assert costs("job", "runs") == {"load": 6}


def test_a_running_run_that_cannot_be_asked_for_is_found_in_the_list(account, aws, collect, costs):
    account.page_size = 1
    account.add_job("load")
    slow = account.add_run("load", at(1), None)
    account.add_run("load", at(1, 1))
    collect("glue")
    account.finish(slow, 7200)
    aws.refuse("glue.get_job_run", "AccessDeniedException")

    collect("glue")

    assert costs("job") == {"load": 13.2}


def test_an_ended_session_is_asked_about_until_its_tags_come(account, aws, collect, costs):
    account.sessions = [
        {"Id": "nb", "Status": "STOPPED", "CreatedOn": at(2), "CompletedOn": at(2, 1), "DPUSeconds": 3600.0}
    ]
    account.tags["session/nb"] = {"team": "Science"}
    aws.refuse("glue.get_tags", "AccessDeniedException", times=1)
    collect("glue", exit_code=1)

    collect("glue")

    assert costs("team") == {"Science": 0.44}


@pytest.mark.parametrize(
    ("arguments", "fields", "newest_fields", "usd"),
    [
        ({}, {"ExecutionClass": "FLEX"}, {}, 0.29),
        ({"--enable-auto-scaling": "true"}, {}, {}, 0.44),
        ({}, {}, {"DPUSeconds": 7200.0}, 0.44),  # scaled by each run's own arguments
    ],
)
def test_usage_that_comes_days_late_is_found_far_down_the_list(
    account, aws, collect, costs, arguments, fields, newest_fields, usd
):
    account.add_job("load", **arguments)
    late = account.add_run("load", at(20), **fields)
    for hour in range(1, 260):
        account.add_run("load", at(20, hour), **{"DPUSeconds": 36000.0} | newest_fields)
    collect("glue")

    late["DPUSeconds"] = 3600.0
    assert "runs 1." in collect("glue")

    assert costs("run")[late["Id"]] == usd
    collect("glue")
    assert (aws.calls["glue.get_job_runs"], aws.calls["glue.get_job_run"]) == (1, 0)


def test_usage_that_never_comes_is_looked_for_twice_a_day(account, aws, collect, clock):
    account.add_job("load", **{"--enable-auto-scaling": "true"})
    for hour in range(260):
        account.add_run("load", at(20, hour))
    calls = []
    for hour in (0, 0, 0, 0, 1, 12):
        clock(at(1, hour))
        said = collect("glue")
        calls.append(aws.calls["glue.get_job_runs"] + aws.calls["glue.get_job_run"])

    assert calls[-2:] == [1, 2] and "Nothing new" in said


def test_tags_that_failed_are_read_by_the_next_collection(account, aws, collect, stored):
    account.add_job("load", "Old")
    collect("glue")
    account.add_run("load", at(1))
    account.tags["job/load"] = {"team": "New"}
    aws.refuse("glue.get_tags", "AccessDeniedException", times=1)
    collect("glue", exit_code=1)

    collect("glue")

    assert stored("SELECT arg_max(tags, observed_ms) FROM store.tags") == [('{"team":"New"}',)]
    collect("glue")
    assert not aws.calls["glue.get_tags"]
