import gzip
import json

import pytest

from cost_core.export import WRITERS
from cost_core.records import BillLine, Cluster, EventLog, Instance, Run, YarnWindow
from cost_core.report_table import Table
from tests.importing.examples import read, zipped
from tests.sources.replies.examples import HOUR, T0, app, apps, cluster, explorer, glue_run, group, instance, rows

RUNS = json.dumps({"JobRuns": [glue_run(JobName="café")]}, ensure_ascii=False, indent=1)


@pytest.mark.parametrize(
    "content",
    [
        RUNS.encode("utf-8-sig"),
        RUNS.replace("\n", "\r\n").encode("utf-16"),
        RUNS.encode("utf-16-be"),
        f'\n{{"JobRuns": []}}\n{RUNS}\n'.encode(),
        gzip.compress(RUNS.encode("utf-16")),
        zipped({"runs": RUNS, "__MACOSX/._runs": "x"}),
        zipped({"runs.gz": gzip.compress(RUNS.encode())}),
        zipped({"a.zip": zipped({"../../runs": RUNS, "notes": "text"})}),
    ],
    ids=["BOM", "PowerShell", "no BOM", "joined", "gzip", "zip", "gzip in zip", "zip in zip"],
)
def test_a_reply_however_it_was_saved(content, save, tmp_path):
    [batch], result = read(tmp_path, save("export.dat", content))
    assert ([run["name"] for run in rows(batch, Run)], result.ok) == (["café"], True)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", RUNS[:-20], "cut short"),
        ("a.json", RUNS.encode("utf-16")[:-1], "cut short"),
        ("a.json", RUNS.encode("cp1252"), "UTF-8"),
        ("a.json", "", "empty"),
        ("a.json", "JOBRUNS\t10\t0", "not JSON"),
        ("a.gz", gzip.compress(RUNS.encode())[:-30], "cut short"),
        ("a.zip", zipped({"a": RUNS})[:-30], "cut short"),
    ],
    ids=range(7),
)
def test_a_damaged_file_is_an_error_even_in_a_folder(name, content, cause, save, tmp_path):
    path = save(name, content)
    _, result = read(tmp_path, path.parent)
    assert cause in result.rejected_files[str(path)]


def test_other_files_are_skipped_in_a_folder_and_an_error_when_named(save, tmp_path):
    others = [save("a.md", "[link](x)"), save("b.json", {"name": "a package"}), save("c.png", b"\x89PNG\0\0")]
    save(".DS_Store", "x")
    (tmp_path / "in" / "loop").symlink_to(tmp_path / "in")
    _, result = read(tmp_path, tmp_path / "in")
    assert (result.skipped_files, result.ok) == (list(map(str, others)), True)
    assert len(read(tmp_path, *others, tmp_path / "missing")[1].rejected_files) == 4


def test_a_described_cluster_names_the_files_beside_it_though_it_is_not_imported(save, tmp_path):
    save("z.gz", gzip.compress(json.dumps({"Cluster": cluster("j-B")}).encode()))
    save("list.json", {"Clusters": [cluster("j-C")]})
    paths = save("a", apps(app())), save("i", instance()), save("p", {"AutoTerminationPolicy": {"IdleTimeout": 60}})
    (yarn, instances, policy), result = read(tmp_path, *paths, cluster="j-OTHER")
    assert rows(yarn, Run)[0]["cluster"] == rows(instances, Instance)[0]["cluster"] == "j-B"
    assert [(row["cluster"], row["idle_timeout_seconds"]) for row in rows(policy, Cluster)] == [("j-B", 60)]
    assert "not as j-OTHER" in result.cautions()[0]


def test_among_several_clusters_nothing_is_guessed(save, tmp_path):
    save("a.json", cluster("j-A"))
    save("b.json", cluster("j-B", InstanceGroups=[group()]))
    assert "--cluster" in read(tmp_path, save("apps.json", apps(app())))[1].problems()[0]
    [batch], _ = read(tmp_path, save("i.json", instance()), cluster="j-A")
    assert rows(batch, Instance)[0]["cluster"] == "j-B"


