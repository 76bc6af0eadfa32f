"""How far the data reaches, which tells whether something that was last seen running still exists."""

from dataclasses import dataclass
from datetime import date

from cost_core.ledger.reader import Reader
from cost_core.records import Detail

QUIET_DAYS = 7
LAG_DAYS = 2
# Of the whole ledger: a team's own bill ends with the last thing that it had.
_BILL_ENDS = """
SELECT max(day) AS billed_until, max(day) FILTER (detail = $export) AS itemised_until
FROM store.pools WHERE billed AND day >= $first_day
"""


@dataclass(frozen=True)
class Horizon:
    last_day: date
    billed_until: date | None
    itemised_until: date | None  # by a bill that names resources

    def left_the_bill(self, charged_until: date, has_records: bool = True) -> bool:
        """Only an itemised bill would go on naming what is otherwise known from its own records."""
        end = self._bill_end(has_records)
        return bool(end and (end - charged_until).days > LAG_DAYS)

    def still_exists(self, charged_until: date, has_records: bool = True) -> bool:
        """The record of a deleted thing says `running` for ever, so the bill decides, even if it ends early."""
        if (end := self._bill_end(has_records)) and end >= charged_until:
            return not self.left_the_bill(charged_until, has_records)
        return (self.last_day - charged_until).days <= QUIET_DAYS

    def _bill_end(self, has_records: bool) -> date | None:
        return self.itemised_until if has_records else self.billed_until


def load_horizon(reader: Reader, first_day: date, last_day: date) -> Horizon:
    return Horizon(last_day, **reader.rows(_BILL_ENDS, {"first_day": first_day, "export": int(Detail.EXPORT)})[0])
