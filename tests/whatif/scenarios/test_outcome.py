from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cost_core import settings
from cost_core.errors import InputError
from cost_core.home import Home
from cost_core.ledger.reader import open_reader
from cost_core.ledger.selection import Selection
from cost_core.records import Application
from cost_core.whatif.cluster.replay import replay_cluster
from cost_core.whatif.cluster.setup import Assumptions, Setup
from cost_core.whatif.scenarios.changes import ClusterChange, GlueChange, Scenario, UsageChange
from cost_core.whatif.scenarios.outcome import compare, run_scenario
from tests.facts import DAY, at, cluster, cur_line, day, land, serverless_run, tagged
from tests.whatif.scenarios.company import records

RULES = """
[[rules]]
job = "beta"
split = { Finance = 33.3, Data = 66.7 }
[[rules]]
job = "name-j-FULL"
split = { Platform = 70, Research = 30 }
[[rules]]
job = "night"
team = "Research"
from = 2026-04-15
"""
POLICIES = [(weight, idle) for weight in ("auto", "vcore") for idle in ("spread", "owner", "separate")]
FACTORS = {"alpha": 0.25, "beta": 1.5, "night": 0, "full": 0.5, "lone": 0, "load": 0.5, "report": 0}
INSTANT = Assumptions(start_minutes=0, scale_down_minutes=0)


def split(reader):
    return reader.remembered("split", lambda: reader.with_settings(settings.parse(RULES)))


def run(reader, *changes, first_day=DAY, last_day=None):
    return run_scenario(reader, Scenario(first_day=first_day, last_day=last_day, changes=changes))


def by_team(table, column):
    return {row["team"]: row[column] for row in table.rows if row[column]}


def gains(outcome):
    return pytest.approx(
        {team: micros / 1e6 for team, micros in by_team(outcome.teams, "difference_micros").items()}, abs=1e-5
    )


def scaled(factors):
    return [UsageChange(jobs=(job,), factor=factor) for job, factor in factors.items()]


@pytest.fixture(scope="module")
def really_changed(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("changed"))
    land(home, *records(**FACTORS))
    return open_reader(home)


HARMLESS = [
    UsageChange(factor=1, part="all"),
    UsageChange(factor=0, jobs=("no-such-*",)),
    GlueChange(workers=10, worker_type="G.1X", flex=False, glue_version="4.0"),
    ClusterChange(setup=Setup(instance_type="m5.xlarge", spot_percent=0), assumptions=Assumptions(relative_speed=2)),
]


@given(
    policy=st.sampled_from(POLICIES),
    ruled=st.booleans(),
    teams=st.none() | st.lists(st.sampled_from(["Data", "Finance", "Platform", "Idle"]), min_size=1, max_size=2),
    days=st.sampled_from([(DAY, DAY), (day(1), day(1)), (date.min, date.max)]),
    changes=st.lists(st.sampled_from(HARMLESS), unique=True),
)
def test_with_no_change_a_scenario_is_the_ledger(company, policy, ruled, teams, days, changes):
    reader = (split(company) if ruled else company).with_policy(*policy)
    reader = reader.for_teams(teams) if teams else reader
    outcome = run(reader, *changes, first_day=days[0], last_day=days[1])
    ledger = reader.slice(["team"], Selection(*days))
    for column in ("baseline_micros", "scenario_micros", "low_micros", "high_micros"):
        assert by_team(outcome.teams, column) == by_team(ledger, "cost_micros")
        assert getattr(outcome, column) == (ledger.total("cost_micros") or 0)


@pytest.mark.parametrize("ruled", [False, True])
@pytest.mark.parametrize("policy", POLICIES)
def test_a_scenario_equals_the_ledger_of_the_changed_records(company, really_changed, policy, ruled):
    before, after = ((split(each) if ruled else each).with_policy(*policy) for each in (company, really_changed))
    outcome = run(before, *scaled(FACTORS))
    assert by_team(outcome.teams, "scenario_micros") == pytest.approx(by_team(after.slice(), "cost_micros"), abs=5)
    assert outcome.scenario_micros == outcome.teams.total("scenario_micros") == after.total()["cost_micros"]


@given(
    policy=st.sampled_from(POLICIES),
    factors=st.dictionaries(st.sampled_from(["alpha", "beta", "night", "full", "lone"]), st.floats(0, 20), min_size=1),
)
def test_jobs_on_a_fixed_cluster_never_move_the_bill(company, policy, factors):
    outcome = run(split(company).with_policy(*policy), *scaled(factors))
    assert outcome.difference_micros == outcome.teams.total("difference_micros") == 0
    assert all(row["scenario_micros"] >= -2 for row in outcome.teams.rows)


def test_a_smaller_job_only_moves_its_cost_to_idle(company):
    outcome = run(company.with_policy(idle="owner"), *scaled({"full": 0.5}))
    assert gains(outcome) == {"Finance": -0.72, "ops": 0.72}
    assert outcome.moved_to_idle_micros == 720_000
    assert "does not lower the AWS bill" in outcome.idle_note and "owner pays" in outcome.idle_note


def test_with_managed_scaling_a_smaller_job_lowers_the_bill(company):
    scaling = ClusterChange(clusters=("NAME-j-f*",), setup=Setup(min_nodes=1, max_nodes=2), assumptions=INSTANT)
    assert run(company, scaling).difference_micros == 0
    outcome = run(company.with_policy(idle="owner"), scaling, *scaled({"full": 0.5}))
    assert gains(outcome) == {"Finance": -0.48}
    assert outcome.idle_note is None


