from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from cost_core import settings
from cost_core.errors import SettingsError
from cost_core.ledger import suggestions
from cost_core.ledger.reader import open_reader
from cost_core.ledger.suggestions import Change
from cost_core.settings import editing
from cost_core.settings.ledger import Rule
from cost_core.store import audit
from tests import facts


def adding(home, **fields):
    text = settings.read_text(home)
    return Change("Added a rule", text, editing.add_rule(text, Rule(**fields)))


def moved(home, change, *closed):
    rows = suggestions.preview(open_reader(home), change, closed).rows
    return {row["team"]: (row["change_micros"] / 1e6, row["in_closed_months_micros"] / 1e6) for row in rows}


def test_groups_are_ranked_and_their_rules_take_nothing_from_other_teams(home):
    owned = {"etl-a": "Data", "daily-a": "Data", "daily-b": "Sales"}
    loose = {"etl-b": 5, "ETL-c": 1, "sales_report": 4, "daily-c": 3, "tmp-x": 1, "tmp-y": 1, "odd[1]": 1}
    facts.land(
        home,
        *(facts.glue_run(job, tags={"team": team}) for job, team in owned.items()),
        *(facts.glue_run(job, hours=hours) for job, hours in loose.items()),
    )
    groups = suggestions.unassigned(open_reader(home))
    assert [(group.pattern.lower(), group.team, group.cost_micros) for group in groups] == [
        ("etl-*", "Data", 26_400_000),
        ("sales_report", "Sales", 17_600_000),
        ("daily-c", None, 13_200_000),
        ("tmp-*", None, 8_800_000),
        ("odd[1]", None, 4_400_000),
    ]
    for group in groups:
        team, usd = group.team or "New", group.cost_micros / 1e6
        change = adding(home, team=team, **{group.field: group.pattern})
        assert moved(home, change) == {team: (usd, 0), "Unassigned": (-usd, 0)}


def test_the_preview_is_what_saving_does(home):
    facts.land(home, facts.glue_run("a", tags={"team": "A"}), facts.glue_run("a", start=24 * 30, tags={"team": "A"}))
    change = adding(home, job="a", split={"A": Decimal(75), "B": Decimal(25)})
    assert moved(home, change, "2026-04") == {"B": (2.2, 1.1), "A": (-2.2, -1.1)}
    assert facts.costs(home) == {"A": 8.8}
    suggestions.save(home, change, "admin@example.com")
    assert facts.costs(home) == {"A": 6.6, "B": 2.2}
    (entry,) = audit.log(home).rows
    assert (entry["who"], entry["detail"]) == ("admin@example.com", '+[[rules]]\n+job = "a"\n+split = {A = 75, B = 25}')


def test_the_first_merge_leaves_the_other_named_teams_their_jobs(home):
    named = [facts.glue_run(f"{unit}_A_B_C_D_DLY_LD") for unit in ("FIN", "HR")]
    facts.land(home, *named, facts.glue_run("books", hours=2, tags={"team": "Finance"}))
    assert suggestions.similar_teams(open_reader(home)) == [("Finance", "FIN")]
    suggestions.save(home, suggestions.merge(open_reader(home), "", "Finance", ["FIN"]), "admin@example.com")
    assert facts.costs(home) == {"Finance": 13.2, "HR": 4.4}


def test_of_several_edits_from_one_version_only_one_is_saved(home):
    facts.configure(home, "# ours\n")
    changes = [adding(home, team=f"team-{n}") for n in range(6)]
    with ThreadPoolExecutor(6) as pool:
        attempts = [pool.submit(suggestions.save, home, change, "admin@example.com") for change in changes]
    (winner,) = [change for change, attempt in zip(changes, attempts, strict=True) if not attempt.exception()]
    assert settings.read_text(home) == winner.after
    assert len(audit.entries(home)) == 1


def test_an_edit_by_hand_is_not_overwritten(home):
    change = adding(home, team="A")
    facts.configure(home, "# by hand")
    with pytest.raises(SettingsError, match="Someone else changed"):
        suggestions.save(home, change, "admin@example.com")
    assert (settings.read_text(home), audit.entries(home)) == ("# by hand", [])
