"""Advice for a cluster of four workers that runs one two-hour application a day."""

import pytest

from cost_core.insights.findings.advice import advise
from cost_core.ledger.reader import open_reader
from tests.facts import cluster, land, window, yarn_app
from tests.insights.planted import END


@pytest.mark.parametrize(("nodes", "kinds"), [(3, {"idle-cluster", "instance-type"}), (4, {"idle-cluster"})])
def test_graviton_is_advised_only_with_room_to_be_slower(home, nodes, kinds):
    """An application that fills the cluster could finish 37 minutes late."""
    apps = [yarn_app("nightly", 24 * day, 2, nodes) for day in range(30)]
    land(home, cluster("j-A", 0, END, 4, {"team": "Platform"}, ended=False), window(0, END), apps)
    assert {each.kind for each in advise(open_reader(home)).findings} == kinds
