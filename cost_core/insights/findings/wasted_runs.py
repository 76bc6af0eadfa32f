"""Runs that bought nothing: those that hung, failed, or read again what earlier runs had read."""

import math
import shlex
from collections.abc import Iterator

import numpy as np

from cost_core import money, times
from cost_core.insights.findings import actions
from cost_core.insights.findings.claims import Claim
from cost_core.insights.findings.earlier_runs import with_earlier_peaks
from cost_core.insights.findings.month import Month, Subject
from cost_core.insights.findings.wording import count, duration, size

BATCH = ("spark", "python-shell", "ray", "cluster", "yarn", "serverless", "eks")
_LEAST_SUCCESSES = 3
_HEADROOM = 2  # a new time-out over the longest successful run
_HEADROOM_AFTER_FEW = 6
_FAR_ABOVE = 2  # a hung run, and the present limit, over the new time-out
_LEAST_TIMEOUT_MINUTES = 15
_LEAST_FAILURES = 3
_DEAR_MICROS = 20 * money.MICROS
_FAILED_SHARE = 0.1
_MENDED_AFTER_RUNS = 10
_MENDED_AFTER_DAYS = 7
_MENDED_AFTER_GAPS = 3
_LEAST_INPUTS = 8
_LEAST_GROWTH = 1.1
_RISING_STEPS = 0.9
_MOST_BOOKMARK_SHARE = 0.5
_LEAST_SLOWDOWN = 1.5  # with no input sizes to go by
_STEADY_CORRELATION = 0.9

_BYTES_READ = """
SELECT run_no, sum(value) AS input_bytes
FROM (SELECT DISTINCT run_id, at_ms, value FROM metrics WHERE name = 'bytes_read') JOIN runs USING (run_id)
WHERE last_day >= $first_day GROUP BY ALL ORDER BY run_no
"""


def timeouts(month: Month) -> Iterator[Claim]:
    hung = [
        subject
        for subject in month.of_kind(*BATCH)
        if subject.successes and subject.longest_unfinished_seconds >= _FAR_ABOVE * _timeout_minutes(subject) * 60
    ]
    for subject in with_earlier_peaks(month, hung):
        minutes = _timeout_minutes(subject)
        limit = month.definition(subject).get("timeout_minutes") or subject.timeout_minutes
        if limit and limit < _FAR_ABOVE * minutes:
            continue
        rows = month.current_runs(subject)
        if not len(rows := rows[month.seconds[rows] >= _FAR_ABOVE * minutes * 60]):
            continue
        evidence = (
            f"{count(len(rows), 'run')} hung for up to {duration(month.seconds[rows].max())}. Its longest"
            f" successful run took {duration(subject.longest_seconds)}"
            + (f", and the limit is {duration(limit * 60)}." if limit else ".")
            + " The saving comes only in a month with such a run."
        )
        share = month.mean_share(rows, 1 - minutes * 60 / month.seconds[rows])
        change = f"Set the time-out to {minutes:,} minutes."
        yield Claim("timeout", subject, rows, share, evidence, change, _set_timeout(subject, minutes))


def _timeout_minutes(subject: Subject) -> int:
    headroom = _HEADROOM if subject.successes >= _LEAST_SUCCESSES else _HEADROOM_AFTER_FEW
    return max(5 * math.ceil(headroom * subject.longest_seconds / 300), _LEAST_TIMEOUT_MINUTES)


def _set_timeout(subject: Subject, minutes: int) -> str:
    if subject.service == "glue":
        return actions.update_job(subject, Timeout=minutes)
    if subject.kind == "serverless":
        return f"# Add to `aws emr-serverless start-job-run`:\n--execution-timeout-minutes {minutes}"
    return f"# Set this limit where the job is scheduled, or in a step's command:\ntimeout {minutes}m spark-submit ..."


def failures(month: Month) -> Iterator[Claim]:
    """A failed run's work has to be done again, by a retry or by the next run."""
    found = [
        (subject, rows)
        for subject in month.of_kind(*BATCH)
        if subject.failures and len(rows := _lasting_failures(month, subject))
    ]
    latest = month.run_table(np.array([rows[-1] for _, rows in found], int))
    sql = "SELECT run_no, run_id, left(error, 200) AS error FROM runs SEMI JOIN latest USING (run_no)"
    described = {row["run_no"]: row for row in month.reader.arrow(sql, latest=latest).to_pylist()} if found else {}
    for subject, rows in found:
        last, retries = described[month.run_no[rows[-1]]], int(month.retry[rows].sum())
        runs = len(month.current_runs(subject))
        evidence = (
            f"{len(rows):,} of {count(runs, 'run')}{' on its present setup' * (runs < subject.runs)} failed and"
            f" cost {money.dollars(month.cost(rows))}."
            + (f" {retries:,} of them were retries that failed again." if retries else "")
            + f" The latest was on {times.from_ms(int(month.started_ms[rows[-1]])):%Y-%m-%d}"
            + (f": {last['error']}" if last["error"] else ".")
        )
        if subject.service == "glue" and retries > len(rows) / 2:
            change = "Turn off retries, which mostly fail again, and fix the cause."
            command = actions.update_job(subject, MaxRetries=0)
        else:
            change = "Fix the cause, starting from the latest failure." if subject.successes else "Fix it or retire it."
            command = _look_at(subject, last["run_id"])
        yield Claim("failed-runs", subject, rows, 1, evidence, change, command)


