"""A primary and two m5.xlarge workers cost $17.28 a day at list prices."""

import json

import pytest

from cost_core.ledger.reader import open_reader
from cost_core.records import Instance
from cost_core.whatif.cluster.check import check_cluster
from cost_core.whatif.cluster.setup import Assumptions
from tests.facts import DAY, at, cluster, cur_line, day, land, window, yarn_app


def check(home, *records):
    land(home, *records)
    return check_cluster(open_reader(home), "j-A", DAY, day(5), Assumptions(start_minutes=0, scale_down_minutes=0))


def test_cost_is_checked_against_billed_days_only(home):
    bills = [cur_line(usd, "ec2", on=on, resource="cluster/j-A") for on, usd in enumerate((12, 15))]
    found = check(home, cluster(hours=72), *bills)
    assert found.billed_days == 2
    assert found.list_price_error == pytest.approx(34.56 / 27 - 1, abs=1e-4)
    assert found.day_cost_error == pytest.approx(6 / 27, abs=1e-4)
    assert (found.falsely_delayed, found.scaling_error) == (None, None)
    assert "off by 22.2%" in found.sentences()[0]


def test_waits_that_never_happened_are_counted(home, sparkcost):
    # The first application really held its memory before the second began, but only its mean is known. Both
    # finish half an hour late. The third ends at 03:00, when its free node has just cleared what they left.
    found = check(home, cluster(), yarn_app("early", 0, 2, 1), yarn_app("late", 1, 1, 2), yarn_app("next", 2, 1, 1))
    assert (found.applications, found.falsely_delayed, found.day_cost_error) == (3, 2, None)
    assert found.sentences()[0].startswith("Cost is not checked")
    (row,) = json.loads(sparkcost("replay", "j-A", "--check", "--format", "json").stdout)
    assert row["falsely_delayed"] == 2


def test_scaling_is_checked_against_the_nodes_that_really_ran(home):
    life = {"created_ms": at(2), "ended_ms": at(7), "observed_ms": at(10)}
    added = [
        Instance(instance_id=f"i-{n}", cluster="j-A", group_id="j-A-core", instance_type="m5.xlarge", **life)
        for n in range(2)
    ]
    found = check(home, cluster(), added, window(0, 10), yarn_app("peak", 2, 2, 4))
    assert (found.least_nodes, found.most_nodes, found.scaling_error) == (2, 4, -0.2), "24 node-hours against 30"
