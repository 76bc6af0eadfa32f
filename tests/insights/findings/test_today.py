"""A saving is what can still be saved from today's set-up. The data ends on day 29."""

import pytest

from tests.insights.planted import nightly, savings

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
        too_small("still-fails")
        + nightly("still-fails", [25, 27])
        + nightly("still-fails", [26, 28, 29], status="failed"),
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
