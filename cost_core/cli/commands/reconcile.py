"""`sparkcost reconcile`."""

import click

from cost_core.cli.output import prints_rows
from cost_core.home import Home
from cost_core.ledger.reader import open_reader
from cost_core.ledger.reconciliation import reconcile
from cost_core.report_table import Table


@click.command("reconcile")
@prints_rows
@click.pass_obj
def command(home: Home) -> Table:
    """Compare the bill with the ledger, by month and service.

    Difference is billed less excluded (credits, refunds and tax) less the ledger. It is zero when a bill covers
    everything, and otherwise minus the estimates.

    Example: sparkcost reconcile --output reconciliation.xlsx
    """
    return reconcile(open_reader(home))
