"""`sparkcost simulate`: a job's runtime and cost at other sizes."""

from typing import Any

import click

from cost_core.cli.options import COUNTS, WORDS
from cost_core.cli.output import prints_rows, say
from cost_core.cli.workloads import chosen_jobs, monthly_runs_option, takes_jobs
from cost_core.errors import InputError
from cost_core.home import Home
from cost_core.report_table import Table
lazy from cost_core.ledger.reader import open_reader
lazy from cost_core.whatif import steady, sweeps
lazy from cost_core.whatif.recommendation import Recommendation
lazy from cost_core.whatif.setups import Change

_MOST_EXPLAINED = 20


@click.command("simulate")
@click.option("--workers", type=COUNTS, help="Default: from half to twice each job's size, and the sizes it ran at.")
@click.option(
    "--worker-type", "worker_types", type=WORDS, help="Glue worker types or instance types. Default: its own."
)
@click.option("--flex/--no-flex", default=None, help="Turn Glue's Flex on, where it is allowed, or off.")
@click.option("--auto-scaling/--no-auto-scaling", default=None, help="With it, --workers is the ceiling.")
@click.option("--glue-version", help="Sets the rate and the billing minimum.")
@click.option("--python-shell", is_flag=True, help="Run a Glue job with no Spark, on 1 DPU.")
@click.option("--growth", type=float, default=1.0, help="Multiply the data: 1.5 is half as much again.")
@click.option("--deadline", type=float, metavar="MINUTES", help="Recommend the cheapest size that is sure to meet it.")
@monthly_runs_option
@takes_jobs
@prints_rows
@click.pass_obj
def command(
    home: Home,
    workers: tuple[int, ...] | None,
    worker_types: tuple[str, ...] | None,
    flex: bool | None,
    auto_scaling: bool | None,
    glue_version: str | None,
    python_shell: bool,
    growth: float,
    deadline: float | None,
    monthly_runs: int | None,
    **source: Any,
) -> Table:
    """Predict the runtime and cost of the named jobs, or all, at other sizes.

    It takes Glue Spark jobs, EMR jobs on a cluster of their own, any application with an event log, or a workload that
    you type in. Low and high are a 90% range. cost is for one run, at today's prices less your discount.
    For a streaming job it is for a day. A Python shell job is shown at both of its sizes.

    \b
    Examples:
      sparkcost simulate nightly-etl --workers 5,10,20 --worker-type G.1X,G.2X --deadline 30
      sparkcost simulate --files 500000 --file-ms 100 --readers 2 --workers 2,5,21
    """
    if deadline is not None and not 0 < deadline < float("inf"):
        raise InputError("--deadline is a number of minutes above 0.")
    if python_shell and (workers or worker_types or flex or auto_scaling or glue_version):
        raise InputError("Python shell is one machine: it takes no workers, type, version, Flex or auto scaling.")
    change = Change(None, None, flex, auto_scaling, glue_version, python_shell, growth)
    reader = open_reader(home)
    jobs = chosen_jobs(reader, worker_types, with_steady=True, **source)
    types = None if any(job.is_typed for job in jobs) else worker_types
    batch = [job for job in jobs if not isinstance(job, steady.SteadyJob)]
    advice = sweeps.sweep(reader.book, batch, change, workers, types, deadline and deadline * 60)
    others = {
        job: rows
        for job in jobs
        if isinstance(job, steady.SteadyJob)
        and (rows := sweeps.steady_table(reader.book, job, change, workers, types, monthly_runs).rows)
    }
    if left_out := len(set(jobs) - {each.current.job for each in advice} - others.keys()):
        why = (
            "Glue needs a Glue worker type and 2 workers or more, as one is the driver. G.025X is for streaming,"
            " Z.2X is for Ray, and Python shell takes no size. EMR needs an instance type."
        )
        if not advice and not others:
            raise InputError(f"No job can run at those sizes. {why}")
        say(f"Left out {left_out:,} of the jobs. {why}")
    elif workers and 1 in workers and any(job.setup.on_glue_spark for job in jobs):
        say("A Glue job cannot run on 1 worker, which would be its driver, so that size is left out.")
    _explain(advice)
    for job in others if len(others) <= _MOST_EXPLAINED else ():
        say(f"{job.name} (now {job.setup.label}): {job.about}{' Each row is a day.' * job.streams}")
    rows = [*sweeps.sweep_table(advice, monthly_runs).rows, *(row for own in others.values() for row in own)]
    return Table(sweeps.COLUMNS, rows)


def _explain(advice: list[Recommendation]) -> None:
    for each in advice if len(advice) <= _MOST_EXPLAINED else ():
        job, worker_type = each.current.job, each.current.setup.worker_type
        now = f" (now {job.setup.label})" * bool(job.cohorts)
        other = f" on {worker_type}" * (
            each.current.setup.kind == job.setup.kind and worker_type != job.setup.worker_type
        )
        evidence = f" Evidence: {job.evidence_detail}." * (each.current.seconds is not None)
        say(f"{job.name}{now}{other}: {each.headline}. {each.reason}{evidence}")
    for assumed in dict.fromkeys(each.current.assumed for each in advice if each.current.assumed):
        say(f"Assumed: {assumed}.")
