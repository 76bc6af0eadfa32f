"""The least risky set of findings that cuts the bill by a given share, or how far short all of them fall."""

from collections import Counter
from dataclasses import dataclass

from cost_core import money
from cost_core.errors import InputError
from cost_core.insights.decisions import ACCEPTED
from cost_core.insights.findings.advice import Advice, Finding, total
from cost_core.insights.findings.claims import RISKS
from cost_core.insights.findings.month import Subject
from cost_core.whatif.scenarios.changes import MOST_CHANGES, MOST_TEXT, Change, ClusterChange, Scenario, UsageChange


@dataclass(frozen=True)
class Plan:
    advice: Advice
    target_percent: float
    findings: list[Finding]  # those already accepted, then from the least risky

    @property
    def target_micros(self) -> int:
        return _target_micros(self.advice, self.target_percent)

    @property
    def saving_micros(self) -> int:
        return total(self.findings)

    @property
    def shortfall_micros(self) -> int:
        return max(0, self.target_micros - self.saving_micros)

    @property
    def summary(self) -> str:
        goal = f"{self.target_percent:g}% ({money.dollars(self.target_micros)} a month)"
        count, saved = len(self.findings), money.dollars(self.saving_micros)
        if self.shortfall_micros:
            return f"The findings save {saved}, which is {money.dollars(self.shortfall_micros)} short of {goal}."
        risk = max((finding.risk for finding in self.findings), key=RISKS.index, default=RISKS[0])
        return f"{count:,} change{'s' * (count != 1)} of at most {risk} risk can reach {goal}, saving {saved}."


def make_plan(advice: Advice, target_percent: float) -> Plan:
    """A riskier finding is used only where all the safer ones fall short, and nothing is kept that is not needed.

    Each keeps the saving that it has among all findings. Leaving others out can only make that larger.
    """
    if not 0 < target_percent <= 100:
        raise InputError("A target is a percentage above 0 and up to 100, such as 30.")
    chosen, spare = [], -_target_micros(advice, target_percent)
    for finding in sorted(advice.savings, key=_caution):
        if spare < 0 or finding.status == ACCEPTED:
            chosen.append(finding)
            spare += finding.saving_micros or 0
    kept = []
    for finding in reversed(chosen):
        if finding.status != ACCEPTED and (finding.saving_micros or 0) <= spare:
            spare -= finding.saving_micros or 0
        else:
            kept.append(finding)
    return Plan(advice, target_percent, kept[::-1])


def _target_micros(advice: Advice, percent: float) -> int:
    return max(0, round(advice.spend_micros * percent / 100))


def _caution(finding: Finding) -> tuple[bool, int, bool, int]:
    return finding.status != ACCEPTED, RISKS.index(finding.risk), not finding.certain, -(finding.saving_micros or 0)


def as_scenario(plan: Plan) -> Scenario:
    """Clusters are replayed again, and every other finding scales its money by what the plan counts for it."""
    if len(plan.findings) > MOST_CHANGES:
        raise InputError(f"A scenario holds at most {MOST_CHANGES:,} changes. Lower the target, or choose a team.")
    month, changes = plan.advice.month, list[Change]()
    left: Counter[tuple] = Counter()  # a scenario names a job in every account at once
    for subject in month.subjects:
        left[_scope(subject)] += month.cost(month.runs(subject)) if _of_runs(subject) else subject.cost_micros
    for finding in plan.findings:
        claim, about, note = finding.claim, finding.subject, f"{finding.kind}: {finding.claim.change}"[:MOST_TEXT]
        if setup := claim.cluster_setup:
            changes.append(ClusterChange(clusters=claim.clusters, setup=setup, first_day=claim.resized_on, note=note))
        elif claim.kind == "warm-pool":
            changes.append(UsageChange(factor=0, part="idle", clusters=claim.clusters, note=note))
        elif before := left[_scope(about)]:
            left[_scope(about)] = after = max(0, before - (finding.saving_micros or 0))
            names = {"jobs": (about.job,), "services": (about.service,), "kinds": (about.kind,)}
            part = "runs" if _of_runs(about) else "all"
            changes.append(UsageChange(factor=after / before, part=part, note=note, **names))  # type: ignore[arg-type]
    return Scenario(name=f"Save {plan.target_percent:g}%", **month.period, changes=tuple(changes))


def _scope(subject: Subject) -> tuple[str, str, str]:
    return subject.service, subject.kind, subject.job.lower()


def _of_runs(subject: Subject) -> bool:
    return subject.kind != "dev-endpoint"
