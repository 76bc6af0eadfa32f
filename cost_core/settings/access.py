"""The settings for who may see and change what."""

import ipaddress
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import msgspec

from cost_core.settings.section import Section

Role = Literal["admin", "viewer", "member"]

_PERSON = re.compile(r"group:.*\S.*|(\*|[^@*\s]+)@[^@*\s]+", re.IGNORECASE)


@dataclass(frozen=True)
class Grant:
    role: Role
    teams: tuple[str, ...] | None = None  # None is all of them
    member_of: tuple[str, ...] = ()  # for a viewer, the teams that list them as well


class Access(Section, frozen=True):
    """People are named as `name@example.com`, `*@example.com` or `group:NAME`."""

    mode: Literal["oidc", "proxy", "none"] | None = None
    admins: tuple[str, ...] = ()
    viewers: tuple[str, ...] = ()
    members: dict[str, tuple[str, ...]] = msgspec.field(default_factory=dict)  # by team
    groups_claim: str = "groups"
    assume_verified_email: bool = False  # for a provider that never sends `email_verified`
    session_hours: int = 12
    email_header: str = "X-Forwarded-Email"
    groups_header: str | None = None  # no default: a header that the proxy does not set is the visitor's to fill
    trusted_proxies: tuple[str, ...] = ()  # besides loopback

    def __post_init__(self) -> None:
        people = [*self.admins, *self.viewers, *(person for team in self.members.values() for person in team)]
        for person in people:
            if not _PERSON.fullmatch(person.strip()):
                raise ValueError(f"`{person}` is not like name@example.com, *@example.com or group:NAME")
        if people and self.mode is None:
            raise ValueError('roles need a `mode`: "oidc" or "proxy"')
        if self.session_hours < 1:
            raise ValueError("`session_hours` must be 1 or more")
        for network in self.trusted_proxies:
            ipaddress.ip_network(network, strict=False)

    def grant(self, email: str | None, groups: Iterable[str] = ()) -> Grant | None:
        """The widest role that a verified address or a group has, or None."""
        names = {_key(f"group:{group}") for group in groups}
        if email and email.count("@") == 1 and not _key(email).startswith("group:"):
            names |= {_key(email), _key(f"*@{email.partition('@')[2]}")}

        def among(people: tuple[str, ...]) -> bool:
            return not names.isdisjoint(map(_key, people))

        if among(self.admins):
            return Grant("admin")
        teams = tuple(team for team, people in self.members.items() if among(people))
        if among(self.viewers):
            return Grant("viewer", member_of=teams)
        return Grant("member", teams) if teams else None


def _key(name: str) -> str:
    """Case-blind, but a look-alike that merely lowers to a letter (the Kelvin sign to k) stays itself."""
    lowered = "".join(low if (low := letter.lower()).upper() == letter.upper() else letter for letter in name)
    return ":".join(part.strip() for part in lowered.split(":", 1))
