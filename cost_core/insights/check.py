"""What needs someone's attention now: blown budgets, recent anomalies and stale data."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from cost_core import money, times
from cost_core.insights import budgets, calendar
from cost_core.insights.anomalies import anomalies
from cost_core.ledger.ownership import team_key
from cost_core.ledger.reader import Reader
from cost_core.ledger.selection import Selection
from cost_core.report_table import Table

RECENT_DAYS = 3  # a bill fills in late, so the days before the last are looked at too

_FAILING_SOURCES = """
SELECT concat_ws(' ', source, account, region) AS source, max(at_ms) FILTER (problem IS NULL) AS worked_ms
FROM source_status GROUP BY ALL
HAVING arg_max(problem IS NOT NULL, at_ms) AND max(at_ms) >= $since_ms AND coalesce(worked_ms, min(at_ms)) < $since_ms
ORDER BY source
"""


@dataclass(frozen=True)
class Alert:
    kind: str  # budget, anomaly or stale
    subject: str
    day: date | None
    message: str
    marks: tuple[str, ...]  # two alerts that share one are the same event


def alerts(reader: Reader, today: date) -> list[Alert]:
    if not reader.span():
        return [Alert("stale", "data", None, "There is no data. Run `sparkcost collect` or `import`.", ("no data",))]
    last_day = calendar.known_days(reader)[1]
    first_day = last_day - timedelta(days=RECENT_DAYS - 1)
    return [
        *_stale(reader, last_day, today),
        *_blown_budgets(reader, first_day, last_day),
        *_anomalies(reader, Selection(first_day, last_day)),
    ]


def as_table(found: list[Alert]) -> Table:
    columns = ("kind", "subject", "day", "message")
    return Table(columns, [{name: getattr(alert, name) for name in columns} for alert in found])


def _stale(reader: Reader, last_day: date, today: date) -> Iterator[Alert]:
    oldest = today - timedelta(days=reader.settings.alerts.stale_after_days)
    if last_day < oldest:
        message = f"The data is stale: it ends on {last_day}. Run `sparkcost collect` or import a newer export."
        yield Alert("stale", "data", last_day, message, (f"stale {last_day}",))
    for row in reader.rows(_FAILING_SOURCES, {"since_ms": times.to_ms(oldest)}):
        worked = times.from_ms(row["worked_ms"]).date() if row["worked_ms"] else None
        since = f"has not been collected since {worked}" if worked else "has never been collected"
        message = f"The source {row['source']} is stale: it {since}. Run `sparkcost doctor`."
        yield Alert("stale", row["source"], worked, message, (f"source {row['source']} {worked}",))


def _blown_budgets(reader: Reader, first_day: date, last_day: date) -> Iterator[Alert]:
    for as_of in sorted({min(times.month_end(first_day), last_day), last_day}):
        for row in budgets.budgets(reader, as_of=as_of).rows:
            if row["status"] == budgets.BLOWN:
                message = (
                    f"{row['team']} has spent {money.dollars(row['spent_micros'])} in {row['month']}, over its "
                    f"budget of {money.dollars(row['budget_micros'])}."
                )
                mark = f"budget {team_key(row['team'])} {row['month']} {row['budget_micros']}"
                yield Alert("budget", row["team"], row["runs_out_on"], message, (mark,))


def _anomalies(reader: Reader, recent: Selection) -> Iterator[Alert]:
    for row in anomalies(reader, recent).rows:
        first_day, last_day, subject = row["first_day"], row["last_day"], row[row["level"]] or "(unnamed)"
        who = f"Job {subject} ({row['team']})" if row["level"] == "job" else f"Team {subject}"
        when = f"on {first_day}" if first_day == last_day else f"from {first_day} to {last_day}"
        message = (
            f"{who} cost {money.dollars(row['cost_micros'])} {when}, against an expected "
            f"{money.dollars(row['expected_micros'])}: {row['reason']}."
        )
        marks = tuple(f"{row['level']} {row['service']} {subject} {day}" for day in calendar.days(first_day, last_day))
        yield Alert("anomaly", subject, first_day, message, marks)
