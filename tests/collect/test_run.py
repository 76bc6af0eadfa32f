import json
import subprocess
import sys
import threading
from datetime import datetime

import filelock
import pytest

from cost_core.collect import landing, run
from cost_core.errors import LedgerError, StoreError
from cost_core.ledger import publish
from tests.collect.account import CLUSTER_TAG, Account, at

STATUSES = "SELECT source, problem IS NULL FROM store.source_status QUALIFY at_ms = max(at_ms) OVER () ORDER BY ALL"


def add_jobs(account, count):
    for number in range(count):
        account.add_job(f"job{number}")
        account.add_run(f"job{number}", at(1))


def start(home, setup=""):
    """Collect Glue in a process of its own."""
    code = f"from cost_core.collect import landing\n{setup}\nfrom cost_core.cli import main\nmain()"
    return subprocess.Popen([sys.executable, "-c", code, "--home", home.path, "collect", "--source", "glue"])


def test_collecting_and_importing_give_the_same_ledger(account, yarn, collect, configure, sparkcost, tmp_path, clock):
    account.add_job("load", "Data")
    account.add_run("load", at(3, 23.5), TriggerName="nightly")
    account.add_run("load", at(2, 4), ExecutionClass="FLEX", DPUSeconds=900.0)
    account.triggers = [{"Name": "nightly", "WorkflowName": "close"}]
    cluster = account.add_cluster("j-SHARED", at(2))
    yarn.restart(at(2))
    yarn.submit("sales", at(2, 22), hours=4)
    yarn.submit("risk", at(1, 3), hours=2, megabytes=2048)
    account.add_attempt("00run", at(2))
    account.add_cost(2, "AWS Glue", "USE1-ETL-DPU-Hour", "3.00", 8, {"team": "Data"})
    account.add_cost(2, "EC2 - Other", "EBS:VolumeUsage.gp3", "7.00", 1, {CLUSTER_TAG: "j-SHARED"})
    configure(f"[collect.yarn]\nport = {yarn.server_port}")
    clock(at(1, 5))
    collect("")

    def bill(service, tag):
        groups = [{"Type": "DIMENSION", "Key": service}, {"Type": "TAG", "Key": tag}]
        only = {"Dimensions": {"Key": "SERVICE", "Values": ["AWS Glue" if tag == "team" else "EC2 - Other"]}}
        return account.ce_get_cost_and_usage({"Start": str(at(9).date()), "End": str(at(0).date())}, only, groups)

    replies = {
        "jobs": {"Jobs": [account.jobs["load"] | {"Tags": account.tags["job/load"]}]},
        "runs": account.glue_get_job_runs("load"),
        "triggers": account.glue_get_triggers(),
        "cluster": {"Cluster": cluster.described | {"InstanceGroups": cluster.groups}},
        "instances": account.emr_list_instances("j-SHARED"),
        "yarn": {key: value for reply in yarn.replies().values() for key, value in reply.items()},
        "application": account.emr_serverless_get_application("00app"),
        "attempt": account.emr_serverless_get_job_run("00app", "00run"),
        "glue-bill": bill("USAGE_TYPE", "team"),
        "ebs-bill": bill("SERVICE", CLUSTER_TAG),
    }
    (saved := tmp_path / "saved").mkdir()
    for name, reply in replies.items():
        (saved / f"{name}.json").write_text(json.dumps(reply, default=datetime.isoformat))
    other = ("--home", tmp_path / "imported")
    assert sparkcost(*other, "import", saved, "--account", account.number, "--region", account.region).exit_code == 0

    report = ("report", "--by", "day,team,service,account,region,run,workflow,basis", "--format", "json")
    collected = json.loads(sparkcost(*report).stdout)
    assert collected == json.loads(sparkcost(*other, *report).stdout)
    assert {row["team"] for row in collected} >= {"Data", "sales", "risk", "Science"}


def test_a_denied_source_is_named_and_the_others_land(account, aws, collect, costs, stored):
    add_jobs(account, 1)
    aws.refuse("ce.*", "AccessDeniedException")

    said = collect("glue,cost-explorer", exit_code=1)

    assert "cost-explorer in 111122223333 us-east-1: Access was denied. Allow ce:GetCostAndUsage" in said
    assert costs("service") == {"glue": 4.4}
    assert stored(STATUSES) == [("cost-explorer", False), ("glue", True)]


