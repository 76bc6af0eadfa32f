"""Glue, Serverless and EKS runs against bills of every grain."""

import pytest

from cost_core.errors import InputError
from cost_core.ledger.reader import open_reader
from cost_core.ledger.reconciliation import reconcile
from cost_core.records import Application, GlueJob, Trigger
from tests.facts import (
    at,
    batch,
    configure,
    costs,
    cur_line,
    day,
    glue_run,
    land,
    line,
    serverless_run,
    tag_line,
    tagged,
)


def test_runs_never_absorb_an_accounts_bill(home):
    land(home, glue_run("a"), line(100))
    assert costs(home, "job,basis", "used,unmatched") == {
        ("a", "billed"): (4.4, 0),
        ("(not itemised)", "billed"): (0, 95.6),
    }


def test_runs_that_exceed_the_bill_are_scaled_down(home):
    land(home, glue_run("a", hours=3), glue_run("b"), line(8))
    assert costs(home, "job") == {"a": 6, "b": 2}


def test_a_job_that_the_bill_does_not_name_stays_estimated(home):
    land(home, glue_run("a"), glue_run("b"), cur_line(4, resource="job/a", meter="etl", quantity=10))
    assert costs(home, "job,basis") == {("a", "billed"): 4, ("b", "estimated"): 4.4}
    [row] = reconcile(open_reader(home)).rows
    assert (row["billed_micros"], row["ledger_micros"], row["difference_micros"]) == (4_000_000, 8_400_000, -4_400_000)


def test_a_run_billed_on_another_meter_is_not_counted_twice(home):
    land(home, glue_run("a"), cur_line(3.08, resource="job/a", meter="etl_gen2", quantity=10))
    assert costs(home, "basis", "used,unmatched") == {"billed": (3.08, 0)}


def test_catalog_lines_pay_for_no_run(home):
    land(home, glue_run("a"), cur_line(9, meter="Catalog-Request", quantity=9e6), cur_line(4, meter="etl", quantity=10))
    assert costs(home, "job", "used,unmatched") == {"a": (4, 0), "(Catalog-Request)": (0, 9)}


def test_a_filtered_view_wins_only_for_what_it_names(home):
    runs = [glue_run("a"), glue_run("b"), tagged("job/a", {"team": "Sales"}), tagged("job/b", {"team": "Web"})]
    land(home, runs, batch(tag_line(10, "team", "Sales")))
    assert costs(home, "team,basis") == {("Sales", "billed"): 10, ("Web", "estimated"): 4.4}
    land(home, line(25))
    assert costs(home) == {"Sales": 10, "Web": 4.4, "Unassigned": 10.6}


def test_views_by_two_tags_are_never_added(home):
    by_team = batch(tag_line(10, "team", "Sales", complete=True), tag_line(5, "team", "", complete=True))
    land(home, by_team, batch(tag_line(15, "env", "prod", complete=True)), batch(line(16)))
    assert costs(home, "service") == {"glue": 15}


def test_filtered_views_of_different_values_add_and_a_restatement_replaces(home):
    land(home, batch(tag_line(10, "team", "Sales")), batch(tag_line(7, "team", "Web")))
    land(home, tag_line(8, "team", "Sales"))
    assert costs(home) == {"Sales": 8, "Web": 7}


def test_a_run_with_unknown_tags_is_not_added_to_a_bill_by_tag(home):
    land(home, glue_run("a"), tag_line(10, "team", "Sales"), tag_line(7, "team", "Web"))
    assert costs(home, "team", "cost,unknown") == {"Sales": (10, 0), "Web": (7, 0), "Unassigned": (None, 1)}


def test_the_finest_bill_wins_day_by_day(home):
    tax = cur_line(1, on=-13, to=16, charge="tax")
    land(home, batch(cur_line(5, resource="job/a"), tax), batch(line(6), line(7, on=1)))
    assert costs(home, "day") == {day(0): 5, day(1): 7}
    [row] = reconcile(open_reader(home)).rows
    assert (row["billed_micros"], row["excluded_micros"], row["difference_micros"]) == (13_000_000, 1_000_000, 0)


def test_a_final_figure_beats_a_provisional_one_in_any_order(home):
    land(home, line(9))
    land(home, line(4, provisional=True))
    assert costs(home, "service") == {"glue": 9}


def test_a_month_is_spread_by_estimate_else_evenly(home):
    land(home, line(300, on=-13, to=16))
    assert set(costs(home, "day").values()) == {10}
    land(home, glue_run("a"), glue_run("a", start=25, hours=2))
    assert costs(home, "day") == {day(0): 100, day(1): 200}


