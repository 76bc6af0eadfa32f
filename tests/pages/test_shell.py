import shutil

import pytest

from cost_core.ui import navigation
from cost_core.ui.access import Viewer
from tests import facts
from tests.pages.reading import tiles, words

VIEWS = [
    ("overview", {}),
    ("overview", {"period": "all"}),
    ("chargeback", {}),
    ("chargeback", {"view": "pivot", "by": ["day", "job"]}),
    ("chargeback", {"view": "policies"}),
    ("jobs", {}),
    ("jobs", {"view": "workflow"}),
    ("clusters", {}),
    ("data", {}),
    ("data", {"view": "reconciliation"}),
    ("data", {"view": "imports"}),
]
DATA_TEAM = Viewer("member@example.com", is_admin=False, teams=("Data",))


@pytest.mark.parametrize(("page", "parameters"), VIEWS)
def test_each_view_shows_the_sample_company(open_page, full_home, page, parameters):
    app = open_page(page, full_home, **parameters)
    assert app.title[0].value == navigation.PAGES[page].title
    assert app.dataframe
    assert not app.error
    assert "Sample data" in words(app)


@pytest.mark.parametrize(("page", "parameters"), VIEWS)
def test_each_view_of_an_empty_store_says_so(open_page, empty_home, page, parameters):
    app = open_page(page, empty_home, **parameters)
    assert app.info
    assert not (app.dataframe or app.metric or app.error)


@pytest.mark.parametrize(("page", "parameters"), VIEWS)
def test_a_member_sees_nothing_of_other_teams(open_page, small_home, page, parameters):
    app = open_page(page, small_home, DATA_TEAM, **parameters)
    offered = [option for widget in app.multiselect for option in widget.options]
    shown = "\n".join([words(app), *offered, *(table.value.to_csv() for table in app.dataframe)])
    assert not any(secret in shown for secret in ("Sales", "o'brien", "j-A"))
    assert not app.file_uploader


def test_a_new_home_opens_on_the_demo(open_page, home, full_home):
    shutil.copytree(full_home.path, home.demo.path)
    app = open_page("overview", home)
    assert "made-up company" in words(app)
    assert tiles(app)["Spend"].endswith("K")
    assert not home.store.exists()


def test_a_mistake_in_the_settings_is_a_message(open_page, home):
    facts.configure(home, "[allocation]\nwieght = 'vcore'")
    assert "allocation.weight" in words(open_page("jobs", home))
