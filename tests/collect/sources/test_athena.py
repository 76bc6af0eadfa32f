"""Athena's SQL runs on DuckDB here and, when TRINO_HOME is set, on Trino, the engine that Athena is built on."""

import csv
import io
import json
import os
from datetime import datetime, timedelta
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cost_core import database
from cost_core.collect.permissions import action
from tests.collect.account import at
from tests.collect.trino import trino

MIDNIGHT = at(40).replace(day=10, tzinfo=None)
CLUSTER = {"aws_elasticmapreduce_job_flow_id": "j-ONE", "user_team": "Risk"}
POD = {"user_emr_containers_amazonaws_com_job_id": "run1", "user_team": "Science"}
GLUE_JOB = "arn:aws:glue:us-east-1:111122223333:job/load"


def line(code, usage, resource, usd, tags=None, line_type="Usage", **more):
    return {
        "line_item_product_code": code,
        "line_item_usage_type": usage,
        "line_item_resource_id": resource,
        "line_item_line_item_type": line_type,
        "line_item_unblended_cost": usd,
        "resource_tags": tags or {},
        **more,
    }


HOUR = [
    line("AWSGlue", "USE1-ETL-DPU-Hour", GLUE_JOB, 0.44, {"user_team": 'Data, "EU"'}),
    line("AWSGlue", "USE1-ETL-DPU-Hour", GLUE_JOB, 0.44, {"user_team": 'Data, "EU"'}, line_item_net_unblended_cost=0.4),
    line("AWSGlue", "USE1-Catalog-Request", "", 1.23e-7),
    line("AWSGlue", "USE1-ETL-DPU-Hour", "", -0.05, line_type="Credit"),
    line("ElasticMapReduce", "BoxUsage:m5.xlarge", "arn:aws:elasticmapreduce:us-east-1:1:cluster/j-ONE", 0.048),
    line("AmazonEC2", "BoxUsage:m5.xlarge", "i-1", 0.192, CLUSTER),
    line("AmazonEC2", "BoxUsage:m5.xlarge", "i-2", 0.192, CLUSTER),
    line(
        "AmazonEC2",
        "BoxUsage:m5.xlarge",
        "i-3",
        0.192,
        CLUSTER,
        "SavingsPlanCoveredUsage",
        savings_plan_savings_plan_effective_cost=0.12,
    ),
    line("AmazonEC2", "BoxUsage:m5.xlarge", "i-3", -0.192, CLUSTER, "SavingsPlanNegation"),
    line("AmazonEC2", "BoxUsage:m5.xlarge", "i-4", 0.0, CLUSTER, "DiscountedUsage", reservation_effective_cost=0.11),
    line("AmazonEC2", "EBS:VolumeUsage.gp3", "vol-1", 0.0071111111, CLUSTER),
    line("AmazonEC2", "BoxUsage:t3.large", "i-web", 0.08),
    line(
        "AmazonEKS",
        "EKS-EC2-vCPU-Hours",
        "pod/1",
        None,
        POD,
        split_line_item_parent_resource_id="i-9",
        split_line_item_split_cost=0.3,
        split_line_item_unused_cost=0.01,
    ),
    line("AmazonS3", "TimedStorage", "bucket", 9.0),
]
LINES = [
    {
        "bill_payer_account_id": "111122223333",
        "line_item_usage_account_id": "111122223333",
        "bill_billing_period_start_date": MIDNIGHT.replace(day=1),
        "line_item_usage_start_date": MIDNIGHT + timedelta(hours=hour),
        "line_item_usage_end_date": MIDNIGHT + timedelta(hours=hour + 1),
        "line_item_usage_amount": 1.0,
        "product": {"region": "us-east-1"},
        "billing_period": f"{MIDNIGHT:%Y-%m}",
        **each,
    }
    for hour in range(-4, 3)
    for each in HOUR
]
TYPES = {
    str: ("string", "varchar", pa.string()),
    float: ("double", "double", pa.float64()),
    datetime: ("timestamp", "timestamp", pa.timestamp("ms")),
    dict: ("map<string,string>", "map(varchar, varchar)", pa.map_(pa.string(), pa.string())),
}
COLUMNS = {name: TYPES[type(value)] for each in LINES for name, value in each.items() if value is not None}


