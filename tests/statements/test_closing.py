import json
import os
import random
import shutil
import signal
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cost_core import money
from cost_core.errors import InputError
from cost_core.home import Home
from cost_core.ledger import publish
from cost_core.ledger.reader import open_reader
from cost_core.statements import books, checks, closing
from cost_core.statements.cents import apportion
from cost_core.store import audit
from tests import facts


def test_a_late_bill_is_charged_once_and_frozen_with_the_next_month(finance):
    finance.bill(m04={"Sales": 100, "Data": 50}, m05={"Sales": 10}, m06={"Sales": 1})
    finance.close("04")
    april = finance.statement("04")
    finance.bill(m04={"Sales": 110, "Data": 45})
    assert finance.charges("05") == {"Sales": (10, 10), "Data": (0, -5)}
    assert finance.charges("06") == {"Sales": (1, 0)}
    finance.close("05")
    assert finance.charges("06") == {"Sales": (1, 0)}
    finance.bill(m04={"Sales": 111, "Data": 45}, m05={"Sales": 12})
    assert finance.statement("04") == april
    assert finance.charges("05") == {"Sales": (10, 10), "Data": (0, -5)}
    assert finance.charges("06") == {"Sales": (1, 3)}
    assert [(row["for_month"], row["adjustment_micros"]) for row in finance.statement("06").adjustments().rows] == [
        ("2026-04", 1_000_000),
        ("2026-05", 2_000_000),
    ]


def test_a_new_rule_moves_closed_money_by_adjustment_and_undoing_it_leaves_none(finance, home):
    finance.bill(m04={"Sales/orders": 100})
    finance.close("04")
    facts.configure(home, '[[rules]]\njob = "orders"\nsplit = { Sales = 60, Data = 40 }')
    assert finance.charges("04") == {"Sales": (100, 0)}
    assert finance.statement("04").rules.rules == ()
    assert finance.charges("05") == {"Data": (0, 40), "Sales": (0, -40)}
    facts.configure(home, "")
    assert finance.charges("05") == {}


def test_forgetting_an_import_refunds_it(finance, home):
    landed = finance.bill(m04={"Sales": 100})
    finance.close("04")
    publish.forget(home, landed.import_id)
    assert (finance.charges("04"), finance.charges("05")) == ({"Sales": (100, 0)}, {"Sales": (0, -100)})
    assert closing.months(open_reader(home)) == ["2026-05", "2026-04"]


def test_a_renamed_team_gets_back_exactly_what_it_paid_and_keeps_its_history(finance, home):
    finance.bill(m04={"FIN": "10.004", "Data": "5.003"}, m05={"FIN": 1})
    finance.close("04")
    facts.configure(home, '[teams.Finance]\naliases = ["FIN"]')
    assert finance.charges("04") == {"FIN": (10.01, 0), "Data": (5, 0)}
    assert finance.charges("05") == {"Finance": (1, 10.01), "FIN": (0, -10.01)}
    assert finance.statement("05").summary().rows[0]["previous_micros"] == 10_010_000
    member = open_reader(home).for_teams(["finance"])
    assert list(closing.statement(member, "2026-04").by_team) == ["FIN"]


def test_letter_case_alone_makes_no_adjustment(finance, home):
    finance.bill(m04={"sales": 100}, m05={"sales": 1})
    finance.close("04")
    facts.configure(home, "[teams.SALES]")
    assert finance.charges("05") == {"SALES": (1, 0)}
    finance.bill(m04={"sales/other": 90})
    assert finance.charges("05") == {"SALES": (1, -10)}


def test_one_teams_correction_never_moves_anothers_cent(finance):
    finance.bill(m04={"A": "1.004", "B": "1.003", "C": "1.003"})
    finance.close("04")
    finance.bill(m04={"A": "2.001", "B": "1.003", "C": "1.003"})
    assert finance.charges("05") == {"A": (0, 1)}


def test_closing_out_of_order(finance):
    finance.bill(m04={"A": 4}, m05={"A": 5}, m06={"A": 6})
    finance.close("06", "04")
    finance.bill(m04={"A": 14}, m06={"A": 26})
    assert [finance.charges(month) for month in ("03", "05", "07")] == [{}, {"A": (5, 10)}, {"A": (0, 20)}]


def test_closing_past_an_empty_month_warns_of_the_adjustments_that_wait_on_it(finance, home):
    finance.bill(m04={"A": 4}, m06={"A": 6})
    finance.close("04")
    assert "2026-05" not in str(checks.cautions(open_reader(home), "2026-06"))
    finance.bill(m04={"A": 14})
    assert checks.cautions(open_reader(home), "2026-06")[-2:] == [
        "Earlier months are still open: 2026-05.",
        "Adjustments for 2026-04 wait on 2026-05, and are charged only when it closes.",
    ]
    finance.close("05")
    assert "2026-05" not in str(checks.cautions(open_reader(home), "2026-06"))


