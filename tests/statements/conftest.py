import pytest

from cost_core import money
from cost_core.ledger.reader import open_reader
from cost_core.statements import closing
from tests import facts

DAYS = {"03": -31, "04": 0, "05": 30, "06": 61, "07": 91}


class Finance:
    """The work of a month's end in one home. Months are those of 2026, and money is dollars."""

    def __init__(self, home):
        self.home = home

    def bill(self, **months):
        """`bill(m04={"Sales": 10})` delivers April afresh, with a job for each team, or for each `team/job`."""
        lines = [
            facts.cur_line(usd, on=DAYS[month[1:]], resource=f"job/{job or team.lower()}", tags={"team": team})
            for month, amounts in months.items()
            for name, usd in amounts.items()
            for team, _, job in [name.partition("/")]
        ]
        return facts.land(self.home, *lines)

    def close(self, *months):
        for month in months:
            closing.close(open_reader(self.home), f"2026-{month}", "admin@example.com")

    def reopen(self, month):
        closing.reopen(self.home, f"2026-{month}", "admin@example.com")

    def statement(self, month):
        return closing.statement(open_reader(self.home), f"2026-{month}")

    def charges(self, month):
        """Each team's cost and adjustment."""
        return {
            row["team"]: (row["cost_micros"] / money.MICROS, row["adjustment_micros"] / money.MICROS)
            for row in self.statement(month).summary().rows
        }


@pytest.fixture
def finance(home):
    return Finance(home)