def as_sql(value, sql_type):
    if isinstance(value, dict):
        keys, values = (", ".join(map(database.literal, part)) for part in (value, value.values()))
        return f"CAST(map(ARRAY[{keys}], ARRAY[{values}]) AS {sql_type})"
    return f"CAST({'NULL' if value is None else database.literal(str(value))} AS {sql_type})"


@pytest.fixture(params=["duckdb", "trino"])
def engine(request, tmp_path):
    if request.param == "duckdb":
        con = database.connect().execute("CREATE MACRO json_format(text) AS text::VARCHAR")
        yield lambda sql: ([column[0] for column in con.execute(sql).description], con.fetchall())
    elif "TRINO_HOME" not in os.environ:
        pytest.skip("set TRINO_HOME to run the SQL on a real Trino server")
    else:
        with trino(tmp_path / "trino") as run:
            yield run


class Athena:
    def __init__(self, engine, bucket):
        self.engine, self.bucket, self.executions, self.rows = engine, bucket, {}, 0
        self.columns = {name: types[0] for name, types in COLUMNS.items()}
        engine("CREATE SCHEMA bills")
        engine(f"CREATE TABLE bills.cur ({', '.join(f'{name} {types[1]}' for name, types in COLUMNS.items())})")
        rows = [", ".join(as_sql(each.get(name), types[1]) for name, types in COLUMNS.items()) for each in LINES]
        engine(f"INSERT INTO bills.cur VALUES ({'), ('.join(rows)})")

    def start(self, sql, output):
        names, rows = self.engine(sql)
        query_id, text = f"query-{len(self.executions)}", io.StringIO()
        csv.writer(text, quoting=csv.QUOTE_ALL).writerows([names, *rows])
        self.bucket.put(f"results/{query_id}.csv", text.getvalue())
        where = {"OutputLocation": f"{output}/{query_id}.csv"}
        self.executions[query_id] = {"Status": {"State": "SUCCEEDED"}, "ResultConfiguration": where}
        self.rows += len(rows)
        return query_id


def test_athenas_sums_give_the_same_ledger_as_the_files(
    engine, account, bucket, configure, collect, sparkcost, tmp_path, calls_made
):
    account.athena = Athena(engine, bucket)
    schema = pa.schema([(name, types[2]) for name, types in COLUMNS.items()])
    pq.write_table(pa.Table.from_pylist(LINES, schema), tmp_path / "cur.parquet")
    bucket.put("bills/cur.parquet", (tmp_path / "cur.parquet").read_bytes())
    other = ("--home", tmp_path / "imported")
    assert sparkcost(*other, "import", tmp_path / "cur.parquet").exit_code == 0
    configure(
        f"[collect.cur]\nurl = '{bucket.url}/bills'\nathena_table = 'bills.cur'\nathena_output = '{bucket.url}/results'"
    )

    collect("cur", "--since", MIDNIGHT.date())

    assert account.athena.rows < len(LINES) / 2
    for words in (("report", "--by", "day,team,service,region,cluster,job,kind"), ("reconcile",)):
        collected = json.loads(sparkcost(*words, "--format", "json").stdout)
        assert collected == json.loads(sparkcost(*other, *words, "--format", "json").stdout)
        assert {row["service"] for row in collected} == {"glue", "emr", "emr-eks"}
    assert sparkcost("doctor", "--source", "cur").exit_code == 0
    policy = sparkcost("iam-policy", "--source", "cur").stdout
    assert all(f'"{action(*call[:2])}"' in policy for call in calls_made if call[0] != "sts")


def test_a_failed_query_says_why(account, bucket, configure, collect):
    failed = {"Status": {"State": "FAILED", "StateChangeReason": "Bytes scanned limit"}}
    account.athena = SimpleNamespace(columns=dict.fromkeys(COLUMNS, ""), executions={"q": failed}, start=lambda *_: "q")
    configure(f"[collect.cur]\nurl = '{bucket.url}'\nathena_table = 'bills.cur'\nathena_output = '{bucket.url}'")
    assert "Bytes scanned limit" in collect("cur", exit_code=1)
