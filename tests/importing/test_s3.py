import json

import boto3
import pytest
from moto import mock_aws

from cost_core.importing import s3
from tests.importing.examples import bill
from tests.sources.replies.examples import glue_run


@pytest.fixture
def client():
    with mock_aws():
        client = boto3.client("s3")
        client.create_bucket(Bucket="bills")
        objects = {"cur/": b"", "cur/a-1.csv": bill(1), "cur/a-2.csv": bill(2, "other"), "cur-old/a-1.csv": bill(50)}
        for key, content in (objects | {"odd/../../../runs": json.dumps(glue_run())}).items():
            client.put_object(Bucket="bills", Key=key, Body=content)
        yield client


@pytest.mark.parametrize("addresses", [["cur"], ["cur/a-"], ["cur/a-1.csv", "cur/a-2.csv"]])
def test_a_folder_a_prefix_or_single_objects(addresses, client, sparkcost, costs):
    for address in addresses:
        assert sparkcost("import", f"s3://bills/{address}").exit_code == 0
    assert costs() == {"glue": 3}


@pytest.mark.parametrize(("url", "cause"), [("s3://bills/x", "Nothing is stored"), ("s3://gone/x", "NoSuchBucket")])
def test_a_wrong_address(url, cause, client, sparkcost):
    done = sparkcost("import", url)
    assert (done.exit_code, cause in done.stderr) == (1, True)


def test_a_key_cannot_lead_out_of_the_folder(client, tmp_path):
    [file] = s3.download(client, s3.list_objects(client, "s3://bills/odd"), tmp_path / "a" / "b")
    assert file.path.resolve().is_relative_to(tmp_path / "a" / "b")
