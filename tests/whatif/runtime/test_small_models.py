import numpy as np
import pytest

from cost_core.errors import InputError
from cost_core.whatif.runtime.metrics import from_needed_executors, from_utilization
from cost_core.whatif.runtime.workload import Workload


def test_the_capacity_planning_example_of_aws():
    # 6 minutes on 17 executors with 107 needed took 3 minutes on 107, and the same on 198. The series is assumed:
    # start-up, a queue that drains evenly, and a tail.
    demand = from_needed_executors(360, 17, [0, *np.linspace(107, 17, 9), 4])
    assert demand.predict(17).seconds == 360
    assert demand.predict(107).seconds == pytest.approx(180, rel=0.15)
    assert demand.predict(107).low_seconds < 180 < demand.predict(107).high_seconds
    assert demand.predict(198).seconds == demand.predict(107).seconds


def test_executors_that_were_never_needed_can_go():
    demand = from_needed_executors(600, 19, [4] * 10)
    assert [demand.predict(executors).seconds for executors in (40, 4, 2)] == [600, 600, 900]
    assert demand.executor_seconds(19) == 4 * 300 + 300


def test_mean_utilization_leaves_open_whether_the_work_came_in_bursts():
    demand = from_utilization(1000, 20, [0.2])
    assert demand.predict(20).seconds == pytest.approx(1000)
    half = demand.predict(10)
    assert half.seconds == pytest.approx(1100)
    assert half.low_seconds < 1000
    assert half.high_seconds > 1200
    assert demand.executor_seconds(20) == pytest.approx(4000)


def test_a_saturated_run_slows_in_proportion_and_may_not_speed_up():
    demand = from_utilization(1000, 10, [1.0] * 20)
    assert demand.predict(5).seconds == pytest.approx(2000)
    assert demand.predict(20).low_seconds < 500 < demand.predict(20).seconds < 1000 < demand.predict(20).high_seconds


def test_an_empty_series_is_unknown_not_idle():
    with pytest.raises(InputError, match="no metrics"):
        from_utilization(600, 4, [float("nan")])


def test_small_files_wait_on_their_readers():
    workload = Workload(files=500_000, file_seconds=0.1)
    assert [workload.predict(readers).seconds for readers in (2, 40)] == [25_000, 1250]
    assert workload.merged(500).predict(2).seconds == 25


def test_only_parallel_time_shrinks():
    assert Workload(serial_seconds=120, parallel_seconds=3600).predict(36).seconds == 220
    with pytest.raises(InputError, match="0 or more"):
        Workload(serial_seconds=-1)
