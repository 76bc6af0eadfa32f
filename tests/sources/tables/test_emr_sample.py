from datetime import date

import pytest

from cost_core.errors import InputError
from tests.sources.tables.tables import APPLICATION, CLUSTER_COST, INSTANCE_DAY, as_csv, read


def test_applications_count_once_and_keep_their_own_verdict(file):
    failed = APPLICATION | {"app_id": "application_1_0002", "job_status": "FAILED", "memory_seconds": "-1"}
    running = APPLICATION | {"app_id": "application_1_0003", "job_state": "RUNNING", "endtime": "01/01/1970 00:00:00"}
    found = read(file, as_csv(APPLICATION, APPLICATION, failed, running), cluster="j-A")
    assert found.pick("runs", "status", "memory_mb_seconds", "ended_ms") == [
        ("failed", None, 1_776_128_760_000),
        ("running", 1_024_000, None),
        ("succeeded", 1_024_000, 1_776_128_760_000),
    ]
    assert found.pick("yarn_windows", "cluster", "from_ms", "to_ms") == [("j-A", 1_776_128_400_000, 1_776_128_760_500)]
    assert found.batch.skipped == {"rows that were loaded twice": 1}


def test_applications_need_a_cluster(file):
    with pytest.raises(InputError, match="--cluster"):
        read(file, as_csv(APPLICATION))


def test_the_latest_load_of_a_day_wins(file):
    later = CLUSTER_COST | {"net_unblendedcost": "90", "loadtime": "2026-04-16 01:00:00"}
    month = CLUSTER_COST | {"startdate": "2026-04-01", "enddate": "2026-05-01"}
    found = read(file, as_csv(month, later, CLUSTER_COST, later))
    assert found.pick("bill_lines", "last_day", "resource", "complete", "tag_key", "cost_micros") == [
        (date(2026, 4, 14), "cluster/j-A", False, "cost-center", 90_000_000)
    ]
    assert found.batch.skipped.total() == 3


def test_a_load_time_that_excel_spoiled_does_no_harm(file):
    found = read(file, as_csv(CLUSTER_COST | {"loadtime": "59:58.7"}))
    assert found.pick("bill_lines", "cost_micros") == [(1_080_500_000,)]


def test_two_costs_from_one_load_are_refused(file):
    with pytest.raises(InputError, match="line 3: line 2 has another cost"):
        read(file, as_csv(CLUSTER_COST, CLUSTER_COST | {"net_unblendedcost": "90"}))


def seconds_by_day(found):
    spans = found.pick("instances", "instance_id", "created_ms", "ended_ms")
    return {name: (ended_ms - created_ms) / 1000 for name, created_ms, ended_ms in spans}


def day(number, seconds, **more):
    return INSTANCE_DAY | {"instancedatecollect": f"2026-04-{number}", "emr_instance_day_run_seconds": seconds} | more


def test_each_instance_day_keeps_its_seconds(file):
    found = read(file, as_csv(day(14, 3600), day(15, 86400), day(15, 86400), day(16, 90600)))
    assert seconds_by_day(found) == {"i-1@2026-04-14": 3600, "i-1@2026-04-15": 86400, "i-1@2026-04-16": 600}
    assert found.pick("node_groups", "role", "market") == [("primary", "on-demand")]
    assert found.pick("clusters", "cluster", "region") == [("j-A", "us-east-1")]


@pytest.mark.parametrize("earlier", [[], [day(14, 3600)]])
def test_the_last_days_seconds_may_be_those_of_the_whole_life(file, earlier):
    last = day(15, 4200, emr_ec2_creation_datetime="2026-04-14 23:00:00", emr_ec2_end_datetime="2026-04-15 00:10:00")
    other = day(14, 60, emr_ec2_instance_id="i-2", emr_ec2_end_datetime="9999-12-31 00:00:00")
    found = read(file, as_csv(*earlier, last, other))
    assert seconds_by_day(found) == {"i-1@2026-04-14": 3600, "i-1@2026-04-15": 600, "i-2@2026-04-14": 60}
