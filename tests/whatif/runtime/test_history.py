from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cost_core.whatif.cohorts import spread
from cost_core.whatif.runtime.estimate import Estimate
from cost_core.whatif.runtime.history import SizeSummaries, predict_many


class Observation(NamedTuple):
    size: float
    seconds: float


def predict_history(runs, sizes):
    seen = {size: [run.seconds for run in runs if run.size == size] for size, _ in runs}
    rows = [(0, size, len(times), *spread(np.array([times], float))[:, 0]) for size, times in seen.items()]
    predicted = predict_many(SizeSummaries(*np.array(rows).T), np.array([sizes], float))
    return [Estimate(*each) for each in predicted[:, 0].T.tolist()]


def formula(serial, parallel, sizes):
    return [Observation(size, serial + parallel / size) for size in sizes]


def medians(runs, sizes):
    return [estimate.seconds for estimate in predict_history(runs, sizes)]


@pytest.mark.parametrize(("serial", "parallel"), [(60, 3600), (0, 6000), (600, 600), (1800, 36_000), (300, 0)])
def test_a_job_that_follows_the_formula_is_predicted_by_it(serial, parallel):
    sizes = [1, 6, 14, 39, 99]
    exact = [serial + parallel / size for size in sizes]
    assert medians(formula(serial, parallel, [4, 9, 19]), sizes) == pytest.approx(exact, rel=0.001)
    assert medians(formula(serial, parallel, [4, 19]), [6, 14]) == pytest.approx(exact[1:3], rel=0.04)


def test_an_observed_size_gives_its_median_and_every_range_holds_the_jobs_spread():
    runs = [Observation(9, seconds) for seconds in (500, 580, 600, 640, 1100)]
    own, near = predict_history(runs, [9, 10])
    assert (own.seconds, own.low_seconds, own.high_seconds) == pytest.approx((600, 500, 1100))
    assert near.high_seconds / near.low_seconds >= 1100 / 500


def test_a_range_widens_with_distance_but_stays_believable():
    estimates = predict_history([Observation(1, 7620)], [1, 2, 4, 17])
    widths = [each.high_seconds / each.low_seconds for each in estimates]
    assert widths == sorted(widths)
    assert estimates[-1].high_seconds < 1.5 * 7620


def test_the_published_glue_job_is_cheaper_on_more_dpus():
    # 2 and 10 standard DPUs leave 1 and 17 executors; 5 leave 7.
    two, five, ten = medians([Observation(1, 127 * 60), Observation(17, 570)], [1, 7, 17])
    assert (two, ten) == pytest.approx((127 * 60, 570))
    assert 10 * ten < 2 * two
    assert five == pytest.approx(129 + 7491 / 7, rel=0.1)


def test_one_run_of_the_published_glue_job_has_the_other_in_its_range():
    for estimate in predict_history([Observation(1, 127 * 60)], [9, 17]):  # 10 workers as G.1X, and as standard DPUs
        assert estimate.low_seconds < 570 < estimate.high_seconds


@pytest.mark.parametrize("height", [3, 5, 8])
def test_a_cliff_at_the_smallest_size_leaves_the_fast_side_alone(height):
    runs = [Observation(2, height * 700), *formula(100, 1200, [6, 10])]
    sizes = [4, 5, 8, 14, 20]
    assert medians(runs, sizes) == pytest.approx([100 + 1200 / size for size in sizes], rel=0.12)


def test_where_a_cliff_may_lie_the_range_holds_both_of_its_sides():
    runs = [Observation(2, 5 * 700), *formula(100, 1200, [8, 12])]
    within, past = predict_history(runs, [4, 10])
    assert within.low_seconds < 400
    assert within.high_seconds > 5 * 400
    assert past.high_seconds / past.low_seconds < 1.6


def test_time_falls_without_a_jump_across_a_cliff():
    steps = np.diff(np.log(medians([Observation(2, 3500), Observation(8, 250)], np.geomspace(2, 8, 200).tolist())))
    assert -0.2 < steps.min() <= steps.max() < 0


def test_many_jobs_at_once_match_one_at_a_time():
    times = np.array([300.0, 900, 500, 0])
    seen = SizeSummaries(np.array([2, 0, 2, 1]), np.array([9, 4, 3, 5]), np.ones(4), times, times, times)
    predicted = predict_many(seen, np.tile([0.0, 6], (4, 1)))
    assert predicted[0, 0, 1] == pytest.approx(*medians([Observation(4, 900)], [6]))
    assert predicted[0, 2, 1] == pytest.approx(*medians([Observation(3, 500), Observation(9, 300)], [6]))
    assert np.isnan(predicted[:, [1, 3]]).all()
    assert np.isnan(predicted[:, :, 0]).all()


def test_a_job_is_predicted_alike_wherever_it_stands_among_thousands():
    scale = np.arange(1.0, 3001)
    times = np.outer(scale, [30, 200, 20]).ravel()
    seen = SizeSummaries(np.arange(9000) // 3, np.tile([8, 2, 16], 3000), np.ones(9000), times, times, times)
    predicted = predict_many(seen, np.tile([3.0, 24], (3000, 1)))[0]
    assert (np.diff(predicted, axis=0) > 0).all()
    last = [Observation(2, 600_000), Observation(8, 90_000), Observation(16, 60_000)]
    assert predicted[-1] == pytest.approx(medians(last, [3, 24]))


@given(st.lists(st.builds(Observation, size=st.integers(1, 300), seconds=st.floats(1, 1e5)), min_size=1, max_size=12))
def test_any_history_gives_an_ordered_finite_range_whatever_its_order(runs):
    for each in predict_history(runs, [1, 7, 2000]):
        assert 0 < each.low_seconds < each.seconds < each.high_seconds < np.inf
    assert medians(runs, [7]) == pytest.approx(medians(runs[::-1], [7]))


def test_between_two_sizes_the_slow_end_does_little_more_work_than_either():
    sizes = [2, 3, 4, 6]
    estimates = predict_history([Observation(1, 7620), Observation(9, 590)], sizes)
    assert all(590 < each.high_seconds < 1.3 * 7620 / size for each, size in zip(estimates, sizes, strict=True))
