import threading

import pytest

from cost_core.collect.aws import Pace, connect
from cost_core.errors import InputError
from cost_core.settings.collect import Login


def test_a_burst_goes_at_once_and_the_rest_at_the_refill_rate():
    pace = Pace(burst=3, per_second=0.5)
    assert [pace.wait_seconds(100) for _ in range(5)] == [0, 0, 0, 2, 4]
    assert [pace.wait_seconds(1000) for _ in range(4)] == [0, 0, 0, 2]


def test_emr_itself_is_called_at_its_published_rate(aws, monkeypatch):
    waits, stop = [], threading.Event()
    monkeypatch.setattr(stop, "wait", waits.append)
    [place] = connect(Login(), (), stop)
    monkeypatch.setattr(place, "host", lambda service: "elasticmapreduce.us-east-1.amazonaws.com")
    monkeypatch.setattr("cost_core.collect.aws.time.monotonic", lambda: 1000)
    for _ in range(22):
        place.call("emr", "list_clusters")

    assert waits == [0] * 20 + [2, 4]


def test_a_service_that_throttles_is_slowed_for_a_while(aws, monkeypatch):
    [place] = connect(Login(), (), threading.Event())
    monkeypatch.setattr("cost_core.collect.aws.time.monotonic", lambda: 1000)
    aws.refuse("glue.get_jobs", "ThrottlingException", times=1)
    place.call("glue", "get_jobs")

    assert [place.wait_seconds("glue", "get_tags") for _ in range(3)] == pytest.approx([0, 0.1, 0.2])
    monkeypatch.setattr("cost_core.collect.aws.time.monotonic", lambda: 1006)
    assert [place.wait_seconds("glue", "get_tags") for _ in range(3)] == [0, 0, 0]


def test_a_page_that_leads_to_itself_ends_the_listing(account, aws):
    account.glue_get_jobs = lambda **_: {"Jobs": [], "NextToken": "same"}
    [place] = connect(Login(), (), threading.Event())
    with pytest.raises(InputError, match="same page"):
        list(place.pages("glue", "get_jobs"))
