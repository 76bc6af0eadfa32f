"""Who ran on a cluster."""

from cost_core.ledger.reader import Reader, per_reader
from cost_core.ledger.selection import Selection
from cost_core.report_table import Table

OTHER_TEAMS = "Other teams"

_WHOLE = """
SELECT sum(cost_micros)::BIGINT AS cost_micros FROM pools
WHERE cluster = $cluster AND meter = 'cluster' AND day BETWEEN coalesce($first_day, day) AND coalesce($last_day, day)
"""


@per_reader
def who_ran(reader: Reader, selection: Selection, cluster: str) -> Table:
    """A cluster's cost over the selection's period, by team and job. Teams that the reader may not see are one sum."""
    period = Selection(selection.first_day, selection.last_day)
    mine = reader.slice(("team", "job"), period.where("cluster", cluster))
    if reader.sees_everything or not mine.rows:
        return mine
    whole = reader.rows(_WHOLE, {"cluster": cluster, "first_day": period.first_day, "last_day": period.last_day})
    rest = (whole[0]["cost_micros"] or 0) - (mine.total("cost_micros") or 0)
    others = dict.fromkeys(mine.columns) | {"team": OTHER_TEAMS, "cost_micros": rest}
    return Table(mine.columns, [*mine.rows, others]) if rest > 0 else mine
