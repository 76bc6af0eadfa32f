"""Who is let in. The server's address and the request are set here; nothing listens."""

import time
from types import SimpleNamespace

import pytest
from streamlit import config
from streamlit.runtime import context

from cost_core import settings
from cost_core.home import Home
from tests import facts
from tests.pages.reading import tiles, words

ROLES = 'admins = ["admin@example.com"]\nviewers = ["group:audit"]\nmembers.Sales = ["group:sales"]\n'
OIDC = f'[access]\nmode = "oidc"\n{ROLES}'
PROXY = f'[access]\nmode = "proxy"\ntrusted_proxies = ["192.0.2.0/28"]\ngroups_header = "X-Groups"\n{ROLES}'
ADMIN = ("X-Forwarded-Email", "Admin@example.com")
ALL, SALES = "$110.00", "$100.00"


@pytest.fixture(scope="module")
def company(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("company"))
    amounts = {"Sales": 100, "Secret": 10}
    facts.land(home, *(facts.cur_line(usd, resource=f"job/{t}", tags={"team": t}) for t, usd in amounts.items()))
    return home


@pytest.fixture
def arrive(open_page, company, monkeypatch):
    """Returns the total that a visitor is shown, or else the words that they get."""

    def arrive(text, *headers, address="127.0.0.1", peer="127.0.0.1", user=None):
        facts.configure(company, text)
        config.set_option("server.address", address)
        request = SimpleNamespace(headers=headers, cookies={}, remote_ip=peer)
        monkeypatch.setattr(context, "_get_client_context", lambda: request)
        if user is not None:
            monkeypatch.setattr("streamlit.user_info._get_user_info", lambda: user)
        app = open_page("statements", company)
        assert app.metric or not app.dataframe
        return tiles(app).get("Total charged") or words(app)

    yield arrive
    config.set_option("server.address", "127.0.0.1")


@pytest.mark.parametrize("address", ["127.0.0.1", "localhost", "::1"])
def test_loopback_needs_no_sign_in(arrive, address):
    assert arrive("", ("Host", "[::1]:8501"), ("Origin", "http://localhost:8501"), address=address) == ALL


@pytest.mark.parametrize("address", [None, "", "0.0.0.0", "::", "192.0.2.1", "costs.example.com", "unix:///run/app"])
def test_any_other_address_needs_a_mode(arrive, address):
    assert "do not say who may see it" in arrive("", address=address)


@pytest.mark.parametrize(
    "header",
    [
        ("X-Forwarded-For", "192.0.2.9"),
        ("forwarded", "for=192.0.2.9"),
        ("Host", "costs.example.com"),
        ("Origin", "https://localhost.example.com"),
        ("Origin", "null"),
    ],
)
def test_a_proxy_in_front_of_loopback_needs_a_mode(arrive, header):
    assert "do not say who may see it" in arrive("", header)


def test_a_remote_peer_needs_a_mode_whatever_the_address_setting_says(arrive):
    assert "do not say who may see it" in arrive("", peer="192.0.2.9")


def test_none_lets_everyone_in(arrive):
    assert arrive('[access]\nmode = "none"', address="0.0.0.0", peer="192.0.2.9") == ALL


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ([ADMIN], ALL),
        ([("X-Forwarded-Email", "a@example.com"), ("X-Groups", "all, Sales")], SALES),
        ([("X-Forwarded-Email", "a@example.com"), ("X-Forwarded-Groups", "audit")], "has no role"),
        ([], "did not say who you are"),
        ([ADMIN, ("X-Forwarded-Email", "a@example.com")], "did not say who you are"),
        ([("X-Forwarded-Email", "admin@example.com, a@example.com")], "did not say who you are"),
    ],
)
def test_a_proxys_headers(arrive, headers, expected):
    assert expected in arrive(PROXY, *headers)


def test_headers_count_only_from_a_trusted_proxy(arrive, monkeypatch):
    assert arrive(PROXY, ADMIN, address="::", peer="::ffff:192.0.2.9") == ALL
    assert "did not come from a proxy" in arrive(PROXY, ADMIN, address="::", peer="192.0.2.99")
    monkeypatch.setattr(config, "_server_mode", "asgi-server")
    assert "did not come from a proxy" in arrive(PROXY, ADMIN, peer="192.0.2.99")


@pytest.mark.parametrize(
    ("claims", "expected"),
    [
        ({"email": "admin@example.com", "email_verified": True}, ALL),
        ({"email": "admin@example.com", "email_verified": "true"}, ALL),
        ({"email": "admin@example.com", "email_verified": "false"}, "does not say that this address is verified"),
        ({"email": "admin@example.com"}, "has no role"),
        ({"email": "admin@example.com", "email_verified": False, "groups": "SALES"}, SALES),
        ({"groups": ["audit", 7]}, ALL),
        ({"groups": ["audit"], "iat": 1}, "Your session has ended"),
        ({"groups": ["audit"], "is_logged_in": False}, "Sign in to see"),
    ],
)
def test_a_providers_claims(arrive, claims, expected):
    assert expected in arrive(OIDC, ADMIN, user={"is_logged_in": True, "iat": time.time(), "sub": "1"} | claims)


def test_oidc_without_a_provider_admits_nobody(arrive):
    assert "Sign-in is not set up" in arrive(OIDC, user={"email": "admin@example.com"})


@pytest.mark.parametrize(
    ("text", "headers"),
    [(f"{OIDC}[teams.Secret]\nbudget = 1", []), ("[teams.Secret]\nbudget = 1", [("Via", "proxy")])],
)
def test_damaged_settings_admit_nobody_and_name_nothing(arrive, company, text, headers):
    shown = arrive(text, *headers)
    assert "settings have a mistake" in shown
    assert "Secret" not in shown
    with pytest.raises(Exception, match="Secret"):
        settings.load(company)


def test_someone_alone_on_their_machine_is_told_the_mistake(arrive):
    assert "teams.Secret.budget" in arrive("[teams.Secret]\nbudget = 1")
