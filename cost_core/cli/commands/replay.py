"""`sparkcost replay`."""

from datetime import date
from typing import Any

import click

from cost_core.cli.options import DAY
from cost_core.cli.output import prints_rows, say
from cost_core.errors import InputError
from cost_core.home import Home
from cost_core.ledger.reader import open_reader
from cost_core.report_table import Table
lazy from cost_core.whatif.cluster.check import check_cluster
lazy from cost_core.whatif.cluster.history import list_clusters
lazy from cost_core.whatif.cluster.replay import rank_types, replay_cluster
lazy from cost_core.whatif.cluster.setup import AS_IT_IS, Assumptions, Setup
lazy from cost_core.whatif.scenarios.outcome import period_of


@click.command("replay")
@click.argument("cluster", required=False)
@click.option("--from", "first_day", type=DAY, help="The first day, in UTC. By default the period is 30 days.")
@click.option("--to", "last_day", type=DAY, help="The last day, which is included. By default the last with data.")
@click.option("--instance-type", help="For core and task nodes. Without --nodes, as many as give the same capacity.")
@click.option("--nodes", type=int, help="A fixed number of core and task nodes.")
@click.option("--min-nodes", type=int, help="Managed scaling's minimum.")
@click.option("--max-nodes", type=int, help="Managed scaling's maximum.")
@click.option("--spot-percent", type=float, help="The share of core and task nodes on Spot.")
@click.option("--graviton", is_flag=True, default=None, help="Swap each node for its Graviton twin.")
@click.option("--idle-minutes", type=int, help="End the cluster when it has been idle this long.")
@click.option("--spot-discount-percent", type=float, help="Assumed. By default the cluster's own, else the settings'.")
@click.option("--interruption-percent", type=float, help="Assumed: work on Spot that is done twice.  [default: 5]")
@click.option("--relative-speed", type=float, help="Assumed: the new type's speed against today's.  [default: 1]")
@click.option("--cpu-need-percent", type=float, help="Assumed: how many of today's vCPUs are needed.  [default: 100]")
@click.option("--start-minutes", type=float, help="Assumed: how long a node takes to start.  [default: 8]")
@click.option("--scale-down-minutes", type=float, help="Assumed: how long a spare node is kept.  [default: 10]")
@click.option("--rank", is_flag=True, help="List every instance type, cheapest first.")
@click.option("--misfits", is_flag=True, help="List the jobs that would no longer fit.")
@click.option("--check", is_flag=True, help="Show the replay's error on the cluster as it really was.")
@prints_rows
@click.pass_obj
def command(
    home: Home,
    cluster: str | None,
    first_day: date | None,
    last_day: date | None,
    rank: bool,
    misfits: bool,
    check: bool,
    **given: Any,
) -> Table:
    """Replay an EMR cluster on another set-up.

    CLUSTER is an id or a name. Without it, the period's clusters are listed.

    Example: sparkcost replay j-2AXXXXXXGAPLF --graviton --min-nodes 2 --max-nodes 20
    """
    setup = Setup(**{name: given.pop(name) for name in Setup.__struct_fields__})
    assumed = Assumptions(**given)
    if rank and misfits:
        raise InputError("Choose --rank or --misfits, not both.")
    if check and (rank or misfits or setup != AS_IT_IS):
        raise InputError("--check replays the cluster as it was, so it takes no change, --rank or --misfits.")
    if cluster is None and (check or rank or misfits or setup != AS_IT_IS):
        raise InputError("Name the cluster to replay. `sparkcost replay` by itself lists them.")
    reader = open_reader(home)
    days = period_of(reader, first_day, last_day)
    say(f"From {days[0]} to {days[1]} (UTC).")
    if cluster is None:
        columns = ("cluster", "name", "region", "cost_micros", "idle_micros", "problem")
        return Table(columns, [{name: row[name] for name in columns} for row in list_clusters(reader, *days).rows])
    if check:
        found = check_cluster(reader, cluster, *days, assumed)
        for line in found.sentences():
            say(line)
        return found.table()
    result = replay_cluster(reader, cluster, *days, setup, assumed)
    for line in (*result.assumptions, *result.warnings):
        say(line)
    if rank:
        return rank_types(reader, cluster, *days, setup, assumed)
    return result.misfit_jobs if misfits else result.summary()
