from pathlib import Path

import pytest
from streamlit import config
from streamlit.testing.v1 import AppTest
from streamlit.util import calc_hash

from cost_core.ui import access
from tests.homes import empty_home, full_home, own_full_home, small_home  # noqa: F401


@pytest.fixture
def open_page(monkeypatch):
    """`open_page("jobs", home, job="etl")` follows a deep link through the shell, and returns the AppTest.

    Keywords are the URL's parameters. `viewer` stands in for signing in.
    """
    config.set_option("client.showErrorDetails", "full")
    config.set_option("server.address", "127.0.0.1")

    def open_page(name, home, viewer=None, **parameters):
        monkeypatch.setenv("SPARKCOST_HOME", str(home.path))
        if viewer:
            monkeypatch.setattr(access, "admit", lambda settings: viewer)
        app = AppTest.from_file(Path(__file__).with_name("app.py"), default_timeout=120)
        app._page_hash = calc_hash(name)  # `switch_page` would need a run of the first page before it
        app.query_params.update(parameters)
        app.run()
        assert not app.exception, "\n".join([app.exception[0].message, *app.exception[0].stack_trace])
        return app

    return open_page
