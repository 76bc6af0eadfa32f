"""`sparkcost compare`: the same job on each service."""

from collections.abc import Callable
from typing import Any

import click

from cost_core.cli.output import prints_rows, say
from cost_core.cli.workloads import chosen_jobs, monthly_runs_option, takes_jobs
from cost_core.errors import InputError
from cost_core.home import Home
from cost_core.report_table import Table
from cost_core.whatif.assumptions import FIGURES, Assumptions
lazy from cost_core.ledger.reader import open_reader
lazy from cost_core.whatif import services


def _assumption_options(function: Callable[..., Any]) -> Callable[..., Any]:
    for name, about in reversed(FIGURES.items()):
        flag = f"--{name.replace('_', '-')}"
        add = click.option(flag, type=float, default=about["default"], show_default=True, help=f"{about['label']}.")
        function = add(function)
    return function


@click.command("compare")
@click.option("--workers", type=click.IntRange(1, 100_000), help="Of the job's own type. Default: its latest size.")
@click.option("--instance-type", help="For EMR on EC2 and EKS. Default: the job's own, else m5.xlarge or r5.xlarge.")
@_assumption_options
@monthly_runs_option
@takes_jobs
@prints_rows
@click.pass_obj
def command(
    home: Home, workers: int | None, instance_type: str | None, monthly_runs: int | None, **options: Any
) -> Table:
    """Price a job on Glue, Glue Flex, EMR on EC2, EMR Serverless and EMR on EKS.

    Each gets the same working cores. overhead is the part of one run's cost that goes on start-up, idle time and
    billing minimums. The defaults below are assumptions, not measurements.

    \b
    Examples:
      sparkcost compare nightly-etl --spot-percent 50
      sparkcost compare --serial-minutes 2 --parallel-minutes 600 --workers 10 --runs 30
    """
    assumptions = Assumptions(instance_type=instance_type, **{name: options.pop(name) for name in FIGURES})
    if not any(options[name] for name in ("names", "serial_minutes", "parallel_minutes", "files")):
        raise InputError("Name a job, or type in a workload such as --parallel-minutes 600.")
    reader = open_reader(home)
    jobs = chosen_jobs(reader, None, **options)
    tables = [services.compare_services(reader.book, job, assumptions, workers, monthly_runs) for job in jobs]
    say("Assumed: " + "; ".join(f"{about['label']}: {getattr(assumptions, name):g}" for name, about in FIGURES.items()))
    say(services.LEFT_OUT)
    return Table(services.COLUMNS, [row for table in tables for row in table.rows])
