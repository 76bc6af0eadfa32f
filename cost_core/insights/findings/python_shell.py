"""Jobs whose data is too small to need Spark."""

from collections.abc import Iterator, Sequence

import numpy as np

from cost_core.insights.findings import actions
from cost_core.insights.findings.claims import Claim
from cost_core.insights.findings.month import Month, Subject
from cost_core.insights.findings.simulated import LEAST_SUCCESSES, Known, even_at_peaks
from cost_core.insights.findings.wording import duration, size
from cost_core.pricing import quotes
from cost_core.whatif.costing import full_size_costs
from cost_core.whatif.jobs import Job
from cost_core.whatif.setups import PYTHON_SHELL

_TINY_BYTES = 100_000_000
_TINY_SECONDS = 600
_ONE_EXECUTOR_SECONDS = 120
_SMALLEST_BYTES = 10_000_000  # that fit the 1 GB of a sixteenth of a DPU with room to spare
# The DPUs, and how many times longer a run is assumed to take. The job's cores say nothing: it had no use for them.
_WHOLE, _SIXTEENTH = (1.0, 1.5), (0.0625, 4.0)
_WORTH_REWRITING = 0.2


def find(month: Month, jobs: Sequence[Known]) -> Iterator[Claim]:
    """Each job is priced by its mean run, for which a Python shell pays at least the minimum."""
    if not (tiny := even_at_peaks(month, jobs, _is_tiny)):
        return
    book, regions = month.reader.book, [job.region for _, job in tiny]
    runs = [month.current_runs(subject) for subject, _ in tiny]
    seconds = np.array([np.nan_to_num(month.seconds[rows]).mean() for rows in runs])
    dpus, slower = np.array([_shell_for(subject) for subject, _ in tiny]).T
    before = full_size_costs(book, [job.setup for _, job in tiny], regions, seconds).usd
    after = quotes.price_glue(
        book, kind="python-shell", region=regions, max_capacity=dpus, execution_seconds=seconds * slower
    )["cost_usd"].to_numpy()
    for (subject, job), rows, old_usd, new_usd in zip(tiny, runs, before.tolist(), after.tolist(), strict=True):
        if old_usd > 0 and (share := 1 - new_usd / (old_usd * job.held_share)) >= _WORTH_REWRITING:
            yield _claim(subject, job, rows, share)


def _is_tiny(subject: Subject, job: Job) -> bool:
    if subject.kind != "spark" or subject.successes < LEAST_SUCCESSES:
        return False
    if subject.most_input_bytes:
        return subject.most_input_bytes <= _TINY_BYTES and subject.longest_seconds <= _TINY_SECONDS
    return job.setup.vcpu <= PYTHON_SHELL.vcpu and subject.longest_seconds <= _ONE_EXECUTOR_SECONDS


def _shell_for(subject: Subject) -> tuple[float, float]:
    return _SIXTEENTH if 0 < (subject.most_input_bytes or 0) <= _SMALLEST_BYTES else _WHOLE


def _claim(subject: Subject, job: Job, rows: np.ndarray, share: float) -> Claim:
    read, (dpu, slower) = subject.most_input_bytes, _shell_for(subject)
    evidence = (
        (f"No run read more than {size(read)}" if read else "One executor does all of its work")
        + f", and the longest took {duration(subject.longest_seconds)} on {job.setup.label}."
        f" The saving holds if it takes {slower:g} times as long on {dpu:g} DPU."
    )
    change = "Rewrite the script without Spark, and run it as a Python shell job in place of this one."
    return Claim("python-shell", subject, rows, share, evidence, change, actions.copy_as_python_shell(subject, dpu))
