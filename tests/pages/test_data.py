import shutil
from types import SimpleNamespace

import pytest

from cost_core.records import SourceStatus
from cost_core.store import audit
from cost_core.store.imports import list_imports
from cost_core.ui.access import Viewer
from tests import facts
from tests.pages.reading import rows, tiles, words

RUNS = b"""run_id,job,service,started_at,duration_seconds,workers,worker_type
r1,etl,glue,2026-04-14T01:00:00Z,3600,10,G.1X
"""


def press(app, label):
    return next(button for button in app.button if button.label == label).click().run()


def upload(app, *files, **options):
    app.file_uploader[0].set_value([(name, content, "text/plain") for name, content in files])
    for name, typed in options.items():
        app.text_input(key=f"upload_{name}").input(typed)
    return press(app, "Import")


def test_an_upload_goes_to_the_real_home_and_can_be_forgotten(open_page, home, full_home):
    shutil.copytree(full_home.path, home.demo.path)
    app = open_page("data", home, view="imports")
    upload(app, ("runs.csv", RUNS), ("notes.txt", b"hello"), account="111122223333")
    assert "holds 1 run" in words(app)
    assert "Rejected notes.txt" in words(app)
    assert "Sample data" not in words(app)
    assert facts.costs(home, "account") == {"111122223333": 4.4}
    assert len(list_imports(home.demo).rows) == 1

    app.selectbox(key="forgetting").select(1).run()
    assert "Nothing has been imported" in words(press(app, "Forget it"))
    assert [action for _, _, action, _ in audit.entries(home)] == ["forget", "import"]


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ([], {}, "Choose some files"),
        ([("runs.csv", RUNS), ("Runs.csv", RUNS)], {}, "2 files are called runs.csv"),
        ([("runs.csv", RUNS)], {"region": "Ireland"}, "is not like eu-west-1"),
        ([("r" * 300, RUNS)], {}, "Cannot keep a copy"),
    ],
)
def test_an_upload_that_cannot_be_used_changes_nothing(open_page, empty_home, files, options, message):
    assert message in words(upload(open_page("data", empty_home), *files, **options))
    assert not list_imports(empty_home).rows


def test_coverage_names_a_failing_source(open_page, small_home):
    app = open_page("data", small_home)
    assert "Collecting yarn failed: The connection was refused." in words(app)
    assert [(row["service"], row["days_with_data"]) for row in rows(app)] == [("EMR on EC2", 1), ("Glue", 2)]


def test_a_member_is_not_told_the_names_in_a_failure(open_page, home):
    failure = SourceStatus(source="glue", at_ms=facts.at(10), problem="Access was denied (at secret-payroll).")
    facts.configure(home, '[[rules]]\njob = "etl"\nteam = "Data"')
    facts.land(home, facts.glue_run("etl"), failure)
    app = open_page("data", home, Viewer("member@example.com", False, ("Data",)))
    assert "Collecting glue failed" in words(app)
    assert "secret-payroll" not in words(app) + str([table.value.to_dict() for table in app.dataframe])


def test_the_reconciliation_keeps_estimates_apart(open_page, home):
    facts.land(home, facts.glue_run("etl"), facts.glue_run("etl", start=25), facts.line(10))
    assert tiles(open_page("data", home, view="reconciliation")) == {
        "Billed": "$10.00",
        "Excluded": "$0.00",
        "Charged to teams": "$10.00",
        "Unexplained": "$0.00",
    }


def test_collecting_goes_to_the_real_home_and_replaces_the_sample(open_page, home, full_home, monkeypatch):
    def collect(into, **_):
        facts.land(into, facts.glue_run("etl"))
        return SimpleNamespace(problems=[], summary=["Collected 1 run."], cautions=[])

    monkeypatch.setattr("cost_core.ui.collect.collect", collect)
    shutil.copytree(full_home.path, home.demo.path)
    app = open_page("data", home, view="collect")
    assert "Sample data" in words(app)
    press(app, "Collect now")
    assert [shown.value for shown in app.text] == ["Collected 1 run."]
    assert "Sample data" not in words(app)
    assert facts.costs(home, "job") == {"etl": 4.4}


@pytest.mark.parametrize("teams", [None, ("Data",)])
def test_only_an_administrator_is_offered_import_and_collection(open_page, small_home, teams):
    app = open_page("data", small_home, Viewer("reader@example.com", False, teams), view="collect")
    assert not app.button
    assert not app.file_uploader


def test_a_home_of_sample_data_offers_no_import_that_it_would_refuse(open_page, full_home):
    app = open_page("data", full_home, view="collect")
    assert "sparkcost --home FOLDER serve" in words(app)
    assert not app.button
    assert not app.file_uploader
