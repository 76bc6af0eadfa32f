"""What a replay assumed, and what to beware of, in sentences."""

from collections.abc import Sequence

from cost_core import money
from cost_core.pricing import catalog
from cost_core.whatif.cluster.history import Group, History
from cost_core.whatif.cluster.setup import Assumed, Setup
from cost_core.whatif.cluster.simulation import Course
from cost_core.whatif.cluster.timeline import ratio


def fleet(history: History) -> str:
    types = ", ".join(sorted({group.instance_type for group in history.groups if group.works}))
    if history.single_node:
        return f"{types} as its primary, with no core or task nodes"
    nodes = float(ratio(history.workers.sum(), history.up.sum()))
    return f"{round(nodes, 1):,g} × {types} on average, {history.spot_share:.0%} Spot"


def assumptions(
    history: History, groups: Sequence[Group], setup: Setup, assumed: Assumed, discount_percent: float
) -> tuple[str, ...]:
    """Only those that the set-up depends on."""
    swaps = sorted(
        {
            f"{old.instance_type} becomes {new.instance_type}"
            for old, new in zip(history.groups, groups, strict=True)
            if old.instance_type != new.instance_type
        }
    )
    lines = (
        "Each application holds its mean memory from its real start to its real end, and waits when there is no room.",
        history.about["auto_terminate"]
        and (setup.sets_size or swaps)
        and "An auto-terminating cluster's life follows its capacity as a job's runtime does, while it is full or we "
        "do not know what ran. The range allows that more nodes are no faster.",
        swaps
        and f"{', '.join(swaps)}. The new type runs at {assumed.relative_speed:g} times today's speed, and "
        f"applications need {assumed.cpu_need_percent:g}% of today's vCPUs for each GB.",
        history.single_node
        and setup.sets_size
        and "Its one node stays as the primary, and applications move to the new core nodes.",
        setup.spot_percent is not None
        and _has_workers(history, setup)
        and f"Spot is {discount_percent:g}% off on-demand, and interruptions repeat "
        f"{assumed.interruption_percent:g}% of the work that moves to it. The primary node does not move.",
        setup.sets_size
        and setup.spot_percent is None
        and 0 < history.spot_share < 1
        and "Spot and on-demand nodes are added or removed in the proportion that they had at the time.",
        setup.max_nodes
        and f"A node takes {assumed.start_minutes:g} minutes to start, and is kept for "
        f"{assumed.scale_down_minutes:g} minutes after it was last needed.",
        setup.idle_minutes
        and f"Your scheduler starts a new cluster for the next application, which takes {assumed.start_minutes:g} "
        "minutes. Nothing is kept in HDFS.",
        history.pools["billed"].any()
        and "The bill's discounts carry over, except onto Spot. A commitment that is freed is used elsewhere.",
    )
    return tuple(line for line in lines if isinstance(line, str))


def warnings(
    history: History, groups: Sequence[Group], setup: Setup, course: Course, unwatched: float
) -> tuple[str, ...]:
    specs = catalog.instance_types()
    left = sorted({group.instance_type for group in groups if specs[group.instance_type].architecture != "arm64"})
    nodeless = history.grid.daily_hours(history.counts.sum(axis=0))[history.pools["day"]] == 0
    kept_micros = int(history.pools["cost_micros"][nodeless].sum())
    lines = (
        kept_micros >= money.CENT
        and f"{money.dollars(kept_micros)} is from days on which its nodes are not known, and stays as it is.",
        unwatched >= 0.005
        and f"For {unwatched:.0%} of its node time we do not know what ran. Scaling and time-outs save nothing "
        "there, and queueing there is not counted.",
        setup.graviton and left and f"The price book has no Graviton twin for {', '.join(left)}, which stays.",
        course.overtime_seconds >= 60
        and f"The work does not finish in time. The cost includes {course.overtime_seconds / 3600:,.1f} more hours "
        "to finish it.",
        setup.spot_percent is not None
        and not _has_workers(history, setup)
        and "Its only node is its primary, so the share on Spot changes nothing.",
        setup.spot_percent == 100
        and _has_workers(history, setup)
        and "With every worker on Spot, an interruption can lose HDFS data or a driver.",
    )
    return tuple(line for line in lines if isinstance(line, str))


def _has_workers(history: History, setup: Setup) -> bool:
    return setup.sets_size or not history.single_node
