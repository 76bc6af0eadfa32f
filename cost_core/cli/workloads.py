"""How the what-if commands are told their jobs: by name, or as a typed-in workload."""

from collections.abc import Callable, Sequence
from typing import Any
lazy from dataclasses import replace

import click

from cost_core.cli.output import say
from cost_core.errors import InputError
lazy from cost_core.ledger.reader import Reader
lazy from cost_core.whatif import calculator, jobs, steady
lazy from cost_core.whatif.jobs import Job
lazy from cost_core.whatif.runtime.workload import Workload

_MINUTES = click.FloatRange(0, 10**9)
_SOURCE = (
    click.argument("names", metavar="[JOB]...", nargs=-1),
    click.option("--serial-minutes", type=_MINUTES, default=0, help="Typed workload: time that no worker shortens."),
    click.option("--parallel-minutes", type=_MINUTES, default=0, help="Typed workload: the rest, on one task slot."),
    click.option("--files", type=click.IntRange(0, 10**12), default=0, help="Typed workload: files to open."),
    click.option("--file-ms", type=_MINUTES, default=100, show_default=True, help="Typed workload: to open each."),
    click.option("--merged-files", type=click.IntRange(1), help="Typed workload: also try it with this many files."),
    click.option("--readers", type=click.IntRange(1, 1000), help="Typed workload: task slots on each executor."),
    click.option("--region", help="Typed workload: the prices to use. Default: us-east-1."),
)
monthly_runs_option = click.option(
    "--runs", "monthly_runs", type=click.IntRange(0, 10**9), help="Runs a month. Default: those of the last 30 days."
)


def takes_jobs(function: Callable[..., Any]) -> Callable[..., Any]:
    """Give a command the arguments of `chosen_jobs`."""
    for decorate in reversed(_SOURCE):
        function = decorate(function)
    return function


def chosen_jobs(
    reader: Reader,
    worker_types: Sequence[str] | None,
    names: Sequence[str],
    serial_minutes: float,
    parallel_minutes: float,
    files: int,
    file_ms: float,
    merged_files: int | None,
    readers: int | None,
    region: str | None,
    with_steady: bool = False,
) -> list[Job]:
    """The named jobs, a typed workload on each worker type, or else every job; `with_steady`, not only batch ones."""
    if not (serial_minutes or parallel_minutes or files):
        if merged_files or readers or region:
            raise InputError("--merged-files, --readers and --region need a typed workload, such as --files 1000.")
        if not (found := steady.all_jobs(reader, names) if with_steady else jobs.find_jobs(reader, names)):
            say("There is no job to simulate. Import Glue runs or an event log, or type in a workload (see --help).")
        return found
    if names:
        raise InputError("Name jobs or type in a workload, not both.")
    if region:
        calculator.check_region(reader.book, region)
    workload = Workload(serial_minutes * 60, parallel_minutes * 60, files, file_ms / 1000)
    forms = {"workload": workload} | ({"merged workload": workload.merged(merged_files)} if merged_files else {})
    return [
        replace(jobs.typed_job(form, worker_type, readers, region), name=name)
        for name, form in forms.items()
        for worker_type in dict.fromkeys(worker_types or ["G.1X"])
    ]
