"""The ranked findings of the last 30 days, and decisions about them."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from msgspec.structs import replace

from cost_core import times
from cost_core.errors import InputError
from cost_core.insights import decisions
from cost_core.insights.findings import always_on, clusters, inside, python_shell, rates, sizing, stacking, wasted_runs
from cost_core.insights.findings.claims import Claim
from cost_core.insights.findings.month import Month, load_month
from cost_core.insights.findings.simulated import known_jobs
from cost_core.insights.findings.stacking import Finding
from cost_core.ledger.reader import Reader, per_reader
from cost_core.whatif.jobs import load_jobs

MOST_NOTE = 1000
_RULES = (
    clusters.find,
    always_on.dev_endpoints,
    always_on.uncosted_endpoints,
    always_on.idle_sessions,
    always_on.crawlers,
    always_on.streams,
    always_on.warm_pools,
    wasted_runs.timeouts,
    wasted_runs.failures,
    wasted_runs.bookmarks,
)
_JOB_RULES = (
    sizing.capacity,
    inside.from_logs,
    inside.unseen,
    python_shell.find,
    rates.versions,
    rates.flex,
    clusters.old_types,
)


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
    def caveat(self) -> str | None:
        pruned = self.month.reader.rows("SELECT pruned_before AS day FROM store.meta")[0]["day"]
        if pruned and pruned > self.first_day:
            return f"Runs before {pruned} were pruned, so the savings on jobs leave out those days."
        return None

    @property
    def moved_micros(self) -> int:
        return total([finding for finding in self.live if not finding.claim.lowers_bill])


def total(findings: list[Finding]) -> int:
    return sum(finding.saving_micros or 0 for finding in findings)


def advise(reader: Reader, teams: Sequence[str] = ()) -> Advice | None:
    """None when the ledger is empty. With teams, only the findings that they own, and their part of each saving.

    The search is made once for each version of the data, whichever teams are asked for.
    """
    statuses = tuple((found, decision.status) for found, decision in decisions.load(reader.home).items())
    return _advice(reader, tuple(teams), statuses) if reader.span() else None


def find(reader: Reader, ids: Sequence[str], teams: Sequence[str] = ()) -> list[Finding]:
    """Only findings that the reader can see: for a member, those of their own teams."""
    advice = advise(reader, teams)
    known = {finding.id: finding for finding in advice.findings} if advice else {}
    if missing := [found for found in ids if found not in known]:
        raise InputError(f"There is no finding {missing[0][:40]!r} now. `sparkcost advise --all` lists their ids.")
    return [known[found] for found in ids]


def decide(
    reader: Reader, ids: Sequence[str], status: str, who: str, note: str = "", teams: Sequence[str] = ()
) -> list[Finding]:
    """Accept or dismiss findings, or open them again."""
    if len(note) > MOST_NOTE:
        raise InputError(f"A note can have at most {MOST_NOTE:,} characters.")
    chosen = find(reader, ids, teams)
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
def _advice(reader: Reader, teams: tuple[str, ...], statuses: tuple[tuple[str, str], ...]) -> Advice:
    month, claims = _claims(reader)
    if teams:
        month, claims = _part(month, claims, reader.for_teams(teams))
    findings = list(stacking.stack(month, claims, dict(statuses)))
    findings.sort(
        key=lambda f: (not f.saving_micros, not f.claim.lowers_bill, -(f.worth_micros or 0), -f.subject.cost_micros)
    )
    return Advice(month, findings)


@per_reader
def _claims(reader: Reader) -> tuple[Month, list[Claim]]:
    """Two threads let one rule's Python run while another waits for DuckDB."""
    span = reader.span()
    assert span
    with ThreadPoolExecutor(2) as pool:
        loaded = pool.submit(load_jobs, reader)
        month = load_month(reader, span[1])
        tasks = [pool.submit(_apply, rule, month) for rule in _RULES]
        jobs = known_jobs(month, loaded.result())
        tasks += [pool.submit(_apply, rule, month, jobs) for rule in _JOB_RULES]
    return month, sorted((claim for task in tasks for claim in task.result()), key=stacking.turn)


def _part(whole: Month, claims: list[Claim], seen_by: Reader) -> tuple[Month, list[Claim]]:
    month, seen, kept = whole.part(seen_by), set(seen_by.teams()), []
    for claim in claims:
        if teams := [team for team in claim.subject.teams if team in seen]:
            about = claim.subject
            rows = whole.on_clusters(claim.clusters) if about.kind == "fleet" else about.rows
            subject = replace(about, teams=teams, cost_micros=month.cost(rows))
            kept.append(replace(claim, subject=subject, rows=claim.rows[month.micros[claim.rows] != 0]))
    return month, kept


def _apply(rule: Callable[..., Iterator[Claim]], *facts: object) -> list[Claim]:
    return list(rule(*facts))
