"""What must hold for any mix of runs, clusters and bills."""

import random

import pytest

from cost_core import money, times
from cost_core.home import Home
from cost_core.ledger import publish
from cost_core.ledger.prune import prune
from cost_core.ledger.reader import open_reader
from cost_core.ledger.reconciliation import reconcile
from cost_core.ledger.selection import EVERYTHING
from tests import facts
from tests.facts import at, batch, configure, day, land

TEAMS = ("Sales", "sales", "Web", "NA", None)
RULES = """
[[rules]]
job = "g1"
split = { Data = 33.3, Web = 66.7 }
[[rules]]
job = "y*"
team = "Late"
from = 2026-04-30
"""
FINEST = ("day", "team", "service", "cluster", "job", "run", "status", "basis", "account")


def company(seed):
    """Files that overlap in every way, around a month's end, and the bill that they add up to."""
    rng = random.Random(seed)
    pick, files, billed = rng.choice, [], 0

    def span():
        return {"start": rng.uniform(330, 460), "hours": pick([0, 0.003, rng.uniform(0, 3), rng.uniform(0, 60)])}

    def tags():
        return (team := pick(TEAMS)) and {"team": team}

    def amount():
        nonlocal billed
        billed += (micros := pick([0, 1, -rng.randrange(10**6), rng.randrange(10**9), rng.randrange(10**9)]))
        return money.usd(micros)

    for name in ("j-A", "j-B", "j-C"):
        shape = {"core": pick([None, 1, 5]), "ended": pick([True, False]), "auto_terminate": name == "j-C"}
        files.append(
            facts.cluster(name, rng.uniform(320, 360), rng.uniform(1, 150), tags={"team": "Platform"}, **shape)
        )
    files.append([facts.glue_run(f"g{n % 4}", tags=tags(), run_id=f"g{n}", **span()) for n in range(15)])
    files.append([facts.serverless_run("s", tags=tags(), run_id=f"s{n}", **span()) for n in range(3)])
    apps = [
        facts.yarn_app(
            f"y{n % 3}", nodes=rng.random(), tags=tags(), cluster=pick(["j-A", "j-B"]), run_id=f"y{n}", **span()
        )
        for n in range(20)
    ]
    files.append([*apps, facts.window(330, 400), facts.window(390, 420, missed=True)])
    for part in (0.3, 0.7):
        files.append([_polled(app, part) for app in apps[:8]])
    files += [[facts.tagged("job/g2", {"team": team}, hours)] for team, hours in (("Old", 340), ("New", 420))]
    export = [
        facts.cur_line(amount(), on=pick([14, 15, 16]), resource=f"job/g{n}", meter="etl", quantity=5) for n in range(6)
    ]
    export += [facts.cur_line(amount(), "ec2", on=on, resource=f"cluster/{pick(['j-A', 'j-C'])}") for on in (15, 16)]
    files += [export, [facts.line(amount(), on=on) for on in (17, 18)], [facts.line(amount(), "emr", on=14, to=19)]]
    return files, billed


def _polled(app, part):
    seen = app.started_ms + round((app.ended_ms - app.started_ms) * part)
    usage = {
        "memory_mb_seconds": round(app.memory_mb_seconds * part**2),
        "vcore_seconds": round(app.vcore_seconds * part),
    }
    return type(app)(
        **{f: getattr(app, f) for f in app.__struct_fields__}
        | usage
        | {"status": "running", "ended_ms": None, "observed_ms": seen}
    )


@pytest.fixture(scope="module", params=[1, 2, 3])
def filled(request, tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("home"))
    files, billed = company(request.param)
    configure(home, RULES)
    land(home, *map(batch, files))
    return open_reader(home), files, billed


def test_money_is_conserved_under_every_policy(filled):
    whole, _, billed = filled
    for weight in ("auto", "vcore"):
        for idle in ("spread", "owner", "separate"):
            other = whole.with_policy(weight, idle)
            assert other.total(EVERYTHING.where("basis", "billed"))["cost_micros"] == billed
            assert other.slice(FINEST).total("cost_micros") == whole.total()["cost_micros"]
    assert all(row["difference_micros"] in (None, -(row["estimated_micros"] or 0)) for row in reconcile(whole).rows)


def test_a_filter_changes_no_share(filled):
    whole = filled[0]
    everything = whole.slice(FINEST).rows
    for dimension in FINEST:
        value = everything[len(everything) // 2][dimension]
        narrowed = whole.slice(FINEST, EVERYTHING.where(dimension, value)).rows
        assert narrowed == [row for row in everything if row[dimension] == value]
    assert whole.for_teams(["web"]).slice(FINEST).rows == [row for row in everything if row["team"] == "Web"]


def test_order_repetition_and_forgetting_change_nothing(filled, home, monkeypatch):
    monkeypatch.setattr("cost_core.store.facts.STAGED_RUNS", 12)
    whole, files, _ = filled
    shuffled = random.Random(len(whole.version)).sample(files, len(files))
    configure(home, RULES)
    for start in range(0, len(shuffled), 4):
        land(home, *map(batch, shuffled[start : start + 5]))
    assert open_reader(home).slice(FINEST) == whole.slice(FINEST)
    stranger = land(home, *map(batch, company(99)[0]))
    assert open_reader(home).slice(FINEST) != whole.slice(FINEST)
    publish.forget(home, stranger.import_id)
    assert open_reader(home).slice(FINEST) == whole.slice(FINEST)


def test_rollups_give_the_same_answers(filled):
    whole = filled[0]
    quick = open_reader(whole.home, interactive=True)
    quick.rollups.started().result()
    periods = [EVERYTHING, EVERYTHING.during(day(16), times.month_end(day(17))), EVERYTHING.during(day(-13), day(17))]
    periods += [EVERYTHING.during(day(first), day(last)) for first, last in ((8, 14), (14, 18), (15, 23), (18, 60))]
    for by in (("team", "day"), ("job", "month"), ("cluster", "team", "tag:team"), ()):
        for period in periods:
            assert quick.slice(by, period) == whole.slice(by, period)
            assert quick.for_teams(["Web"]).slice(by, period) == whole.for_teams(["Web"]).slice(by, period)


def test_pruning_keeps_every_total(filled, home):
    files = filled[1]
    configure(home, RULES.replace("33.3", "0").replace("66.7", "100"))
    land(home, *map(batch, files))
    by = [name for name in FINEST if name != "run"]
    before = [open_reader(home).with_policy(idle=idle).slice(by) for idle in ("spread", "owner")]
    assert prune(home, day(18))[0] == day(17)
    land(home, *map(batch, files))
    assert [open_reader(home).with_policy(idle=idle).slice(by) for idle in ("spread", "owner")] == before
    assert open_reader(home).rows("SELECT min(until_ms) AS first FROM runs")[0]["first"] >= at(17 * 24)
