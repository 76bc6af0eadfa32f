"""The CSV that Cost Explorer's console downloads: a row for each period and a column for each service."""

import re
from collections import defaultdict
from datetime import date, timedelta
from decimal import Decimal
from itertools import pairwise

from cost_core import money
from cost_core.database import Row
from cost_core.errors import InputError
from cost_core.records import BillLine, Detail
from cost_core.sources.billing_terms import classify
from cost_core.sources.tables.fields import Field
from cost_core.sources.tables.header import Header, key
from cost_core.sources.tables.reading import Reading
from cost_core.sources.tables.values import read_number, read_time
from cost_core.times import month_end

MAX_CELLS = 2_000_000
_UNIT = re.compile(r"\s*[(（]\s*((?:US)?\$|USD|[A-Z]{0,2}[€£¥￥₹₩$]|EUR|GBP|JPY|CNY|INR|CAD|AUD|BRL|CHF)\s*[)）]$")
_DOLLARS = ("$", "US$", "USD")
_SERVICE = {
    *("service", "services", "servicio", "serviço", "servizio", "dienst", "layanan", "hizmet"),
    *("サービス", "서비스", "服务", "服務", "الخدمة"),
}
# No tag or account is likely to have two of these names, so they show the grouping in any other language.
_SHORT_NAMES = {"Glue", "Elastic MapReduce", "S3", "EC2-Instances", "EC2-Other", "Lambda", "Athena", "CloudWatch"}

_Grid = list[tuple[int, list[str]]]  # numbered rows


def recognises(header: Header) -> bool:
    amounts = sum(bool(_UNIT.search(name)) for name in header.names)
    labels = sum(map(bool, header.names)) - amounts
    if _SERVICE & set(header.keys):
        return amounts > 1 or amounts == labels == 1 or _is_transposed(header)
    return amounts > 1 and labels <= 1


def read(reading: Reading) -> None:
    header, (first, *below) = reading.sheet.header, _grid(reading)
    grid = [first, *(row for row in below if not header.is_repeated(dict(enumerate(row[1]))))]
    (_, names), *rows = _transposed(grid) if _is_transposed(header) else grid
    label = next((at for at, name in enumerate(names) if key(name) in _SERVICE), 0)
    services = _services(names, label)
    periods = [(line, cells) for line, cells in rows if re.search(r"\d", cells[label])]
    totals = [cells for _, cells in rows if cells[label] and not re.search(r"\d", cells[label])]
    for line, row in rows:
        undated = not re.search(r"\d", row[label]) and row is not next(iter(totals), None)
        has_amounts = re.search(r"\d", "".join(row[at] for at in services))
        if undated and has_amounts and reading.sheet.is_data(dict(enumerate(row))):
            reading.reject([(line, f'"{row[label]}" is not a date')])
    cells = [
        (str(line), row[label].rstrip("* "), name, row[at] or None)
        for line, row in periods
        for at, name in services.items()
    ]
    reading.register("amounts", ("line", "period", "service", "cost"), cells)
    reading.con.execute("CREATE TEMP VIEW raw AS SELECT * REPLACE (line::BIGINT AS line) FROM amounts")
    reading.give_types([Field("period", "time", required=True), Field("cost", "money")])
    reading.reject_problems("typed")
    amounts = reading.rows("SELECT line, period, day_of(period) AS day, service, cost FROM typed ORDER BY ALL")
    reading.batch.add(_lines(reading, amounts))
    for at, name in services.items():
        _compare_total(reading, name, totals[0][at] if totals else "", amounts)
    reading.skip("columns of other services and totals", sum(map(bool, names)) - len(services) - 1)
    if not any(line.product in ("glue", "emr") for line in filter(None, map(classify, services.values()))):
        reading.batch.notes.append("This bill has no Glue or EMR column.")


def _is_transposed(header: Header) -> bool:
    dated = sum(read_time(name.rstrip("* ")) != (None, None) for name in header.names)
    return dated > 0 and sum(map(bool, header.names)) - dated <= 2


