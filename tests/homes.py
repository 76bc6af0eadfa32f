"""Fixtures with homes that page and browser tests share."""

import shutil

import pytest

from cost_core import settings
from cost_core.home import Home
from cost_core.ledger import publish
from tests import small_company


@pytest.fixture(scope="session")
def full_home(tmp_path_factory):
    """The sample company, made once. Tests that change anything use `own_full_home`."""
    from cost_core.demo import fill

    home = Home(tmp_path_factory.mktemp("full"))
    fill(home)
    return home


@pytest.fixture
def own_full_home(full_home, home):
    shutil.copytree(full_home.path, home.path)
    return home


@pytest.fixture(scope="session")
def empty_home(tmp_path_factory):
    """A store with nothing in it. A home with no store at all opens on the demo instead."""
    home = Home(tmp_path_factory.mktemp("empty"))
    publish.refresh(home, settings.load(home))
    return home


@pytest.fixture(scope="session")
def small_home(tmp_path_factory):
    return small_company.land(Home(tmp_path_factory.mktemp("small")))
