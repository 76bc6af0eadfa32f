import pytest

from cost_core.home import Home
from cost_core.ledger.explain import explain_run
from cost_core.ledger.reader import open_reader
from cost_core.ledger.run_lists import list_rest, list_runs
from cost_core.ledger.selection import EVERYTHING
from cost_core.ledger.shared_clusters import who_ran
from tests.facts import cluster, cur_line, glue_run, land, yarn_app


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("home"))
    land(
        home,
        cluster(),
        [yarn_app("a", hours=6, tags={"team": "ml"}), yarn_app("b", hours=2, tags={"team": "bi"})],
        [
            glue_run("short", hours=20 / 3600),
            glue_run("billed", start=5),
            glue_run("over"),
            glue_run("odd", worker_type="Q"),
        ],
        cur_line(8, resource="job/billed", meter="etl", quantity=20),
        cur_line(2, resource="job/over", meter="etl", quantity=5),
    )
    return open_reader(home)


def explained(reader, job, viewer=None):
    [run] = list_runs(reader, EVERYTHING.where("job", job)).rows
    return explain_run(viewer or reader, run["run_no"])


@pytest.mark.parametrize(
    ("job", "text"),
    [
        ("short", "0.1667 DPU-hours × $0.44 (the price book) = $0.07"),
        ("billed", "10 DPU-hours × $0.4 (the bill's effective rate) = $4.00"),
        (
            "over",
            "10 DPU-hours × $0.4 (the bill's effective rate) = $4.00, scaled to 50.0% so that the runs equal the bill",
        ),
        ("a", "72 of 96 GB-hours held on the cluster = 75.000% of the day's $2.88 used and $4.32 idle"),
        ("odd", "Unknown: a price or a usage figure is missing"),
    ],
)
def test_the_arithmetic(reader, job, text):
    assert [row["arithmetic"] for row in explained(reader, job).charges.rows] == [text]


def test_the_minimum_and_the_owner_are_named(reader):
    assert explained(reader, "short").usage == "10 DPU × 60 s (the minimum; it ran 20 s) = 0.1667 DPU-hours"
    assert explained(reader, "a").owners == ("ml: Its own tag team = ml",)


def test_runs_and_the_rest_add_up_to_the_total(reader):
    parts = list_runs(reader, EVERYTHING), list_rest(reader, EVERYTHING)
    assert sum(part.total("cost_micros") for part in parts) == reader.total()["cost_micros"]
    assert [row["job"] for row in list_runs(reader, EVERYTHING, 2).rows] == ["a", "billed"]
    one = parts[0].rows[0]
    assert list_runs(reader, EVERYTHING.where("run", one["run"])).rows == [one]
    assert list_runs(reader, EVERYTHING, latest=True).rows[0]["job"] == "billed"


def test_a_member_sees_others_on_a_cluster_as_one_sum(reader):
    member = reader.for_teams(["bi"])
    rows = who_ran(member, EVERYTHING, "j-A").rows
    assert [(row["team"], row["job"], row["cost_micros"]) for row in rows] == [
        ("bi", "b", 1_800_000),
        ("Other teams", None, 5_400_000),
    ]
    assert explained(reader, "a", member) is None
