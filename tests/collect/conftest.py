import json
import os
import uuid

import boto3
import pytest

from cost_core import times
from cost_core.collect import landing
from tests.collect.account import Account
from tests.collect.fake_aws import FakeAws
from tests.collect.fake_yarn import FakeYarn


@pytest.fixture
def account():
    return Account()


@pytest.fixture
def aws(account, monkeypatch):
    """Every AWS call of the test goes to this server."""
    for name in [name for name in os.environ if name.upper().startswith("AWS_ENDPOINT_URL")]:
        monkeypatch.delenv(name)
    with FakeAws(account) as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
        monkeypatch.setenv("no_proxy", "*")
        yield server
    assert not server.faults


@pytest.fixture
def yarn():
    with FakeYarn() as server:
        yield server


@pytest.fixture(scope="session")
def moto_url():
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()


class Bucket:
    def __init__(self):
        self.client, self.name = boto3.client("s3"), f"bucket-{uuid.uuid4().hex}"
        self.url = f"s3://{self.name}"
        self.client.create_bucket(Bucket=self.name)

    def put(self, key, content):
        self.client.put_object(Bucket=self.name, Key=key, Body=content)


@pytest.fixture
def bucket(aws, moto_url, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", moto_url)
    monkeypatch.setattr(boto3, "DEFAULT_SESSION", None)
    return Bucket()


@pytest.fixture
def configure(home):
    def write(text):
        home.path.mkdir(exist_ok=True)
        home.settings_file.write_text(text)

    return write


@pytest.fixture
def collect(aws, sparkcost):
    """Collect some sources, and return what the command said. `aws.calls` then counts just its calls."""

    def run(sources, *words, exit_code=0):
        aws.calls.clear()
        result = sparkcost("collect", *(("--source", sources) if sources else ()), *words)
        assert result.exit_code == exit_code, result.stderr
        return result.stderr

    return run


@pytest.fixture
def costs(sparkcost):
    """A column of the report, in dollars, by some dimensions."""

    def report(by, column="cost_usd"):
        rows = json.loads(sparkcost("report", "--by", by, "--format", "json").stdout)
        return {" ".join(str(row[name]) for name in by.split(",")): row[column] and float(row[column]) for row in rows}

    return report


@pytest.fixture
def stored(home):
    return lambda sql: [tuple(row.values()) for row in landing.stored(home, sql)]


@pytest.fixture
def clock(monkeypatch):
    """Set the time at which the collector thinks that it runs."""
    return lambda moment: monkeypatch.setattr(times, "now_ms", lambda: times.to_ms(moment))


@pytest.fixture
def calls_made(monkeypatch):
    """The service, operation and parameters of each call that any boto3 client makes."""
    from botocore.client import BaseClient

    made, call = [], BaseClient._make_api_call

    def noted(client, operation, parameters):
        made.append((client.meta.service_model.service_name, operation, parameters))
        return call(client, operation, parameters)

    monkeypatch.setattr(BaseClient, "_make_api_call", noted)
    return made
