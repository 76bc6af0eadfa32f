"""Changing `sparkcost.toml` as a person would: comments, order and layout stay. Each edit turns text into text."""

import re
import shutil
import tomllib
from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal
from itertools import pairwise
from typing import Any

import msgspec
import tomlkit
from tomlkit.exceptions import TOMLKitError

from cost_core import settings
from cost_core.errors import SettingsError
from cost_core.files import replacing
from cost_core.home import Home
from cost_core.settings.ledger import Rule

_RULE = re.compile(r"""\s*\[\[\s*["']?rules["']?\s*\]\]""")
_PART_OF_RULE = re.compile(r"""\s*\[\s*["']?rules["']?\s*\.""")


def write(home: Home, before: str, after: str) -> None:
    """Save an edit, unless the file is no longer the text that it was made from. The caller keeps other writers out."""
    settings.parse(after)
    if settings.read_text(home) != before:
        raise SettingsError("Someone else changed the settings meanwhile, so nothing was saved. Make the change again.")
    windows = home.settings_file.exists() and b"\r\n" in home.settings_file.read_bytes()
    overwrite(home, (after.replace("\n", "\r\n") if windows else after).encode())


def overwrite(home: Home, content: bytes) -> None:
    target = home.settings_file.resolve()
    try:
        with replacing(target) as building:
            building.touch(0o600)
            building.write_bytes(content)
            if target.exists():
                shutil.copymode(target, building)
    except OSError as problem:
        raise SettingsError(f"Cannot write {target}: {problem.strerror}.") from None


def add_rule(text: str, rule: Rule, place: int | None = None) -> str:
    """Places count from 0. By default the rule goes last, where it takes nothing from the others."""
    order: list[int | Rule] = [*range(len(settings.parse(text).rules))]
    order.insert(len(order) if place is None else place, rule)
    return _arrange(text, order)


def move_rule(text: str, place: int, new_place: int) -> str:
    order = list(range(len(settings.parse(text).rules)))
    order.insert(new_place, order.pop(place))
    return _arrange(text, order)


def remove_rule(text: str, place: int) -> str:
    return _arrange(text, [other for other in range(len(settings.parse(text).rules)) if other != place])


def change_rule(text: str, place: int, rule: Rule) -> str:
    rules = list(settings.parse(text).rules)
    old, new = _fields(rules[place]), _fields(rule)
    rules[place] = rule
    lines = _lines(text)
    start, end = spans[place] if (spans := _rule_spans(lines)) else (0, len(lines))
    document: Any = tomlkit.parse("".join(lines[start:end]))
    table = document["rules"][0 if spans else place]
    for key in old.keys() - new.keys():
        del table[key]
    for key, value in new.items():
        if old.get(key) != value:
            table[key] = _item(value)
    return _checked("".join([*lines[:start], tomlkit.dumps(document), *lines[end:]]), rules)


def merge_teams(text: str, team: str, spellings: Iterable[str], declare: Iterable[str] = ()) -> str:
    """Make spellings aliases of a team. A configured team among them hands over its aliases and budget.

    `declare` names other teams to list in the settings.
    """
    teams = settings.parse(text).teams
    team = next((name for name in teams if _key(name) == _key(team)), team.strip())
    given = [spelling for spelling in spellings if _key(spelling) != _key(team)]
    merged = [name for name in teams if _key(name) in map(_key, given)]
    joined = [teams[name] for name in (team, *merged) if name in teams]
    aliases = {_key(alias): alias for alias in (*(alias for each in joined for alias in each.aliases), *given)}
    aliases.pop(_key(team), None)
    budgets = [each.monthly_budget_usd for each in joined if each.monthly_budget_usd is not None]
    try:
        document: Any = tomlkit.parse(text)
        if "teams" not in document:
            document["teams"] = tomlkit.table(is_super_table=True)
        for name in (team, *(name for name in declare if _key(name) not in {*aliases, _key(team)})):
            if name not in teams:
                document["teams"][name] = {}
        document["teams"][team]["aliases"] = list(aliases.values())
        if any(teams[name].monthly_budget_usd is not None for name in merged):
            document["teams"][team]["monthly_budget_usd"] = _item(sum(budgets))
        for name in merged:
            del document["teams"][name]
    except (TOMLKitError, ValueError) as problem:
        raise SettingsError(f"The teams in sparkcost.toml must be edited by hand: {problem}.") from None
    return _checked(_with_comments_of(text, tomlkit.dumps(document)), settings.parse(text).rules)