def test_a_reopened_month_does_not_charge_again_what_a_later_one_has(finance, home):
    finance.bill(m04={"A": 100}, m05={"A": 5})
    finance.close("04")
    finance.bill(m04={"A": 110})
    finance.close("05")
    finance.reopen("04")
    expected = [{"A": (110, -10)}, {"A": (5, 10)}, {}]
    assert [finance.charges(month) for month in ("04", "05", "06")] == expected
    finance.close("04")
    assert [finance.charges(month) for month in ("04", "05", "06")] == expected
    log = audit.log(home).rows
    assert [row["action"] for row in log] == ["Closed 2026-04", "Reopened 2026-04", "Closed 2026-05", "Closed 2026-04"]
    assert (log[1]["who"], log[1]["detail"]) == ("admin@example.com", "Withdrawn: $100.00 in all. A $100.00")


def test_whatever_happens_the_statements_add_up_to_the_ledger(finance, home):
    chance, months, frozen = random.Random(6), ("04", "05", "06"), {}

    def amounts():
        names = chance.sample(["A/x", "A/y", "B/z", "B/x", "C/w"], 3)
        return {name: money.usd(chance.randrange(10**7)) for name in names}

    finance.bill(**{f"m{month}": amounts() for month in months})
    for step in range(24):
        month = chance.choice(months)
        if step % 6 == 1:
            finance.bill(**{f"m{month}": amounts()})
        elif step % 6 == 4:
            share = chance.randrange(1, 99)
            facts.configure(
                home, f'[[rules]]\njob = "{chance.choice("xyzw")}"\nsplit = {{ A = {share}, D = {100 - share} }}'
            )
        elif month in frozen:
            finance.reopen(month)
            del frozen[month]
        else:
            finance.close(month)
            frozen[month] = finance.statement(month)
        assert {month: finance.statement(month) for month in frozen} == frozen
        exact, cents = Counter(), Counter()
        for line in (line for month in (*months, "07") for line in finance.statement(month).lines):
            assert not any(part % money.CENT for part in line[-3:])
            exact[line.for_month, line.team] += line.exact_micros
            cents[line.for_month] += line.cost_micros
        reader = open_reader(home)
        assert exact == Counter(
            {(r["month"], r["team"]): r["cost_micros"] for r in reader.slice(("month", "team")).rows}
        )
        assert cents == {r["month"]: money.round_to_cents([r["cost_micros"]])[0] for r in reader.slice(("month",)).rows}


@given(st.lists(st.integers(-(10**9), 10**9), min_size=1, max_size=8), st.integers(-1, 1))
def test_apportioned_cents_reach_their_total_and_stay_close(amounts, off):
    total = money.round_to_cents([sum(amounts)])[0] + off * money.CENT
    rounded = apportion(amounts, total)
    assert sum(rounded) == total
    assert all(abs(new - old) < (1 + abs(off)) * money.CENT for new, old in zip(rounded, amounts, strict=True))
    assert not any(new % money.CENT for new in rounded)


def test_a_member_gets_the_same_cents_as_finance_and_no_trace_of_others(finance, home):
    facts.configure(home, '[teams.Secret]\nmonthly_budget_usd = 77\n[[rules]]\njob = "secret"\nteam = "Secret"')
    finance.bill(m03={"Secret": 3}, m04={"Mine": "1.004", "Secret": "1.003"})
    for _ in ("open", "closed"):
        own = closing.statement(open_reader(home).for_teams(["mine"]), "2026-04")
        assert own.summary().total("total_micros") == 1_010_000
        assert "secret" not in repr(own).lower()
        assert closing.statement(open_reader(home).for_teams([]), "2026-04").lines == ()
        own.closing or finance.close("04")
    with pytest.raises(InputError, match="every team"):
        closing.close(open_reader(home).for_teams(["mine"]), "2026-03", "member@example.com")


def test_the_budget_and_the_month_before_are_frozen_too(finance, home):
    facts.configure(home, "[teams.A]\nmonthly_budget_usd = 50")
    finance.bill(m03={"A": 3}, m04={"A": 4})
    finance.close("04")
    facts.configure(home, "[teams.A]\nmonthly_budget_usd = 60")
    finance.bill(m03={"A": 30})
    (row,) = finance.statement("04").summary().rows
    assert (row["previous_micros"], row["budget_micros"]) == (3_000_000, 50_000_000)


