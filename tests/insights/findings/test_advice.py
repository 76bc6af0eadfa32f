import json
from collections import Counter

import pytest

from cost_core.errors import InputError
from cost_core.insights import decisions
from cost_core.insights.findings import listing
from cost_core.insights.findings.advice import advise, decide, total
from cost_core.ledger.reader import open_reader
from cost_core.ledger.selection import Selection
from cost_core.store import audit
from tests.facts import configure, glue_run, land
from tests.insights.planted import nightly, one


def test_savings_never_exceed_what_was_spent(planted):
    spent = planted.month.reader.total(Selection(planted.first_day, planted.last_day))["cost_micros"]
    assert total(planted.findings) < planted.spend_micros == spent
    saved = Counter()
    for finding in planted.findings:
        saved[finding.subject.job, finding.subject.cost_micros] += finding.saving_micros or 0
    assert all(amount <= cost for (_, cost), amount in saved.items())


def test_a_second_remedy_for_the_same_idle_workers_counts_only_what_it_adds(planted):
    first, second = one(planted, "straggler", "skewed"), one(planted, "auto-scaling", "skewed")
    assert total([first, second]) == pytest.approx(second.claim.share * 132e6, abs=2)


def test_a_lower_rate_applies_to_what_a_resize_leaves(planted):
    resize, rate = (one(planted, kind, "retired-and-large").saving_micros for kind in ("oversized", "glue-version"))
    assert rate == pytest.approx(0.3 * (528e6 - resize), abs=2)


def test_a_job_on_a_shared_cluster_only_moves_cost(planted):
    moved = one(planted, "failed-runs", "yarn-flaky")
    assert planted.moved_micros == moved.saving_micros > 0
    assert moved not in planted.savings


def test_evidence_names_the_runs(planted):
    hung = one(planted, "timeout", "hangs")
    assert listing.table(planted, [hung]).rows[0]["runs"] == "hangs-5"
    assert [(row["run"], row["cost_micros"]) for row in listing.runs_of(planted, hung).rows] == [
        ("hangs-5", 211_200_000)
    ]


def test_advice_is_worked_out_once(planted, planted_home):
    assert advise(open_reader(planted_home)) is advise(open_reader(planted_home))


def test_decisions_persist_and_a_dismissed_finding_leaves_its_money_to_the_next(planted, own_planted_home):
    reader, straggler = open_reader(own_planted_home), one(planted, "straggler", "skewed")
    both = total([straggler, one(planted, "auto-scaling", "skewed")])
    decide(reader, [straggler.id], "dismissed", "lead@example.com", "Known")
    after = advise(reader)
    assert one(after, "straggler", "skewed").saving_micros is None
    assert one(after, "auto-scaling", "skewed").saving_micros == pytest.approx(both, abs=2)
    assert decisions.load(own_planted_home)[straggler.id].note == "Known"
    assert audit.entries(own_planted_home)[0][1:3] == ("lead@example.com", "mark finding dismissed")

    asked = one(after, "flex", "dear")
    assert (asked.saving_micros, asked.worth_micros) == (None, pytest.approx(180e6, abs=2))
    decide(reader, [asked.id], "accepted", "lead@example.com")
    decide(reader, [straggler.id], "open", "lead@example.com")
    assert total(advise(reader).savings) == total(planted.savings) + asked.worth_micros


def test_a_member_sees_and_decides_only_their_teams_findings(planted, planted_home):
    growth = open_reader(planted_home).for_teams(["Growth"])
    assert {(each.subject.job, each.id) for each in advise(growth).findings} == {
        (job, one(planted, kind, job).id) for kind, job in (("oversized", "oversized"), ("failed-runs", "yarn-flaky"))
    }
    with pytest.raises(InputError, match="There is no finding"):
        decide(growth, [one(planted, "timeout", "hangs").id], "dismissed", "member@example.com")
    assert not decisions.load(planted_home)


def test_those_who_run_on_a_cluster_do_not_get_its_owners_findings(planted_home):
    found = advise(open_reader(planted_home).for_teams(["Data"])).findings
    assert found
    assert not [each for each in found if each.kind in ("idle-cluster", "warm-pool")]


