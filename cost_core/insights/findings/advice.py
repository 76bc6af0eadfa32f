"""The ranked findings. Claims are applied in order to what earlier ones left, so no dollar is counted twice."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import msgspec

from cost_core import times
from cost_core.errors import InputError
from cost_core.insights import decisions
from cost_core.insights.findings import always_on, clusters, inside, python_shell, rates, sizing, wasted_runs
from cost_core.insights.findings.claims import KINDS, Claim
from cost_core.insights.findings.month import LEAST_MICROS, Month, Subject, load_month
from cost_core.insights.findings.simulated import known_jobs
from cost_core.ledger.reader import Reader, per_reader

OPEN = "open"
MOST_NOTE = 1000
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


@dataclass(frozen=True, eq=False)
class Advice:
    month: Month
    findings: list[Finding]  # those that lower the bill, then those that move cost, then those with no saving

    @property
    def first_day(self) -> date:
        return self.month.first_day

    @property
    def last_day(self) -> date:
        return self.month.last_day

    @cached_property
    def spend_micros(self) -> int:
        return int(self.month.micros.sum())

    @cached_property
    def live(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.status != decisions.DISMISSED]

    @cached_property
    def savings(self) -> list[Finding]:
        """The findings that lower the bill by a known amount."""
        return [finding for finding in self.live if finding.saving_micros and finding.claim.lowers_bill]

    @property
    def moved_micros(self) -> int:
        return total([finding for finding in self.live if not finding.claim.lowers_bill])


def total(findings: list[Finding]) -> int:
    return sum(finding.saving_micros or 0 for finding in findings)


def advise(reader: Reader) -> Advice | None:
    """None when the ledger is empty. The work is done once for each version of the data and of the decisions."""
    statuses = tuple((found, decision.status) for found, decision in decisions.load(reader.home).items())
    return _advice(reader, statuses) if reader.span() else None


def find(reader: Reader, ids: Sequence[str]) -> list[Finding]:
    """Only findings that the reader can see: for a member, those of their own teams."""
    advice = advise(reader)
    known = {finding.id: finding for finding in advice.findings} if advice else {}
    if missing := [found for found in ids if found not in known]:
        raise InputError(f"There is no finding {missing[0][:40]!r} now. `sparkcost advise --all` lists their ids.")
    return [known[found] for found in ids]


def decide(reader: Reader, ids: Sequence[str], status: str, who: str, note: str = "") -> list[Finding]:
    """Accept or dismiss findings, or open them again."""
    if len(note) > MOST_NOTE:
        raise InputError(f"A note can have at most {MOST_NOTE:,} characters.")
    chosen = find(reader, ids)
    month, _ = _claims(reader)
    made = [
        decisions.Decision(
            *(finding.id, status, who, times.now_ms(), note, finding.kind),
            *((about := finding.subject).service, about.job, about.account, about.region),
            *(int(month.started_ms[finding.claim.rows].max(initial=0)), finding.claim.share, finding.claim.workers),
        )
        for finding in chosen
    ]
    decisions.store(reader.home, made)
    return chosen


@per_reader
def _advice(reader: Reader, statuses: tuple[tuple[str, str], ...]) -> Advice:
    month, claims = _claims(reader)
    findings = list(_stacked(month, claims, dict(statuses)))
    findings.sort(
        key=lambda f: (not f.saving_micros, not f.claim.lowers_bill, -(f.worth_micros or 0), -f.subject.cost_micros)
    )
    return Advice(month, findings)


@per_reader
def _claims(reader: Reader) -> tuple[Month, list[Claim]]:
    span = reader.span()
    assert span
    month = load_month(reader, span[1])
    jobs = known_jobs(month)
    of_month = (
        *(
            always_on.dev_endpoints,
            always_on.idle_sessions,
            always_on.crawlers,
            always_on.streams,
            always_on.warm_pools,
        ),
        *(wasted_runs.timeouts, wasted_runs.failures, wasted_runs.bookmarks, clusters.find),
    )
    of_jobs = (inside.from_logs, inside.unseen, sizing.capacity, python_shell.find, rates.versions, rates.flex)
    claims = [claim for rule in of_month for claim in rule(month)]
    claims += [claim for job_rule in of_jobs for claim in job_rule(month, jobs)]
    return month, sorted(claims, key=lambda claim: (not claim.lowers_bill, _ORDER[claim.kind]))


def _stacked(month: Month, claims: list[Claim], statuses: dict[str, str]) -> Iterator[Finding]:
    """A finding that does not count is still given its worth, and leaves the money to those after it."""
    left, remedied = month.micros.astype(float), dict[int, float]()
    wasteful: set[int] = set()  # an owner is asked about a cheaper rate only once the job's waste is dealt with
    for claim in claims:
        finding = Finding(found := claim.id, claim, statuses.get(found, OPEN), None)
        if claim.share is None:
            yield finding
            continue
        if finding.awaits_consent and claim.subject.start in wasteful:
            continue
        share, overlaps = min(claim.share, 1), KINDS[claim.kind].overlaps
        if overlaps and (before := remedied.get(claim.subject.start, 0)):
            share = (share - before) / (1 - before) if share - before >= _LEAST_ADDED else 0
        if (worth := int(left[claim.rows].sum() * share)) < LEAST_MICROS or share <= 0:
            continue
        yield (finding := msgspec.structs.replace(finding, worth_micros=worth))
        if finding.saving_micros:
            left[claim.rows] *= 1 - share
            if claim.subject.runs and not claim.needs_consent:
                wasteful.add(claim.subject.start)
            if overlaps:
                remedied[claim.subject.start] = claim.share