def test_the_digest_follows_content_and_context_but_not_the_name(save, tmp_path):
    def digest(name, content, **context):
        return read(tmp_path, save(name, content), **context)[0][0].digest

    assert digest("a", RUNS) == digest("b", RUNS)
    assert len({digest("a", RUNS), digest("a", RUNS + " "), digest("a", RUNS, region="eu-west-1")}) == 3


def test_cost_explorer_pages_are_read_together_and_other_pulls_apart(save, tmp_path):
    by = ["SERVICE", "team"]
    first = save("z.json", explorer(by, {"AWS Glue|team$a": "1"}, NextPageToken="next"))
    assert "NextPageToken" in read(tmp_path, first)[1].cautions()[0]
    again = save("again.json", explorer(by, {"AWS Glue|team$a": "5"}))
    last = save("last.json", explorer(by, {"AWS Glue|team$": "2"}))
    batches, _ = read(tmp_path, first, last, again)
    lines = [[(line["cost_micros"] // 10**6, line["complete"]) for line in rows(batch, BillLine)] for batch in batches]
    assert lines == [[(1, True), (2, True)], [(1, True), (2, True)], [(5, False)]]
    assert batches[0].digest == batches[1].digest


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda content: zipped({"runs": content})])
@pytest.mark.parametrize("form", ["csv", "xlsx", "parquet"])
def test_a_table_in_any_form_and_packing(form, pack, save, tmp_path):
    run = {"run_id": "r", "job": "orders", "service": "glue", "started_at": "2026-04-14T01:00:00Z"}
    run |= {"duration_seconds": 60, "workers": 2, "worker_type": "G.1X"}
    [batch], result = read(tmp_path, save("runs", pack(WRITERS[form](Table(tuple(run), [run])))))
    assert ([(row["name"], row["workers"]) for row in rows(batch, Run)], result.ok) == ([("orders", 2)], True)


def test_a_rolling_event_log_is_one_input(save, tmp_path):
    start = {"Event": "SparkListenerApplicationStart", "App Name": "train", "App ID": "app-1", "Timestamp": T0}
    save("eventlog_v2_app-1/events_1_app-1", start)
    save("eventlog_v2_app-1/events_2_app-1", {"Event": "SparkListenerApplicationEnd", "Timestamp": T0 + 5})
    [batch], _ = read(tmp_path, tmp_path / "in")
    assert [log["duration_ms"] for log in rows(batch, EventLog)] == [5]


@pytest.mark.parametrize(
    ("content", "complete"),
    [
        (apps(app()), True),
        ([app()], True),
        (json.dumps(app(1)) + json.dumps(app(2)), True),
        ({"apps": None}, True),
        ({"app": app()}, False),
        (app(), False),
        ("<apps/>", True),
        (apps(app()) | {"observed_ms": T0 + 3 * HOUR}, False),
        ({"clusterMetrics": {"appsSubmitted": 2, "totalMB": 1024}}, False),
        ("<clusterMetrics><appsSubmitted>2</appsSubmitted><totalMB>1024</totalMB></clusterMetrics>", False),
    ],
)
def test_any_list_of_applications_covers_the_life_of_the_cluster_beside_it(content, complete, save, tmp_path):
    save("cluster.json", {"Cluster": cluster()})
    [batch], _ = read(tmp_path, save("yarn", content))
    assert ((T0, T0 + 10 * HOUR) in [(row["from_ms"], row["to_ms"]) for row in rows(batch, YarnWindow)]) == complete


@pytest.mark.parametrize("gap", [0, 70_000])
def test_yarn_joined_to_an_aws_reply_asks_for_a_file_of_its_own(gap, save, tmp_path):
    path = save("all.json", json.dumps({"Cluster": cluster()}) + " " * gap + json.dumps(apps(app())))
    [problem] = read(tmp_path, path)[1].problems()
    assert "in a file of its own" in problem
