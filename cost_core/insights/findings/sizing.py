"""Jobs that hold the wrong capacity: too much, too little, all the time, or for a minimum."""

from collections.abc import Iterator, Sequence

import numpy as np

from cost_core.insights.findings import actions
from cost_core.insights.findings.claims import LOW, MEDIUM, Claim
from cost_core.insights.findings.month import Month, Subject
from cost_core.insights.findings.simulated import LEAST_SUCCESSES, Known, Tried, try_changes
from cost_core.insights.findings.wording import duration
from cost_core.whatif import setups
from cost_core.whatif.evidence import MetricsCurve
from cost_core.whatif.jobs import Job
from cost_core.whatif.recommendation import RESIZE, Recommendation, recommend
from cost_core.whatif.setups import Change

_MINIMUM_SECONDS = 60
_SHORT_SECONDS = 45
_OFTEN_SECONDS = 3600 * 1.5
_WORTH_SHRINKING = 0.15  # fewer workers make a run slower, so the saving has to be larger
_WORTH_GROWING = 0.08
_WORTH_SCALING = 0.25
_SCALING_FOLLOWS = 0.7  # assumed: auto scaling lets workers go late, so it frees only this much of their idle time
_USES_ITS_SIZE = 0.75
_BUSY = 0.8


def capacity(month: Month, jobs: Sequence[Known]) -> Iterator[Claim]:
    """At most one of the findings about workers for each job."""
    fixed = [
        known
        for known in jobs
        if known.job.cohorts and known.subject.successes >= LEAST_SUCCESSES and not known.job.setup.auto_scaling
    ]
    fixed = [known for known in fixed if not _fits(*known)]
    scaled = list(_auto_scaling(month, fixed))
    taken = {claim.subject.start for claim in scaled if claim.share}
    resized = list(_resized(month, [known for known in fixed if known.subject.start not in taken]))
    taken |= {claim.subject.start for claim in resized}
    yield from (*scaled, *resized)
    for subject, job in fixed:
        if subject.start not in taken and _pays_minimum(subject, job):
            yield from _merged_runs(month, subject)


def _fits(subject: Subject, job: Job) -> bool:
    """Metrics that show busy workers and no queue leave nothing to simulate."""
    if not isinstance(job.curve, MetricsCurve) or len(job.cohorts) > 1 or _pays_minimum(subject, job):
        return False
    demand = job.curve.demand
    busy_seconds = np.minimum(demand.needed / job.setup.executors, 1).sum() * demand.slice_seconds
    return busy_seconds >= _BUSY * demand.seconds and demand.peak * _BUSY <= job.setup.executors


def _pays_minimum(subject: Subject, job: Job) -> bool:
    """The longer minimum of old versions is a finding about the version."""
    return job.setup.on_glue_spark and (subject.usual_seconds or 0) <= _SHORT_SECONDS


def _auto_scaling(month: Month, jobs: Sequence[Known]) -> Iterator[Claim]:
    """For jobs that need their size some of the time. One that never does is oversized instead."""
    spiky = [
        (known, Change(auto_scaling=True))
        for known in jobs
        if known.job.curve and not setups.why_no_auto_scaling(known.job.setup) and _needs_its_size(known.job)
    ]
    for subject, job, _, rows, share in try_changes(month, spiky):
        if share >= _WORTH_SCALING and not _pays_minimum(subject, job):
            evidence = (
                f"It holds {job.setup.label} throughout, needs them only at its peaks, and leaves {share:.0%} of that"
                f" idle. {_SCALING_FOLLOWS:.0%} of the idle time is counted. {_source(job)}"
            )
            change = f"Turn on auto scaling, with {job.setup.workers} workers as the ceiling."
            command = actions.update_job(subject, {"--enable-auto-scaling": "true"})
            yield Claim("auto-scaling", subject, rows, share * _SCALING_FOLLOWS, evidence, change, command)


def _source(job: Job) -> str:
    return f"This rests on {job.evidence_detail.replace('A replayed', 'a replayed')}."


def _needs_its_size(job: Job) -> bool:
    curve, vcpu = job.curve, job.setup.vcpu
    assert curve
    if isinstance(curve, MetricsCurve):
        return curve.demand.peak * curve.executor_vcpu >= _USES_ITS_SIZE * vcpu
    return curve.predict(vcpu * _USES_ITS_SIZE / 1.5).seconds > 1.05 * curve.predict(vcpu).seconds


def _resized(month: Month, jobs: Sequence[Known]) -> Iterator[Claim]:
    """History at a single size cannot show that another is cheaper, unless runs end within the minimum."""
    able = [
        known
        for known in jobs
        if known.job.curve or _pays_minimum(*known) or len({each.setup.vcpu for each in known.job.cohorts}) > 1
    ]
    advised = dict(zip((k.job for k in able), recommend(month.reader.book, [k.job for k in able]), strict=True))
    moves = [(k, Change(workers=advised[k.job].best.setup.workers)) for k in able if advised[k.job].verdict == RESIZE]
    for tried in try_changes(month, moves):
        fewer = advised[tried.job].best.setup.workers < tried.job.setup.workers
        if tried.share >= (_WORTH_SHRINKING if fewer else _WORTH_GROWING):
            yield _resize(tried, advised[tried.job], fewer)


def _resize(tried: Tried, advice: Recommendation, fewer: bool) -> Claim:
    subject, job, best = tried.subject, tried.job, advice.best
    short, now, workers = _pays_minimum(subject, job), job.setup, best.setup.workers
    tried_before = best.observed_runs >= LEAST_SUCCESSES
    cautions = [] if tried_before else best.warnings
    evidence = (
        f"A run takes {duration(advice.current.seconds or 0)} on {now.label}{' and is billed for a minute' * short}."
        f" On {workers} it should take {duration(best.seconds or 0)}, and the saving holds if it takes"
        f" {duration(best.high_seconds or 0)}. {_source(job)} {' '.join(cautions)}"
    ).strip()
    if now.on_glue_spark:
        command = actions.update_job(subject, WorkerType=now.worker_type, NumberOfWorkers=workers)
    else:
        command = f"# In `aws emr create-cluster`, counting the primary node:\n--instance-count {workers + 1}"
    kind = "undersized" if not fewer else "billing-minimum" if short else "oversized"
    change = f"Go from {now.workers} to {workers} {'workers' if now.on_glue_spark else 'nodes'}."
    risk = LOW if tried_before else None
    return Claim(kind, subject, tried.rows, tried.share, evidence, change, command, risk, workers=workers)


def _merged_runs(month: Month, subject: Subject) -> Iterator[Claim]:
    """Even if two runs together take twice as long, they pay for one minimum."""
    rows = month.current_runs(subject)
    seconds = np.nan_to_num(month.seconds[rows]).clip(1)
    share = month.mean_share(rows, 1 - seconds.clip(_MINIMUM_SECONDS / 2) / seconds.clip(_MINIMUM_SECONDS))
    if (gap_seconds := month.latest_gap_seconds(subject)) <= _OFTEN_SECONDS and share >= _WORTH_SHRINKING:
        evidence = (
            f"It ran {subject.runs:,} times, about every {duration(gap_seconds)}. A run takes"
            f" {duration(subject.usual_seconds or 0)} and is billed for a minute."
            " The saving holds if runs double in length."
        )
        change = f"Run it half as often: every {duration(2 * gap_seconds)}. This finds its triggers."
        command = actions.aws(subject, "glue get-triggers", dependent_job_name=subject.name)
        yield Claim("billing-minimum", subject, rows, share, evidence, change, command, MEDIUM)
