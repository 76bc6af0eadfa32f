"""Glue jobs that pay a higher rate, or a longer minimum, than they need to."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from cost_core import money
from cost_core.insights.findings import actions
from cost_core.insights.findings.claims import HIGH, LOW, Claim
from cost_core.insights.findings.month import Month, Subject
from cost_core.insights.findings.simulated import LEAST_SUCCESSES, Known, Tried, even_at_peaks, try_changes
from cost_core.insights.findings.wording import count, duration
from cost_core.whatif import setups
from cost_core.whatif.jobs import Job
from cost_core.whatif.setups import DEFAULT_GLUE_VERSION, Change

_CHEAPER_VERSION = "6.0"
_OLD_MINIMUM_SECONDS = 600
_WORTH_MOVING = 0.1
_WORTH_ASKING_MICROS = 500 * money.MICROS  # a month, before an owner is asked whether a cheaper rate suits
_SLACK = 4  # the time between starts, over the longest run
_RARELY_SECONDS = 6 * 3600
_NOT_PRODUCTION = ("dev", "development", "test", "qa", "uat", "staging", "sandbox", "nonprod", "non-prod")
_CAN_WAIT = re.compile(
    r"(?<![a-z])(backfill|reprocess|restate|archive|compact|compaction|housekeeping|sandbox|nonprod)(?![a-z])"
    r"|^(dev|qa|uat)(?![a-z])|(?<![a-z])(dev|qa|uat)$"
)


def versions(month: Month, jobs: Sequence[Known]) -> Iterator[Claim]:
    """A job on a retired version has to move anyway. For any other, Spark 4 is a rewrite that its owner must want."""
    glue = [known for known in jobs if known.subject.kind == "spark" and known.subject.successes]
    proven = sum(_major(job) >= 6 for _, job in glue)
    asked = [
        (known, Change(glue_version=DEFAULT_GLUE_VERSION if _pays_old_minimum(*known) else _CHEAPER_VERSION))
        for known in glue
        if 0 <= (major := _major(known.job)) < 3
        or (proven and 3 <= major < 6 and known.subject.cost_micros >= _WORTH_ASKING_MICROS)
    ]
    return (_version(tried, proven) for tried in try_changes(month, asked) if tried.share >= _WORTH_MOVING)


def _major(job: Job) -> int:
    first = (job.setup.glue_version or "").partition(".")[0]
    return int(first) if first.isdecimal() else -1


def _pays_old_minimum(subject: Subject, job: Job) -> bool:
    return _major(job) < 2 and (subject.usual_seconds or 0) < _OLD_MINIMUM_SECONDS * (1 - 2 * _WORTH_MOVING)


def _version(tried: Tried, proven: int) -> Claim:
    subject, job, target = tried.subject, tried.job, tried.change.glue_version
    old, retired, minimum = job.setup.glue_version, _major(job) < 3, _pays_old_minimum(subject, job)
    if minimum:
        evidence = (
            f"A run takes {duration(subject.usual_seconds or 0)}, and Glue {old} bills 10 min for it. Later versions"
            " bill by the second, from one minute."
        )
    else:
        why = f"Glue {old} is past its end of life" if retired else f"Glue 6 already runs {count(proven, 'job')} here"
        evidence = f"{why}, and Glue {target} costs {tried.share:.0%} less for each DPU-hour."
    size = {"WorkerType": job.setup.worker_type, "NumberOfWorkers": job.setup.workers}
    if job.setup.worker_type == "Standard":  # later versions have no such worker; G.1X is also one DPU
        size["WorkerType"] = "G.1X"
    command = actions.update_job(subject, None, GlueVersion=target, **size, **{"Command.PythonVersion": "3"})
    change = f"Test the script on Glue {target}, which has a newer Spark and Python, and move the job to it."
    claim = Claim("glue-version", subject, tried.rows, tried.share, evidence, change, command)
    return claim if minimum else replace(claim, risk=HIGH, needs_consent=not retired, is_glue_rate=True)


def flex(month: Month, jobs: Sequence[Known]) -> Iterator[Claim]:
    """Runs show that a job has time to spare, but not that nobody is waiting for it."""
    wanted = (known for known in jobs if _why_it_can_wait(known.subject) or _is_dear_and_rare(known.subject))
    asked = [(known, Change(flex=True)) for known in even_at_peaks(month, wanted, _has_slack)]
    for subject, _, _, rows, share in try_changes(month, asked):
        reason = _why_it_can_wait(subject)
        evidence = (
            f"It runs about every {duration(subject.gap_seconds or 0)} for at most {duration(subject.longest_seconds)},"
            f" and Flex costs {share:.0%} less. {reason or 'Nothing here shows whether anyone waits for it.'}"
        )
        change = "Run it on Flex. A run may start late and lose workers."
        command = actions.update_job(subject, ExecutionClass="FLEX")
        risk = LOW if subject.environment in _NOT_PRODUCTION else None
        claim = Claim("flex", subject, rows, share, evidence, change, command, risk)
        yield replace(claim, needs_consent=not reason, is_glue_rate=True)


def _has_slack(subject: Subject, job: Job) -> bool:
    """A job that was taken off Flex has had its answer."""
    return (
        subject.kind == "spark"
        and subject.successes >= LEAST_SUCCESSES
        and (subject.gap_seconds or 0) >= _SLACK * subject.longest_seconds
        and not any(cohort.setup.flex for cohort in job.cohorts)
        and not setups.why_no_flex(job.setup)
    )


def _is_dear_and_rare(subject: Subject) -> bool:
    return subject.cost_micros >= _WORTH_ASKING_MICROS and (subject.gap_seconds or 0) >= _RARELY_SECONDS


def _why_it_can_wait(subject: Subject) -> str | None:
    if subject.environment in _NOT_PRODUCTION:
        return f"Its tags say that it is in {subject.environment}."
    found = _CAN_WAIT.search(subject.job.lower())
    return f"Its name ({found[0]}) suggests that it can wait." if found else None
