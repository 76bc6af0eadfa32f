import gzip
import json

import pytest

HEADER = (
    "bill/PayerAccountId,lineItem/UsageAccountId,lineItem/UsageStartDate,lineItem/ProductCode,lineItem/LineItemType,"
    "lineItem/UsageType,lineItem/UnblendedCost\n"
)


def part(month, usd):
    line = f"111122223333,111122223333,2026-{month:02d}-03T00:00:00Z,AWSGlue,Usage,USE1-ETL-DPU-Hour,{usd}\n"
    return gzip.compress((HEADER + line).encode(), mtime=0)


def legacy(bucket, month, version, parts):
    folder = f"bills/cur/2026{month:02d}01-2026{month + 1:02d}01"
    keys = [f"{folder}/{version}/cur-{number:05d}.csv.gz" for number in range(1, len(parts) + 1)]
    manifest = json.dumps({"assemblyId": f"{month}-{version}", "reportKeys": keys})
    return keys, {f"{folder}/{version}/cur-Manifest.json": manifest, f"{folder}/cur-Manifest.json": manifest}


def overwritten(bucket, month, version, parts):
    folder = f"BILLING_PERIOD=2026-{month:02d}"
    keys = [f"bills/cur/data/{folder}/cur-{number:05d}.csv.gz" for number in range(1, len(parts) + 1)]
    manifest = {"executionId": f"{month}-{version}", "dataFiles": [f"{bucket.url}/{key}" for key in keys]}
    return keys, {f"bills/cur/metadata/{folder}/cur-Manifest.json": json.dumps(manifest)}


@pytest.fixture(params=[legacy, overwritten])
def deliver(request, bucket, configure):
    configure(f'[collect.cur]\nurl = "{bucket.url}/bills"')

    def put(month, version, *parts):
        keys, manifests = request.param(bucket, month, version, parts)
        for key, content in (dict(zip(keys, parts, strict=True)) | manifests).items():
            if content:
                bucket.put(key, content)

    return put


def test_only_the_newest_delivery_of_a_changed_month_is_downloaded(deliver, collect, costs, calls_made):
    deliver(3, "a", part(3, 1))
    deliver(4, "a", part(4, 10), part(4, 20), part(4, 40))
    collect("cur")
    assert costs("month") == {"2026-03": 1, "2026-04": 70}

    deliver(4, "b", part(4, 10), part(4, 25))
    calls_made.clear()
    collect("cur")
    assert costs("month") == {"2026-03": 1, "2026-04": 35}
    assert sum(operation == "GetObject" for _, operation, _ in calls_made) == 3

    calls_made.clear()
    collect("cur")
    assert {operation for _, operation, _ in calls_made} == {"GetCallerIdentity", "ListObjectsV2"}


@pytest.mark.parametrize("second", [None, part(4, 25)[:-12]])
def test_half_a_delivery_leaves_the_last_one_standing(deliver, collect, costs, second):
    deliver(4, "a", part(4, 10))
    collect("cur")

    deliver(4, "b", part(4, 2), second)
    assert "cur in 111122223333" in collect("cur", exit_code=1)
    assert costs("month") == {"2026-04": 10}
