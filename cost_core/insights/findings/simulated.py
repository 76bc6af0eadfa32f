"""The month's jobs as the simulator knows them, and what it says that a change would have saved on their real runs."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from cost_core.insights.findings.earlier_runs import with_earlier_peaks
from cost_core.insights.findings.month import Month, Subject
from cost_core.whatif.jobs import Job
from cost_core.whatif.reruns import rerun
from cost_core.whatif.setups import Change

LEAST_SUCCESSES = 3


class Known(NamedTuple):
    subject: Subject
    job: Job


class Tried(NamedTuple):
    subject: Subject
    job: Job
    change: Change
    rows: np.ndarray
    share: float  # at the dear end of the range


def known_jobs(month: Month, jobs: Iterable[Job]) -> list[Known]:
    """Jobs with a size, and other Spark applications that have an event log."""
    named = defaultdict(list)
    for each in jobs:
        named[each.name.lower()].append(each)
    return [
        Known(subject, job)
        for subject in month.of_kind("spark", "cluster", "yarn", "serverless", "eks")
        if subject.runs and (job := next((j for j in named.get(subject.job.lower(), ()) if _is(subject, j)), None))
    ]


def _is(subject: Subject, job: Job) -> bool:
    if not job.cohorts:
        return subject.service != "glue"
    return (job.name, job.setup.kind) == (subject.job, subject.kind) and subject.is_at(job.account, job.region)


def even_at_peaks(month: Month, jobs: Iterable[Known], suits: Callable[[Subject, Job], bool]) -> list[Known]:
    """The jobs that suit a change in the month, and still do with their longest and largest earlier runs."""
    likely = [known for known in jobs if suits(*known)]
    raised = with_earlier_peaks(month, [known.subject for known in likely])
    return [Known(subject, job) for subject, (_, job) in zip(raised, likely, strict=True) if suits(subject, job)]


def try_changes(month: Month, asked: Iterable[tuple[Known, Change]]) -> list[Tried]:
    """One change for each job, on its runs with today's setup. A run whose new cost is unknown saves nothing."""
    asked = list(asked)
    if not asked:
        return []
    table = rerun(month.reader, {known.job: change for known, change in asked}, month.first_day, month.last_day)
    shares = np.nan_to_num(1 - month.by_run(table, "high_cost_factor"))
    return [
        Tried(*known, change, rows := month.current_runs(known.subject), month.mean_share(rows, shares[rows]))
        for known, change in asked
    ]
