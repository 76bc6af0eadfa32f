"""The whole `collect` command against a plain boto3 loop, and its memory as history grows."""

import os
import sys
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from unittest import mock

from cost_core.ledger import publish
from tests.benchmarks import company, harness
from tests.benchmarks.bench_ledger import MOST_MB
from tests.benchmarks.harness import Result
from tests.collect.account import Account, at
from tests.collect.fake_aws import FakeAws

JOBS, CALL_SECONDS = 1000, 0.05
ALLOCATED_AT_ONCE = 400_000  # runs; up to here, the ledger's own memory grows with a first collection
# It fetches what `collect` does for each job, and neither prices nor stores any of it.
_PLAIN_LOOP = """
import boto3
glue = boto3.client("glue")
for page in glue.get_paginator("get_jobs").paginate():
    for job in page["Jobs"]:
        list(glue.get_paginator("get_job_runs").paginate(JobName=job["Name"]))
        glue.get_tags(ResourceArn="arn:aws:glue:us-east-1:111122223333:job/" + job["Name"])
"""


def run(sizes: list[int]) -> Iterator[Result]:
    yield from speed()
    if max(sizes) >= 2 * ALLOCATED_AT_ONCE:
        yield from memory(ALLOCATED_AT_ONCE, 2 * ALLOCATED_AT_ONCE)
    yield onto_company(max(sizes))


def speed() -> Iterator[Result]:
    with _serve(10, CALL_SECONDS) as aws, _pointed_at(aws), harness.scratch() as folder:
        plain = harness.command(sys.executable, "-c", _PLAIN_LOOP).seconds
        first = _collect(folder).seconds
        aws.calls.clear()
        again = _collect(folder).seconds
    measured = f"{first:.1f} s against {plain:.1f} s: {plain / first:.1f}x"
    yield Result(f"collect {JOBS:,} Glue jobs at 50 ms a call", measured, "5x a plain loop", plain / first >= 5)
    calls = aws.calls["glue.get_job_runs"] + aws.calls["glue.get_tags"]
    yield Result("collect again with nothing new", f"{again:.1f} s, {calls:,} calls", "one a job", calls == JOBS)


def memory(fewer: int, more: int) -> Iterator[Result]:
    """The later collection finds one new run for each job."""
    first, later = [], []
    for runs in (fewer, more):
        with _serve(runs // JOBS, 0) as aws, _pointed_at(aws), harness.scratch() as folder:
            first.append(_collect(folder).peak_mb)
            next(iter(aws.accounts.values())).newest = -1
            later.append(_collect(folder).peak_mb)
    for work, (less_mb, more_mb) in {"a first collection of": first, "a later collection onto": later}.items():
        measured = f"{less_mb:,.0f} MB, then {more_mb:,.0f} MB"
        yield Result(f"{work} {fewer:,} runs, then {more:,}", measured, "at most 1.25x", more_mb <= 1.25 * less_mb)


def onto_company(runs: int) -> Result:
    with _serve(100, 0) as aws, _pointed_at(aws), harness.scratch() as folder:
        with publish.changing(company.copy_of(company.home_with(runs), folder)) as con:
            con.execute("UPDATE store.imports SET origin = 'import'")  # sample data takes no collection
        used = _collect(folder)
    work, measured = f"collect {100 * JOBS:,} runs onto {runs:,}", f"{used.seconds:.1f} s, {used.peak_mb:,.0f} MB"
    return Result(work, measured, f"under {MOST_MB:,} MB", used.peak_mb < MOST_MB)


class _Generated(Account):
    """Makes a job's runs when asked, so that the server's memory does not grow either."""

    runs_a_job = newest = 0

    def _runs(self, job):
        return range(self.newest, self.runs_a_job)

    def glue_get_job_runs(self, JobName, **asked):
        page = super().glue_get_job_runs(JobName, **asked)
        starts = [(number, at(5) - timedelta(days=300) * number / self.runs_a_job) for number in page["JobRuns"]]
        same = {"JobName": JobName, "JobRunState": "SUCCEEDED", "ExecutionTime": 600, "MaxCapacity": 10.0}
        times = [(number, {"StartedOn": when, "CompletedOn": when + timedelta(minutes=11)}) for number, when in starts]
        return page | {"JobRuns": [{"Id": f"jr_{JobName}_{number}", **same, **when} for number, when in times]}


def _serve(runs_a_job, delay_seconds):
    account = _Generated()
    account.runs_a_job = runs_a_job
    for number in range(JOBS):
        account.add_job(f"job{number}", f"team{number % 40}")
    return FakeAws(account, delay_seconds, checked=False)


def _pointed_at(aws):
    kept = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
    keys = {"AWS_ACCESS_KEY_ID": "testing", "AWS_SECRET_ACCESS_KEY": "testing", "AWS_EC2_METADATA_DISABLED": "true"}
    place = {"AWS_ENDPOINT_URL": aws.url, "AWS_DEFAULT_REGION": "us-east-1", "AWS_CONFIG_FILE": os.devnull}
    return mock.patch.dict(os.environ, kept | keys | place | {"no_proxy": "*"}, clear=True)


def _collect(folder):
    return harness.command(harness.SPARKCOST, "--home", Path(folder, "home"), "collect", "--source", "glue")
