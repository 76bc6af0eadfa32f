from datetime import date
from decimal import Decimal
from itertools import permutations

import pytest

from cost_core import settings
from cost_core.errors import SettingsError
from cost_core.settings import editing
from cost_core.settings.ledger import Rule

TEXT = """\
# Our settings
[teams.Finance]  # the books
aliases = ["FIN"]
monthly_budget_usd = 100

# About A
[[rules]]
job = "a-*"  # nightly
team = "A"

# About B
[[rules]]
team = '''
[B]'''
[rules.tags]
env = "prod"

# About Fin-ops
[teams.Fin-ops]
aliases = ["finops"]
monthly_budget_usd = 0.5

# About C
[[ rules ]]
job = "c"
split = { A = 60, C = 40 }

# The end"""
INLINE = """\
rules = [
  # About A
  { job = "a", team = "A" },
  { job = "b", team = "B" },
]
[allocation]
idle = "owner"
"""
NEW = Rule(
    job='x"\n[access]\\',
    tags={"cost center": "é"},
    split={"R&D.eu": Decimal("33.30"), "B": Decimal("66.7")},
    first_day=date(2026, 3, 1),
)


def comments(text):
    return sorted(line[line.index("#") :] for line in text.splitlines() if "#" in line)


def rules(text):
    return list(settings.parse(text).rules)


@pytest.mark.parametrize("text", ["", "# only a comment", "[allocation]\nidle = 'owner'", "rules = []", INLINE, TEXT])
def test_a_rule_is_added_at_any_place_with_the_comments_kept(text):
    for place in range(len(rules(text)) + 1):
        after = editing.add_rule(text, NEW, place)
        assert rules(after) == [*rules(text)[:place], NEW, *rules(text)[place:]]
        assert comments(after) == comments(text)
        assert settings.parse(after).allocation == settings.parse(text).allocation


@pytest.mark.parametrize(("place", "to"), list(permutations(range(3), 2)))
def test_a_rule_moves_with_its_comments(place, to):
    after = editing.move_rule(TEXT, place, to)
    assert rules(after)[to] == rules(TEXT)[place]
    assert '# About A\n[[rules]]\njob = "a-*"  # nightly' in after
    assert '# About C\n[[ rules ]]\njob = "c"' in after
    assert editing.move_rule(after, to, place) == TEXT + "\n"


@pytest.mark.parametrize("text", [TEXT, INLINE])
def test_any_rule_can_be_changed_or_removed(text):
    for place in range(len(rules(text))):
        changed = editing.change_rule(text, place, NEW)
        assert rules(changed)[place] == NEW
        assert comments(changed) == comments(text)
        removed = editing.remove_rule(text, place)
        assert rules(removed) == [rule for at, rule in enumerate(rules(text)) if at != place]
        assert set(comments(text)) - set(comments(removed)) <= {"# nightly"}


def test_dating_a_rule_adds_one_line():
    after = editing.change_rule(TEXT, 0, Rule(job="a-*", team="A", last_day=date(2026, 4, 30)))
    assert after == TEXT.replace('team = "A"\n', 'team = "A"\nto = 2026-04-30\n') + "\n"


def test_merging_hands_over_aliases_and_budget():
    after = editing.merge_teams(TEXT, "finance", ["FIN-OPS", "Fïnance"])
    ((name, team),) = settings.parse(after).teams.items()
    assert (name, team.aliases) == ("Finance", ("FIN", "finops", "FIN-OPS", "Fïnance"))
    assert team.monthly_budget_usd == Decimal("100.5")
    assert comments(after) == comments(TEXT)


@pytest.mark.parametrize("text", ["", INLINE, "teams = { Z = {} }", "teams.Z.aliases = []", "[teams]\nZ = {}"])
def test_merging_into_a_new_team(text):
    assert settings.parse(editing.merge_teams(text, "R&D", ["rnd"])).teams["R&D"].aliases == ("rnd",)


def test_an_alias_of_a_third_team_is_refused():
    with pytest.raises(SettingsError, match="names both"):
        editing.merge_teams(TEXT, "Data", ["finops"])


def test_a_file_keeps_its_line_ends_its_mode_and_its_link(home, tmp_path):
    real = tmp_path / "real.toml"
    real.write_bytes(TEXT.replace("\n", "\r\n").encode("utf-8-sig"))
    real.chmod(0o640)
    home.path.mkdir()
    home.settings_file.symlink_to(real)
    before = settings.read_text(home)
    editing.write(home, before, editing.add_rule(before, NEW))
    assert settings.load(home).rules[-1] == NEW
    assert real.read_bytes().count(b"\n") == real.read_bytes().count(b"\r\n")
    assert (home.settings_file.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o640)
