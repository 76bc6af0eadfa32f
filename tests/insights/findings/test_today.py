"""A saving is what can still be saved from today's set-up. The data ends on day 29."""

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
