"""A CUR too large to download: Athena keeps our services' lines and sums them by day, and we read that as a bill."""

import tempfile
import time
from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from pathlib import Path

from cost_core import times
from cost_core.collect.aws import Place, Reply
from cost_core.collect.months import months_before
from cost_core.collect.visit import Visit
from cost_core.database import identifier, literal
from cost_core.errors import InputError
from cost_core.importing import s3
from cost_core.importing.files import read_file
from cost_core.records import Checkpoint
from cost_core.settings.collect import Cur
from cost_core.sources.billing_terms import PRODUCT_CODES
from cost_core.sources.context import Context
from cost_core.sources.tables.bill import CUR_COLUMNS

_EVERY_HOURS = 12
_FIRST_MONTHS = 2  # before this one, unless --since asks for more: Athena charges for what it scans
_RESTATED_DAYS = 15  # AWS can restate a month for about two weeks
_LONGEST_MS = 1_800_000
_SUMMED = {name for name in CUR_COLUMNS if name.endswith("cost")} | {"quantity"}


def collect(visit: Visit) -> None:
    chosen, today = visit.collection.settings.collect.cur, times.today()
    key, turn = visit.key(f"athena/{chosen.athena_table}"), visit.turn(_EVERY_HOURS)
    read_on = visit.recall(key, dict[date, date]) or {}
    first = min([(visit.collection.since or months_before(today, _FIRST_MONTHS)).replace(day=1), *read_on])
    months = [
        month
        for month in _months(first, today)
        if month not in read_on
        or (turn is not None and read_on[month] <= times.month_end(month) + timedelta(_RESTATED_DAYS))
    ]
    columns = table_columns(visit.aws.call("athena", "get_table_metadata", **table_request(chosen))) if months else {}
    for month in months:
        url = run_query(visit.aws, chosen, month_query(chosen.athena_table or "", columns, month))
        read_on[month] = today
        _land(visit, url, month, visit.remember(key, read_on))
    visit.put(*(turn or ()))


def table_request(chosen: Cur) -> Reply:
    database, _, table = (chosen.athena_table or "").partition(".")
    return {"CatalogName": "AwsDataCatalog", "DatabaseName": database, "TableName": table}


def table_columns(reply: Reply) -> dict[str, str]:
    """Each column's type, by name."""
    table = reply["TableMetadata"]
    return {each["Name"]: each.get("Type", "") for each in (*table.get("Columns", ()), *table.get("PartitionKeys", ()))}


def month_query(table: str, columns: Mapping[str, str], month: date) -> str:
    """One row for each day and each set of lines that the bill's parser treats alike, under the CUR's own names."""
    found = {role: next((name for name in names if name in columns), "") for role, names in CUR_COLUMNS.items()}
    if missing := [CUR_COLUMNS[role][0] for role in ("started", "service", "usage_type", "cost") if not found[role]]:
        raise InputError(f"{table} has no column {missing[0]}. Name a CUR table, or drop `athena_table` for FOCUS.")
    if found["region"]:
        found["attributes"] = ""
    roles = {name: role for role, name in reversed(found.items()) if name}
    roles |= {name: "tags" for name in columns if name == "tags" or name.startswith("resource_tags")}
    is_pod = f"{_text(found['node'])} IS NOT NULL" if found["node"] else "false"
    is_itemized = f"{identifier(found['service'])} <> 'AmazonEC2' AND NOT ({is_pod})"
    parts = {name: _column(name, role, columns[name], is_itemized) for name, role in roles.items()}
    return (
        f"SELECT {', '.join(f'{value} AS {identifier(name)}' for name, (value, _) in parts.items())}\n"
        f"FROM {'.'.join(map(identifier, table.split('.')))}\n"
        f"WHERE {_in_month(columns, found['period'] or found['started'], month)}\n"
        f"    AND ({identifier(found['service'])} IN ({', '.join(map(literal, PRODUCT_CODES))}) OR {is_pod})\n"
        f"GROUP BY {', '.join(group for _, group in parts.values())}"
    )


def _column(name: str, role: str, its_type: str, is_itemized: str) -> tuple[str, str]:
    """What to select, and what to group by for it."""
    text = _text(name)
    if role in _SUMMED:  # which of a line's costs counts depends on which are filled in
        return f"CAST(sum(CAST(CAST({text} AS double) AS decimal(38, 10))) AS varchar)", f"{text} IS NULL"
    if role in ("started", "ended"):
        return f"{'min' if role == 'started' else 'max'}({text})", f"substr({text}, 1, 10)"
    if its_type.startswith("map"):
        text = f"json_format(CAST({identifier(name)} AS json))"
    elif role == "resource_id":  # instances, volumes and pods are known by their tags
        text = f"CASE WHEN {is_itemized} THEN {text} END"
    elif role == "node":
        text = f"CASE WHEN {text} IS NOT NULL THEN 'node' END"
    return text, text


def _text(name: str) -> str:
    return f"nullif(CAST({identifier(name)} AS varchar), '')"


def _in_month(columns: Mapping[str, str], period: str, month: date) -> str:
    """By the table's partitions where it has them, so that one month is scanned."""
    if "billing_period" in columns:
        return f"billing_period = '{month:%Y-%m}'"
    if "year" in columns and "month" in columns:
        return f'CAST("year" AS integer) = {month.year} AND CAST("month" AS integer) = {month.month}'
    return f"substr({_text(period)}, 1, 7) = '{month:%Y-%m}'"


def _months(first: date, today: date) -> Iterator[date]:
    month = today.replace(day=1)
    while month >= first:
        yield month
        month = months_before(month, 1)


def run_query(place: Place, chosen: Cur, sql: str) -> str:
    """Run a query and give the address of its result."""
    where = {"WorkGroup": chosen.athena_workgroup, "ResultConfiguration": {"OutputLocation": chosen.athena_output}}
    query_id = place.call("athena", "start_query_execution", QueryString=sql, **where)["QueryExecutionId"]
    deadline_ms, pause_seconds = times.now_ms() + _LONGEST_MS, 0.1
    while times.now_ms() < deadline_ms:
        execution = place.call("athena", "get_query_execution", QueryExecutionId=query_id)["QueryExecution"]
        status = execution["Status"]
        if status["State"] == "SUCCEEDED":
            return execution["ResultConfiguration"]["OutputLocation"]
        if status["State"] in ("FAILED", "CANCELLED"):
            reason = status.get("StateChangeReason", status["State"])[:300]
            raise InputError(
                f"Athena's query {query_id} did not succeed: {reason}. `sparkcost doctor` checks the set-up."
            )
        time.sleep(pause_seconds := min(2 * pause_seconds, 3))
    raise InputError(
        f"Athena's query {query_id} took over {_LONGEST_MS // 60_000} minutes. Partition the table by month."
    )


def _land(visit: Visit, url: str, month: date, done: list[Checkpoint]) -> None:
    client = visit.aws.client("s3")
    with tempfile.TemporaryDirectory(prefix="sparkcost-") as scratch:
        files = s3.download(
            client, [found for found in s3.list_objects(client, url) if found.url == url], Path(scratch)
        )
        if not (files and (batch := read_file(files[0], Context()))):
            raise InputError(f"Athena's result is not at {url}, or is no bill. Check the workgroup's result location.")
        batch.delivery = None  # each result is a whole month, whatever its name looks like
        visit.report_rejected(batch.rejected)
        visit.land(f"cur {month:%Y-%m} from Athena", [batch], done)
