"""What people decided about findings: accepted or dismissed, by whom, and what was predicted then."""

from dataclasses import astuple, dataclass, fields

from cost_core.home import Home
from cost_core.store import audit
from cost_core.store.saved import saved

OPEN, ACCEPTED, DISMISSED = "open", "accepted", "dismissed"
_TABLES = f"""
CREATE TABLE IF NOT EXISTS decisions (
    finding TEXT PRIMARY KEY, status TEXT NOT NULL, who TEXT NOT NULL, at_ms INTEGER NOT NULL, note TEXT NOT NULL,
    kind TEXT NOT NULL, service TEXT NOT NULL, job TEXT NOT NULL, account TEXT, region TEXT,
    seen_ms INTEGER NOT NULL, predicted_share REAL, workers INTEGER
);
{audit.TABLES}
"""


@dataclass(frozen=True)
class Decision:
    finding: str
    status: str
    who: str
    at_ms: int
    note: str
    kind: str
    service: str
    job: str
    account: str | None
    region: str | None
    seen_ms: int  # the start of the job's latest run at the time
    predicted_share: float | None  # of a run's cost
    workers: int | None  # that were advised


def load(home: Home) -> dict[str, Decision]:
    if not home.saved_file.exists():
        return {}
    with saved(home, _TABLES) as con:
        return {row["finding"]: Decision(**row) for row in con.execute("SELECT * FROM decisions ORDER BY at_ms")}


def store(home: Home, made: list[Decision]) -> None:
    """The status `open` takes an earlier decision back."""
    with saved(home, _TABLES, write=True) as con:
        for each in made:
            con.execute("DELETE FROM decisions WHERE finding = ?", [each.finding])
            if each.status != OPEN:
                con.execute(f"INSERT INTO decisions VALUES ({', '.join('?' for _ in fields(each))})", astuple(each))
            detail = f"{each.finding}: {each.kind}, {each.job}. {each.note}".strip()
            audit.add(con, each.who, f"mark finding {each.status}", detail)