def _grid(reading: Reading) -> _Grid:
    names = reading.sheet.header.names
    columns = {f"c{at}": at for at in range(len(names))}
    most = MAX_CELLS // len(names)
    text = "coalesce(cleaned(COLUMNS('^c')::VARCHAR), '')"
    reading.scan(columns, None, f"CREATE TEMP TABLE grid AS SELECT line, {text} FROM cells LIMIT {most + 1}")
    found = reading.con.execute("FROM grid ORDER BY line").fetchall()
    if len(found) > most:
        raise InputError(f"The table has more than {MAX_CELLS:,} cells. Download a shorter period.")
    return [(0, names), *((line, cells) for line, *cells in found if any(cells) and cells != names)]


def _transposed(grid: _Grid) -> _Grid:
    first_line = grid[1][0] if len(grid) > 1 else 0
    return [(first_line, list(cells)) for cells in zip(*(cells for _, cells in grid), strict=True) if any(cells)]


def _services(names: list[str], label: int) -> dict[int, str]:
    """The columns in scope, by position."""
    units = {found[1] for name in names if (found := _UNIT.search(name))}
    if foreign := sorted(units.difference(_DOLLARS)):
        raise InputError(f"The costs are in {foreign[0]}, which is never added to dollars. Download them in dollars.")
    bare = [_UNIT.sub("", name) for name in names]
    if key(names[label]) not in _SERVICE and len(_SHORT_NAMES.intersection(bare)) < 2:
        raise InputError(
            f'The costs are grouped by "{names[label]}", so Glue and EMR cannot be told from other services. '
            "In Cost Explorer, group by Service and download the CSV again."
        )
    services = {at: name for at, name in enumerate(bare) if classify(name) and (not units or name != names[at])}
    if len(set(services.values())) < len(services):
        raise InputError("Two columns name the same service. Remove one of them.")
    return services


def _lines(reading: Reading, amounts: list[Row]) -> list[BillLine]:
    monthly = _is_monthly(reading, amounts)
    summed: dict[tuple[date, str], Decimal] = defaultdict(Decimal)
    seen = set()
    for row in amounts:
        if (row["period"], row["service"]) in seen:
            reading.reject([(row["line"], f"{row['day']} is listed twice")])
        seen.add((row["period"], row["service"]))
        if row["cost"] is not None:
            summed[row["day"], row["service"]] += row["cost"]
    return [
        BillLine(
            detail=Detail.BY_SERVICE,
            metric="unblended",
            first_day=day,
            last_day=month_end(day) if monthly else day,
            account=reading.context.account,
            region=reading.context.region,
            product=terms.product,
            service=terms.service,
            cost_micros=money.micros(cost),
        )
        for (day, service), cost in summed.items()
        if (terms := classify(service))
    ]


def _is_monthly(reading: Reading, amounts: list[Row]) -> bool:
    """Months are labelled by their first day, but a range that starts mid-month has its own start as its label."""
    days = sorted({row["day"] for row in amounts})
    if len({row["period"] for row in amounts}) > len(days):  # hourly
        return False
    if len(days) == 1 and days[0].day == 1:
        reading.batch.notes.append(f"The only row is dated {days[0]}, and is taken as that whole month.")
        return True
    steps = [later - earlier for earlier, later in pairwise(days)]
    return all(day.day == 1 for day in days[1:]) and any(step > timedelta(days=1) for step in steps)


def _compare_total(reading: Reading, service: str, stated: str, amounts: list[Row]) -> None:
    costs = [row["cost"] for row in amounts if row["service"] == service and row["cost"] is not None]
    gaps = [abs(total - sum(costs)) for total in read_number(stated) if total is not None]
    if gaps and min(gaps) > Decimal("0.01") * (len(costs) + 1):
        reading.batch.notes.append(
            f"The rows for {service} add up to {sum(costs):,.2f}, and its total says {stated}. Rows may be missing."
        )
