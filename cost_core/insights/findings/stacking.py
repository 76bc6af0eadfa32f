"""Claims are applied in order, each to what the earlier ones left, so that no dollar is counted twice."""

from collections.abc import Iterator, Mapping, Sequence

import msgspec

from cost_core.insights import decisions
from cost_core.insights.decisions import OPEN
from cost_core.insights.findings.claims import KINDS, Claim
from cost_core.insights.findings.month import LEAST_MICROS, Month, Subject

_LEAST_ADDED = 0.05  # of its runs' cost, for a second remedy for the same waste
_ORDER = {kind: place for place, kind in enumerate(KINDS)}


class Finding(msgspec.Struct, frozen=True, gc=False):
    id: str
    claim: Claim
    status: str  # open, accepted or dismissed
    worth_micros: int | None  # a month, after the findings before it

    @property
    def kind(self) -> str:
        return self.claim.kind

    @property
    def subject(self) -> Subject:
        return self.claim.subject

    @property
    def team(self) -> str:
        return self.subject.teams[0]

    @property
    def risk(self) -> str:
        return self.claim.risk or KINDS[self.kind].risk

    @property
    def certain(self) -> bool:
        return KINDS[self.kind].certain if self.claim.certain is None else self.claim.certain

    @property
    def awaits_consent(self) -> bool:
        return self.claim.needs_consent and self.status == OPEN

    @property
    def saving_micros(self) -> int | None:
        """What counts."""
        return None if self.awaits_consent or self.status == decisions.DISMISSED else self.worth_micros


def turn(claim: Claim) -> tuple[bool, bool, int]:
    return not claim.lowers_bill, claim.is_glue_rate, _ORDER[claim.kind]


def stack(month: Month, claims: Sequence[Claim], statuses: Mapping[str, str]) -> Iterator[Finding]:
    """A finding that does not count is still given its worth, and leaves the money to those after it."""
    left = month.micros.astype(float)
    counted: dict[int, list[Claim]] = {}  # by job
    for claim in claims:
        finding = Finding(found := claim.id, claim, statuses.get(found, OPEN), None)
        if claim.share is None:
            yield finding
            continue
        earlier = counted.setdefault(claim.subject.start, []) if claim.subject.runs else []
        share = _share_left(finding, min(claim.share, 1), earlier)
        if share > 0 and (worth := int(left[claim.rows].sum() * share)) >= LEAST_MICROS:
            yield (finding := msgspec.structs.replace(finding, worth_micros=worth))
            if finding.saving_micros:
                left[claim.rows] *= 1 - share
                earlier.append(claim)


def _share_left(finding: Finding, share: float, earlier: list[Claim]) -> float:
    """Its share of what the job's earlier findings left."""
    if finding.claim.is_glue_rate:
        # Python shell has no such rates, and an owner is asked about one only once the job's waste is dealt with.
        waste = {claim.kind for claim in earlier if not claim.is_glue_rate}
        return 0 if "python-shell" in waste or (waste and finding.awaits_consent) else share
    remedied = max((claim.share or 0 for claim in earlier if KINDS[claim.kind].overlaps), default=0)
    if not remedied or not KINDS[finding.kind].overlaps:
        return share
    return (share - remedied) / (1 - remedied) if share - remedied >= _LEAST_ADDED else 0
