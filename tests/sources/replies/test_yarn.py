import json

import pytest

from cost_core.errors import InputError
from cost_core.records import Run, YarnCapacity, YarnWindow
from cost_core.sources.context import Context
from tests.sources.replies.examples import HOUR, T0, app, apps, rows, yarn

RUNNING = {"state": "RUNNING", "finalStatus": "UNDEFINED", "finishedTime": 0, "elapsedTime": 4 * HOUR}


def xml(*listed):
    bodies = ("".join(f"<{key}>{text}</{key}>" for key, text in one.items()) for one in listed)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<apps>{"".join(f"<app>{body}</app>" for body in bodies)}</apps>'


@pytest.mark.parametrize(
    "content",
    [
        [app(1), app(2)],
        [apps(app(1)), apps(app(2))],
        f"{json.dumps(apps(app(1)))}\r\n\ufeff{json.dumps({'app': app(2)})}".encode("utf-8-sig"),
        f"{json.dumps(app(1))}{json.dumps({'apps': {'app': app(2)}})}".encode("utf-16"),
        xml(app(1), app(2)).encode(),
        (xml(app(1)) + xml(app(2))).encode("utf-16"),
    ],
    ids=["array", "array of pages", "joined", "bare in UTF-16", "XML", "joined XML in UTF-16"],
)
def test_every_form_gives_the_same_runs(content):
    assert rows(yarn(content), Run) == rows(yarn(apps(app(1), app(2))), Run) != []


@pytest.mark.parametrize("content", [{"apps": None}, {"apps": {}}, {"apps": {"app": []}}, b"<apps/>"])
def test_an_empty_list(content):
    assert yarn(content, Context()).tables == []


@pytest.mark.parametrize(
    ("state", "final", "status"),
    [("FINISHED", "FAILED", "failed"), ("KILLED", "KILLED", "stopped"), ("FINISHED", "UNDEFINED", None)],
)
def test_finished_is_not_success(state, final, status):
    assert rows(yarn(app(state=state, finalStatus=final)), Run)[0]["status"] == status


def test_only_pairs_are_tags_and_missing_usage_is_unknown():
    [run] = rows(yarn(app(applicationTags="etl, team=hr,env:a:b", memorySeconds=-1, vcoreSeconds=None)), Run)
    assert (run["tags"], run["memory_mb_seconds"], run["vcore_seconds"]) == ('{"env":"a:b","team":"hr"}', None, None)


def test_a_file_covers_its_first_start_to_its_latest_time():
    batch = yarn(apps(app(1), app(2, **RUNNING)))
    assert [(run["ended_ms"], run["observed_ms"]) for run in rows(batch, Run)][1] == (None, T0 + 5 * HOUR)
    assert rows(batch, YarnWindow) == [
        {"cluster": "j-A", "from_ms": T0 + HOUR, "to_ms": T0 + 5 * HOUR, "missed": False}
    ]


def test_a_live_reply_claims_no_window():
    batch = yarn(apps(app()), Context(cluster="j-A", observed_ms=T0 + 9 * HOUR))
    assert (rows(batch, Run)[0]["observed_ms"], rows(batch, YarnWindow)) == (T0 + 9 * HOUR, [])


def test_a_snapshot_names_its_own_cluster_and_time():
    metrics = {"totalMB": 24576, "totalVirtualCores": 8}
    batch = yarn({"cluster": "j-B", "observed_ms": T0 + 9 * HOUR, **apps(app()), "clusterMetrics": metrics}, Context())
    assert rows(batch, YarnCapacity) == [
        {"cluster": "j-B", "observed_ms": T0 + 9 * HOUR, "memory_mb": 24576, "vcores": 8}
    ]
    assert (rows(batch, Run)[0]["cluster"], rows(batch, YarnWindow)[0]["to_ms"]) == ("j-B", T0 + 9 * HOUR)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"startedTime": 0, "finishedTime": 0}, "no start time"),
        ({"startedTime": T0 // 1000}, "epoch milliseconds"),
        ({"finishedTime": T0}, "ends before"),
        ({"memorySeconds": "many"}, "memorySeconds"),
    ],
)
def test_a_bad_application_is_rejected_and_the_rest_is_read(changes, cause):
    batch = yarn(apps(app(1, **changes), app(2)))
    assert len(rows(batch, Run)) == len(batch.rejected) == 1
    assert cause in batch.rejected[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (json.dumps(apps(app())).encode()[:-9], "cut short"),
        (xml(app()).encode()[:-9], "cut short"),
        (b"", "empty"),
        (b"<html>Sign in</html>", "not the ResourceManager's"),
        (b'{"RemoteException": {}}', "not the ResourceManager's"),
        (b'<!DOCTYPE a [<!ENTITY e "x">]><apps>&e;</apps>', "damaged"),
        (b"<apps>" + b"<a>" * 99, "nested past the limit"),
        (json.dumps(app(name="café"), ensure_ascii=False).encode("cp1252"), "UTF-8"),
    ],
)
def test_what_is_not_a_whole_reply_is_refused(content, cause):
    with pytest.raises(InputError, match=cause):
        yarn(content)


def test_applications_need_a_cluster():
    with pytest.raises(InputError, match="--cluster"):
        yarn(apps(app()), Context())
