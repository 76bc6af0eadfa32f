from tests.collect.account import at


def test_each_fault_comes_with_its_remedy(account, aws, yarn, configure, sparkcost, home):
    configure(f"[collect.yarn]\nport = {yarn.server_port}")
    account.add_cluster("j-LOCKED", at(1))
    account.active_tags, yarn.canned = {"team"}, (401, b"")
    aws.refuse("glue.get_job_runs|emr.list_steps", "AccessDeniedException")

    result = sparkcost("doctor")

    faults = [line for line in result.stdout.splitlines() if not line.startswith("ok")]
    expected = ("Allow glue:GetJobRuns", "Allow elasticmapreduce:ListSteps", "wants a login", "job-flow-id. It is not")
    assert [words in line for words, line in zip(expected, faults, strict=True)] == [True] * 4
    assert "ok    111122223333 us-east-1: glue:GetJobRun\n" in result.stdout
    assert result.exit_code == 1 and not home.store.exists()


def test_expired_credentials_are_the_only_finding(aws, sparkcost):
    aws.refuse(".*", "ExpiredToken")
    result = sparkcost("doctor")
    assert result.exit_code == 1 and result.stdout.count("\n") == 1 and "aws sso login" in result.stdout
