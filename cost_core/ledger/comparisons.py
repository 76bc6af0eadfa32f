"""The same slice beside itself: in the period before, and under other allocation policies."""

from collections.abc import Mapping

from cost_core.ledger.reader import Reader, per_reader
from cost_core.ledger.selection import Selection
from cost_core.report_table import Table


def period_before(reader: Reader, selection: Selection) -> Selection | None:
    """None when the data starts too late to cover it, since any cost would then look like a rise."""
    before, span = selection.previous(), reader.span()
    return before if span and before.first_day and before.first_day >= span[0] else None


def cost_before(reader: Reader, selection: Selection) -> int | None:
    before = period_before(reader, selection)
    if before is None:
        return None
    teams = reader.slice(("team",), before)
    return teams.total("cost_micros") if teams.rows else 0


@per_reader
def teams_with_change(reader: Reader, selection: Selection) -> Table:
    """Teams that spent only in the period before are listed too, so that the changes add up."""
    teams, before = reader.slice(("team",), selection), period_before(reader, selection)
    earlier = _by_team(reader, before) if before else {}
    current = {row["team"] for row in teams.rows}
    stopped = [dict.fromkeys(teams.columns, 0) | {"team": team} for team in earlier if team not in current]
    rows = [
        row | {"change_micros": _less(row["cost_micros"], earlier.get(row["team"], 0)) if before else None}
        for row in (*teams.rows, *stopped)
    ]
    return Table((*teams.columns, "change_micros"), rows)


@per_reader
def under_weights(reader: Reader, selection: Selection) -> Table:
    readers = {"memory_micros": reader.with_policy(weight="memory"), "vcore_micros": reader.with_policy(weight="vcore")}
    table = _side_by_side(readers, selection)
    rows = [row | {"difference_micros": _less(row["vcore_micros"], row["memory_micros"])} for row in table.rows]
    return Table((*table.columns, "difference_micros"), rows)


@per_reader
def under_idle_policies(reader: Reader, selection: Selection) -> Table:
    readers = {
        "spread_micros": reader.with_policy(idle="spread"),
        "owner_micros": reader.with_policy(idle="owner"),
        "separate_micros": reader.with_policy(idle="separate"),
    }
    return _side_by_side(readers, selection)


def _side_by_side(readers: Mapping[str, Reader], selection: Selection) -> Table:
    costs = {column: _by_team(reader, selection) for column, reader in readers.items()}
    teams = dict.fromkeys(team for by_team in costs.values() for team in by_team)
    rows = [{"team": team} | {column: by_team.get(team, 0) for column, by_team in costs.items()} for team in teams]
    return Table(("team", *costs), rows)


def _by_team(reader: Reader, selection: Selection) -> dict[str, int | None]:
    return {row["team"]: row["cost_micros"] for row in reader.slice(("team",), selection).rows}


def _less(amount: int | None, other: int | None) -> int | None:
    return None if amount is None or other is None else amount - other
