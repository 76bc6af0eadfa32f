import json
import os
import shutil
from pathlib import Path

import pytest

from tests.sources.replies.examples import REPLIES, at, glue_run, serverless_run

RUNS = {"JobRuns": [glue_run()]}  # 10 DPUs for an hour


def test_what_can_be_read_lands_and_the_rest_fails_the_command(save, sparkcost, costs):
    save("broken.json", '{"JobRuns": [')
    done = sparkcost("import", save("runs.json", [glue_run(), glue_run(Id="jr_2", StartedOn=None)]).parent)
    assert (done.exit_code, done.stdout, costs()) == (1, "", {"glue": 4.4})
    assert "broken.json: The JSON is cut short" in done.stderr
    assert "runs.json: jr_2: It has no start time" in done.stderr


def test_a_repeat_changes_nothing_and_forget_takes_it_back(save, sparkcost, costs):
    path = save("runs.json", RUNS)
    assert "holds 1 run." in sparkcost("import", path).stderr
    assert "Already imported" in sparkcost("import", path).stderr
    [listed] = json.loads(sparkcost("imports", "--format", "json").stdout)
    assert (listed["records"], costs()) == (1, {"glue": 4.4})
    assert sparkcost("forget", listed["id"]).exit_code == 0
    assert json.loads(sparkcost("imports", "--format", "json").stdout) == []
    assert sparkcost("forget", listed["id"]).exit_code == 1


def test_an_assumed_region_is_said_and_can_be_put_right(save, sparkcost, costs):
    path = save("runs.json", RUNS)
    assert "us-east-1" in sparkcost("import", path).stderr
    assert "us-east-1" not in sparkcost("import", path, "--region", "sa-east-1").stderr
    assert costs() == {"glue": 6.9}


def test_a_folder_with_nothing_of_ours_is_an_error_and_makes_no_store(save, sparkcost, home):
    done = sparkcost("import", save("notes.txt", "hello").parent)
    assert (done.exit_code, "notes.txt" in done.stderr, home.store.exists()) == (1, True, False)


@pytest.mark.parametrize("option", [("--region", "Ireland"), ("--account", "123"), ("--cluster", "")])
def test_a_mistyped_option_is_refused(option, save, sparkcost):
    assert sparkcost("import", save("runs.json", RUNS), *option).exit_code == 2


@pytest.mark.skipif(os.uname().sysname != "Linux", reason="other file systems refuse such names")
def test_a_name_that_is_not_text(save, sparkcost, costs):
    assert sparkcost("import", save(os.fsdecode(b"caf\xe9/r\xe9ns-1.json"), RUNS)).exit_code == 0
    assert costs() == {"glue": 4.4}


def test_tags_state_no_time_so_each_day_takes_those_saved_nearest_to_it(save, sparkcost, costs):
    sparkcost("import", save("runs.json", RUNS))
    for team, saved in [("New", at(0)), ("Old", at(-2400))]:
        os.utime(path := save(f"{team}.json", {"Tags": {"team": team}}), (saved, saved))
        sparkcost("import", path, "--job", "orders")
    assert costs("team") == {"New": 4.4}


def test_every_format_lands_in_the_store(save, sparkcost):
    for name, reply in REPLIES.items():
        folder = save(name, reply).parent
    done = sparkcost("import", folder, "--job", "orders")
    [listed] = json.loads(sparkcost("imports", "--format", "json").stdout)
    assert (done.exit_code, listed["files"]) == (0, len(REPLIES)), done.stderr


@pytest.mark.parametrize("order", [1, -1])
def test_a_listing_does_not_hide_the_usage_of_a_serverless_run(order, save, sparkcost, costs):
    run = serverless_run(arn=None, billedResourceUtilization={"vCPUHour": 100, "memoryGBHour": 0})
    listed = {key: run[key] for key in ("applicationId", "name", "state", "createdAt")}
    listed |= {"id": run["jobRunId"], "updatedAt": at(3)}
    for path in [save("run.json", run), save("list.json", {"jobRuns": [listed]})][::order]:
        sparkcost("import", path)
    assert costs() == {"emr-serverless": 5.2624}


def test_a_yarn_file_is_complete_for_the_whole_life_of_the_cluster_beside_it(tmp_path, sparkcost):
    folder = shutil.copytree(Path(__file__).parents[1] / "cases/chargeback/idle/in", tmp_path / "in")
    for file in folder.iterdir():
        file.write_text(file.read_text().replace("2026-04-14T10", "2026-04-17T10"))
    sparkcost("import", folder)
    rows = json.loads(sparkcost("report", "--by", "day", "--format", "json").stdout)
    assert [row["unmatched_usd"] for row in rows] == ["0.000000"] * 4


def test_an_empty_yarn_file_shows_the_cluster_beside_it_to_be_idle(tmp_path, sparkcost):
    folder = shutil.copytree(Path(__file__).parents[1] / "cases/chargeback/idle/in", tmp_path / "in")
    (folder / "apps.json").write_text('{"apps": null}')
    sparkcost("import", folder)
    [row] = json.loads(sparkcost("report", "--format", "json").stdout)
    assert (row["team"], row["idle_usd"], row["unmatched_usd"]) == ("Platform", "7.516667", "0.000000")


@pytest.mark.parametrize(("state", "usd"), [("RUNNING", 8.8), ("WAITING", 0)])
def test_a_glue_run_with_no_time_yet_counts_to_its_last_sighting(state, usd, save, sparkcost, costs):
    times = {"StartedOn": "2026-04-14T01:00:00Z", "LastModifiedOn": "2026-04-14T03:00:00Z", "CompletedOn": None}
    sparkcost("import", save("runs.json", [glue_run(JobRunState=state, ExecutionTime=0, **times)]))
    assert costs() == {"glue": usd}
