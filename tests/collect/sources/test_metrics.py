from tests.collect.account import at

CPU, BUSY = "glue.ALL.system.cpuSystemLoad", "glue.driver.workerUtilization"


def test_metrics_are_asked_for_once_for_jobs_that_send_them(account, aws, collect, stored, configure):
    configure("[collect.metrics]\nmax_runs = 1")
    account.add_job("measured", **{"--enable-metrics": "", "--enable-observability-metrics": "true"})
    account.add_job("silent", **{"--enable-metrics": ""})
    account.add_job("off")
    run_id, *_ = [account.add_run(job, at(1))["Id"] for job in account.jobs]
    account.points[CPU, "measured", run_id, "gauge"] = {at(1, 0.5): 0.25}
    account.points[BUSY, "measured", run_id, "gauge", "resource_utilization"] = {at(1, 0.5): 0.75}

    assert "next collection goes on" in collect("glue,metrics")
    assert "metrics asked for: 7" in collect("metrics")
    collect("metrics")

    assert not aws.calls["cloudwatch.get_metric_data"]
    assert stored("SELECT job_name, run_id, name, value FROM store.metrics ORDER BY ALL") == [
        ("measured", run_id, "cpu", 0.25),
        ("measured", run_id, "worker_utilization", 0.75),
    ]
