"""Cluster advice rests on the clusters that are left, at the size that they have now. A node costs $0.24 an hour."""

import pytest
from msgspec.structs import replace

from cost_core.home import Home
from cost_core.insights.findings.advice import advise
from cost_core.insights.findings.resizes import first_at_present_size
from cost_core.insights.plan import as_scenario, make_plan
from cost_core.ledger.reader import open_reader
from cost_core.whatif.scenarios import codec
from cost_core.whatif.scenarios.outcome import run_scenario
from tests.facts import at, cluster, configure, cur_line, window, yarn_app
from tests.insights.planted import END, nightly, savings


def used(name, start, end, core=4, label=None, **fields):
    """One node is busy for two hours a day."""
    described, *rest = cluster(name, start, end - start, core, {"team": "Platform"}, **fields)
    apps = [yarn_app("nightly", hour, 2, cluster=name) for hour in range(start, end - 1, 24)]
    return [replace(described, name=label or name), *rest, window(start, end, name), *apps]


def shrunk(records, core, hour):
    """All but `core` of the workers end at that hour."""
    workers = [each for each in records if "core-" in getattr(each, "instance_id", "")][core:]
    return [replace(each, ended_ms=at(hour)) if each in workers else each for each in records]


@pytest.mark.parametrize("day", [15, 27])
def test_a_cluster_that_shrank_saves_what_one_that_started_then_would(home, tmp_path, day):
    found = savings(home, shrunk(used("j-A", 0, END, 20, ended=False), 2, 24 * day))
    fresh = savings(Home(tmp_path / "fresh"), used("j-A", 24 * day, END, 2, ended=False))
    assert found == pytest.approx(fresh, abs=0.02)
    assert 0 < sum(found.values()) < (END - 24 * day) * 3 * 0.24


def test_a_plans_scenario_leaves_the_days_before_a_resize_alone(home):
    savings(home, shrunk(used("j-A", 0, END, 20, ended=False), 2, 24 * 15), used("j-B", 0, END, ended=False))
    plan = make_plan(advise(reader := open_reader(home)), 100)
    scenario = codec.from_link(codec.to_link(as_scenario(plan)))
    saved_micros = -run_scenario(reader, scenario).difference_micros
    assert plan.saving_micros <= saved_micros < 1.05 * plan.saving_micros


def test_a_cluster_that_cannot_be_replayed_counts_half_of_its_idle_cost_since_it_shrank(home):
    data = shrunk(used("j-A", 0, END, 20, ended=False), 2, 24 * 15)
    configure(home, '[allocation]\nidle = "owner"\n')
    guest = yarn_app("guest", 5, 1, tags={"team": "Guest"})
    found = savings(home, data, guest, team="Platform")
    assert found == pytest.approx({("idle-cluster", "j-A"): (359 - 15) * 3 * 0.24 / 2}, abs=0.01)


def test_only_clusters_that_go_on_are_advised(home):
    found = savings(
        home,
        nightly("other"),
        used("j-ENDED", 0, 27 * 24),
        used("j-UNSEEN", 0, 15 * 24, ended=False),
        [each for day in range(27) for each in used(f"j-N{day}", 24 * day, 24 * day + 20, label="nightly")],
        [each for day in range(0, 28, 7) for each in used(f"j-W{day}", 24 * day, 24 * (day + 5), label="weekdays")],
        used("j-OLD", 0, 15 * 24, label="replaced") + used("j-NEW", 15 * 24, END, label="replaced", ended=False),
        used("j-T1", 0, 20 * 24, label="twins") + used("j-T2", 0, END, label="twins", ended=False),
        used("j-ALONE", 0, END, ended=False),
    )
    idle = {job: usd for (kind, job), usd in found.items() if kind == "idle-cluster"}
    assert {job for _, job in found} == set(idle) == {"nightly", "weekdays", "replaced", "twins", "j-ALONE"}
    assert idle["twins"] == idle["j-ALONE"] == pytest.approx(idle["replaced"], rel=0.01)


def test_a_cluster_that_left_the_bill_is_not_advised(home):
    bill = [cur_line(28.8, "emr", on=day, resource="cluster/j-A") for day in range(25)]
    other = [cur_line(1, on=day, resource="job/other") for day in range(30)]
    assert savings(home, used("j-A", 0, 25 * 24, ended=False), bill, other) == {}


@pytest.mark.parametrize(
    ("sizes", "first"),
    [
        ([5] * 30, 0),
        ([2] * 15 + [20] * 15, 0),
        ([20] * 15 + [11] + [2] * 14, 16),
        ([20] * 28 + [16] * 2, 28),
        ([2] * 10 + [20] * 3 + [2] * 17, 13),
        ([20] * 16 + [5, 5, 2, 2, 6, 5, 7] * 2, 16),
        ([9, 10, 12, 9, 11, 3, 3] * 4, 0),
        ([15, 9, 10, 12, 9, 11, 10, 9, 12, 10, 8], 0),
    ],
    ids=["same", "grew", "at-noon", "lately", "for-a-while", "now-scales", "weekends", "scales"],
)
def test_a_resize_is_told_from_scaling(sizes, first):
    assert first_at_present_size(sizes) == first
