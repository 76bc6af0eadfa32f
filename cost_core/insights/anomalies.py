"""Days on which a job or a team cost far more than usual."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import numpy as np
import pyarrow as pa

from cost_core import money
from cost_core.insights import calendar, outliers
from cost_core.ledger.reader import Reader, per_reader
from cost_core.ledger.selection import Selection
from cost_core.report_table import Table

COLUMNS = (
    *("level", "job", "service", "team", "first_day", "last_day", "cost_micros", "expected_micros", "excess_micros"),
    "reason",
)
_PIECE_DAYS = 92  # judged at once, which bounds memory
_LEAD_DAYS = 7  # judged before the period, so that an anomaly that reaches into it keeps its first day
_HISTORY_DAYS = 63  # two months, for the monthly pattern
_JOB_RATIO, _TEAM_RATIO = 1.5, 1.3
_UNBILLED_RATIO = 0.4  # list prices may lie this far above a bill's

# A job's share of idle capacity moves with what other jobs do, so it is left out.
_JOBS = """
WITH daily AS (
    SELECT workload_id, team, (day - $origin)::INTEGER AS place, sum(used_micros + unmatched_micros)::BIGINT AS cost,
        sum(team_runs * team_percent / 100) AS runs, max(used_micros) AS dearest,
        max(if(status = 'failed', used_micros, 0)) AS failed
    FROM ledger WHERE {where} AND cost_micros IS NOT NULL GROUP BY ALL
)
SELECT job, service, arg_max(team, (place, cost, team)) AS team, list(place) AS place, list(cost) AS cost,
    list(runs) AS runs, list(dearest) AS dearest, list(failed) AS failed
