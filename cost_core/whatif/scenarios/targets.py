"""Which of a period's costs each change is about."""

import fnmatch
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache

from cost_core.database import Row
from cost_core.errors import InputError
from cost_core.ledger.ownership import team_key, team_spellings
from cost_core.ledger.reader import Reader

MOST_GLOBS = 500
MOST_MATCHES = 5_000_000

_TARGETS = """
SELECT workload_id, status, list_distinct(list(team)) AS teams, job, service, kind, cluster, cluster_name, resource,
    coalesce(sum(used_micros), 0)::BIGINT AS runs, coalesce(sum(unmatched_micros), 0)::BIGINT AS unmatched,
    if(service = 'emr', 0, coalesce(sum(idle_micros), 0))::BIGINT AS idle
FROM {sums} GROUP BY workload_id, status, job, service, kind, cluster, cluster_name, resource
ORDER BY workload_id, status
"""
_NAMES: dict[str, Callable[[Row], Iterable[str | None]]] = {
    "jobs": lambda row: (row["job"], (row["resource"] or "").partition("/")[2] if row["service"] == "glue" else None),
    "teams": lambda row: row["teams"],
    "services": lambda row: (row["service"],),
    "kinds": lambda row: (row["kind"],),
    "clusters": lambda row: (row["cluster"], row["cluster_name"]),
    "resources": lambda row: (row["resource"],),
    "statuses": lambda row: (row["status"],),
}


class Names:
    """Finds things by name or glob. A name that something has is never taken as a glob."""

    def __init__(self, names: Iterable[Iterable[str | None]]) -> None:
        self._places: dict[str, set[int]] = defaultdict(set)
        self._globs: dict[str, set[int]] = {}
        key = cache(team_key)
        for place, own in enumerate(names):
            for name in filter(None, own):
                self._places[key(name)].add(place)

    def find(self, patterns: Iterable[str]) -> set[int]:
        """The result must not be changed."""
        found = [self._places.get(key) or self._glob(key) for key in set(map(team_key, patterns))]
        return found[0] if len(found) == 1 else set().union(*found)

    def _glob(self, pattern: str) -> set[int]:
        if not set(pattern) & set("*?["):
            return set()
        if pattern not in self._globs:
            if len(self._globs) == MOST_GLOBS:
                raise InputError(f"A scenario can have at most {MOST_GLOBS} globs of a kind. Use fewer, wider ones.")
            self._globs[pattern] = set().union(*map(self._places.__getitem__, fnmatch.filter(self._places, pattern)))
        return self._globs[pattern]


@dataclass(frozen=True)
class Reach:
    """What one change matched."""

    count: int  # of jobs, resources or clusters
    micros: int


class Targets:
    """A row for each workload and status with costs in a period. Its money is in `runs`, `unmatched` and `idle`."""

    def __init__(self, reader: Reader, first_day: date, last_day: date) -> None:
        self.table = reader.arrow(_TARGETS.format(sums=reader.by_workload(first_day, last_day)))
        self.rows: list[Row] = self.table.to_pylist()
        self._spellings = team_spellings(reader.settings)
        self._names = cache(lambda field: Names(map(_NAMES[field], self.rows)))
        self._matches = 0

    def find(self, wanted: Mapping[str, Sequence[str]]) -> list[int]:
        """The places of the rows that match in every field that has names."""
        teams = [self._spellings.get(team_key(team), team) for team in wanted.get("teams", ())]
        asked = {**wanted, "teams": teams}
        sets = sorted((self._names(field).find(names) for field, names in asked.items() if names), key=len)
        found = list(set.intersection(*sets) if sets else range(len(self.rows)))
        self._matches += len(sets[0]) if sets else len(found)
        if self._matches > MOST_MATCHES:
            raise InputError("Too many of this scenario's changes apply to the same jobs. Join them into fewer.")
        return found

    def reach(self, places: Iterable[int], parts: Sequence[str]) -> Reach:
        amounts = [(row["job"], sum(row[part] for part in parts)) for row in map(self.rows.__getitem__, places)]
        return Reach(len({job for job, micros in amounts if micros}), sum(micros for _, micros in amounts))