def test_cluster_changes_stack_and_agree_with_the_replay(company):
    setups = (Setup(min_nodes=1, max_nodes=9), Setup(spot_percent=50), Setup(nodes=2))
    outcome = run(company, *(ClusterChange(clusters=("j-A",), setup=setup) for setup in setups))
    alone = replay_cluster(company, "j-A", DAY, day(1), Setup(nodes=2, spot_percent=50))
    assert outcome.difference_micros == alone.difference_micros < 0
    assert outcome.high_micros - outcome.low_micros == alone.high_micros - alone.low_micros > 0


def test_fewer_nodes_take_idle_from_the_owner(company):
    outcome = run(
        company.with_policy(idle="owner"), ClusterChange(clusters=("j-A",), setup=Setup(nodes=2)), first_day=day(1)
    )
    assert gains(outcome) == {"Data": 7.2 / 20 - 0.3, "Platform": 7.2 * 19 / 20 - 11.7}


def test_a_glue_change_keeps_the_bills_rate_and_leaves_unmatched_money(company):
    assert gains(run(company, GlueChange(jobs=("billed",), flex=True))) == {"Finance": 3 * (29 / 44 - 1)}
    assert gains(run(company, UsageChange(jobs=("billed",), factor=0))) == {"Finance": -3}


def test_a_resized_job_has_a_range(company):
    outcome = run(company, GlueChange(teams=("data",), workers=5))
    assert outcome.low_micros < outcome.scenario_micros < outcome.high_micros
    assert list(by_team(outcome.teams, "difference_micros")) == ["Data"]


def test_what_aws_refuses_is_left_out_and_said(company):
    outcome = run(company, GlueChange(jobs=("load",), glue_version="2.0"), GlueChange(jobs=("load",), flex=True))
    assert outcome.difference_micros == 0
    assert "Flex needs" in outcome.warnings[0]


def test_usage_can_be_removed_by_status_or_resource(company):
    assert gains(run(company, UsageChange(statuses=("failed",), factor=0))) == {"Data": -4.4}
    endpoint = UsageChange(resources=("devEndpoint/*",), part="unmatched", factor=0.2, low_factor=0, high_factor=0.5)
    outcome = run(company, endpoint)
    assert gains(outcome) == {"Research": -40}
    assert (outcome.low_micros, outcome.high_micros) == (outcome.baseline_micros - 50e6, outcome.baseline_micros - 25e6)


def test_a_job_with_a_cluster_of_its_own_moves_the_bill(home):
    land(home, cluster(hours=2, auto_terminate=True, tags={"team": "Data"}))
    outcome = run(open_reader(home), UsageChange(jobs=("name-j-A",), factor=0.5))
    assert gains(outcome) == {"Data": -0.72}
    assert outcome.idle_note is None


def test_warm_capacity_stays_until_it_is_changed_itself(home):
    land(
        home,
        Application(service="emr-serverless", application="app1", name="warm", initial_vcpu=8, observed_ms=at(0)),
        tagged("application/app1", {"team": "Platform"}),
        serverless_run("scoring", tags={"team": "Data"}),
        cur_line(17.5738, "emr", service="emr-serverless", resource="application/app1"),
    )
    for idle in ("spread", "owner"):
        reader = open_reader(home).with_policy(idle=idle)
        gone = run(reader, UsageChange(jobs=("scoring",), part="all", factor=0))
        assert by_team(gone.teams, "scenario_micros") == {"Platform": 10_000_000}
        assert run(reader, UsageChange(clusters=("app1",), part="idle", factor=0.1)).difference_micros == -9_000_000


@pytest.mark.parametrize("idle", ["spread", "owner", "separate"])
def test_a_member_gets_the_same_figures_and_only_their_own(company, idle):
    everyone = split(company).with_policy(idle=idle)
    changes = scaled({"beta": 0.5, "full": 0.5})
    whole, own = (run(reader, *changes) for reader in (everyone, everyone.for_teams(["Finance"])))
    expected = by_team(whole.teams, "scenario_micros")["Finance"]
    assert by_team(own.teams, "scenario_micros") == {"Finance": pytest.approx(expected, abs=5)}


def test_a_member_learns_nothing_of_other_teams(company):
    outcome = run(
        company.for_teams(["Finance"]), UsageChange(jobs=("a*",), factor=0), ClusterChange(setup=Setup(nodes=9))
    )
    assert outcome.changes.rows[0]["matches"] == 0
    assert [row["cluster"] for row in outcome.clusters.rows] == ["j-FULL"]
    assert any("Other teams ran on it" in line for line in outcome.warnings)
    assert not any(name in repr(outcome) for name in ("Data", "Platform", "ops'", "alpha", "UNSIZED"))


def test_scenarios_are_compared_over_one_period(company):
    failed = Scenario(name="failed", first_day=day(1), changes=(UsageChange(statuses=("failed",), factor=0),))
    rows = compare(company, [Scenario(name="none"), failed], DAY, DAY).rows
    assert [(row["name"], row["difference_micros"]) for row in rows] == [("none", 0), ("failed", -4_400_000)]


def test_runaway_factors_are_refused(company):
    with pytest.raises(InputError, match="multiply"):
        run(company, *[UsageChange(factor=100)] * 200)
