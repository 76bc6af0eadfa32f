import pytest

from cost_core import settings
from cost_core.errors import InputError
from cost_core.home import Home
from cost_core.ledger.reader import open_reader
from cost_core.ledger.selection import EVERYTHING
from tests.facts import cluster, glue_run, land, tagged, yarn_app

SEVEN = "FIN_CASH_GL_GLDB_MAIN_DLY_LD"


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("home"))
    land(
        home,
        cluster(tags={"team": "Platform", "CostCenter": "42"}),
        [yarn_app("own", tags={"team": "ml"}), yarn_app(SEVEN, queue="Adhoc"), yarn_app("bare", user="etl-service")],
        [
            glue_run("daily", start=24 * n + 1, tags={"team": team})
            for n, team in enumerate(["sales", "SALES", "Sales"])
        ],
        [glue_run("by-job"), tagged("job/by-job", {"cost_center": "Ops"}), glue_run("load_a_b_c_d_e_f")],
        [glue_run("[o'brien]; --"), glue_run("hr_a_b_c_d_e_f")],
    )
    return open_reader(home)


def owners(reader, text=""):
    rows = reader.with_settings(settings.parse(text)).slice(("day", "job", "team")).rows
    found = {}
    for row in rows:
        found.setdefault(row["job"], []).append(row["team"])
    return found


def test_the_order_of_own_tags_names_and_cluster_tags(reader):
    assert owners(reader) == {
        "own": ["ml"],
        SEVEN: ["FIN"],
        "bare": ["Platform"],
        "daily": ["Sales"] * 3,
        "by-job": ["Ops"],
        "load_a_b_c_d_e_f": ["Unassigned"],
        "hr_a_b_c_d_e_f": ["Unassigned"],
        "[o'brien]; --": ["Unassigned"],
    }


def test_configured_teams_limit_the_convention_and_set_the_spelling(reader):
    found = owners(reader, '[teams.People]\naliases = ["HR"]\n[teams.sALES]')
    assert (found[SEVEN], found["hr_a_b_c_d_e_f"], found["daily"][0]) == (["Platform"], ["People"], "sALES")


@pytest.mark.parametrize(
    ("condition", "jobs"),
    [
        ('job = "D?IL*"', {"daily"}),
        ('job = "[o\'brien]; --"', {"[o'brien]; --"}),
        ('queue = "adhoc"', {SEVEN}),
        ('user = "etl-*"\nservice = "emr"', {"bare"}),
        ('user = "etl-*"\nservice = "glue"', set()),
        ('cluster = "name-j-a"', {"own", SEVEN, "bare"}),
        ('tags = { costcenter = "4?", team = "ml" }', {"own"}),
    ],
)
def test_every_condition_of_a_rule_must_hold(reader, condition, jobs):
    found = owners(reader, f'[[rules]]\nteam = "X"\n{condition}')
    assert {job for job, teams in found.items() if "X" in teams} == jobs


def test_the_first_rule_in_force_on_each_day_wins(reader):
    rules = '[[rules]]\nteam = "A"\nfrom = 2026-04-15\nto = 2026-04-15\n[[rules]]\nteam = "B"\nfrom = 2026-04-15'
    assert owners(reader, rules)["daily"] == ["Sales", "A", "B"]


def test_a_shared_run_counts_for_each_team_and_once_in_all(reader):
    split = reader.with_settings(settings.parse("[[rules]]\nsplit = { A = 25, B = 75 }"))
    daily = EVERYTHING.where("job", "daily")
    assert [(row["team"], row["runs"], row["cost_micros"]) for row in split.slice(["team"], daily).rows] == [
        ("B", 3, 9_900_000),
        ("A", 3, 3_300_000),
    ]
    assert split.total(daily)["runs"] == 3


def test_tags_and_name_parts_are_dimensions(reader):
    assert {row["tag:Cost Center"] for row in reader.slice(["tag:Cost Center"]).rows} == {"42", "Ops", None}
    assert {row["frequency"] for row in reader.slice(["frequency"]).rows} == {"DLY", None}
    with pytest.raises(InputError, match="nearest is `team`"):
        reader.slice(["teem"])


def test_a_member_sees_only_their_teams_in_every_view(reader):
    member = reader.for_teams(["ML"])
    assert member.teams() == ["ml"]
    assert member.rows("SELECT name FROM runs") == [{"name": "own"}]
    assert member.rows("SELECT DISTINCT meter FROM pools") == [{"meter": "cluster"}]
    assert member.slice(["job"], EVERYTHING.where("team", "Sales")).rows == []
    assert member.for_teams(["Sales"]).total()["cost_micros"] is None