def test_throttled_calls_are_retried(account, aws, collect, costs):
    add_jobs(account, 3)
    aws.refuse("glue.get_job_runs", "ThrottlingException", times=2)

    collect("glue")

    assert (aws.calls["glue.get_job_runs"], costs("service")) == (5, {"glue": 13.2})


def test_credentials_that_expire_stop_the_source_and_mark_it_stale(account, aws, collect, costs, stored):
    add_jobs(account, 100)
    aws.refuse("glue.get_job_runs", "ExpiredTokenException")
    assert "credentials have expired" in collect("glue", exit_code=1)
    assert aws.calls["glue.get_job_runs"] < 100

    aws.refuse("nothing", "")
    collect("glue")
    assert (costs("service"), stored(STATUSES)) == ({"glue": 440}, [("glue", True)])

    aws.refuse(".*", "ExpiredToken")
    assert "Cannot sign in with the default credentials" in collect("glue", exit_code=1)
    assert stored(STATUSES) == [("glue", False)]


def test_accounts_and_regions_are_each_read_once(account, aws, collect, configure, costs, tmp_path, monkeypatch):
    others = [Account(region="eu-west-1"), Account("444455556666", "eu-west-1")]
    aws.accounts |= {("testing", "eu-west-1"): others[0], ("ROLE444455556666", "eu-west-1"): others[1]}
    for number, each in enumerate([account, *others]):
        each.add_job("load")
        each.add_run("load", at(1), Id=f"jr_{number}")
    (tmp_path / "credentials").write_text("[twin]\naws_access_key_id = testing\naws_secret_access_key = testing")
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "credentials"))
    role = 'role_arn = "arn:aws:iam::{}:role/sparkcost", regions = ["eu-west-1"]'
    logins = ["", 'profile = "twin"', role.format(444455556666) + ', external_id = "agreed"', role.format(777788889999)]
    configure(f"[collect]\nregions = ['us-east-1', 'eu-west-1']\naccounts = [{{{'}, {'.join(logins)}}}]")

    said = collect("glue", exit_code=1)

    assert "arn:aws:iam::777788889999:role/sparkcost: Access was denied. Allow sts:AssumeRole" in said
    assert aws.calls["glue.get_jobs"] == 3
    assert costs("account,region") == {f"{each.number} {each.region}": 4.4 for each in (account, *others)}


def test_a_killed_collection_resumes(account, aws, home, collect, costs):
    account.page_size = 1
    for job in ("early", "late"):
        account.add_job(job)
        for day in (3, 2):
            account.add_run(job, at(day))
    early_is_stored, reached_late, killed = threading.Event(), threading.Event(), threading.Event()

    def hold(name, asked):
        if name == "glue.get_tags" and asked["ResourceArn"].endswith("early"):
            early_is_stored.set()
        if asked.get("JobName") == "late" and asked.get("NextToken") == "1":
            reached_late.set()
            killed.wait(120)

    aws.before = hold
    process = start(home, "landing.PIECE_SECONDS = landing.FETCHING_TO_LANDING = 0")
    try:
        assert early_is_stored.wait(120) and reached_late.wait(120)
    finally:
        process.kill()
        process.wait()
        killed.set()
    asked_about = []
    aws.before = lambda name, asked: asked_about.append(asked.get("JobName"))

    collect("glue")

    assert (asked_about.count("early"), asked_about.count("late")) == (1, 2)
    assert costs("job") == {"early": 8.8, "late": 8.8}


