"""Who owns each workload, and why. This is worked out when the ledger is read, so a new rule needs no rebuild."""

import unicodedata
from itertools import accumulate
from typing import Any

from cost_core import database
from cost_core.settings import Settings
from cost_core.settings.ledger import Rule
from cost_core.tags import tag_key

UNASSIGNED = "Unassigned"
IDLE = "Idle"

_CONDITIONS = {
    "job": ("job", "if(service = 'glue', substr(resource, strpos(resource, '/') + 1), NULL)"),
    "queue": ("queue",),
    "user": ('"user"',),
    "cluster": ("cluster", "cluster_name"),
    "account": ("account",),
    "service": ("service",),
    "workflow": ("workflow",),
}


def team_key(name: str) -> str:
    """What two spellings of one team have in common."""
    return unicodedata.normalize("NFC", name).strip().lower()


def bare_key(key: str) -> str:
    """A tag key as `tag_value` compares it. YARN lowers `CostCenter`, which loses the place of its dash."""
    return tag_key(key).replace("-", "")


def team_spellings(settings: Settings) -> dict[str, str]:
    """The team that each spelling in the settings stands for, by `team_key`."""
    in_rules = [name for rule in reversed(settings.rules) for name in rule.shares]
    spellings = {team_key(name): name.strip() for name in (*in_rules, UNASSIGNED, IDLE)}
    return spellings | {
        team_key(alias): name for name, team in settings.teams.items() for alias in (name, *team.aliases)
    }


def owner_key(settings: Settings, name: str) -> str:
    """The `team_key` of the team that a name or an alias stands for."""
    return team_key(team_spellings(settings).get(team_key(name), name))


def create_tables(con: database.Connection, settings: Settings) -> None:
    """Create `workloads`, with their name parts, and `owners`."""
    values: dict[str, Any] = {}
    matches = [f"if({_condition(rule, values)}, {number}, NULL)" for number, rule in enumerate(settings.rules, 1)]
    spellings = team_spellings(settings)
    values |= {
        "tag_keys": [bare_key(key) for key in settings.ownership.tags],
        "part_count": len(settings.ownership.name_parts),
        "configured": [team_key(alias) for name, team in settings.teams.items() for alias in (name, *team.aliases)],
        "spelling_keys": list(spellings),
        "spelling_teams": list(spellings.values()),
        "rules": [_rule_row(number, rule) for number, rule in enumerate(settings.rules, 1)],
    }
    sql = database.read_sql(__file__, "owners.sql").replace("$rule_matches", ", ".join(matches))
    database.run_script(con, sql, values)


def _condition(rule: Rule, values: dict[str, Any]) -> str:
    def bound(text: str) -> str:
        values[name := f"text{len(values)}"] = text
        return f"${name}"

    def like(columns: tuple[str, ...], pattern: str) -> str:
        return " OR ".join(f"glob_match({column}, {bound(team_key(pattern))})" for column in columns)

    tests = [
        like(columns, given) for name, columns in _CONDITIONS.items() if (given := getattr(rule, name)) is not None
    ]
    tests += [
        like((f"any_tag(own_tags, parent_tags, {bound(bare_key(key))})",), text) for key, text in rule.tags.items()
    ]
    return " AND ".join(f"({test})" for test in tests) or "true"


def _rule_row(number: int, rule: Rule) -> dict[str, Any]:
    shares = [float(share) for share in rule.shares.values()]
    uptos = [float(upto) for upto in accumulate(rule.shares.values())]
    conditions = [f"{name} = {getattr(rule, name)}" for name in _CONDITIONS if getattr(rule, name) is not None]
    conditions += [f"tag {key} = {text}" for key, text in rule.tags.items()]
    conditions += [f"{word} {day}" for word, day in (("from", rule.first_day), ("to", rule.last_day)) if day]
    reason = f"Rule {number}: {', '.join(conditions) or 'everything'}"
    return {
        "rule": number,
        "first_day": rule.first_day,
        "last_day": rule.last_day,
        "parts": [
            {"team": team, "below": below, "upto": upto, "reason": f"{reason} ({share:g}%)" if rule.split else reason}
            for team, share, below, upto in zip(rule.shares, shares, [0.0, *uptos], uptos, strict=False)
            if share
        ],
    }
