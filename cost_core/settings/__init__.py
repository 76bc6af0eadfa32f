"""`sparkcost.toml`: its tables, and reading it."""

import difflib
import tomllib
from functools import lru_cache
from typing import Any, get_args, get_origin

import msgspec

from cost_core.errors import SettingsError
from cost_core.home import Home
from cost_core.settings.access import Access
from cost_core.settings.alerts import Alerts
from cost_core.settings.collect import Collect
from cost_core.settings.ledger import Allocation, Ownership, Pricing, Rule, Team
from cost_core.settings.section import Section


class Settings(Section, frozen=True):
    allocation: Allocation = Allocation()
    ownership: Ownership = Ownership()
    teams: dict[str, Team] = {}
    rules: tuple[Rule, ...] = ()
    pricing: Pricing = msgspec.field(default_factory=Pricing)
    collect: Collect = msgspec.field(default_factory=Collect)
    access: Access = msgspec.field(default_factory=Access)
    alerts: Alerts = msgspec.field(default_factory=Alerts)

    def __post_init__(self) -> None:
        owners: dict[str, str] = {}
        for name, team in self.teams.items():
            for spelling in (name, *team.aliases):
                if (other := owners.setdefault(spelling.strip().lower(), name)) != name:
                    raise ValueError(f"`{spelling}` names both team `{other}` and team `{name}`")


def read_text(home: Home) -> str:
    """The settings file's text; empty when there is no file."""
    try:
        return home.settings_file.read_text("utf-8-sig")
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError:
        raise SettingsError(f"{home.settings_file} is not UTF-8 text. Save it again as UTF-8.") from None
    except OSError as problem:
        raise SettingsError(f"Cannot read {home.settings_file}: {problem.strerror}.") from None


@lru_cache(maxsize=8)
def parse(text: str) -> Settings:
    try:
        document = tomllib.loads(text)
        _check_keys(document, Settings, "")
        return msgspec.convert(document, Settings)
    except (ValueError, msgspec.ValidationError, RecursionError) as problem:
        raise SettingsError(f"sparkcost.toml: {str(problem).replace('`$.', '`')}") from None


def load(home: Home) -> Settings:
    return parse(read_text(home))


def _check_keys(given: Any, expected: Any, place: str) -> None:
    """Refuse an unknown key, naming the nearest valid one."""
    if isinstance(expected, type) and issubclass(expected, Section) and isinstance(given, dict):
        known = {field.encode_name: field.type for field in msgspec.structs.fields(expected)}
        for key, inner in given.items():
            if key not in known:
                nearest = "".join(difflib.get_close_matches(key, known, 1, 0))
                raise ValueError(f"unknown key `{place}{key}`. The nearest valid one is `{place}{nearest}`.")
            _check_keys(inner, known[key], f"{place}{key}.")
    elif get_origin(expected) is dict and isinstance(given, dict):
        for key, inner in given.items():
            _check_keys(inner, get_args(expected)[1], f"{place}{key}.")
    else:
        for option in get_args(expected):
            for inner in given if isinstance(given, list) else [given]:
                _check_keys(inner, option, place)
