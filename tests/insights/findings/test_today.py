"""A saving is what can still be saved from today's set-up. The data ends on day 29."""

import pytest
from msgspec.structs import replace

from tests.facts import cur_line, glue_run, line
from tests.insights.planted import defined, measured, nightly, savings

HUNG = {"hours": 48, "status": "timeout", "timeout_minutes": 2880}


def test_failures_that_were_cured_save_nothing(home):
    def too_small(name):
        return nightly(name, range(20, 25), 10, workers=2, status="failed")

    assert savings(
        home,
        too_small("resized") + nightly("resized", range(25, 30)),
        nightly("went-back", range(20)) + too_small("went-back") + nightly("went-back", range(25, 30)),
        nightly("mended", range(8), status="failed") + nightly("mended", range(8, 30)),
        nightly("hung", [20], workers=2, **HUNG) + nightly("hung", range(25, 30)),
        too_small("still-fails") + nightly("still-fails", [25, 27]),
        nightly("still-fails", [26, 28, 29], status="failed"),
    ) == {("failed-runs", "still-fails"): 13.2}


def test_a_time_out_leaves_room_for_a_month_end_that_is_not_in_the_month(home):
    def hangs(name):
        return nightly(name, range(10, 30)) + nightly(name, [5], **HUNG)

    found = savings(
        home,
        hangs("closes") + nightly("closes", [-2], 6, workers=40),
        hangs("closes-slowly") + nightly("closes-slowly", [-80], 20),
        [*hangs("plain"), *nightly("plain", [-500], 20), *nightly("plain", [-2], 20, region="eu-west-1")],
    )
    assert found == pytest.approx({("timeout", "closes"): (48 - 12) * 4.4, ("timeout", "plain"): (48 - 2) * 4.4})


def test_python_shell_and_flex_allow_for_a_month_end_that_is_not_in_the_month(home):
    def tiny(name):
        return nightly(name, hours=0.1, input_bytes=10**6)

    found = savings(
        home,
        tiny("tiny") + nightly("tiny", [-2], 0.1, input_bytes=10**6),
        tiny("reads-more") + nightly("reads-more", [-2], 0.1, input_bytes=10**11),
        tiny("takes-longer") + nightly("takes-longer", [-2], 3),
        nightly("backfill", range(-2, 30)),
        nightly("long-backfill") + nightly("long-backfill", [-2], 20),
    )
    assert set(found) == {("python-shell", "tiny"), ("flex", "backfill")}


def last_seen(name, day, **fields):
    """Running since day 0, as far as its record says."""
    return glue_run(name, 0, 24 * (day + 1) - 1, run_id=f"{name}-29", status="running", ended_ms=None, **fields)


def endpoint(name, day):
    return last_seen(name, day, kind="dev-endpoint", workers=5)


def stream(name, day):
    load = measured(name, [0.1], "worker_utilization", start=1)
    return [last_seen(name, day, workers=5), defined(name, command="gluestreaming"), *load]


def billed(resource, days, **fields):
    return [cur_line(52.8, on=day, resource=resource, region="us-east-1", **fields) for day in range(days)]


def test_what_has_left_the_bill_saves_nothing_though_it_was_last_seen_running(home):
    found = savings(
        home,
        [endpoint("deleted", 24), *billed("devEndpoint/deleted", 25, meter="dev_endpoint")],
        [endpoint("kept", 24), *billed("devEndpoint/kept", 30, meter="dev_endpoint")],
        stream("stopped", 24) + billed("job/stopped", 25),
        stream("streams", 24) + billed("job/streams", 30),
        [last_seen("closed", 24, kind="session"), *billed("session/closed", 25, meter="session")],
        worthless=True,
    )
    assert {key for key in found if key[0] != "no-metrics"} == {("dev-endpoint", "kept"), ("streaming", "streams")}
    assert found["dev-endpoint", "kept"] == pytest.approx(30 * 52.8)


@pytest.mark.parametrize("bill", [[], [line(500, on=day) for day in range(30)]], ids=["no bill", "by service"])
def test_what_was_last_seen_long_ago_saves_nothing_where_no_bill_names_it(home, bill):
    found = savings(
        home,
        [endpoint("unseen", 10), endpoint("seen", 25), *stream("unseen-stream", 10), *nightly("other"), *bill],
        [last_seen("unseen-session", 10, kind="session")],
        worthless=True,
    )
    assert {key: bool(usd) for key, usd in found.items() if key[0] != "no-metrics"} == {
        ("dev-endpoint", "seen"): True,
        ("dev-endpoint", "unseen"): False,
    }


def test_a_stream_that_was_stopped_saves_nothing(home):
    run, *rest = stream("stopped", 24)
    assert savings(home, replace(run, status="stopped", ended_ms=run.observed_ms), rest, nightly("other")) == {}


def test_a_team_with_nothing_else_on_the_bill_also_sees_that_its_endpoint_left(home):
    gone = billed("devEndpoint/deleted", 10, meter="dev_endpoint", tags={"team": "Data"})
    assert savings(home, gone, billed("job/other", 30), team="Data") == {}
