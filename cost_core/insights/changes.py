"""Why cost changed between two periods, in steps that add up exactly."""

from dataclasses import dataclass
from datetime import date

lazy import pyarrow as pa

from cost_core import database, times
from cost_core.insights import calendar
from cost_core.ledger.reader import Reader, per_reader
from cost_core.ledger.selection import Selection
from cost_core.ledger.slices import SliceQuery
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
# One row for each workload and team in a period. A long run that began before the period counts once in it.
_WORKLOADS = """
SELECT
    {is_after} AS is_after, workload_id, team, sum(ran) AS ran, sum(pruned) AS pruned,
    sum(run_part + if(day = {first_day}, coalesce(carried, 0), 0)) AS runs, sum(seconds) AS seconds,
    sum(capacity) AS capacity, sum(used_micros)::BIGINT AS used, sum(idle_micros)::BIGINT AS idle,
    sum(unmatched_micros)::BIGINT AS unmatched, used + idle + unmatched AS cost
FROM {source} WHERE {where} GROUP BY workload_id, team HAVING cost IS NOT NULL
"""


type _Jobs = pa.Table  # an alias keeps pyarrow unloaded for `--help`


@dataclass(frozen=True)
class Changes:
    before_micros: int
    after_micros: int
    causes: Table  # `cause`, `jobs` and `change_micros`, in the order of `CAUSES`
    by_job: _Jobs

    def jobs(self, cause: str | None = None, limit: int | None = None) -> Table:
        """Each job with its part of every cause, largest change first; or only the jobs behind one cause."""
        sizes = abs(self.by_job[f"{cause or 'change'}_micros"].to_numpy())
        jobs = self.by_job.append_column("size", [sizes]).filter(sizes >= bool(cause))
        ranked = jobs.sort_by([("size", "descending"), ("job", "ascending"), ("service", "ascending")])
        return Table(tuple(self.by_job.column_names), ranked[:limit].drop_columns("size").to_pylist())


@per_reader
def changes(reader: Reader, before: Selection, after: Selection) -> Changes:
    query = SliceQuery(reader.settings)
    workloads = " UNION ALL ".join(
        _WORKLOADS.format(
            is_after=is_after,
            first_day=query.bind(calendar.bounds(period)[0]),
            source=reader.by_workload(*calendar.bounds(period)),
            where=query.where(period),
        )
        for is_after, period in ((False, before), (True, after))
    )
    by_job = reader.arrow(database.read_sql(__file__, "changes.sql").format(workloads=workloads), query.values)
    micros = {name: by_job[f"{name}_micros"].to_numpy() for name in ("before", "after", *CAUSES)}
    causes = [
        {"cause": cause, "jobs": int((micros[cause] != 0).sum()), "change_micros": int(micros[cause].sum())}
        for cause in CAUSES
        if cause != "pruned" or micros[cause].any()
    ]
    totals = (int(micros["before"].sum()), int(micros["after"].sum()))
    return Changes(*totals, Table(("cause", "jobs", "change_micros"), causes), by_job)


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