FROM daily JOIN (SELECT workload_id, service, job FROM workloads) USING (workload_id)
GROUP BY job, service HAVING sum(cost) >= $least ORDER BY job, service
"""


@dataclass(frozen=True)
class _Window:
    origin: date  # the day of column 0
    last_day: date
    least_micros: int

    @property
    def length(self) -> int:
        return (self.last_day - self.origin).days + 1

    def day(self, column: int) -> date:
        return self.origin + timedelta(days=column)


_Flags = dict[tuple[int, int], float]  # the expected cost, by row and column


def anomalies(reader: Reader, selection: Selection) -> Table:
    """One row for each stretch of unusual days that touches the period, largest excess first."""
    (first_day, last_day), known = calendar.bounds(selection), calendar.known_days(reader)
    first_day, last_day = max(first_day, known[0]), min(last_day, known[1])
    found: dict[tuple[Any, ...], dict[str, Any]] = {}
    for start in calendar.days(first_day, last_day)[::_PIECE_DAYS]:
        piece = selection.during(start, min(last_day, start + timedelta(days=_PIECE_DAYS - 1)))
        # A stretch that crosses into the next piece is found again there, in full.
        found |= {
            (row["job"], row["service"], row["service"] or row["team"], row["first_day"]): row
            for row in _anomalies(reader, piece)
        }
    return Table(COLUMNS, sorted(found.values(), key=lambda row: -row["excess_micros"]))


def daily_cost(reader: Reader, selection: Selection, anomaly: dict[str, Any]) -> Table:
    """The `day` and `cost_micros` that an anomaly was judged on, from six weeks before it to one after."""
    around = selection.during(anomaly["first_day"] - timedelta(days=42), anomaly["last_day"] + timedelta(days=7))
    if anomaly["level"] == "team":
        return reader.slice(("day",), around.where("team", anomaly["team"]))
    table = reader.slice(("day",), around.where("service", anomaly["service"]).where("job", anomaly["job"]))
    known = [row for row in table.rows if row["cost_micros"] is not None]
    rows = [{"day": row["day"], "cost_micros": row["cost_micros"] - row["idle_micros"]} for row in known]
    return Table(("day", "cost_micros"), rows)


@per_reader
def _anomalies(reader: Reader, selection: Selection) -> list[dict[str, Any]]:
    first_day, last_day = calendar.bounds(selection)
    least_micros = max(money.CENT, money.micros(reader.settings.alerts.anomaly_minimum_usd))
    window = _Window(first_day - timedelta(days=_LEAD_DAYS + _HISTORY_DAYS), last_day, least_micros)
    wider = selection.during(window.origin, last_day)
    found = [*_of_jobs(reader, wider, window), *_of_teams(reader, wider, window)]
    return [row for row in found if row["last_day"] >= first_day]


def _of_jobs(reader: Reader, selection: Selection, window: _Window) -> Iterator[dict[str, Any]]:
    where, values = reader.where(selection)
    table = reader.arrow(_JOBS.format(where=where), values | {"origin": window.origin, "least": window.least_micros})
    if not len(table):
        return
    cost, runs = (_matrix(table, name, window, np.add) for name in ("cost", "runs"))
    dearest, failed = (_matrix(table, name, window, np.maximum) for name in ("dearest", "failed"))
    # One ordinary run that failed and was run again is routine, though it doubles a daily job's cost.
    ordinary = dearest.sum(1, keepdims=True) / np.maximum(1, (dearest > 0).sum(1, keepdims=True)) * _JOB_RATIO
    flags = _flags(cost - np.where((failed <= ordinary) & (failed < cost), failed, 0), window, _JOB_RATIO)
    if window.last_day == calendar.known_days(reader)[1]:
        flags = _dear_runs(cost, runs, dearest, window) | flags
    for row, columns in _stretches(flags):
        named = {"level": "job"} | {name: table[name][row].as_py() for name in ("job", "service", "team")}
        described = _described(cost[row], [flags[row, column] for column in columns], columns, window)
        yield named | described | {"reason": _job_reason(described, runs[row], columns)}


def _matrix(table: pa.Table, name: str, window: _Window, combine: np.ufunc) -> np.ndarray:
    """A column of lists, laid out by job and day."""
    places, matrix = table["place"].combine_chunks(), np.zeros((len(table), window.length))
    cells = (places.value_parent_indices().to_numpy(), places.flatten().to_numpy())
    combine.at(matrix, cells, table[name].combine_chunks().flatten().to_numpy().astype(float))
    return matrix


def _of_teams(reader: Reader, selection: Selection, window: _Window) -> Iterator[dict[str, Any]]:
    days = [row for row in reader.slice(("day", "team"), selection).rows if row["cost_micros"]]
    teams = {team: row for row, team in enumerate(sorted({row["team"] for row in days}))}
    cost, estimated = np.zeros((2, len(teams), window.length))
    for day in days:
        cell = teams[day["team"]], (day["day"] - window.origin).days
        cost[cell], estimated[cell] = day["cost_micros"], day["estimated_micros"] / day["cost_micros"]
    flags = {
        (row, column): usual
        for (row, column), usual in _flags(cost, window, _TEAM_RATIO).items()
        if cost[row, column] / usual
        >= _TEAM_RATIO + _UNBILLED_RATIO * (estimated[row, column] - estimated[row, column - 7])
    }
    for row, columns in _stretches(flags):
        described = _described(cost[row], [flags[row, column] for column in columns], columns, window)
        named = {"level": "team", "job": None, "service": None, "team": list(teams)[row]}
        yield named | described | {"reason": f"{_times_usual(described)} the usual cost"}


def _flags(cost: np.ndarray, window: _Window, least_ratio: float) -> _Flags:
    found = zip(
        *(part.tolist() for part in outliers.find(cost, _HISTORY_DAYS, least_ratio, window.least_micros)), strict=True
    )
    return {(row, column): usual for row, column, usual in found if not _is_monthly(cost[row], column, usual, window)}


def _is_monthly(cost: np.ndarray, column: int, usual: float, window: _Window) -> bool:
    """Whether the same day of both months before had most of this excess too, as a month-end close does."""
    day, enough = window.day(column), (cost[column] - usual) * 0.6
    for from_end in (False, True):
        twins = [(calendar.same_day(day, months, from_end) - window.origin).days for months in (-1, -2)]
        if all(cost[twin] - np.median(cost[twin + 7 : twin + 22 : 7]) >= enough for twin in twins):
            return True
    return False


def _dear_runs(cost: np.ndarray, runs: np.ndarray, dearest: np.ndarray, window: _Window) -> _Flags:
    """The ledger's last day may be only hours old, so it is also judged by its dearest run and its cost per run."""
    last, flags = window.length - 1, {}
    rows, _, usual_dearest = outliers.find(dearest, last, 2, money.CENT)
    for row, usual in zip(rows.tolist(), usual_dearest.tolist(), strict=True):
        ran = np.flatnonzero(runs[row, :last])[-28:]
        if len(ran) and runs[row, last] and not _is_monthly(dearest[row], last, usual, window):
            expected = max(usual, float(runs[row, last] * np.median(cost[row, ran] / runs[row, ran])))
            if cost[row, last] >= max(expected * _JOB_RATIO, expected + window.least_micros):
                flags[row, last] = expected
    return flags


def _stretches(flags: _Flags) -> Iterator[tuple[int, list[int]]]:
    for row, column in sorted(flags):
        if (row, column - 1) not in flags:
            columns = [column]
            while (row, columns[-1] + 1) in flags:
                columns.append(columns[-1] + 1)
            yield row, columns


def _described(cost: np.ndarray, expected: list[float], columns: list[int], window: _Window) -> dict[str, Any]:
    cost_micros, expected_micros = int(cost[columns].sum()), round(sum(expected))
    return {
        "first_day": window.day(columns[0]),
        "last_day": window.day(columns[-1]),
        "cost_micros": cost_micros,
        "expected_micros": expected_micros,
        "excess_micros": cost_micros - expected_micros,
    }


def _job_reason(described: dict[str, Any], runs: np.ndarray, columns: list[int]) -> str:
    counted, usual = runs[columns].mean(), np.median(runs[columns[0] - 7 * np.arange(1, 5)])
    if usual >= 1 and counted >= usual * _JOB_RATIO:
        return f"{_times_usual(described)} the usual cost, with {counted:,.0f} runs a day instead of {usual:,.0f}"
    return f"{_times_usual(described)} the usual cost{', from dearer runs' if usual and counted else ''}"


def _times_usual(described: dict[str, Any]) -> str:
    return f"{described['cost_micros'] / max(1, described['expected_micros']):,.1f} times"
