"""A collection that is killed while it writes."""

import signal
import subprocess
import sys

from tests.collect.account import at
from tests.store.test_faults import KILLED


def test_a_collection_killed_at_many_steps_lands_whole_or_not_at_all(account, home, collect, costs):
    account.add_job("old")
    account.add_run("old", at(2))
    collect("glue")
    account.add_job("new")
    account.add_run("new", at(1))
    before, after, outcomes = {"old": 4.4}, {"old": 4.4, "new": 4.4}, []
    for step in range(1, 90, 3):
        words = [sys.executable, "-c", KILLED, str(step), "--home", home.path, "collect", "--source", "glue"]
        code = subprocess.run(words, capture_output=True).returncode
        outcomes.append(costs("job"))
        if code != -signal.SIGKILL:
            break
    assert (code, outcomes[:3], outcomes[-1]) == (0, [before] * 3, after)
    assert all(outcome in (before, after) for outcome in outcomes)
