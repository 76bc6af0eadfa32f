"""A scenario applied to a period: each team's charge and the bill, before and after."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from cost_core import money
from cost_core.database import Row
from cost_core.errors import InputError
from cost_core.ledger.reader import Reader, per_reader
from cost_core.ledger.selection import Selection
from cost_core.report_table import Table
from cost_core.whatif.scenarios import clusters
from cost_core.whatif.scenarios.allocation import Moves, team_moves
from cost_core.whatif.scenarios.changes import Change, Scenario
from cost_core.whatif.scenarios.factors import CASES, job_factors
from cost_core.whatif.scenarios.targets import Reach

USUAL_DAYS = 30
AMOUNTS = ("baseline_micros", "scenario_micros", "difference_micros", "low_micros", "high_micros")

_WHO_PAYS = {
    "spread": "the applications that still run there share it",
    "owner": "the cluster's owner pays it",
    "separate": "the team Idle pays it",
}


@dataclass(frozen=True)
class Outcome:
    """The totals are the AWS bill, or for a reader of some teams, those teams' charges."""

    first_day: date
    last_day: date
    baseline_micros: int
    scenario_micros: int
    low_micros: int
    high_micros: int
    moved_to_idle_micros: int
    teams: Table
    changes: Table  # what each one matched
    clusters: Table
    idle_note: str | None  # why a smaller job did not lower the bill
    life_note: str | None  # why it did, on a cluster
    assumptions: tuple[str, ...]
    warnings: tuple[str, ...]

    @property
    def difference_micros(self) -> int:
        return self.scenario_micros - self.baseline_micros


def period_of(reader: Reader, first_day: date | None, last_day: date | None) -> tuple[date, date]:
    """With no last day it ends with the data, and with no first day it is 30 days long."""
    if not (span := reader.span()):
        raise InputError("There is no data yet. Try `sparkcost import`, `collect` or `demo`.")
    last_day = last_day or span[1]
    first_day = first_day or max(last_day, date.min + timedelta(USUAL_DAYS)) - timedelta(USUAL_DAYS - 1)
    if first_day > last_day:
        raise InputError(f"The period ends on {last_day}, before it starts.")
    return first_day, last_day


def run_scenario(reader: Reader, scenario: Scenario) -> Outcome:
    return _run(reader, scenario.changes, *period_of(reader, scenario.first_day, scenario.last_day))


def compare(
    reader: Reader, scenarios: Sequence[Scenario], first_day: date, last_day: date, by_team: bool = False
) -> Table:
    """Scenarios over one period, whatever their own are."""
    outcomes = [(scenario.name, _run(reader, scenario.changes, first_day, last_day)) for scenario in scenarios]
    if by_team:
        rows = [{"name": name} | row for name, outcome in outcomes for row in outcome.teams.rows]
        return Table(("name", "team", *AMOUNTS), rows)
    names = (*AMOUNTS, "moved_to_idle_micros")
    rows = [{"name": name} | {column: getattr(outcome, column) for column in names} for name, outcome in outcomes]
    return Table(("name", *names), rows)


@per_reader
def _run(reader: Reader, changes: tuple[Change, ...], first_day: date, last_day: date) -> Outcome:
    factors = job_factors(reader, changes, first_day, last_day)
    replays = clusters.replay_clusters(reader, changes, factors, first_day, last_day)
    moves = team_moves(reader, factors, replays, first_day, last_day)
    ledger = reader.slice(("team",), Selection(first_day, last_day))
    teams, totals = _teams(ledger, moves)
    baseline, reach = ledger.total("cost_micros") or 0, factors.reach | replays.reach
    return Outcome(
        first_day=first_day,
        last_day=last_day,
        baseline_micros=baseline,
        scenario_micros=baseline + totals[0],
        low_micros=baseline + min(totals),
        high_micros=baseline + max(totals),
        moved_to_idle_micros=round(moves.to_idle),
        teams=teams,
        changes=_changes(changes, reach),
        clusters=Table(clusters.COLUMNS, replays.rows),
        idle_note=_idle_note(reader, moves),
        life_note=_life_note(moves),
        assumptions=tuple(dict.fromkeys(replays.assumptions)),
        warnings=(*_warnings(changes, reach, moves), *factors.warnings, *replays.warnings),
    )


def _teams(ledger: Table, moves: Moves) -> tuple[Table, list[int]]:
    """Moves are rounded by their running total, so the teams add up to the bill in every case."""
    baselines = dict.fromkeys(moves.by_team, 0) | {row["team"]: row["cost_micros"] for row in ledger.rows}
    names = sorted(baselines)
    exact = np.array([np.zeros(len(CASES)), *(moves.by_team.get(team, np.zeros(len(CASES))) for team in names)])
    running = np.rint(exact.cumsum(axis=0)).astype(np.int64)
    rows: list[Row] = []
    for team, gains in zip(names, np.diff(running, axis=0).tolist(), strict=True):
        before = baselines[team]
        if before is None and not any(gains):
            rows.append({"team": team} | dict.fromkeys(AMOUNTS))
            continue
        after = [(before or 0) + gain for gain in gains]
        rows.append(
            {"team": team} | dict(zip(AMOUNTS, (before, after[0], gains[0], min(after), max(after)), strict=True))
        )
    rows.sort(key=lambda row: (-abs(row["difference_micros"] or 0), -(row["baseline_micros"] or 0)))
    return Table(("team", *AMOUNTS), rows), running[-1].tolist()


def _changes(changes: Sequence[Change], reach: dict[int, Reach]) -> Table:
    rows = [
        {
            "change": change.describe(),
            "note": change.note,
            "matches": reach[place].count,
            "matched_micros": reach[place].micros,
        }
        for place, change in enumerate(changes)
    ]
    return Table(("change", "note", "matches", "matched_micros"), rows)


def _idle_note(reader: Reader, moves: Moves) -> str | None:
    if moves.to_idle < money.CENT:
        return None
    return (
        f"{money.dollars(round(moves.to_idle))} of usage leaves clusters of a fixed size. It becomes idle, so it "
        f"does not lower the AWS bill, and under the idle policy `{reader.idle}`, {_WHO_PAYS[reader.idle]}. "
        "To save it, shrink those clusters, or let them scale."
    )


def _life_note(moves: Moves) -> str | None:
    if abs(moves.with_life) < money.CENT:
        return None
    when, way = ("sooner", "lowers") if moves.with_life < 0 else ("later", "raises")
    return (
        f"Auto-terminating clusters end {when} with their changed jobs, which {way} the AWS bill by "
        f"{money.dollars(round(abs(moves.with_life)))}. A job's time is taken to follow its usage. "
        "Start-up, and time in which another job still runs, are paid for as before."
    )


def _warnings(changes: Sequence[Change], reach: dict[int, Reach], moves: Moves) -> list[str]:
    unused = [change for place, change in enumerate(changes) if not reach[place].count]
    more = f" So do {len(unused) - 1:,} more." * (len(unused) > 1)
    lines = (
        unused and f"“{unused[0].describe()}” matches no costs in this period.{more}",
        moves.unpredicted_micros
        and f"{money.dollars(moves.unpredicted_micros)} of Glue runs stay as they are: they have no size, no price or "
        "no successful run to predict from.",
        moves.from_idle >= money.CENT
        and f"{money.dollars(round(moves.from_idle))} of new usage fills idle capacity, so the bill does not rise.",
        moves.overfull and "On some days a cluster would be asked for more than it has. Work would queue.",
    )
    return [line for line in lines if isinstance(line, str)]
