"""The application and cost tables of AWS's EMR chargeback sample. Its loader can load a day twice."""

from collections import defaultdict
from datetime import date, timedelta

from cost_core import money
from cost_core.database import Row
from cost_core.errors import InputError
from cost_core.records import BillLine, Detail, Run, YarnWindow
from cost_core.sources.billing_terms import classify
from cost_core.sources.tables.fields import Field
from cost_core.sources.tables.header import Header
from cost_core.sources.tables.reading import Reading
from cost_core.sources.tables.statuses import register_statuses
from cost_core.tags import encode_tags, tag_key

LOADED_TWICE = "rows that were loaded twice"
LOAD_TIME = Field("loadtime", "time", checked=False)  # Excel saves a time with a fraction as 59:58.7
_APPLICATION_FIELDS = (
    Field("app_id", required=True),
    Field("starttime", "time", required=True),
    Field("endtime", "time"),
    LOAD_TIME,
    *(Field(name, "number") for name in ("runtime_seconds", "vcore_seconds", "memory_seconds")),
    *map(Field, ("app_name", "queue", "job_state", "job_status", "emr_clusterid")),
)
_COST_FIELDS = (
    Field("startdate", "time", required=True),
    Field("enddate", "time"),
    LOAD_TIME,
    *(Field(name, "money") for name in ("net_unblendedcost", "unblendedcost")),
    *map(Field, ("service_name", "emr_unique_tag", "emr_clusterid")),
)


def is_applications(header: Header) -> bool:
    return header.count("app_id", "app_name", "starttime", "vcore_seconds", "memory_seconds", "appdatecollect") >= 4


def is_costs(header: Header) -> bool:
    return header.count("costdatecollect", "emr_unique_tag", "net_unblendedcost", "unblendedcost", "emr_clusterid") >= 3


def read_applications(reading: Reading) -> None:
    context = reading.context
    if not context.cluster and not reading.sheet.header.count("emr_clusterid"):
        raise InputError("The table does not say which cluster its applications ran on. Import it with --cluster ID.")
    reading.load(_APPLICATION_FIELDS, anchor="starttime")
    register_statuses(reading)
    known = {"cluster": context.cluster, "account": context.account, "region": context.region}
    reading.run("emr_applications.sql", known)
    reading.reject_problems("checked")
    usable = "SELECT count(*) FROM checked WHERE problem IS NULL"
    reading.skip(LOADED_TWICE, reading.value(f"SELECT ({usable}) - count(*) FROM runs"))
    reading.add(Run, "FROM runs")
    reading.add(
        YarnWindow, "SELECT cluster, min(started_ms) AS from_ms, max(observed_ms) AS to_ms FROM runs GROUP BY 1"
    )


def read_costs(reading: Reading) -> None:
    reading.load(_COST_FIELDS, anchor="startdate")
    reading.reject_problems("typed")
    rows = reading.rows(
        """SELECT *, day_of(startdate) AS first_day, day_of(greatest(enddate - 1, startdate)) AS last_day,
            coalesce(net_unblendedcost, unblendedcost) AS cost
        FROM typed ORDER BY last_day - first_day, loadtime DESC, line"""
    )
    # Days come before longer periods and later loads before earlier ones, so the first row for a day is the one.
    taken: dict[tuple[object, ...], dict[date, Row]] = defaultdict(dict)
    lines = []
    for row in rows:
        days = [row["first_day"] + timedelta(offset) for offset in range((row["last_day"] - row["first_day"]).days + 1)]
        by_day = taken[row["emr_clusterid"], row["service_name"], row["emr_unique_tag"]]
        if row["cost"] is None:
            reading.reject([(row["line"], "it has no cost")])
        elif rival := next((by_day[day] for day in days if day in by_day), None):
            _skip_repeat(reading, row, rival)
        elif line := _cost_line(reading, row):
            by_day.update(dict.fromkeys(days, row))
            lines.append(line)
        else:
            reading.skip("lines of other services", 1)
    reading.batch.add(lines)


def _skip_repeat(reading: Reading, row: Row, rival: Row) -> None:
    same_period = (row["first_day"], row["last_day"]) == (rival["first_day"], rival["last_day"])
    if same_period and row["loadtime"] == rival["loadtime"] and row["cost"] != rival["cost"]:
        cause = f"{reading.sheet.place(rival['line'])} has another cost for that day, and no loadtime shows the later"
        reading.reject([(row["line"], cause)])
    reading.skip(LOADED_TWICE if same_period else "periods whose days have rows of their own", 1)


def _cost_line(reading: Reading, row: Row) -> BillLine | None:
    terms = classify(row["service_name"] or "")
    if row["service_name"] and (terms is None or terms.product == "glue"):
        return None
    cluster = row["emr_clusterid"] or reading.context.cluster
    key, _, text = (row["emr_unique_tag"] or "").partition("$")
    if not cluster and not text:
        reading.reject([(row["line"], "it names no cluster or tag, and --cluster was not given")])
    return BillLine(
        detail=Detail.BY_TAG,
        complete=False,
        metric="unblended" if row["net_unblendedcost"] is None else "net-unblended",
        first_day=row["first_day"],
        last_day=row["last_day"],
        account=reading.context.account,
        region=reading.context.region,
        product=terms.product if terms else "cluster",
        service="emr",
        resource=f"cluster/{cluster}" if cluster else None,
        tag_key=tag_key(key) if text else None,
        tags=encode_tags({key: text}),
        cost_micros=money.micros(row["cost"]),
    )
