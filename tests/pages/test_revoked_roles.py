"""Dialogs and downloads run without the shell, so they look at the role again themselves."""

import time
from types import SimpleNamespace

import pytest
from streamlit.runtime import context
from streamlit.runtime.media_file_manager import MediaFileManager
from streamlit.testing.v1 import AppTest

from cost_core import times
from cost_core.errors import SparkCostError
from tests import facts
from tests.pages.reading import words

ACCESS = '[access]\nmode = "oidc"\n'
AS_ADMIN = ACCESS + 'admins = ["lead@example.com"]\n'
REVOKED = (ACCESS, ACCESS + 'members.Sales = ["lead@example.com"]', AS_ADMIN.replace("oidc", "proxy"), "[access")


@pytest.fixture
def signed_in(home, monkeypatch):
    facts.land(home, facts.cur_line(10, resource="job/etl", tags={"team": "Secret"}))
    facts.configure(home, AS_ADMIN)
    user = {"is_logged_in": True, "iat": time.time(), "email": "lead@example.com", "email_verified": True}
    request = SimpleNamespace(headers=(), cookies={}, remote_ip="127.0.0.1")
    monkeypatch.setattr(context, "_get_client_context", lambda: request)
    monkeypatch.setattr("streamlit.user_info._get_user_info", lambda: user)


@pytest.fixture
def downloads(signed_in, open_page, home, monkeypatch):
    """What a click on each download button of the Statements page runs, by the file's name."""
    found, add = {}, MediaFileManager.add_deferred

    def noted(manager, make, *others, file_name, **named):
        found[file_name] = make
        return add(manager, make, *others, file_name=file_name, **named)

    monkeypatch.setattr(MediaFileManager, "add_deferred", noted)
    open_page("statements", home)
    return found


def test_a_download_ends_with_the_role(downloads, home):
    facts.configure(home, AS_ADMIN + 'viewers = ["other@example.com"]')
    assert b"Secret" in downloads["journal-2026-04.csv"]()

    for settings in REVOKED:
        facts.configure(home, settings)
        for make in downloads.values():
            with pytest.raises(SparkCostError, match="Your access has changed"):
                make()


def test_a_download_ends_with_the_session(downloads, monkeypatch):
    monkeypatch.setattr(times, "now_ms", lambda: round((time.time() + 13 * 3600) * 1000))

    with pytest.raises(SparkCostError, match="Your access has changed"):
        downloads["journal-2026-04.csv"]()


def page_or_dialog():
    import streamlit as st

    from cost_core.ui import shell, visit

    if st.session_state.pop("only_the_dialog", False):
        st.markdown(f"The dialog shows {visit.current().reader.teams()}")
    else:
        shell.run()


@pytest.mark.parametrize("settings", [AS_ADMIN, *REVOKED])
def test_a_dialog_ends_with_the_role(signed_in, home, monkeypatch, settings):
    monkeypatch.setenv("SPARKCOST_HOME", str(home.path))
    app = AppTest.from_function(page_or_dialog, default_timeout=120).run()

    facts.configure(home, settings)
    app.session_state["only_the_dialog"] = True
    app.run()

    assert not app.exception
    assert ("Secret" in words(app)) == ("The dialog shows" in words(app)) == (settings == AS_ADMIN)
