"""Importing a CUR, whole command, against a bare DuckDB filter and sum over the same file."""

import sys
from collections.abc import Iterator
from pathlib import Path

from cost_core.database import connect, literal
from tests.benchmarks.harness import SPARKCOST, Result, command, scratch

# A month of hourly lines: 10% Glue, 5% the EMR fee, 35% EC2 and EBS (a third of it in clusters), half other services.
_BILL = """
WITH lines AS (
    SELECT
        range AS n,
        TIMESTAMP '2026-04-01' + INTERVAL (n * 720 // {lines}) HOUR AS hour,
        hash(n, 1) % 100 AS share,
        hash(n, 2) % greatest({lines} // 5000, 10) AS thing,
        (hash(n, 3) % 100000000) / 1e8 AS amount,
        CASE WHEN share < 10 THEN 'AWSGlue' WHEN share < 15 THEN 'ElasticMapReduce' WHEN share < 50 THEN 'AmazonEC2'
            ELSE ['AmazonS3', 'AWSLambda', 'AmazonRDS', 'AmazonCloudWatch'][1 + (share % 4)::INT] END AS code,
        (111122220000 + thing % 5)::VARCHAR AS account,
        share BETWEEN 15 AND 24 AS in_plan
    FROM range({lines})
)
SELECT
    md5(n::VARCHAR) AS identity_line_item_id,
    '111122220000' AS bill_payer_account_id,
    TIMESTAMP '2026-04-01' AS bill_billing_period_start_date,
    account AS line_item_usage_account_id,
    hour AS line_item_usage_start_date,
    hour + INTERVAL 1 HOUR AS line_item_usage_end_date,
    if(in_plan, 'SavingsPlanCoveredUsage', 'Usage') AS line_item_line_item_type,
    code AS line_item_product_code,
    CASE WHEN share < 10 THEN 'USE1-ETL-DPU-Hour' WHEN share < 40 THEN 'BoxUsage:m5.xlarge'
        WHEN share < 50 THEN 'EBS:VolumeUsage.gp3' ELSE 'USE1-Requests-Tier' || share % 3 END AS line_item_usage_type,
    CASE WHEN share < 10 THEN 'arn:aws:glue:us-east-1:' || account || ':job/job-' || thing
        WHEN share < 15 THEN 'arn:aws:elasticmapreduce:us-east-1:' || account || ':cluster/j-' || thing % 50
        ELSE 'i-' || left(md5(thing::VARCHAR), 17) END AS line_item_resource_id,
    amount AS line_item_usage_amount,
    'USD' AS line_item_currency_code,
    round(amount * 0.44, 10) AS line_item_unblended_cost,
    round(amount * 0.396, 10) AS line_item_net_unblended_cost,
    '$0.44 per hour for ' || code || ', in US East (N. Virginia)' AS line_item_line_item_description,
    'us-east-1' AS product_region_code,
    if(in_plan, round(amount * 0.3, 10), NULL) AS savings_plan_savings_plan_effective_cost,
    if(in_plan, round(amount * 0.27, 10), NULL) AS savings_plan_net_savings_plan_effective_cost,
    CASE WHEN code = 'AmazonEC2' AND thing % 3 = 0
        THEN MAP {{'user_team': 'team-' || thing % 50 % 40, 'aws_elasticmapreduce_job_flow_id': 'j-' || thing % 50}}
        ELSE MAP {{'user_team': 'team-' || thing % 50 % 40}} END AS resource_tags,
    {unused}
FROM lines
"""
_BARE = """
import duckdb, sys
duckdb.execute(
    f"SELECT line_item_product_code, sum(line_item_unblended_cost) FROM '{sys.argv[1]}' "
    "WHERE line_item_product_code IN ('AWSGlue', 'ElasticMapReduce', 'AmazonEC2') GROUP BY ALL"
).fetchall()
"""


def write_bills(folder: Path, lines: int) -> dict[str, Path]:
    """Like a real CUR, it has about a hundred columns that we do not read, most of them empty."""
    unused = ", ".join(f"{'NULL::VARCHAR' if number % 8 else 'code'} AS product_{number}" for number in range(100))
    parquet, text = folder / "parquet" / "cur.parquet", folder / "csv" / "cur.csv.gz"
    parquet.parent.mkdir()
    text.parent.mkdir()
    with connect() as con:
        con.execute(f"COPY ({_BILL.format(lines=lines, unused=unused)}) TO {literal(parquet)}")
        con.execute(
            f"""COPY (SELECT * REPLACE (to_json(resource_tags) AS resource_tags) FROM {literal(parquet)})
            TO {literal(text)} (TIMESTAMPFORMAT '%Y-%m-%dT%H:%M:%SZ')"""
        )
    return {"Parquet": parquet, "gzipped CSV": text}


def run(sizes: list[int]) -> Iterator[Result]:
    lines = max(sizes)
    with scratch() as folder:
        for form, path in write_bills(Path(folder), lines).items():
            bare = command(sys.executable, "-c", _BARE, path)
            ours = command(SPARKCOST, "--home", Path(folder, f"home {form}"), "import", path)
            ratio = ours.seconds / bare.seconds
            work = f"Import a CUR of {lines:,} lines, {form}"
            yield Result(work, f"{ours.seconds:.1f} s, {ratio:.1f}x a bare filter and sum", "within 2x", ratio <= 2)
            yield Result(f"{work}: memory", f"{ours.peak_mb:,.0f} MB", "under 2 GB", ours.peak_mb < 2048)
