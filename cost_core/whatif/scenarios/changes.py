"""A scenario: a list of changes, each to some jobs, resources or clusters.

Names are matched case-blind, either exactly or as globs. Every list that is given must match; any of its entries may.
"""

from datetime import date
from typing import Annotated, Literal

import msgspec

from cost_core.errors import InputError
from cost_core.pricing import catalog
from cost_core.whatif import setups
from cost_core.whatif.cluster.setup import USUAL, Assumptions, Options, Setup

MOST_CHANGES = 10_000
MOST_FACTOR = 100
MOST_NAME = 120
MOST_TEXT = 1000

Text = Annotated[str, msgspec.Meta(max_length=MOST_TEXT)]
Names = tuple[Text, ...]


class GlueChange(Options, frozen=True, kw_only=True, tag="glue", tag_field="change"):
    """Another configuration for Glue Spark jobs, batch or streaming. The simulator says what their runs would cost."""

    jobs: Names = ()
    teams: Names = ()
    workers: int | None = None
    worker_type: Text | None = None
    flex: bool | None = None
    auto_scaling: bool | None = None
    glue_version: Text | None = None
    python_shell: bool = False
    note: Text = ""

    def __post_init__(self) -> None:
        self.check(workers=(2, 10_000))
        if self.worker_type is not None:
            catalog.glue_worker(self.worker_type)
        if self.glue_version is not None:
            setups.check_glue_version(self.glue_version)

    def over(self, earlier: setups.Change) -> setups.Change:
        """The simulator's form of this change, on top of an earlier one."""
        names = ("workers", "worker_type", "flex", "auto_scaling", "glue_version")
        given = {name: getattr(self, name) for name in names if getattr(self, name) is not None}
        return msgspec.structs.replace(earlier, python_shell=self.python_shell or earlier.python_shell, **given)

    def describe(self) -> str:
        parts = (
            self.workers and f"{self.workers:,} workers",
            self.worker_type,
            self.flex is not None and ("Flex" if self.flex else "no Flex"),
            self.auto_scaling is not None and ("auto scaling" if self.auto_scaling else "no auto scaling"),
            self.glue_version and f"Glue {self.glue_version}",
            self.python_shell and "Python shell",
        )
        what = ", ".join(part for part in parts if part) or "no change"
        return f"{_whom(self, 'jobs', 'teams') or 'Every Glue job'}: {what}"


class UsageChange(Options, frozen=True, kw_only=True, tag="usage", tag_field="change"):
    """Usage multiplied by a stated factor, where 0 removes it.

    `part` says which money: what runs used, billed money with no run (`unmatched`), a Serverless application's warm
    capacity (`idle`), or all three. A cluster's idle money follows from its runs and its set-up.
    """

    factor: float
    low_factor: float | None = None
    high_factor: float | None = None
    part: Literal["runs", "unmatched", "idle", "all"] = "runs"
    jobs: Names = ()
    teams: Names = ()
    services: Names = ()
    kinds: Names = ()
    clusters: Names = ()
    resources: Names = ()  # as the ledger has them: `devEndpoint/NAME`, `application/ID`
    statuses: Names = ()
    note: Text = ""

    def __post_init__(self) -> None:
        self.check(factor=(0, MOST_FACTOR), low_factor=(0, self.factor), high_factor=(self.factor, MOST_FACTOR))

    @property
    def parts(self) -> tuple[str, ...]:
        """Warm capacity is an application's, so it stays when only some of the application's runs change."""
        if self.part != "all":
            return (self.part,)
        return ("runs", "unmatched") if self.jobs or self.teams or self.statuses else ("runs", "unmatched", "idle")

    @property
    def factors(self) -> tuple[float, float, float]:
        """Expected, low and high."""
        low, high = (self.factor if bound is None else bound for bound in (self.low_factor, self.high_factor))
        return self.factor, low, high

    def describe(self) -> str:
        whom = _whom(self, "jobs", "teams", "services", "kinds", "clusters", "resources", "statuses") or "Everything"
        what = {"runs": "usage", "unmatched": "unmatched cost", "idle": "warm capacity", "all": "all cost"}[self.part]
        return f"{whom}: {what} {f'× {self.factor:.3g}' if self.factor else 'removed'}"


class ClusterChange(Options, frozen=True, kw_only=True, tag="cluster", tag_field="change"):
    """Another set-up for EMR clusters, by id or name."""

    clusters: Names = ()
    setup: Setup
    assumptions: Assumptions = USUAL
    first_day: date | None = msgspec.field(default=None, name="from")  # earlier days stay as they were
    note: Text = ""

    def describe(self) -> str:
        since = f", from {self.first_day}" if self.first_day else ""
        return f"{_whom(self, 'clusters') or 'Every cluster'}: {self.setup.describe()}{since}"


Change = GlueChange | UsageChange | ClusterChange


class Scenario(Options, frozen=True, kw_only=True):
    """Factors multiply; of two settings for one job or cluster the later wins."""

    name: str = ""
    first_day: date | None = msgspec.field(default=None, name="from")
    last_day: date | None = msgspec.field(default=None, name="to")
    changes: tuple[Change, ...] = ()

    def __post_init__(self) -> None:
        if len(self.name) > MOST_NAME:
            raise InputError(f"A scenario's name can have at most {MOST_NAME} characters.")
        if len(self.changes) > MOST_CHANGES:
            raise InputError(f"A scenario can have at most {MOST_CHANGES:,} changes. Name many jobs in one change.")
        if self.first_day and self.last_day and self.first_day > self.last_day:
            raise InputError("A scenario's first day is after its last.")


def _whom(change: Change, *fields: str) -> str:
    parts = []
    for field in fields:
        if names := getattr(change, field):
            more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
            label = field if len(names) > 1 else "status" if field == "statuses" else field[:-1]
            parts.append(f"{label} {', '.join(names[:3])}{more}")
    text = "; ".join(parts)
    return text[:1].upper() + text[1:]