def test_two_collections_at_once_take_turns(account, aws, home, costs):
    add_jobs(account, 5)
    threads = [threading.Thread(target=run.collect, args=(home, ["glue"])) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    assert (costs("service"), aws.calls["glue.get_jobs"], aws.calls["glue.get_tags"]) == ({"glue": 22}, 2, 5)
    with filelock.FileLock(home.path / "collect.lock"), pytest.raises(StoreError, match="Another collection"):
        run.collect(home, wait_seconds=0)


def test_no_checkpoint_lands_after_a_piece_that_did_not(account, home, collect, costs, monkeypatch):
    add_jobs(account, 5)
    land, failures = publish.land, [LedgerError("It does not add up.")]

    def fail_once(*words, **options):
        if failures:
            raise failures.pop()
        return land(*words, **options)

    monkeypatch.setattr(publish, "land", fail_once)
    with monkeypatch.context() as small:
        small.setattr(landing, "PIECE_SECONDS", 0)
        assert "It does not add up" in collect("glue", exit_code=1)
    collect("glue")

    assert costs("service") == {"glue": 22}


def test_ctrl_c_keeps_what_was_fetched(account, aws, home, stored):
    add_jobs(account, 1)
    reached, interrupted = threading.Event(), threading.Event()
    aws.before = lambda name, asked: name == "glue.list_crawlers" and (reached.set(), interrupted.wait(60))

    def progress(what, done, total):
        if reached.is_set():
            threading.Timer(0.2, interrupted.set).start()
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run.collect(home, ["glue"], progress=progress)

    assert stored("SELECT name FROM store.runs") == [("job0",)]


@pytest.mark.parametrize(
    ("settings", "words", "cause"),
    [
        ("", ["--source", "glu"], "not a source"),
        ("", ["--source", "cur"], "`url` under [collect.cur]"),
        ("", ["--since", "2999-01-01"], "from 2006 to today"),
        ("[collect]\nregions = ['Ireland']", [], "must be like eu-west-1"),
        ("[collect.yarn]\nurls = { j-1 = 'primary:8088' }", [], "must be like http://"),
        ("[collect.cur]\nathena_table = 'bills.cur'", [], "needs `url`"),
        ("[[collect.accounts]]\nprofile = 'missing'", [], "could not be found"),
    ],
)
def test_a_mistake_is_named_before_anything_is_called(aws, home, configure, sparkcost, settings, words, cause):
    configure(settings)
    result = sparkcost("collect", *words)

    assert result.exit_code and cause in result.stderr
    assert not aws.calls and not home.store.exists()


@pytest.mark.parametrize(
    ("unset", "cause"),
    [(["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"], "No AWS credentials"), (["AWS_DEFAULT_REGION"], "No region")],
)
def test_a_machine_that_is_not_set_up_says_so(collect, monkeypatch, unset, cause):
    for name in unset:
        monkeypatch.delenv(name)
    assert cause in collect("", exit_code=1)


@pytest.mark.parametrize("forgotten", [0, -1])
def test_a_forgotten_collection_is_read_again_once(account, aws, collect, costs, stored, sparkcost, forgotten):
    add_jobs(account, 1)
    collect("glue")
    account.add_run("job0", at(1, 2))
    collect("glue")
    assert sparkcost("forget", stored("SELECT import_id FROM store.imports ORDER BY 1")[forgotten][0]).exit_code == 0

    collect("emr-eks")
    collect("glue")

    assert costs("service") == {"glue": 8.8}
    assert "Nothing new" in collect("glue")


def test_only_a_call_that_we_can_do_without_may_be_unknown(account, aws, collect, costs):
    add_jobs(account, 1)
    aws.refuse("glue.(get_triggers|list_sessions)|emr-.*|pricing.*", "UnknownOperationException")
    assert "glue:GetTriggers is not offered here" in collect("glue,emr-serverless,emr-eks,prices")
    assert costs("service") == {"glue": 4.4}

    aws.refuse("glue.get_job_runs", "UnknownOperationException")
    collect("glue", exit_code=1)


def test_named_resource_managers_need_no_aws_unless_it_served_before(yarn, collect, configure, stored, monkeypatch):
    configure(f"[collect.yarn]\nurls = {{ j-1 = '{yarn.url}' }}")
    yarn.submit("sales", at(1), hours=1)

    def without(names, exit_code):
        with monkeypatch.context() as bare:
            for name in names:
                bare.delenv(name)
            collect("yarn", exit_code=exit_code)

    without(["AWS_DEFAULT_REGION"], 0)
    without(["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"], 0)
    assert stored("SELECT cluster FROM store.runs") == [("j-1",)]
    collect("yarn")
    without(["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"], 1)
