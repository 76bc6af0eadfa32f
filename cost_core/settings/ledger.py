"""The settings that decide what things cost and who pays."""

from datetime import date
from decimal import Decimal
from typing import Literal

import msgspec

from cost_core.settings.section import Section

Weight = Literal["auto", "vcore", "memory"]
IdlePolicy = Literal["spread", "owner", "separate"]


def _check_amount(name: str, amount: Decimal, most: int = 10**9) -> None:
    if not (amount.is_finite() and 0 <= amount <= most):
        raise ValueError(f"`{name}` must be from 0 to {most:,}")


class Allocation(Section, frozen=True):
    weight: Weight = "auto"
    idle: IdlePolicy = "spread"
    # Tags that tie an export's EC2 and EBS lines to a cluster when it lacks EMR's own job-flow-id tag.
    cluster_tags: tuple[str, ...] = ("cost-center",)


class Ownership(Section, frozen=True):
    tags: tuple[str, ...] = ("team", "cost-center")
    name_parts: tuple[str, ...] = (
        "business_unit",
        "program",
        "application",
        "source",
        "job_name",
        "frequency",
        "job_type",
    )


class Team(Section, frozen=True):
    aliases: tuple[str, ...] = ()
    monthly_budget_usd: Decimal | None = None

    def __post_init__(self) -> None:
        _check_amount("monthly_budget_usd", self.monthly_budget_usd or Decimal(0))


class Rule(Section, frozen=True, omit_defaults=True):
    """Every condition that is given must hold. Values are case-blind globs, and both days are included."""

    job: str | None = None
    queue: str | None = None
    user: str | None = None
    cluster: str | None = None
    account: str | None = None
    service: str | None = None
    workflow: str | None = None
    tags: dict[str, str] = {}
    team: str | None = None
    split: dict[str, Decimal] = {}
    first_day: date | None = msgspec.field(default=None, name="from")
    last_day: date | None = msgspec.field(default=None, name="to")

    def __post_init__(self) -> None:
        if (self.team is None) == (not self.split):
            raise ValueError("a rule needs either `team` or `split`")
        if not all(name.strip() for name in self.shares):
            raise ValueError("a team needs a name")
        for share in self.split.values():
            _check_amount("split", share, 100)
        if (total := sum(self.shares.values())) != 100:
            raise ValueError(f"the shares of `split` add up to {total}, not 100")
        if self.first_day and self.last_day and self.first_day > self.last_day:
            raise ValueError("`from` is after `to`")

    @property
    def shares(self) -> dict[str, Decimal]:
        """Each team's percentage."""
        return self.split or {self.team or "": Decimal(100)}


class Pricing(Section, frozen=True):
    discount_percent: Decimal = Decimal(0)  # off list prices; never off a bill, or off a rate below
    spot_discount_percent: Decimal = Decimal(60)  # assumed where no Spot price was collected
    rates: dict[str, Decimal] = {}  # by `METER` or `REGION/METER`

    def __post_init__(self) -> None:
        _check_amount("discount_percent", self.discount_percent, 100)
        _check_amount("spot_discount_percent", self.spot_discount_percent, 100)
        for meter, rate in self.rates.items():
            _check_amount(meter, rate, 10_000)