def test_an_unknown_cost_is_not_stated_as_zero(finance, home):
    facts.land(home, facts.glue_run("odd", worker_type="Q.9X", tags={"team": "A"}))
    (row,) = finance.statement("04").summary().rows
    assert (row["cost_micros"], row["total_micros"], row["unknown"]) == (None, None, 1)
    assert any("lack a price" in caution for caution in checks.cautions(open_reader(home), "2026-04"))


def test_close_warns_of_estimates_gaps_and_unassigned_spend(home, sparkcost):
    facts.land(home, *(facts.glue_run("nightly", start=24 * n + 1) for n in range(-13, 17) if n not in (0, 1, 5)))
    assert "Nothing was changed" in sparkcost("close", "2026-04", "--dry-run").stderr
    done = sparkcost("close", "2026-04", "--format", "json")
    assert json.loads(done.stdout)[0]["total_usd"] == "118.800000"
    assert "$118.80 is still estimated" in done.stderr
    assert "$118.80 has no owner" in done.stderr
    assert "no charges on 14 Apr to 15 Apr 2026, 19 Apr 2026." in done.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["close", "2026-04"], "already closed"),
        (["close", "2226-04"], "has not begun"),
        (["close", "April"], "not like 2026-04"),
        (["statement", "0001-01"], "not a month that AWS"),
        (["statement", "9999-12"], "not a month that AWS"),
        (["reopen", "2026-05"], "not closed. Closed months: 2026-04"),
    ],
)
def test_refusals(finance, sparkcost, words, message):
    finance.bill(m04={"A": 1})
    finance.close("04")
    done = sparkcost(*words)
    assert done.exit_code != 0
    assert message in done.stderr


def test_an_empty_home_is_not_closed(sparkcost):
    assert "nothing to close" in sparkcost("close", "2026-04").stderr


def test_figures_that_changed_since_they_were_reviewed_are_not_closed(finance, home):
    finance.bill(m04={"A": 1})
    reviewed = finance.statement("04").digest
    finance.bill(m04={"A": 2})
    with pytest.raises(InputError, match="changed while you were looking"):
        closing.close(open_reader(home), "2026-04", "admin@example.com", reviewed)


def test_of_several_closes_at_once_one_counts(finance, home):
    finance.bill(m04={"A": 1})
    with ThreadPoolExecutor(4) as pool:
        attempts = [pool.submit(finance.close, "04") for _ in range(4)]
    assert sorted(type(attempt.exception()).__name__ for attempt in attempts) == ["InputError"] * 3 + ["NoneType"]
    assert finance.charges("04") == {"A": (1, 0)}


# Closes April, and before each SQL statement copies the home's SQLite files as a kill there would leave them.
_KILLED_CLOSE = """
import itertools, os, shutil, signal, sqlite3, sys
from pathlib import Path
from cost_core.home import Home
from cost_core.ledger.reader import open_reader
from cost_core.statements import closing

home, steps, connect = Home(Path(sys.argv[1])), itertools.count(), sqlite3.connect

def step(statement):
    (folder := Path(sys.argv[2], str(next(steps)))).mkdir(parents=True)
    for file in home.path.glob("saved.sqlite*"):
        shutil.copy(file, folder)
    if statement.startswith("INSERT INTO audit"):
        os.kill(os.getpid(), signal.SIGKILL)

def watched(*arguments, **options):
    con = connect(*arguments, **options)
    con.execute("PRAGMA cache_size = 1")  # so that half-written pages reach the disk
    con.set_trace_callback(step)
    return con

sqlite3.connect = watched
closing.close(open_reader(home), "2026-04", "admin@example.com")
"""


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_close_that_is_killed_at_any_point_leaves_the_month_open(finance, home, tmp_path):
    finance.bill(m03={"A": 3}, m04={f"A/{'j' * 200}{n}": 1 for n in range(60)})
    finance.close("03")
    march, size = finance.statement("03"), home.saved_file.stat().st_size
    killed = subprocess.run([sys.executable, "-c", _KILLED_CLOSE, home.path, tmp_path / "steps"], check=False)
    assert killed.returncode == -signal.SIGKILL
    assert home.saved_file.stat().st_size > size
    moments = list((tmp_path / "steps").iterdir())
    assert len(moments) > 60
    for folder in moments:
        with books.opened(Home(folder)) as left:
            assert (list(left.closed), left.charged("2026-04"), left.statement("2026-03")) == (["2026-03"], [], march)
        shutil.rmtree(folder)
    finance.close("04")
    assert finance.charges("04") == {"A": (60, 0)}
    assert len(audit.entries(home)) == 2