def test_a_few_days_are_not_stretched_to_a_month_and_findings_stack(home):
    """Failed runs go first. The old minimum and then Flex apply to what is left."""
    runs = [
        glue_run("backfill", hour, 2 / 60, glue_version="1.0", status="failed" if hour % 2 else "succeeded")
        for hour in range(48)
    ]
    unpriced = nightly("mystery", range(2), worker_type="G.99X")
    configure(home, '[[rules]]\njob = "backfill"\nsplit = { Data = 40, Risk = 60 }\n')
    land(home, runs, unpriced)
    advice = advise(open_reader(home))
    assert advice.spend_micros == 35_200_000
    assert [(each.kind, each.team, round(each.saving_micros / 1e6, 2)) for each in advice.findings] == [
        ("failed-runs", "Risk", 17.6),
        ("glue-version", "Risk", 14.08),
    ]
    assert total(advise(open_reader(home).for_teams(["Data"])).savings) == pytest.approx(0.4 * 31.68e6, abs=100)
    filtered = advise(open_reader(home), ["data"])
    assert filtered.spend_micros == pytest.approx(0.4 * 35.2e6, abs=100)
    assert [(each.team, round(each.saving_micros / 1e6, 2)) for each in filtered.findings] == [
        ("Data", 7.04),
        ("Data", 5.63),
    ]


def test_a_team_filter_keeps_the_findings_that_the_team_owns(planted, planted_home):
    reader, found = open_reader(planted_home), {}
    for team in reader.teams():
        own = advise(reader, [team])
        charged = reader.total(Selection(own.first_day, own.last_day).where("team", team))
        assert own.spend_micros == (charged["cost_micros"] or 0)
        found |= {each.id: (team, each.worth_micros) for each in own.findings}
    assert {each.team == found[each.id][0] for each in planted.findings if each.id in found} == {True}
    on_glue = [each for each in planted.findings if each.subject.service == "glue"]
    assert [found[each.id][1] for each in on_glue] == [each.worth_micros for each in on_glue]


def test_a_real_bill_alone_puts_dev_endpoints_first(sparkcost, samples):
    sparkcost("import", samples / "aws/cur/legacy_wa_labs_2018_oct.snappy.parquet")
    first = json.loads(sparkcost("advise", "--format", "json").stdout)[0]
    assert (first["kind"], first["team"]) == ("dev-endpoint", "Unassigned")
    spent = json.loads(sparkcost("report", "--by", "job", "--from", "2018-10-02", "--format", "json").stdout)[0]
    assert (first["job"], first["monthly_saving_usd"]) == (spent["job"], spent["cost_usd"])
    assert f"delete-dev-endpoint --endpoint-name={first['job']}" in first["action"]


def test_the_commands(sparkcost, own_planted_home):
    def listed(*words):
        return json.loads(sparkcost("advise", "--format", "json", *words).stdout)

    first, *rest = listed()
    assert {"kind", "job", "team", "monthly_saving_usd", "evidence", "action"} <= first.keys()
    assert first["monthly_saving_usd"] == "1500.000000"
    assert first["id"] in sparkcost("advise").stdout
    assert "aws glue delete-dev-endpoint --endpoint-name=forgotten" in sparkcost("finding", first["id"]).stdout
    assert listed("--target", "5%") == [first]
    assert "short of 90%" in sparkcost("advise", "--target", "90").stderr
    assert {row["team"] for row in listed("--team", "growth")} == {"Growth"}
    assert sparkcost("finding", first["id"], "--dismiss").exit_code == 0
    assert listed() == rest
    assert [row["decided_by"] for row in listed("--all") if row["status"] == "dismissed"] == [audit.local_user()]
    for words in (("advise", "--target", "nan"), ("advise", "--target", "lots"), ("finding", "nothing")):
        assert sparkcost(*words).exit_code == 1


def test_the_commands_with_no_data(sparkcost):
    for name in ("advise", "realised"):
        result = sparkcost(name, "--format", "json")
        assert (result.exit_code, json.loads(result.stdout)) == (0, [])
    assert "no finding" in sparkcost("finding", "abc", "--accept").stderr
