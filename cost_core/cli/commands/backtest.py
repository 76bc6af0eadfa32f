"""`sparkcost backtest`: how far off the simulator is on your own jobs."""

import click

from cost_core.cli.output import prints_rows, say
from cost_core.home import Home
from cost_core.report_table import Table
lazy from cost_core.ledger.reader import open_reader
lazy from cost_core.whatif import backtest, jobs


@click.command("backtest")
@click.argument("names", metavar="[JOB]...", nargs=-1)
@prints_rows
@click.pass_obj
def command(home: Home, names: tuple[str, ...]) -> Table:
    """Check runtime predictions against your own runs.

    Wherever a job has run at several sizes, each is hidden in turn and predicted from the others. error is 0.1 when
    the prediction is 10% too long. linear_error is that of taking twice the executors to need half the time.

    Example: sparkcost backtest nightly-etl
    """
    reader = open_reader(home)
    table = backtest.backtest(jobs.find_jobs(reader, names) if names else jobs.load_jobs(reader))
    if not table.rows:
        say("There is nothing to test: that needs a job with successful runs at two sizes or more.")
        return table
    score = backtest.score(table)
    say(
        f"{score.predictions:,} predictions: mean error {score.mean_error:.1%}, against {score.linear_mean_error:.1%}"
        f" for linear scaling. The 90% range held {score.held_share:.0%} of the time."
    )
    return table
