import pytest

from tests.collect.account import at

ATTEMPT_USD = 5.2624


def test_each_attempt_counts_once_however_the_collections_fall(account, aws, collect, costs):
    account.page_size, account.empty_pages = 2, True
    account.add_attempt("00retried", at(9), "FAILED")
    running = account.add_attempt("00retried", at(9, 2), "RUNNING")
    for day in (5, 4, 3):
        account.add_attempt(f"00run{day}", at(day))
    collect("emr-serverless")

    account.end_attempt(running, "FAILED")
    account.add_attempt("00retried", at(9, 4))
    collect("emr-serverless")
    assert aws.calls["emr-serverless.get_job_run"] == 2
    assert costs("team,status") == pytest.approx(
        {"Science succeeded": 4 * ATTEMPT_USD, "Science failed": 2 * ATTEMPT_USD}
    )

    collect("emr-serverless")
    assert not aws.calls["emr-serverless.get_job_run"]


def test_a_run_that_could_not_be_read_is_the_only_one_asked_for_again(account, aws, collect, costs):
    for day in (5, 4, 3):
        account.add_attempt(f"00run{day}", at(day))
    aws.refuse("emr-serverless.get_job_run", "AccessDeniedException", times=1)
    assert "Allow emr-serverless:GetJobRun" in collect("emr-serverless", exit_code=1)

    collect("emr-serverless")

    assert aws.calls["emr-serverless.get_job_run"] == 1
    assert costs("team") == pytest.approx({"Science": 3 * ATTEMPT_USD})


def test_eks_runs_are_followed_and_priced_from_the_bill(account, collect, costs):
    account.add_eks_run("slow", at(5), "RUNNING")
    account.add_eks_run("quick", at(2))
    account.add_cost(2, "Amazon Elastic MapReduce", "USE1-EMR-EKS-EC2-vCPUHours", "3.00")
    collect("emr-eks")

    account.add_eks_run("slow", at(5), "FAILED")
    collect("emr-eks,cost-explorer")

    assert {key: usd for key, usd in costs("run,status").items() if "slow" in key} == {"slow failed": None}
    assert costs("service") == {"emr-eks": 3.0}


def test_usage_that_comes_days_late_is_read(account, aws, collect, costs):
    late = account.add_attempt("late", at(9))
    usage = late.pop("billedResourceUtilization")
    account.add_attempt("later", at(8))
    collect("emr-serverless")

    late["billedResourceUtilization"] = usage
    collect("emr-serverless")

    assert costs("run") == {"late": 5.2624, "later": 5.2624}
    collect("emr-serverless")
    assert not aws.calls["emr-serverless.get_job_run"]
