import json

from tests.collect.account import at


def log_of(app_id):
    start = {"Event": "SparkListenerApplicationStart", "App Name": "load", "App ID": app_id, "Timestamp": 1775000000000}
    end = {"Event": "SparkListenerApplicationEnd", "Timestamp": 1775000060000}
    return [json.dumps(event) + "\n" for event in (start, end)]


def test_finished_logs_are_downloaded_once(account, bucket, collect, stored, calls_made):
    account.add_job("load", **{"--enable-spark-ui": "true", "--spark-event-logs-path": f"{bucket.url}/logs"})
    account.add_run("load", at(1))
    bucket.put("logs/plain", "".join(log_of("plain")))
    bucket.put("logs/running.inprogress", log_of("running")[0])
    bucket.put("logs/notes.txt", "Not a log")
    bucket.put("logs-of-others/other", "".join(log_of("other")))
    for number, line in enumerate(log_of("rolled"), 1):
        bucket.put(f"logs/eventlog_v2_rolled/events_{number}_rolled", line)

    collect("glue,event-logs")
    bucket.put("logs/later", "".join(log_of("later")))
    calls_made.clear()
    collect("event-logs")

    found = stored("SELECT app_id, duration_ms FROM store.event_logs ORDER BY ALL")
    assert found == [("later", 60_000), ("plain", 60_000), ("rolled", 60_000)]
    assert [asked["Key"] for _, operation, asked in calls_made if operation == "GetObject"] == ["logs/later"]


def test_only_so_many_logs_are_taken(bucket, collect, stored, configure):
    configure(f'[collect.event_logs]\nurls = ["{bucket.url}"]\nmax_logs = 2')
    for name in "abc":
        bucket.put(name, "".join(log_of(name)))

    assert "Only the newest logs" in collect("event-logs")
    assert stored("SELECT count(*) FROM store.event_logs") == [(2,)]