def test_a_line_for_two_months_is_shared_by_their_days(home):
    land(home, line(40, on=16, to=19))
    assert costs(home, "month") == {"2026-04": 10, "2026-05": 30}


def test_a_discount_line_lowers_the_months_usage_once(home):
    configure(home, "[pricing]\ndiscount_percent = 10")
    usage = [cur_line(30, resource="job/a", meter="etl", quantity=10), cur_line(10, on=1, resource="job/b")]
    land(home, glue_run("a"), glue_run("c", start=72), usage, cur_line(-4, on=5, charge="discount"))
    assert costs(home, "job") == {"a": 27, "b": 9, "c": 3.96}


def test_one_job_name_in_two_accounts(home):
    bill = [cur_line(usd, resource="job/a", meter="etl", quantity=10, account=n) for usd, n in ((3, "1"), (4, "2"))]
    land(home, glue_run("a", account="1"), glue_run("a", account="2"), bill)
    assert costs(home, "account", "used") == {"1": 3, "2": 4}
    with pytest.raises(InputError, match="--account"):
        land(home, glue_run("a"))


def test_a_bill_with_no_account_that_fits_several_is_asked_about(home):
    land(home, glue_run("a", account="1"), glue_run("b", account="2"))
    with pytest.raises(InputError, match="--account"):
        land(home, line(20))
    assert costs(home, "basis") == {"estimated": 8.8}
    land(home, line(20), any_account=True)
    assert costs(home, "basis") == {"billed": 20}


def test_the_bills_tags_beat_collected_ones_and_retagging_keeps_history(home):
    runs = [glue_run("a", start=24 * n + 1) for n in range(4)]
    land(home, runs, tagged("job/a", {"team": "Old"}, hours=12))
    land(home, tagged("job/a", {"team": "New"}, hours=84), cur_line(4, resource="job/a", tags={"team": "Billed"}))
    assert list(costs(home, "day,team")) == [(day(0), "Billed"), (day(1), "Old"), (day(2), "New"), (day(3), "New")]


def test_a_missing_price_or_size_is_unknown_and_counted(home):
    land(home, glue_run("a", region="xx-none-1"), glue_run("b", worker_type="Q.9X"), glue_run("c"))
    assert costs(home, "job", "runs,cost,unknown") == {"a": (1, None, 1), "b": (1, None, 1), "c": (1, 4.4, 0)}


def test_a_running_job_counts_to_when_it_was_seen(home):
    running = {"run_id": "s", "status": "running", "ended_ms": None}
    land(
        home,
        glue_run("stream", start=12, hours=24, **running),
        GlueJob(name="stream", command="gluestreaming", observed_ms=at(0)),
    )
    land(home, glue_run("stream", start=12, hours=48, **running))
    assert costs(home, "day,kind") == {(day(n), "streaming"): usd for n, usd in enumerate([52.8, 105.6, 52.8])}


def test_a_trigger_imported_later_gives_the_workflow(home):
    land(home, glue_run("a", trigger="t"))
    land(home, Trigger(name="t", workflow="nightly", observed_ms=at(0)))
    assert costs(home, "workflow") == {"nightly": 4.4}


def application(**fields):
    return Application(service="emr-serverless", application="app1", name="warm", observed_ms=at(0), **fields)


def test_serverless_is_priced_by_its_applications_architecture(home):
    land(home, serverless_run("s", storage_gb_hours=1000.0))
    assert costs(home, "job", "runs,cost") == {"s": (1, 7.6848)}
    land(home, application(architecture="arm64"))
    assert costs(home, "job") == {"s": 6.1716}


def test_unused_pre_initialized_capacity_is_idle(home):
    of_app = {"service": "emr-serverless", "resource": "application/app1"}
    bill = [
        cur_line(10, "emr", meter="vcpu", quantity=200, **of_app),
        cur_line(4, "emr", meter="memory", quantity=800, **of_app),
    ]
    land(home, serverless_run("s", tags={"team": "ml"}), bill, tagged("application/app1", {"team": "Platform"}))
    assert costs(home, "team", "used,idle,unmatched") == {"ml": (7, 0, 0), "Platform": (0, 0, 7)}
    land(home, application(initial_vcpu=2.0, initial_memory_gb=32.0))  # at most $2.40 and $3.84 a day
    assert costs(home, "team", "used,idle,unmatched") == {"ml": (7, 4.4, 0), "Platform": (0, 0, 2.6)}
    land(home, serverless_run("unknown", vcpu_hours=None, memory_gb_hours=None))
    assert costs(home, "team", "used,idle,unmatched")["ml"] == (7, 0, 0)


