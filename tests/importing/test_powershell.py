"""JSON that went through ConvertTo-Json gives the records of the reply itself."""

import os

import pytest

from tests.importing.examples import read
from tests.sources.replies.examples import HOUR, REPLIES, T0, app, apps, explorer, glue_run, instance

DAY = explorer(["SERVICE"], {"AWS Glue": "54.36"})


def wrapped(*items):
    return {"value": list(items), "Count": len(items)}


def every_list_wrapped(held):
    if isinstance(held, dict):
        return {key: every_list_wrapped(item) for key, item in held.items()}
    return wrapped(*map(every_list_wrapped, held)) if isinstance(held, list) else held


@pytest.fixture
def records(save, tmp_path):
    def of(reply):
        os.utime(path := save("reply.json", reply), (0, 0))  # a file's time dates its tags
        [batch], result = read(tmp_path, path, cluster="j-A", job="orders")
        assert result.problems() == []
        return [table.to_pylist() for _, table in batch.tables]

    return of


@pytest.mark.parametrize("name", sorted(REPLIES))
def test_a_wrapper_around_any_list(name, records):
    assert records(every_list_wrapped([REPLIES[name]])) == records(REPLIES[name]) != []


@pytest.mark.parametrize(
    ("saved", "clean"),
    [
        (wrapped(*DAY["ResultsByTime"]), DAY),
        (wrapped(instance()), instance()),
        (wrapped(app(1), app(2)), apps(app(1), app(2))),
        (wrapped(apps(app(1), app(2))), apps(app(1), app(2))),
        ([wrapped(app(1), app(2))], apps(app(1), app(2))),
        ({"apps": {"app": wrapped(app(1), app(2))}}, apps(app(1), app(2))),
        (glue_run(StartedOn={"value": f"/Date({T0 + HOUR})/", "DisplayHint": 2}), glue_run()),
        (glue_run(JobRunState={"Value": "SUCCEEDED"}, WorkerType={"Value": "G.1X"}), glue_run()),
        (glue_run(CompletedOn="/Date(-62135596800000)/"), glue_run(CompletedOn=None)),
        (glue_run(CompletedOn="0001-01-01T00:00:00"), glue_run(CompletedOn=None)),
    ],
)
def test_each_spelling(saved, clean, records):
    assert records(saved) == records(clean) != []


def test_a_tag_called_value_stays_a_tag(records):
    [[row]] = records({"Tags": {"Value": "high"}})
    assert row["tags"] == '{"value":"high"}'


@pytest.mark.parametrize(
    "shallow",
    [
        apps("@{id=application_1_0001; user=hadoop}"),
        {"apps": {"app": "System.Object[]"}},
        {"ResultsByTime": [{"TimePeriod": "@{Start=2026-04-14; End=2026-04-15}", "Groups": ""}]},
        {"Instances": [instance(Status="@{State=TERMINATED; Timeline=}")]},
    ],
)
def test_too_little_depth_names_the_option(shallow, save, tmp_path):
    [problem] = read(tmp_path, save("reply.json", shallow), cluster="j-A")[1].problems()
    assert "ConvertTo-Json the option -Depth" in problem
