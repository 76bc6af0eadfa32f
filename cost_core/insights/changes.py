"""Why cost changed between two periods, in steps that add up exactly."""

from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

from cost_core import database, times
from cost_core.insights import calendar
from cost_core.ledger.reader import Reader, per_reader
from cost_core.ledger.selection import Selection
from cost_core.report_table import Table

CAUSES = {
    "new": "New jobs",
    "ended": "Ended jobs",
    "run_count": "Run count",
    "duration": "Duration",
    "size": "Size",
    "price": "Price",
    "idle": "Idle",
    "unmatched": "Unmatched",
    "pruned": "Pruned detail",
}
_JOB_COLUMNS = (
    *("job", "service", "team", "before_micros", "after_micros", "change_micros"),
    *(f"{cause}_micros" for cause in CAUSES),
    *("runs_before", "runs_after", "mean_seconds_before", "mean_seconds_after"),
)


class _Figures(NamedTuple):
    """A job in one period, as `changes.sql` gives it."""

    team: str | None = None
    ran: bool = False
    pruned: bool = False
    runs: float | None = None
    seconds: float | None = None
    capacity: float | None = None
    used: int = 0
    idle: int = 0
    unmatched: int = 0

    @property
    def cost(self) -> int:
        return self.used + self.idle + self.unmatched

    @property
    def mean_seconds(self) -> float | None:
        return round(self.seconds / self.runs, 1) if self.runs and self.seconds and not self.pruned else None


@dataclass(frozen=True)
class Changes:
    before_micros: int
    after_micros: int
    causes: Table  # `cause`, `jobs` and `change_micros`, in the order of `CAUSES`
    jobs: Table  # each job with its part of every cause, largest change first

    def behind(self, cause: str) -> Table:
        """The jobs that make up one cause, largest first."""
        column = f"{cause}_micros"
        rows = sorted((row for row in self.jobs.rows if row[column]), key=lambda row: -abs(row[column]))
        return Table(self.jobs.columns, rows)


@per_reader
def changes(reader: Reader, before: Selection, after: Selection) -> Changes:
    old, new, absent = _figures(reader, before), _figures(reader, after), _Figures()
    rows = [_job_row(*key, old.get(key, absent), new.get(key, absent)) for key in old.keys() | new.keys()]
    rows.sort(key=lambda row: (-abs(row["change_micros"]), row["job"] or "", row["service"]))
    causes = []
    for cause in CAUSES:
        column = f"{cause}_micros"
        amounts = [row[column] for row in rows if row[column]]
        if amounts or cause != "pruned":
            causes.append({"cause": cause, "jobs": len(amounts), "change_micros": sum(amounts)})
    return Changes(
        sum(job.cost for job in old.values()),
        sum(job.cost for job in new.values()),
        Table(("cause", "jobs", "change_micros"), causes),
        Table(_JOB_COLUMNS, rows),
    )


def cautions(reader: Reader, before: Selection, after: Selection) -> list[str]:
    """What makes two periods an unfair comparison."""
    first_known, last_known = calendar.known_days(reader)
    periods = [calendar.bounds(before), calendar.bounds(after)]
    lengths = [(last - first).days + 1 for first, last in periods]
    earliest, latest = min(first for first, _ in periods), max(last for _, last in periods)
    found = {
        f"The data starts on {first_known}, so days before it count as no cost.": earliest < first_known,
        f"The data ends on {last_known}, so days after it count as no cost.": latest > last_known,
        "Today is not over, so its runs are not all in yet.": latest == last_known == times.today(),
        f"The periods have {lengths[0]:,} and {lengths[1]:,} days.": lengths[0] != lengths[1],
    }
    return [sentence for sentence, holds in found.items() if holds]


def last_whole_day(reader: Reader) -> date:
    return min(calendar.known_days(reader)[1], date.fromordinal(times.today().toordinal() - 1))


def _figures(reader: Reader, selection: Selection) -> dict[tuple[str, str | None], _Figures]:
    where, values = reader.where(selection)
    first_day, last_day = calendar.bounds(selection)
    values |= {"first_day": first_day, "last_day": last_day, "by_vcore": reader.weight == "vcore"}
    values |= {"from_ms": times.to_ms(first_day), "to_ms": times.to_ms(last_day) + times.DAY_MS}
    found = reader.cursor().execute(database.read_sql(__file__, "changes.sql").format(where=where), values).fetchall()
    return {row[:2]: _Figures(*row[2:]) for row in found}


def _job_row(service: str, job: str | None, old: _Figures, new: _Figures) -> dict[str, Any]:
    steps = _used_steps(old, new) | {"idle": new.idle - old.idle, "unmatched": new.unmatched - old.unmatched}
    cells = (
        *(job, service, new.team or old.team, old.cost, new.cost, new.cost - old.cost),
        *(steps.get(cause, 0) for cause in CAUSES),
        *(round(old.runs or 0.0, 2), round(new.runs or 0.0, 2), old.mean_seconds, new.mean_seconds),
    )
    return dict(zip(_JOB_COLUMNS, cells, strict=True))


def _used_steps(old: _Figures, new: _Figures) -> dict[str, int]:
    """Used cost is runs x duration x size x price. Each takes its new value in turn, and is credited with the move."""
    if not (old.ran and new.ran):
        return {"ended" if old.ran else "new": new.used - old.used}
    counted = _scaled(old.used, old.runs, new.runs, old.used)
    if old.pruned or new.pruned:
        return {"run_count": counted - old.used, "pruned": new.used - counted}
    timed = _scaled(old.used, old.seconds, new.seconds, counted)
    sized = _scaled(old.used, old.capacity, new.capacity, timed) if old.capacity else new.used
    return {
        "run_count": counted - old.used,
        "duration": timed - counted,
        "size": sized - timed,
        "price": new.used - sized,
    }


def _scaled(micros: int, old: float | None, new: float | None, otherwise: int) -> int:
    return round(micros * new / old) if old and new is not None else otherwise
