"""Keeping ownership right: unassigned spend, rules that would claim it, and what a change would move."""

import difflib
import re
from collections import Counter
from dataclasses import dataclass

from cost_core import database, settings
from cost_core.home import Home
from cost_core.ledger.ownership import IDLE, UNASSIGNED, team_key, team_spellings
from cost_core.ledger.reader import Reader, per_reader
from cost_core.ledger.selection import EVERYTHING, Selection
from cost_core.report_table import Table
from cost_core.settings import editing
from cost_core.store import audit
from cost_core.store.saved import saved

MOST_GROUPS = 200


@dataclass(frozen=True)
class Suggestion:
    field: str  # a rule's condition, such as `job`
    pattern: str
    team: str | None  # None when nothing points to one
    why: str
    example: str | None  # the dearest job
    jobs: int
    runs: int
    cost_micros: int | None


@dataclass(frozen=True)
class Change:
    """An edit of the settings file that is not saved yet."""

    action: str
    before: str
    after: str

    @property
    def diff(self) -> str:
        """Only the changed lines, since their neighbours may hold secrets."""
        lines = difflib.unified_diff(self.before.splitlines(), self.after.splitlines(), n=0, lineterm="")
        return "\n".join(line for line in list(lines)[2:] if not line.startswith("@@"))


@per_reader
def unassigned(reader: Reader, selection: Selection = EVERYTHING) -> list[Suggestion]:
    """Groups of spend with no owner, dearest first. Each dollar is in one group."""
    period, values = reader.where(selection)
    sql = database.read_sql(__file__, "suggestions.sql").format(period=period)
    known = {team_key(team): team for team in reader.teams()} | team_spellings(reader.settings)
    known = {key: team for key, team in known.items() if team not in (UNASSIGNED, IDLE)}
    return [_suggestion(row, known) for row in reader.rows(sql, values | {"most": MOST_GROUPS})]


def _suggestion(row: database.Row, known: dict[str, str]) -> Suggestion:
    if (row["field"], row["jobs"], row["owners"]) == ("job", 1, 0):  # one job is no family
        row = row | {"pattern": row["example"]}
    team, why = row["team"], "This team owns all else that the rule matches"
    if team is None:
        named = {known[word] for word in re.split(r"[\W_]+", team_key(row["pattern"])) if word in known}
        team, why = (named.pop(), "The name mentions this team") if len(named) == 1 else (None, "Choose a team")
    if row["owners"] > 1:
        why = "Other teams run a job of this name too: narrow the rule"
    return Suggestion(
        row["field"], row["pattern"], team, why, *(row[n] for n in ("example", "jobs", "runs", "cost_micros"))
    )


def similar_teams(reader: Reader) -> list[tuple[str, str]]:
    """Pairs of a team and a cheaper one whose name looks like another spelling of it."""
    teams = [
        row["team"] for row in reader.slice(("team",), limit=MOST_GROUPS).rows if row["team"] not in (UNASSIGNED, IDLE)
    ]
    bare = {team: re.sub(r"[\W_]+|\bteam\b", "", team_key(team)) for team in teams}
    return [
        (team, other) for at, team in enumerate(teams) for other in teams[at + 1 :] if _alike(bare[team], bare[other])
    ]


def _alike(one: str, other: str) -> bool:
    if re.findall(r"\d+", one) != re.findall(r"\d+", other) or min(len(one), len(other)) < 2:
        return False
    abbreviated = min(len(one), len(other)) >= 3 and (one.startswith(other) or other.startswith(one))
    return abbreviated or difflib.SequenceMatcher(None, one, other).ratio() >= 0.85


def merge(reader: Reader, text: str, team: str, spellings: list[str]) -> Change:
    """Once any team is configured the naming convention holds only for those, so the first merge lists them all."""
    by_name = "SELECT DISTINCT name_parts[1] AS team FROM workloads WHERE name_parts IS NOT NULL ORDER BY team"
    today = {team_key(name): name for name in reader.teams()}
    found = [] if reader.settings.teams else [row["team"] for row in reader.rows(by_name)]
    declare = [today.get(team_key(name), name) for name in found]
    return Change(
        f"Merged {', '.join(spellings)} into {team}", text, editing.merge_teams(text, team, spellings, declare)
    )


@per_reader
def preview(reader: Reader, change: Change, closed_months: tuple[str, ...] = ()) -> Table:
    """The teams whose cost a change would move, over all time, and how much of it would be adjustments."""
    sides = [
        each.slice(("month", "team")).rows for each in (reader, reader.with_settings(settings.parse(change.after)))
    ]
    names = {team_key(row["team"]): row["team"] for rows in sides for row in rows}
    before, after = (_sums(rows) for rows in sides)
    closed_before, closed_after = (_sums([row for row in rows if row["month"] in closed_months]) for rows in sides)
    columns = ("team", "before_micros", "after_micros", "change_micros", "in_closed_months_micros")
    rows = [
        (team, before[key], after[key], after[key] - before[key], closed_after[key] - closed_before[key])
        for key, team in names.items()
    ]
    moved = sorted((row for row in rows if row[3] or row[4]), key=lambda row: (-row[3], row[0]))
    return Table(columns, [dict(zip(columns, row, strict=True)) for row in moved])


def _sums(rows: list[database.Row]) -> Counter[str]:
    sums: Counter[str] = Counter()
    for row in rows:
        sums[team_key(row["team"])] += row["cost_micros"] or 0
    return sums


def save(home: Home, change: Change, who: str) -> None:
    """The audit log's transaction also keeps two editors apart, and a refused edit leaves no entry."""
    with saved(home, audit.TABLES, write=True) as con:
        audit.add(con, who, change.action, change.diff)
        editing.write(home, change.before, change.after)
