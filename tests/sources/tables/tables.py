"""Small tables for the tests, and a way to read one."""

import csv
import io
from dataclasses import dataclass

import pyarrow as pa

from cost_core.records import Batch
from cost_core.sources.context import Context
from cost_core.sources.tables import read_table

JOB_ARN = "arn:aws:glue:us-east-1:011122223333:job/orders"
RUN = {
    "run_id": "r1",
    "job": "orders",
    "service": "glue",
    "started_at": "2026-04-14T01:00:00Z",
    "duration_seconds": "3600.5",
    "workers": "10",
    "worker_type": "G.1X",
    "team": "NA",
    "account": "011122223333",
}
CUR_LINE = {
    "bill_payer_account_id": "011122223333",
    "bill_billing_period_start_date": "2026-04-01T00:00:00Z",
    "line_item_usage_account_id": "011122223333",
    "line_item_usage_start_date": "2026-04-14T01:00:00Z",
    "line_item_usage_end_date": "2026-04-14T02:00:00Z",
    "line_item_line_item_type": "Usage",
    "line_item_product_code": "AWSGlue",
    "line_item_usage_type": "USE1-ETL-DPU-Hour",
    "line_item_resource_id": JOB_ARN,
    "line_item_usage_amount": "10",
    "line_item_currency_code": "USD",
    "line_item_unblended_cost": "4.4",
    "resource_tags": '{"user_team": "Sales"}',
}
FOCUS_LINE = {
    "ProviderName": "AWS",
    "BillingAccountId": "011122223333",
    "ChargePeriodStart": "2026-04-14T01:00:00Z",
    "ChargeCategory": "Usage",
    "ServiceName": "AWS Glue",
    "BilledCost": "1320.5",
    "EffectiveCost": "1200.25",
    "BillingCurrency": "USD",
    "Tags": '{"team": "NA"}',
}
CONSOLE_ROW = {"Service": "2026-04-14", "Glue($)": "1200.25", "S3($)": "5", "Total costs($)": "1205.25"}
APPLICATION = {
    "app_id": "application_1_0001",
    "app_name": "orders",
    "queue": "default",
    "job_state": "FINISHED",
    "job_status": "SUCCEEDED",
    "starttime": "2026-04-14 01:00:00",
    "endtime": "2026-04-14 01:06:00",
    "runtime_seconds": "360.5",
    "vcore_seconds": "500",
    "memory_seconds": "1024000",
}
CLUSTER_COST = {
    "startdate": "2026-04-14",
    "enddate": "2026-04-15",
    "emr_unique_tag": "CostCenter$shared-1",
    "net_unblendedcost": "1080.5",
    "service_name": "Amazon Elastic MapReduce",
    "emr_clusterid": "j-A",
    "loadtime": "2026-04-15 01:00:00",
}
INSTANCE_DAY = {
    "instancedatecollect": "2026-04-14",
    "emr_instance_day_run_seconds": "3600.5",
    "emr_region": "us-east-1",
    "emr_clusterid": "j-A",
    "emr_node_type": "MASTER",
    "emr_market": "ON_DEMAND",
    "emr_instance_type": "m5.xlarge",
    "emr_ec2_instance_id": "i-1",
}
EVERY_FORMAT = {
    "runs": RUN,
    "cur": CUR_LINE | {"line_item_unblended_cost": "1200.25"},
    "focus": FOCUS_LINE,
    "console": CONSOLE_ROW,
    "applications": APPLICATION,
    "costs": CLUSTER_COST,
    "instances": INSTANCE_DAY,
}


def as_csv(*rows, **dialect):
    text = io.StringIO()
    names = list(dict.fromkeys(name for row in rows for name in row))
    writer = csv.DictWriter(text, names, **{"lineterminator": "\n", **dialect})
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


@dataclass
class Read:
    batch: Batch
    records: dict

    def pick(self, table, *names):
        return sorted((tuple(row[name] for name in names) for row in self.records.get(table, [])), key=str)


def read(path, content=None, **context):
    """What a file gives, or None when it is no table of ours."""
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    batch = Batch("test", "")
    if not read_table(path, Context(**context), batch):
        return None
    records = {}
    for record_type, table in batch.tables:
        rows = (table if isinstance(table, pa.Table) else table.read_all()).to_pylist()
        records[record_type.table] = sorted(records.get(record_type.table, []) + rows, key=str)
    return Read(batch, records)
