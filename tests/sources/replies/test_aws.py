from datetime import UTC, datetime, timedelta, timezone

import pytest

from cost_core.errors import InputError
from cost_core.records import Batch
from cost_core.sources.context import Context
from cost_core.sources.replies import parse_reply
from tests.sources.replies.examples import HOUR, REPLIES, T0, at, glue_run, parse, records


@pytest.mark.parametrize("name", sorted(REPLIES.keys() - {"tags", "cluster", "explorer"}))
def test_an_item_is_the_same_wrapped_bare_or_in_an_array(name):
    [held] = REPLIES[name].values()
    item = held[0] if isinstance(held, list) else held
    assert records(REPLIES[name]) == records(item) == records([item]) == records([[item]]) != []


@pytest.mark.parametrize(
    "written",
    [
        datetime(2026, 4, 14, 1, tzinfo=UTC),
        datetime(2026, 4, 13, 17, tzinfo=timezone(timedelta(hours=-8))),
        "2026-04-14T10:00:00+09:00",
        "2026-04-14 01:00:00",
        "2026-04-14T01:00:00.000Z",
        at(1),
        str(at(1)),
        T0 + HOUR,
        f"/Date({T0 + HOUR})/",
        f"/Date({T0 + HOUR}-0400)/",
    ],
)
def test_every_spelling_of_a_time(written):
    assert records(glue_run(StartedOn=written))[0].started_ms == T0 + HOUR


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"StartedOn": None}, "no start time"),
        ({"StartedOn": 0}, "from 2006"),
        ({"StartedOn": "03/04/2026"}, "StartedOn"),
        ({"CompletedOn": "9999-01-01"}, "CompletedOn"),
        ({"CompletedOn": at(0)}, "ends before it starts"),
        ({"DPUSeconds": -1}, "DPUSeconds"),
        ({"DPUSeconds": "NaN"}, "DPUSeconds"),
        ({"NumberOfWorkers": 10**30}, "NumberOfWorkers"),
    ],
)
def test_a_bad_item_is_rejected_with_its_cause_and_the_rest_is_read(changes, cause):
    found, batch = parse({"JobRuns": [glue_run(Id="jr_bad", **changes), glue_run()]})
    assert [run.run_id for run in found] == ["jr_1"]
    [rejected] = batch.rejected
    assert rejected.startswith("jr_bad: ") and cause in rejected


def test_a_file_is_observed_at_its_latest_time_and_a_live_reply_at_the_call():
    running = glue_run(Id="jr_2", JobRunState="RUNNING", CompletedOn=None, ExecutionTime=4 * 3600)
    assert {run.observed_ms for run in records([glue_run(), running])} == {T0 + 5 * HOUR}
    assert parse_reply({"JobRun": running}, Context(observed_ms=T0 + 9 * HOUR))[0].observed_ms == T0 + 9 * HOUR


def test_other_json_is_not_ours_alone_and_is_rejected_among_replies():
    assert parse({"name": "a package"})[0] is None
    found, batch = parse(REPLIES["runs"], {"name": "a package"})
    assert (len(found), batch.rejected) == (
        1,
        ["Item 2 is not an AWS reply that we know. Save it in a file of its own."],
    )


def test_a_live_reply_never_drops_an_item_in_silence():
    reply, batch = {"JobRuns": [glue_run(StartedOn=None)]}, Batch("live", "")
    assert parse_reply(reply, Context(), batch) == [] and len(batch.rejected) == 1
    with pytest.raises(InputError, match="no start time"):
        parse_reply(reply, Context())
    with pytest.raises(InputError, match="Buckets"):
        parse_reply({"Buckets": []}, Context())
    assert parse_reply({"ResponseMetadata": {}}, Context()) == []
