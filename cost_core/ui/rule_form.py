"""The form for one ownership rule."""

from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import Any

import streamlit as st

from cost_core.errors import InputError
from cost_core.settings.ledger import Rule
from cost_core.ui import text

CONDITIONS = ("job", "queue", "user", "cluster", "account", "service", "workflow")
_HELP = {"service": ", ".join(text.SERVICES.values())}
_SERVICE_IDS = {shown.lower(): service for service, shown in text.SERVICES.items()}
_DAYS: dict[str, Any] = {"min_value": date.min, "max_value": date.max, "format": "YYYY-MM-DD"}


def ask(key: str, teams: list[str], start: Mapping[str, Any]) -> Rule | None:
    """Draw the form, filled from a rule's fields. Returns the rule once its preview is asked for."""
    text.caption("Every condition that you fill in must hold. Letter case does not matter, and * matches anything.")
    cells = [*st.columns(4), *st.columns(4)]
    typed = {
        name: cell.text_input(name.capitalize(), start.get(name) or "", key=f"{key}_{name}", help=_HELP.get(name))
        for name, cell in zip(CONDITIONS, cells, strict=False)
    }
    fields: dict[str, Any] = {name: words.strip() or None for name, words in typed.items()}
    fields["service"] = _SERVICE_IDS.get((fields["service"] or "").lower(), fields["service"])
    written = "\n".join(f"{name} = {value}" for name, value in start.get("tags", {}).items())
    tags = cells[-1].text_area("Tags", written, placeholder="key = value", height="content", key=f"{key}_tags")
    owner, first, last = st.columns([2, 1, 1])
    shares = start.get("split") or ({start["team"]: Decimal(100)} if start.get("team") else {})
    chosen = owner.multiselect(
        "Team, or several to split between",
        list(dict.fromkeys([*shares, *teams])),
        list(shares),
        accept_new_options=True,
        key=f"{key}_teams",
    )
    fields["first_day"] = first.date_input("From", start.get("first_day"), key=f"{key}_from", **_DAYS)
    fields["last_day"] = last.date_input("To (included)", start.get("last_day"), key=f"{key}_to", **_DAYS)
    fields |= {"split": _split(key, chosen, shares)} if len(chosen) > 1 else {"team": next(iter(chosen), None)}
    if not st.button("Preview", key=f"{key}_preview", type="primary", disabled=not chosen):
        return None
    try:
        return Rule(tags=_tags(tags), **fields)
    except ValueError as problem:
        raise InputError(f"This rule cannot be used: {problem}.") from None


def describe(rule: Rule) -> dict[str, str]:
    conditions = [f"{name} = {value}" for name in CONDITIONS if (value := getattr(rule, name)) is not None]
    conditions += [f"tag {name} = {value}" for name, value in rule.tags.items()]
    days = [f"{word} {day}" for word, day in (("from", rule.first_day), ("to", rule.last_day)) if day]
    return {
        "when": ", ".join(conditions) or "everything",
        "owner": rule.team or ", ".join(f"{team} {share.normalize():f}%" for team, share in rule.split.items()),
        "days": " ".join(days) or "always",
    }


def _split(key: str, teams: list[str], before: Mapping[str, Decimal]) -> dict[str, Decimal]:
    even = Decimal(100 // len(teams))
    start = (
        before if set(before) == set(teams) else dict.fromkeys(teams, even) | {teams[0]: 100 - even * (len(teams) - 1)}
    )
    with st.container(horizontal=True):
        typed = {
            team: st.number_input(
                f"{text.safe(team)} %", 0.0, 100.0, float(start[team]), 5.0, key=f"{key}_{len(teams)}_{team}", width=170
            )
            for team in teams
        }
    return {team: Decimal(f"{share:.10g}") for team, share in typed.items()}


def _tags(lines: str) -> dict[str, str]:
    pairs = [line.partition("=") for line in lines.splitlines() if line.strip()]
    if not all(name.strip() and value.strip() for name, _, value in pairs):
        raise ValueError("write each tag on a line of its own, as key = value")
    return {name.strip(): value.strip() for name, _, value in pairs}
