"""The kinds of finding, and what a rule hands in: a claim on a share of some charges."""

import hashlib
from dataclasses import dataclass
from datetime import date

import msgspec
import numpy as np

from cost_core.insights.findings.month import Subject
from cost_core.whatif.cluster.setup import Setup

LOW, MEDIUM, HIGH = RISKS = ("low", "medium", "high")


@dataclass(frozen=True)
class Kind:
    label: str
    risk: str
    certain: bool = False  # it follows from a price, and from no prediction of a runtime
    # Kinds that overlap are remedies for the same wasted capacity, so a later one counts only for what it adds.
    overlaps: bool = False


# Savings are applied in this order: what should not run at all, then how much a run uses, then what that costs.
KINDS = {
    "dev-endpoint": Kind("Dev endpoint", LOW, certain=True),
    "warm-pool": Kind("Idle warm pool", LOW, certain=True),
    "idle-session": Kind("Idle session", LOW),
    "crawler": Kind("Frequent crawler", MEDIUM, certain=True),
    "streaming": Kind("Quiet stream", MEDIUM),
    "timeout": Kind("Hung run", LOW),
    "failed-runs": Kind("Failed runs", MEDIUM),
    "bookmarks": Kind("Bookmarks off", HIGH),
    "glue-version": Kind("Glue version", MEDIUM, certain=True, overlaps=True),
    "billing-minimum": Kind("Billing minimum", LOW, overlaps=True),
    "straggler": Kind("Straggler", MEDIUM, overlaps=True),
    "small-files": Kind("Small files", MEDIUM, overlaps=True),
    "oversized": Kind("Oversized", MEDIUM, overlaps=True),
    "undersized": Kind("Undersized", LOW, overlaps=True),
    "auto-scaling": Kind("Auto scaling", LOW, overlaps=True),
    "python-shell": Kind("Python shell", HIGH, overlaps=True),
    "flex": Kind("Flex", MEDIUM, certain=True),
    "idle-cluster": Kind("Idle cluster", MEDIUM),
    "spot": Kind("Spot", MEDIUM),
    "instance-type": Kind("Instance type", MEDIUM),
    "no-metrics": Kind("No metrics", LOW),
}


class Claim(msgspec.Struct, frozen=True, gc=False):
    kind: str
    subject: Subject
    rows: np.ndarray  # of the month's arrays
    share: float | None  # of their cost; None for a finding that has no saving
    evidence: str
    change: str
    command: str
    risk: str | None = None  # by default its kind's
    certain: bool | None = None  # likewise
    needs_consent: bool = False  # only the owner knows whether it suits, so it counts once it is accepted
    is_glue_rate: bool = False  # it lowers the price of a DPU-hour, whatever is done about their number
    workers: int | None = None  # after a resize
    clusters: tuple[str, ...] = ()
    cluster_setup: Setup | None = None
    resized_on: date | None = None  # the clusters' earlier days do not count

    @property
    def id(self) -> str:
        """The same from day to day and for every viewer, so that a decision stays with its finding."""
        about = self.subject
        resource = about.resource if about.kind in ("dev-endpoint", "crawler") else None
        key = (self.kind, about.service, about.kind, about.job, about.account, about.region, resource)
        return hashlib.sha256(repr(key).encode()).hexdigest()[:10]

    @property
    def lowers_bill(self) -> bool:
        """A shared cluster costs the same whatever its applications use: what one gives up becomes idle."""
        return self.subject.kind != "yarn"
