from tests.sources.replies.examples import HOUR, REPLIES, T0, records, serverless_run


def usage(run):
    return run.vcpu_hours, run.memory_gb_hours, run.storage_gb_hours


def test_billed_usage_comes_before_total_usage_which_counts_free_storage():
    assert usage(records(serverless_run())[0]) == (4, 16, 1)
    assert usage(records(serverless_run(billedResourceUtilization=None))[0]) == (3.9, 15.6, 0)


def test_a_summary_is_the_same_run_with_unknown_usage():
    summary = {key: serverless_run()[key] for key in ("applicationId", "name", "state", "createdAt")} | {"id": "00run"}
    listed, got = records({"jobRuns": [summary]}, REPLIES["serverless"])
    assert (listed.cluster, listed.run_id, listed.name) == (got.cluster, got.run_id, got.name)
    assert (usage(listed), listed.tags, got.tags) == ((None, None, None), None, '{"team":"ml"}')


def test_a_retry_is_a_run_of_its_own():
    assert [run.run_id for run in records([serverless_run(attempt=n) for n in (1, 2)])] == ["00run", "00run_attempt_2"]


def test_an_application_adds_up_its_workers():
    found, tags = records(REPLIES["application"])
    assert (found.architecture, found.initial_vcpu, found.initial_memory_gb) == ("arm64", 16, 64)
    assert (found.idle_timeout_minutes, tags.resource) == (30, "application/00app")


def test_eks():
    run, cluster, tags = records(REPLIES["eks"], REPLIES["virtual"])
    assert (run.service, run.cluster, run.status, run.ended_ms) == ("emr-eks", "vc", "succeeded", T0 + 2 * HOUR)
    assert (cluster.service, tags.resource) == ("emr-eks", "virtual-cluster/vc")
