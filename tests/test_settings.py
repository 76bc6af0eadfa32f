import pytest

from cost_core import settings
from cost_core.errors import SettingsError


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[alocation]", "nearest valid one is `allocation`"),
        ('[allocation]\nwieght = "vcore"', "nearest valid one is `allocation.weight`"),
        ("[teams.A]\nalias = []", "`teams.A.aliases`"),
        ('[[rules]]\nteam = "A"\nform = 2026-01-01', "`rules.from`"),
        ('[allocation]\nidle = "never"', "allocation.idle"),
        ("[[rules]]\nsplit = { A = 60, B = 50 }", "add up to 110"),
        ('[[rules]]\njob = "x"', "either `team` or `split`"),
        ('[[rules]]\nteam = "A"\nfrom = 2026-02-01\nto = 2026-01-01', "`from` is after `to`"),
        ('[teams.A]\naliases = ["x"]\n[teams.B]\naliases = ["X"]', "names both"),
        ("[pricing]\ndiscount_percent = nan", "from 0 to 100"),
        ("[allocation", "line 1|end of document"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(SettingsError, match=message):
        settings.parse(text)


def test_a_file_saved_with_a_bom_is_read(home):
    home.path.mkdir()
    home.settings_file.write_text('[allocation]\r\nidle = "owner"\r\n', "utf-8-sig")
    assert settings.load(home).allocation.idle == "owner"