def _arrange(text: str, order: Sequence[int | Rule]) -> str:
    """Write the rules in a new order: each a present rule's place, or a new rule."""
    rules, lines = settings.parse(text).rules, _lines(text)
    wanted = [rules[each] if isinstance(each, int) else each for each in order]
    spans = _rule_spans(lines)
    if not spans and "rules" in tomllib.loads(text):  # written as `rules = [{...}]`
        document, array = tomlkit.parse(text), tomlkit.array().multiline(True)
        array.extend(_item(_fields(rule)) for rule in wanted)
        document["rules"] = array
        return _checked(_with_comments_of(text, tomlkit.dumps(document)), wanted)
    blocks = ["".join(lines[slice(*spans[each])]) if isinstance(each, int) else _block(each) for each in order]
    if not spans:
        return _checked("\n".join(filter(None, ["".join(lines), *blocks])), wanted)
    if len(blocks) < len(spans):
        gone = next(place for place in range(len(spans)) if place not in order)
        blocks.insert(gone, "".join(filter(_is_comment, lines[slice(*spans[gone])])))  # they may be about more than it
    blocks[len(spans) - 1 :] = ["\n".join(blocks[len(spans) - 1 :])]
    for (start, end), block in reversed(list(zip(spans, blocks, strict=True))):
        lines[start:end] = [block]
    return _checked("".join(lines), wanted)


def _rule_spans(lines: list[str]) -> list[tuple[int, int]]:
    """The lines of each `[[rules]]` table, with the comments just above it.

    tomlkit would leave those comments behind, since it counts them to the table before.
    """
    headers = [0]
    for at, line in enumerate(lines):
        if at and line.lstrip().startswith("[") and not _PART_OF_RULE.match(line) and _whole(lines[headers[-1] : at]):
            headers.append(at)
    spans = []
    for start, end in pairwise([*headers, len(lines)]):
        if lines and _RULE.match(lines[start]):
            while start and _is_comment(lines[start - 1]):
                start -= 1
            while _is_comment(lines[end - 1]) or not lines[end - 1].strip():
                end -= 1
            spans.append((start, end))
    return spans


def _whole(lines: list[str]) -> bool:
    """False where the lines end inside a string or an array."""
    try:
        tomllib.loads("".join(lines))
    except tomllib.TOMLDecodeError:
        return False
    return True


def _with_comments_of(before: str, after: str) -> str:
    """Comments that stood inside a table or array that is gone move to the end."""
    lost = [line.strip() + "\n" for line in _lines(before) if _is_comment(line) and line.strip() not in after]
    return "".join([*_lines(after), "\n", *lost]) if lost else after


def _checked(text: str, rules: Sequence[Rule]) -> str:
    if settings.parse(text).rules != tuple(rules):
        raise SettingsError("The rules in sparkcost.toml are laid out in a way that must be edited by hand.")
    return text


def _lines(text: str) -> list[str]:
    return [f"{line}\n" for line in text.removesuffix("\n").split("\n")] if text else []


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("#")


def _key(name: str) -> str:
    return name.strip().lower()


def _block(rule: Rule) -> str:
    return "[[rules]]\n" + tomlkit.dumps({key: _item(value) for key, value in _fields(rule).items()})


def _fields(rule: Rule) -> dict[str, Any]:
    return {
        key: value for key, value in msgspec.to_builtins(rule, builtin_types=(date, Decimal)).items() if value != {}
    }


def _item(value: Any) -> Any:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _item(inner) for key, inner in value.items()})
        return table
    return tomlkit.value(format(value.normalize(), "f")) if isinstance(value, Decimal) else value
