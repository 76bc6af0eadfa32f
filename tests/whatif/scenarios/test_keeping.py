import base64
import os
import zlib
from datetime import date

import pytest

from cost_core.errors import InputError
from cost_core.whatif.cluster.setup import Setup
from cost_core.whatif.scenarios import codec
from cost_core.whatif.scenarios.changes import ClusterChange, GlueChange, Scenario, UsageChange
from cost_core.whatif.scenarios.library import Library

PLAN = Scenario(
    name="Plan für Q2",
    first_day=date(2026, 4, 1),
    changes=(
        GlueChange(jobs=("etl-*",), flex=True),
        UsageChange(statuses=("failed",), factor=0.5),
        ClusterChange(clusters=("j-A",), setup=Setup(graviton=True)),
    ),
)


def link(content):
    return base64.urlsafe_b64encode(zlib.compress(content)).decode()


def test_a_scenario_survives_a_link_and_a_file():
    assert codec.from_link(codec.to_link(PLAN)) == PLAN
    assert codec.from_file("plan.JSON", b"\xef\xbb\xbf" + codec.to_json(PLAN)) == PLAN
    assert codec.from_file("plan.json", codec.to_json(PLAN).decode().encode("utf-16")) == PLAN


def test_a_large_scenario_has_no_link():
    assert codec.to_link(Scenario(changes=(GlueChange(jobs=tuple(os.urandom(8).hex() for _ in range(900))),))) is None


@pytest.mark.parametrize(
    ("token", "cause"),
    [
        ("é!", "damaged"),
        (codec.to_link(PLAN)[:-6], "cut short"),
        ("A" * 5000, "too large"),
        (link(b" " * 2_000_000), "too large"),
        (link(b"[" * 100_000), "damaged"),
        (link(b'{"changes": [{"change": "usage", "factor": -1}]}'), "`factor` must be from 0"),
        (link(b'{"from": "2026-05-01", "to": "2026-04-01"}'), "after its last"),
    ],
    ids=range(7),
)
def test_a_bad_link_is_refused(token, cause):
    with pytest.raises(InputError, match=cause):
        codec.from_link(token)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'[[changes]]\nchange = "glue"\njob = ["a"]', "unknown field `job`"),
        (b'[[changes]]\nchange = "usage"\nfactor = nan', "`factor` must be"),
        (b'[[changes]]\nchange = "glue"\nworker_type = "m5.xlarge"', "not a Glue worker type"),
        ("name = 'café'".encode("cp1252"), "not UTF-8"),
        (b"a = " + b"[" * 100_000, "not a scenario"),
        (b"#" * 5_000_001, "too large"),
    ],
    ids=range(6),
)
def test_a_bad_file_names_its_fault(content, cause):
    with pytest.raises(InputError, match=cause):
        codec.from_file("plan.toml", content)


def test_saving_never_overwrites_unasked(home):
    library = Library(home, "analyst", is_admin=False)
    library.save(PLAN)
    with pytest.raises(InputError, match="already have"):
        library.save(Scenario(name=PLAN.name))
    assert library.load(PLAN.name) == PLAN
    library.save(Scenario(name=PLAN.name), replace=True)
    assert library.load(PLAN.name).changes == ()


def test_members_reach_only_their_own(home):
    first, second, admin = (Library(home, who, who == "admin") for who in ("first", "second", "admin"))
    first.save(PLAN)
    assert second.listing().rows == []
    for action in (second.load, second.delete):
        with pytest.raises(InputError, match="no saved scenario"):
            action(PLAN.name, "first")
    second.save(Scenario(name=PLAN.name))
    with pytest.raises(InputError, match="Say whose"):
        admin.load(PLAN.name)
    admin.delete(PLAN.name, "second")
    assert admin.load(PLAN.name) == PLAN
