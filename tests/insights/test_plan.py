from dataclasses import replace

import pytest

from cost_core.insights.findings.advice import advise, decide, total
from cost_core.insights.findings.claims import RISKS
from cost_core.insights.plan import as_scenario, make_plan
from cost_core.ledger.reader import open_reader
from cost_core.whatif.scenarios.outcome import run_scenario
from tests.insights.planted import one


@pytest.mark.parametrize("percent", [0.1, 5, 12, 17, 20, 24, 27])
def test_a_plan_reaches_its_target_with_no_needless_risk_or_change(planted, percent):
    plan = make_plan(planted, percent)
    assert plan.saving_micros >= plan.target_micros
    assert all(plan.saving_micros - each.saving_micros < plan.target_micros for each in plan.findings)
    riskiest = max(RISKS.index(each.risk) for each in plan.findings)
    assert total([each for each in planted.savings if RISKS.index(each.risk) < riskiest]) < plan.target_micros


def test_a_target_out_of_reach_gives_everything_and_the_shortfall(planted):
    plan = make_plan(planted, 80)
    assert plan.shortfall_micros == round(planted.spend_micros * 0.8) - total(planted.savings) > 0
    assert all(each.claim.lowers_bill for each in plan.findings)


def test_what_was_accepted_is_in_the_plan_and_what_was_dismissed_is_not(planted, own_planted_home):
    reader = open_reader(own_planted_home)
    risky, safest = one(planted, "bookmarks", "rereads"), one(planted, "dev-endpoint", "forgotten")
    decide(reader, [risky.id], "accepted", "lead@example.com")
    decide(reader, [safest.id], "dismissed", "lead@example.com")
    assert [each.kind for each in make_plan(advise(reader), 2).findings] == ["bookmarks", "warm-pool"]


def test_the_scenario_saves_what_the_plan_counts(planted):
    plan = make_plan(planted, 100)
    outcome = run_scenario(planted.month.reader, as_scenario(plan))
    assert outcome.baseline_micros == planted.spend_micros
    assert all(row["matches"] for row in outcome.changes.rows)
    assert plan.saving_micros <= -outcome.difference_micros < 1.05 * plan.saving_micros

    jobs_only = replace(plan, findings=[each for each in plan.findings if not each.claim.cluster_setup])
    outcome = run_scenario(planted.month.reader, as_scenario(jobs_only))
    assert -outcome.difference_micros == pytest.approx(jobs_only.saving_micros, abs=100)
