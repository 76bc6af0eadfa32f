from datetime import date

import pytest

from cost_core import settings
from cost_core.store import audit
from cost_core.ui.access import Viewer
from tests import facts
from tests.pages.reading import rows, words

RULES = '# first\n[[rules]]\njob = "etl-a"\nteam = "Data"\n\n# second\n[[rules]]\njob = "*-a"\nteam = "Sales"\n'


@pytest.fixture
def ruled(home):
    facts.configure(home, RULES)
    facts.land(home, *map(facts.glue_run, ("etl-a", "etl-b", "web-a")))
    return home


def labelled(widgets, label):
    (found,) = [widget for widget in widgets if widget.label.startswith(label)]
    return found


def press(app, label):
    labelled(app.button, label).click().run()
    assert not app.exception


def moves(app):
    return {row["team"]: row["change_micros"] for row in rows(app)}


def test_a_suggestion_is_previewed_saved_and_audited(open_page, ruled):
    app = open_page("ownership", ruled, Viewer("admin@example.com", True, None))
    assert [(row["rule"], row["team"], row["cost_micros"]) for row in rows(app)] == [("job = etl-*", "Data", 4.4)]
    press(app, "Preview")
    assert moves(app) == {"Data": 4.4, "Unassigned": -4.4}
    assert settings.read_text(ruled) == RULES
    press(app, "Save")
    assert "Every dollar has an owner" in words(app)
    (entry,) = rows(open_page("ownership", ruled, view="audit"))
    assert (entry["who"], entry["action"]) == ("admin@example.com", "Added a rule: job = etl-* goes to Data")


def test_a_service_can_be_typed_as_the_pages_show_it(open_page, ruled):
    app = open_page("ownership", ruled, view="rules")
    labelled(app.text_input, "Service").input("EMR on EC2")
    labelled(app.multiselect, "Team").set_value(["Data"]).run()
    press(app, "Preview")
    press(app, "Save")
    assert settings.load(ruled).rules[-1].service == "emr"


def test_a_rule_is_split_and_dated(open_page, ruled):
    app = open_page("ownership", ruled, view="rules")
    labelled(app.selectbox, "Edit").set_value(1).run()
    labelled(app.multiselect, "Team").set_value(["Data", "Sales"]).run()
    labelled(app.date_input, "From").set_value(date(2026, 4, 1))
    labelled(app.number_input, "Data").set_value(75.0)
    press(app, "Preview")
    assert "add up to 125, not 100" in words(app)
    labelled(app.number_input, "Sales").set_value(25.0)
    press(app, "Preview")
    assert moves(app) == {"Sales": 1.1, "Data": -1.1}
    press(app, "Save")
    assert settings.read_text(ruled) == RULES.replace(
        'team = "Data"', "split = {Data = 75, Sales = 25}\nfrom = 2026-04-01"
    )


def test_rules_are_reordered_and_teams_merged(open_page, ruled):
    app = open_page("ownership", ruled, view="rules")
    labelled(app.selectbox, "Edit").set_value(2).run()
    labelled(app.number_input, "Position").set_value(1).run()
    press(app, "Move there")
    assert moves(app) == {"Sales": 4.4, "Data": -4.4}
    press(app, "Discard")
    app = open_page("ownership", ruled, view="teams")
    labelled(app.multiselect, "Merge").set_value(["Sales"])
    labelled(app.selectbox, "Into").set_value("Data").run()
    press(app, "Preview")
    press(app, "Save")
    assert facts.costs(ruled) == {"Data": 8.8, "Unassigned": 4.4}


def test_the_second_of_two_editors_is_stopped(open_page, ruled):
    first, second, third = (open_page("ownership", ruled, view=view) for view in ("unassigned", "unassigned", "rules"))
    press(first, "Preview")
    press(second, "Preview")
    labelled(third.selectbox, "Edit").set_value(1).run()
    press(first, "Save")
    press(second, "Save")
    press(third, "Remove")
    assert "cannot be saved" in words(second)
    assert "Someone else has just changed" in words(third)
    assert (len(settings.load(ruled).rules), len(audit.entries(ruled))) == (3, 1)


def test_only_administrators_reach_it(open_page, ruled):
    assert open_page("ownership", ruled, Viewer("viewer@example.com", False, None)).title[0].value != "Ownership"


@pytest.mark.parametrize("view", ["unassigned", "rules", "teams", "audit"])
def test_an_empty_home(open_page, empty_home, view):
    assert not open_page("ownership", empty_home, view=view).error
