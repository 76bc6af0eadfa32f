from cost_core.ui.access import Viewer
from tests import facts
from tests.pages.reading import rows, tiles, words


def test_one_cluster(open_page, small_home):
    app = open_page("clusters", small_home, cluster="j-A")
    assert tiles(app) == {"Cluster cost": "$7.20", "Used": "$3.60", "Idle": "$3.60", "Unmatched": "$0.00"}
    assert [(row["team"], row["job"], row["cost_micros"]) for row in rows(app)] == [("Sales", "report", 7.2)]
    assert [list(row.values()) for row in rows(app, 1)] == [
        ["core", "on-demand", "m5.xlarge", 20, 4.8],
        ["primary", "on-demand", "m5.xlarge", 10, 2.4],
    ]


def test_a_cluster_of_others_is_as_absent_as_one_that_never_was(open_page, small_home):
    app = open_page("clusters", small_home, Viewer("member@example.com", False, ("Data",)), cluster="j-A")
    assert "Cluster j-A has no costs" in words(app)
    assert "name-j-A" not in words(app)


def test_idle_is_unknown_where_nothing_says_who_ran(open_page, home):
    facts.land(home, facts.cluster("j-A"), facts.cluster("j-B", auto_terminate=True))
    app = open_page("clusters", home, cluster="j-A")
    assert tiles(app) == {"Cluster cost": "$7.20", "Used": "$0.00", "Idle": "–", "Unmatched": "$7.20"}
    assert "YARN data is missing" in words(app)
    app = open_page("clusters", home, cluster="j-B")
    assert tiles(app)["Idle"] == "–"
    assert "YARN data is missing" not in words(app)


def test_a_company_with_no_cluster_is_told_so_once(open_page, home):
    facts.land(home, facts.glue_run("etl"))
    shown = words(open_page("clusters", home))
    assert "No EMR on EC2 cluster has costs" in shown
    assert "in any period" not in shown