def _lasting_failures(month: Month, subject: Subject) -> np.ndarray:
    """The failed runs on today's setup, if they are many, dear and still happening.

    A job that seldom runs has few failures to count, so for a dear one it is enough that most of its runs failed.
    """
    runs = month.current_runs(subject)
    failed, cost_micros = runs[month.failed[runs]], month.cost(runs)
    often = len(failed) >= _LEAST_FAILURES or (len(failed) > len(runs) / 2 and cost_micros >= _DEAR_MICROS)
    lasting = often and month.cost(failed) >= _FAILED_SHARE * cost_micros and not _was_mended(month, subject, failed)
    return failed if lasting else failed[:0]


def _was_mended(month: Month, subject: Subject, failed: np.ndarray) -> bool:
    """It has succeeded for much longer than it ever did between two failures."""
    quiet_ms = month.started_ms[subject.stop - 1] - month.started_ms[failed[-1]]
    return (
        quiet_ms > _MENDED_AFTER_DAYS * times.DAY_MS
        and quiet_ms > _MENDED_AFTER_GAPS * np.diff(month.started_ms[failed]).max(initial=0)
        and month.succeeded[failed[-1] : subject.stop].sum() >= _MENDED_AFTER_RUNS
    )


def _look_at(subject: Subject, run_id: str) -> str:
    if subject.service == "glue":
        return actions.aws(subject, "glue get-job-run", job_name=subject.name, run_id=run_id)
    if subject.kind == "serverless":
        return actions.aws(subject, "emr-serverless get-job-run", application_id=subject.cluster, job_run_id=run_id)
    if subject.kind == "eks":
        return actions.aws(subject, "emr-containers describe-job-run", virtual_cluster_id=subject.cluster, id=run_id)
    if subject.kind == "yarn":
        return f"yarn logs -applicationId {shlex.quote(run_id)}"
    if subject.cluster:
        return actions.aws(subject, "emr list-steps", cluster_id=subject.cluster, step_states="FAILED")
    return actions.aws(subject, "emr list-clusters", cluster_states="TERMINATED_WITH_ERRORS")


def bookmarks(month: Month) -> Iterator[Claim]:
    measured = month.reader.arrow(_BYTES_READ, {"first_day": month.first_day})
    inputs = np.where(month.input_bytes > 0, month.input_bytes, month.by_run(measured, "input_bytes"))
    known = month.succeeded & (inputs > 0)
    rises = np.append(0, (np.diff(inputs) > 0).cumsum())
    for subject in month.of_kind("spark"):
        if not known[subject.start : subject.stop].any():
            yield from _slowing(month, subject)
        if rises[subject.stop - 1] - rises[subject.start] < _LEAST_INPUTS / 2:
            continue
        rows = month.current_runs(subject)
        rows = rows[known[rows]]
        if len(rows) >= _LEAST_INPUTS and inputs[rows[-1]] >= _LEAST_GROWTH * inputs[rows[0]]:
            yield from _rereading(month, subject, rows, inputs[rows])


def _rereading(month: Month, subject: Subject, rows: np.ndarray, inputs: np.ndarray) -> Iterator[Claim]:
    steps, enabled = np.diff(inputs), month.definition(subject).get("bookmarks")
    if (steps > 0).mean() < _RISING_STEPS or enabled:
        return
    new_share = float(np.median(steps) / inputs.mean())
    # Seconds for the mean input, two standard errors down: the part of a run that surely goes with its input.
    (slope, _), spread = np.polyfit(inputs / inputs.mean(), month.seconds[rows], 1, cov=True)
    reading_share = (slope - 2 * math.sqrt(spread[0, 0])) / month.seconds[rows].mean()
    evidence = (
        f"Its input grew with {(steps > 0).sum():,} of {len(steps):,} runs, from {size(inputs[0])} to"
        f" {size(inputs[-1])}, and its runtime with it. Only about {new_share:.1%} of each run's input is new."
        + (" Bookmarks are off." if enabled is False else " Its definition is unknown: check that bookmarks are off.")
    )
    yield _bookmark(subject, rows, min(reading_share * (1 - new_share), _MOST_BOOKMARK_SHARE), evidence)


def _slowing(month: Month, subject: Subject) -> Iterator[Claim]:
    """Glue's runs state no input size. A climbing runtime counts only where bookmarks are known to be off."""
    rows, enabled = month.current_runs(subject), month.definition(subject).get("bookmarks")
    rows = rows[month.succeeded[rows] & (month.seconds[rows] > 0)]
    seconds = month.seconds[rows]
    if enabled or len(rows) < _LEAST_INPUTS or seconds[-1] < _LEAST_SLOWDOWN * seconds[0]:
        return
    quarters = np.array([np.median(part) for part in np.array_split(seconds, 4)])
    every_quarter_rose = np.diff(quarters).min() > np.ptp(quarters) / 10
    if not every_quarter_rose or np.corrcoef(np.arange(len(rows)), seconds)[0, 1] < _STEADY_CORRELATION:
        return
    evidence = (
        f"Its runtime climbed steadily over {len(rows):,} runs, from {duration(seconds[0])} to {duration(seconds[-1])},"
        " as it does when each run reads all earlier input again."
        + (
            " Bookmarks are off. Half of the climb is counted."
            if enabled is False
            else " Check that bookmarks are off."
        )
    )
    share = month.mean_share(rows, (1 - quarters[0] / seconds).clip(0)) * _MOST_BOOKMARK_SHARE
    yield _bookmark(subject, rows, share if enabled is False else None, evidence)


def _bookmark(subject: Subject, rows: np.ndarray, share: float | None, evidence: str) -> Claim:
    change = "Turn on bookmarks, give each source a transformation_ctx, call job.commit(), and append to the output."
    command = actions.update_job(subject, {"--job-bookmark-option": "job-bookmark-enable"})
    return Claim("bookmarks", subject, rows, share, evidence, change, command)
