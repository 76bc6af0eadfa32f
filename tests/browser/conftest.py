from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser import driving
from tests.homes import empty_home, full_home, own_full_home, small_home  # noqa: F401

expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def browser():
    with driving.chromium() as browser:
        yield browser


@pytest.fixture
def serve():
    """`serve(home, *options, env=None)` starts the app for this test, and returns its address."""
    with ExitStack() as servers:
        yield lambda home, *options, env=None: servers.enter_context(driving.serving(home, *options, env=env))


@pytest.fixture
def page(browser):
    """A laptop's browser tab. The test fails if the tab asks any server but the app's for anything."""
    context = browser.new_context(viewport=driving.LAPTOP)
    context.set_default_timeout(90_000)
    page, asked, visited = context.new_page(), set(), set()
    page.on("request", lambda sent: (visited if sent.is_navigation_request() else asked).add(urlsplit(sent.url).netloc))
    yield page
    context.close()
    assert asked - {""} <= visited