def test_an_emr_line_with_no_usage_type_covers_serverless(home):
    land(home, serverless_run("s"), line(10, "emr"))
    assert costs(home, "service,basis") == {("emr-serverless", "billed"): 7.5738, ("emr", "billed"): 2.4262}
    assert [row["difference_micros"] for row in reconcile(open_reader(home)).rows] == [0, 0]


def test_an_eks_run_costs_its_fee_and_pods_and_is_unknown_without_a_bill(home):
    eks = {"service": "emr-eks", "kind": "eks", "cluster": "vc", "vcpu_hours": None, "memory_gb_hours": None}
    named = {"service": "emr-eks", "resource": "virtual-cluster/vc", "run_id": "e1"}
    bill = [
        cur_line(1, "emr", meter="vcpu", **named),
        cur_line(0.5, "emr", meter="memory", **named),
        cur_line(6, "pod", **named),
    ]
    land(home, serverless_run("a", run_id="e1", **eks), serverless_run("b", **eks), bill)
    assert costs(home, "job", "runs,used,unknown") == {"a": (1, 7.5, 0), "b": (1, None, 1)}


def test_a_jobs_line_gives_its_rate_without_a_usage_type_and_its_region_without_a_quantity(home):
    bill = [cur_line(7.92, resource="job/a", quantity=20), cur_line(20, resource="job/b", region="sa-east-1")]
    land(home, glue_run("a"), glue_run("b"), bill)
    assert costs(home, "job", "used") == {"a": 3.96, "b": 6.9}


def test_a_monthly_export_with_a_few_daily_lines_still_wins(home):
    export = [
        cur_line(300, on=-13, to=16, resource="job/a"),
        cur_line(5, resource="job/b"),
        cur_line(9, on=20, resource="job/c"),
    ]
    land(home, batch(export), batch([line(11, on=n) for n in range(-13, 17)]))
    assert costs(home, "job") == {"a": 300, "b": 5, "c": 9}


def test_the_rest_of_a_fuller_bill_is_unmatched(home):
    land(home, batch(line(20, "emr", service="emr-serverless", meter="vcpu")), batch(line(100, "emr")))
    land(home, batch(cur_line(10, account="1", resource="job/a")), batch(line(30)), any_account=True)
    assert costs(home, "service") == {"emr-serverless": 20, "emr": 80, "glue": 30}


def test_a_view_by_one_tag_is_not_added_to_one_by_two(home):
    both = line(10, tags={"team": "S", "env": "x"}, detail=2, tag_key="team", complete=False)
    land(home, batch(tag_line(10, "team", "S")), batch(both))
    assert costs(home) == {"S": 10}


def test_a_view_that_sets_credits_apart_beats_one_that_hides_them(home):
    land(home, batch(line(10), line(-4, charge="credit")), batch(line(6)))
    [row] = reconcile(open_reader(home)).rows
    assert (row["billed_micros"], row["ledger_micros"]) == (6_000_000, 10_000_000)


def test_a_discount_in_another_part_does_not_lower_net_usage_again(home):
    land(home, cur_line(3.96), cur_line(-0.44, charge="discount", metric="amortized"))
    assert costs(home, "service") == {"glue": 3.96}


def test_a_run_that_is_billed_when_it_ends_keeps_no_estimate_for_the_evening(home):
    land(home, glue_run("a", start=17 * 24 - 0.5))
    land(home, cur_line(3.96, on=17, resource="job/a", meter="etl", quantity=10))
    assert costs(home, "job,basis") == {("a", "billed"): 3.96}


def test_ids_that_start_again_in_each_file_are_different_runs(home):
    land(home, *(batch(glue_run("a", start=start, run_id="1")) for start in (1, 49, 49)))
    assert costs(home, "job", "runs,cost") == {"a": (2, 8.8)}


def test_an_emr_bill_with_no_usage_type_reconciles_beside_an_eks_run(home):
    eks = {"service": "emr-eks", "kind": "eks", "cluster": "vc", "vcpu_hours": None, "memory_gb_hours": None}
    land(home, serverless_run("a", **eks), serverless_run("b"), line(20, "emr"))

    rows = reconcile(open_reader(home)).rows

    assert sum(row["billed_micros"] or 0 for row in rows) == 20_000_000
    assert not any(row["difference_micros"] for row in rows)
