import pytest

from cost_core import settings
from cost_core.errors import SettingsError
from cost_core.settings.access import Grant

ACCESS = settings.parse("""
[access]
mode = "oidc"
admins = ["Kim@Example.com", "group:FinOps"]
viewers = ["*@audit.example.com"]
members = { Sales = ["group: Vertrieb Süd", "both@example.com"], Data = ["both@example.com"] }
""").access


@pytest.mark.parametrize(
    ("email", "groups", "grant"),
    [
        ("kIM@example.COM", [], Grant("admin")),
        ("both@example.com", ["finops"], Grant("admin")),
        ("any@AUDIT.example.com", ["vertrieb süd"], Grant("viewer", member_of=("Sales",))),
        (None, [" VERTRIEB SÜD "], Grant("member", ("Sales",))),
        ("both@example.com", [], Grant("member", ("Sales", "Data"))),
        ("other@example.com", ["kim@example.com", "fin"], None),
        ("any@audit.example.com.example.org", [], None),
        ("any@not-audit.example.com", [], None),
        ("any@example.org@audit.example.com", [], None),
        ("group:finops", [], None),
        ("\N{KELVIN SIGN}im@example.com", [], None),
        (None, [""], None),
    ],
)
def test_roles(email, groups, grant):
    assert ACCESS.grant(email, groups) == grant


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('admins = ["admin@example.com"]', "roles need a `mode`"),
        ('mode = "oidc"\nadmins = ["finops"]', "group:NAME"),
        ('mode = "oidc"\nviewers = ["*"]', "group:NAME"),
        ('mode = "sso"', "access.mode"),
        ('mode = "proxy"\ntrusted_proxies = ["the proxy"]', "network"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(SettingsError, match=message):
        settings.parse(f"[access]\n{text}")
