"""Who is looking, and what they may see."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import NoReturn

import streamlit as st
from msgspec.structs import replace

from cost_core import settings as settings_file
from cost_core import times
from cost_core.errors import SettingsError
from cost_core.home import Home
from cost_core.settings import Settings
from cost_core.settings.access import Access
from cost_core.store import audit
from cost_core.ui import connection, text

_HOUR_SECONDS = 3600
_ADMISSION = "admission"


@dataclass(frozen=True)
class Viewer:
    name: str
    is_admin: bool
    teams: tuple[str, ...] | None  # None is all of them
    member_of: tuple[str, ...] = ()  # for someone who sees every team, those that they also belong to


@dataclass(frozen=True)
class _Person:
    name: str
    email: str | None  # only one that counts
    groups: list[str]
    doubt: str = ""
    ends_seconds: float = math.inf  # when their session does


@dataclass(frozen=True)
class _Admission:
    """What someone was let in on. It can be checked from any thread."""

    home: Home
    access: Access
    person: _Person

    def holds(self) -> bool:
        try:
            now = settings_file.load(self.home).access
        except SettingsError:
            return False
        then, who = self.access, (self.person.email, self.person.groups)
        return (
            replace(now, admins=(), viewers=(), members={}) == replace(then, admins=(), viewers=(), members={})
            and now.grant(*who) == then.grant(*who)
            and times.now_ms() / 1000 <= self.person.ends_seconds
        )


def settings_of(home: Home) -> Settings:
    """Settings that cannot be read admit nobody. The fault may name a team, so only a lone local user is told it."""
    try:
        return settings_file.load(home)
    except SettingsError:
        shared = True
        with suppress(OSError):
            shared = bool(re.search(rb"(?i)access|mode\s*=", home.settings_file.read_bytes().replace(b"\0", b"")))
        if connection.is_local() and not shared:
            raise
    raise SettingsError(
        "The app's settings have a mistake, so it shows nothing. An administrator can see the mistake by running "
        "`sparkcost report` on the server."
    )


def admit(settings: Settings) -> Viewer:
    """The person at this browser. It is called before any data is opened, and returns only for someone with a role."""
    access = settings.access
    if access.mode == "none" or (access.mode is None and connection.is_local()):
        name = audit.local_user() if connection.is_local() else "anonymous"
        st.session_state[_ADMISSION] = _Admission(Home.find(), access, _Person(name, None, []))
        return Viewer(name, is_admin=True, teams=None)
    if access.mode is None:
        raise SettingsError(
            "Other machines can reach this app, and its settings do not say who may see it. In sparkcost.toml, set "
            "`mode` under `[access]` to `oidc`, `proxy` or `none`. To use it alone, serve it on 127.0.0.1."
        )
    person = _signed_in(access) if access.mode == "oidc" else _from_proxy(access)
    grant = access.grant(person.email, person.groups)
    with st.container() if grant is None else st.sidebar:
        if grant is None:
            st.title("No access")
            text.info(f"{person.name} has no role here. {person.doubt or 'Ask an administrator for one.'}")
        else:
            text.caption(f"Signed in as {person.name} ({grant.role})")
        if access.mode == "oidc":
            st.button("Sign out", on_click=st.logout, type="tertiary", icon=":material/logout:")
    if grant is None:
        st.stop()
    st.session_state[_ADMISSION] = _Admission(Home.find(), access, person)
    return Viewer(person.name, grant.role == "admin", grant.teams, grant.member_of)


def confirm() -> None:
    """A dialog or fragment runs again without `admit`. If the viewer's access has changed, the whole app runs."""
    if (admission := st.session_state.get(_ADMISSION)) and not admission.holds():
        st.rerun()


def guarded(make: Callable[[], bytes]) -> Callable[[], bytes]:
    """A download is made on a click, with no run of the page, and only for someone whose access is unchanged."""
    admission = st.session_state.get(_ADMISSION)

    def checked() -> bytes:
        if admission and not admission.holds():
            raise SettingsError("Your access has changed. Reload the page.")
        return make()

    return checked


def _signed_in(access: Access) -> _Person:
    claims = st.user.to_dict()
    if st.get_option("server.trustedUserHeaders"):
        raise SettingsError("Remove Streamlit's `server.trustedUserHeaders`: it lets a header overrule the sign-in.")
    if "is_logged_in" not in claims:
        raise SettingsError("Sign-in is not set up. The `oidc` mode needs an `[auth]` table in secrets.toml.")
    if claims["is_logged_in"] is not True:
        _ask_to_sign_in("Sign in to see your team's costs.")
    # Streamlit's cookie lasts 30 days, and would keep someone's groups for as long after they had left.
    issued = claims.get("iat")
    if not isinstance(issued, int | float) or times.now_ms() / 1000 - issued > access.session_hours * _HOUR_SECONDS:
        _ask_to_sign_in("Your session has ended. Sign in again.")
    email = str(claims.get("email") or "")
    verified = str(claims.get("email_verified", access.assume_verified_email)).lower() == "true"
    groups: object = claims.get(access.groups_claim)
    return _Person(
        email if email and verified else f"{email} (id {claims.get('sub')})".strip(),
        email if verified else None,
        [group for group in (groups if isinstance(groups, list) else [groups]) if isinstance(group, str)],
        "The sign-in provider does not say that this address is verified." * (bool(email) and not verified),
        issued + access.session_hours * _HOUR_SECONDS,
    )


def _ask_to_sign_in(why: str) -> NoReturn:
    st.title("Spark Cost Explorer")
    text.caption(why)
    st.button("Sign in", on_click=st.login, type="primary", icon=":material/login:")
    st.stop()


def _from_proxy(access: Access) -> _Person:
    if not connection.comes_from(access.trusted_proxies):
        raise SettingsError("This request did not come from a proxy that `access.trusted_proxies` lists.")
    emails = connection.header(access.email_header)
    groups = connection.header(access.groups_header) if access.groups_header else []
    # A second value means that the proxy added its own to the visitor's, where it should have replaced it.
    if len(emails) != 1 or not emails[0].strip() or "," in emails[0] or len(groups) > 1:
        raise SettingsError("The proxy did not say who you are. Open the app through your company's sign-in address.")
    return _Person(emails[0].strip(), emails[0].strip(), [name for listed in groups for name in listed.split(",")])
