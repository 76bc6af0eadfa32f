"""Which days each source covers, and where the figures may be incomplete."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date, timedelta

from cost_core import times, wording
from cost_core.ledger.notices import CLUSTER_LABELS
from cost_core.ledger.reader import Reader, per_reader
from cost_core.ledger.selection import Selection
from cost_core.report_table import Table

STALE_AFTER_DAYS = 3
_DAILY = 0.8  # a source with data on this share of its days is expected on all of them

_STATUS = """
SELECT source, account, region, max(at_ms) AS tried, max(at_ms) FILTER (problem IS NULL) AS worked,
    last(problem ORDER BY at_ms) AS problem
FROM source_status GROUP BY ALL ORDER BY worked IS NOT DISTINCT FROM tried, source, account, region
"""
_MISSED = f"""
SELECT coalesce(label, cluster) AS cluster, list(day) AS days
FROM cluster_days LEFT JOIN {CLUSTER_LABELS} USING (cluster) WHERE missed_share > 0 GROUP BY ALL ORDER BY ALL
"""


@per_reader
def days_covered(reader: Reader) -> dict[tuple[str, str], set[date]]:
    """For each service, the days on which `runs` started and the days that have a `bill`."""
    covered = defaultdict(set)
    for row in reader.slice(("day", "service", "basis")).rows:
        if row["runs"] or row["used_micros"]:
            covered[row["service"], "runs"].add(row["day"])
        if row["basis"] == "billed":
            covered[row["service"], "bill"].add(row["day"])
    return dict(sorted(covered.items()))


def sources(reader: Reader, today: date) -> Table:
    columns = ("service", "source", "from", "to", "days_with_data", "age_days")
    rows = [
        (*key, min(days), max(days), len(days), max(0, (today - max(days)).days))
        for key, days in days_covered(reader).items()
    ]
    return Table(columns, [dict(zip(columns, row, strict=True)) for row in rows])


def collections(reader: Reader) -> Table:
    """How the last attempt to collect each source ended, failures first."""
    rows = [
        row | {"last_tried": times.from_ms(row["tried"]), "last_worked": row["worked"] and times.from_ms(row["worked"])}
        for row in reader.rows(_STATUS)
    ]
    return Table(("source", "account", "region", "last_tried", "last_worked", "problem"), rows)


@per_reader
def gaps(reader: Reader) -> Table:
    """Days that a daily source lacks, within it or since it stopped, and when YARN could not be read. Latest first."""
    found = [
        (service, f"No {source}", *stretch)
        for (service, source), days in days_covered(reader).items()
        if _is_daily(days)
        for stretch in stretches(set(_between(min(days), max(days))) - days)
    ]
    found += [
        ("emr", f"YARN data is incomplete for {row['cluster']}", *stretch)
        for row in reader.rows(_MISSED)
        for stretch in stretches(row["days"])
    ]
    found += _stale(reader)
    columns = ("service", "gap", "from", "to")
    return Table(columns, [dict(zip(columns, row, strict=True)) for row in sorted(found, key=lambda row: row[3])[::-1]])


def doubts(reader: Reader, selection: Selection) -> list[str]:
    """Failing sources, stale ones and gaps that bear on a selection, each as a sentence."""
    first, last = selection.first_day or date.min, selection.last_day or date.max
    services = [values for name, values in selection.filters if name == "service"]
    lines = [
        f"Collecting {collected(row)} failed on {wording.day(row['last_tried'])}. The figures are the last good ones."
        for row in collections(reader).rows
        if row["problem"]
    ]
    lines += [
        f"{row['gap']} ({wording.SERVICES[row['service']]}): {wording.period(row['from'], row['to'])}."
        for row in gaps(reader).rows
        if row["from"] <= last and row["to"] >= first and all(row["service"] in values for values in services)
    ]
    return lines if len(lines) <= 10 else [*lines[:9], f"The Data page lists {len(lines) - 9:,} more."]


def collected(row: dict) -> str:
    """What a row of `collections` is about."""
    return " ".join(filter(None, (row["source"], row["account"], row["region"])))


def stretches(days: Iterable[date]) -> list[tuple[date, date]]:
    """Days as unbroken stretches, each with its first and last."""
    found: list[tuple[date, date]] = []
    for day in sorted(days):
        found.append((found.pop()[0] if found and (day - found[-1][1]).days == 1 else day, day))
    return found


def _stale(reader: Reader) -> Iterator[tuple[str, str, date, date]]:
    """Daily sources that stop well before the rest of the data does."""
    covered = days_covered(reader)
    newest = max(map(max, covered.values()), default=date.min)
    for (service, source), days in covered.items():
        if (newest - max(days)).days > STALE_AFTER_DAYS and _is_daily(days):
            yield service, f"No {source}", max(days) + timedelta(days=1), newest


def _is_daily(days: set[date]) -> bool:
    return len(days) > 1 and len(days) >= _DAILY * ((max(days) - min(days)).days + 1)


def _between(first: date, last: date) -> Iterator[date]:
    return map(date.fromordinal, range(first.toordinal(), last.toordinal() + 1))
