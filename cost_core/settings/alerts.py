"""The settings for when `sparkcost check` fails, and whom it tells."""

from decimal import Decimal

from cost_core.settings.section import Section


class Alerts(Section, frozen=True):
    anomaly_minimum_usd: Decimal = Decimal(5)  # a smaller excess in a day is never an anomaly
    stale_after_days: int = 2
    notify: tuple[str, ...] = ()  # Apprise URLs, or `env:NAME` for a variable that holds one; they are secrets

    def __post_init__(self) -> None:
        if not (self.anomaly_minimum_usd.is_finite() and 0 <= self.anomaly_minimum_usd <= 10**9):
            raise ValueError("`anomaly_minimum_usd` must be from 0 to 1,000,000,000")
        if not 0 <= self.stale_after_days <= 3650:
            raise ValueError("`stale_after_days` must be from 0 to 3,650")
