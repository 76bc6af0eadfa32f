"""EMR clusters that sit idle, or pay more for their nodes than they need to. Each change is replayed on the last."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import islice

import numpy as np
from msgspec.structs import replace

from cost_core import money
from cost_core.insights.findings import actions
from cost_core.insights.findings.claims import LOW, Claim
from cost_core.insights.findings.fleets import Fleet, Replayed, load_fleets, replay
from cost_core.insights.findings.month import Month
from cost_core.insights.findings.simulated import Known
from cost_core.insights.findings.wording import duration
from cost_core.pricing import catalog
from cost_core.whatif.cluster.history import History, histories
from cost_core.whatif.cluster.rates import new_groups
from cost_core.whatif.cluster.setup import Setup
from cost_core.whatif.costing import full_size_costs

_MOSTLY_IDLE = 0.6
_STILL_IDLE = 0.5
_STILL_IN_USE_DAYS = 7
_ROOM_TO_BE_SLOWER = 0.3  # of a cluster's cost is idle
_IDLE_MINUTES = 60
_ENDING = Setup(idle_minutes=_IDLE_MINUTES)
_SCALING_IS_ENOUGH = 0.6  # of what ending the cluster would save: that loses HDFS, and someone must start it again
_UNREPLAYED_SHARE = 0.5
_TASK_SHARE = 0.1
_MOST_WAIT_SECONDS = 600
_MOST_UNWATCHED = 0.2
_WORTH_SWAPPING = 0.03
_OLD_TYPE = re.compile(r"([cmr])[1-4](\..+)")
_BEFORE_GRAVITON = re.compile(r"emr-([1-4]\.|5\.([12]?\d|30)\.|6\.0\.)")


@dataclass
class _Stack:
    """A fleet with the changes that were advised so far."""

    month: Month
    fleet: Fleet
    histories: list[History]
    setup: Setup
    now: Replayed
    unchanged_micros: int  # of the replay, before any change

    def attempt(self, setup: Setup) -> tuple[float, Replayed]:
        after = replay(self.month, self.histories, self.setup.then(setup))
        return 1 - after.micros / max(self.now.micros, 1), after

    def claim(self, kind: str, setup: Setup, after: Replayed, evidence: str, change: str, command: str) -> Claim:
        fleet, share = self.fleet, 1 - after.micros / max(self.now.micros, 1)
        # A share is of what earlier findings left of the month's rows, and those include the days before a resize.
        left_micros = fleet.cost_micros * self.now.micros / max(self.unchanged_micros, 1)
        if kind == "idle-cluster":
            share, rows = _idle_share(self.month, fleet, share * left_micros), fleet.idle_rows
        else:
            earlier_micros = fleet.subject.cost_micros - fleet.cost_micros
            share, rows = share * left_micros / max(left_micros + earlier_micros, 1), fleet.rows
        self.setup, self.now = self.setup.then(setup), after
        claim = Claim(kind, fleet.subject, rows, share, evidence + _since(fleet), change, command)
        return replace(claim, clusters=fleet.ids, cluster_setup=setup, resized_on=fleet.resized_on)


def find(month: Month) -> Iterator[Claim]:
    by_first_day = defaultdict(list)
    for fleet in load_fleets(month):
        if _is_idle(fleet) or _has_task_nodes(fleet) or _other_type(month, fleet):
            by_first_day[fleet.resized_on or month.first_day].append(fleet)
    for first_day, fleets in by_first_day.items():
        yield from _advise(month, fleets, first_day)


def _advise(month: Month, fleets: list[Fleet], first_day: date) -> Iterator[Claim]:
    sampled = [row for fleet in fleets for row in fleet.sample]
    loaded = histories(month.reader, sampled, first_day, month.last_day) if sampled else iter(())
    for fleet in fleets:
        if own := list(islice(loaded, len(fleet.sample))):
            micros = sum(int(history.pools["cost_micros"].sum()) for history in own)
            today = Replayed(micros, sum(float(history.workers.sum()) for history in own), 0)
            stack = _Stack(month, fleet, own, Setup(), today, micros)
            for rule in (_idle, _spot, _instance_type):
                yield from rule(stack)
        elif _is_idle(fleet):
            evidence = (
                f"{_idleness(fleet)} It cannot be replayed, so half of that is counted. {fleet.latest['problem']}"
            )
            share = _idle_share(month, fleet, _UNREPLAYED_SHARE * fleet.idle_micros)
            words = (evidence + _since(fleet), *_end_when_idle(fleet))
            claim = Claim("idle-cluster", fleet.subject, fleet.idle_rows, share, *words)
            yield replace(claim, clusters=fleet.ids, cluster_setup=_ENDING, resized_on=fleet.resized_on)


def _idle_share(month: Month, fleet: Fleet, saved_micros: float) -> float:
    return min(saved_micros, fleet.idle_micros) / month.cost(fleet.idle_rows)


def _since(fleet: Fleet) -> str:
    return f" It was larger or dearer before {fleet.resized_on}, and those days are left out." * bool(fleet.resized_on)


def _is_idle(fleet: Fleet) -> bool:
    return fleet.idle_micros >= max(_MOSTLY_IDLE * fleet.cost_micros, 1) and fleet.recent_idle_share >= _STILL_IDLE


def _idleness(fleet: Fleet) -> str:
    return f"{money.dollars(fleet.idle_micros)} of its {money.dollars(fleet.cost_micros)} paid for idle capacity."


def _idle(stack: _Stack) -> Iterator[Claim]:
    if not _is_idle(fleet := stack.fleet):
        return
    most = max(1, *(math.ceil(round(history.workers.max(), 3)) for history in stack.histories))
    scaling = Setup(min_nodes=1, max_nodes=most)
    (scaling_share, scaled), (ending_share, ended) = stack.attempt(scaling), stack.attempt(_ENDING)
    if fleet.idle_micros < fleet.cost_micros and scaling_share >= _SCALING_IS_ENOUGH * ending_share:
        limits = {"UnitType": "Instances", "MinimumCapacityUnits": 1, "MaximumCapacityUnits": most}
        policy = json.dumps({"ComputeLimits": limits})
        setup, after, change = scaling, scaled, f"Turn on managed scaling, from 1 to {most} nodes."
        command = actions.aws(
            fleet.subject,
            "emr put-managed-scaling-policy",
            cluster_id=fleet.subject.cluster,
            managed_scaling_policy=policy,
        )
    else:
        setup, after, (change, command) = _ENDING, ended, _end_when_idle(fleet)
    waits = f"95% of its applications finish at most {duration(max(after.wait_seconds, 60))} later"
    evidence = f"{_idleness(fleet)} " + (
        f"In a replay, {waits}." if fleet.idle_micros < fleet.cost_micros else "Nothing ran."
    )
    if after.micros < stack.now.micros:
        yield stack.claim("idle-cluster", setup, after, evidence, change, command)


def _end_when_idle(fleet: Fleet) -> tuple[str, str]:
    change = f"End it after {_IDLE_MINUTES} idle minutes, and start it when it is needed. Data in its HDFS is lost."
    policy = f"IdleTimeout={_IDLE_MINUTES * 60}"
    words = "emr put-auto-termination-policy"
    return change, actions.aws(fleet.subject, words, cluster_id=fleet.subject.cluster, auto_termination_policy=policy)


def _has_task_nodes(fleet: Fleet) -> bool:
    days = [row["day"] for row in fleet.days if row["task_hours"]]
    in_use = any((fleet.latest["day"] - day).days <= _STILL_IN_USE_DAYS for day in days)
    return in_use and fleet.hours("task") > _TASK_SHARE * fleet.hours("worker")


def _spot(stack: _Stack) -> Iterator[Claim]:
    """Core nodes hold HDFS and stay on demand. Where scaling was advised, task nodes are the first to go."""
    if not _has_task_nodes(fleet := stack.fleet):
        return
    kept = stack.now.node_steps / sum(float(history.workers.sum()) for history in stack.histories)
    spot, task = (fleet.hours(which) / fleet.hours("worker") for which in ("spot", "task"))
    on_spot = 1 - (1 - spot - task) / (kept if stack.setup.max_nodes else 1)
    if on_spot <= spot:
        return
    share, after = stack.attempt(setup := Setup(spot_percent=round(100 * min(on_spot, 1), 1)))
    evidence = (
        f"Task nodes, which hold no data, ran for {fleet.hours('task'):,.0f} hours on demand. The saving allows for a"
        " smaller discount than usual, and for work that interruptions make it do twice."
    )
    group = f"InstanceGroupType=TASK,InstanceType={fleet.latest['instance_type']},BidPrice=OnDemandPrice"
    size = max(1, round(max(history.workers.max() for history in stack.histories) * task))
    if fleet.latest.get("alive"):
        change = "Add a Spot task group, then resize the on-demand task group to 0."
        groups = f"{group},InstanceCount={size}"
        command = actions.aws(
            fleet.subject, "emr add-instance-groups", cluster_id=fleet.subject.cluster, instance_groups=groups
        )
    else:
        change = "Launch its task nodes on Spot."
        command = f"# In `aws emr create-cluster --instance-groups`:\n{group},InstanceCount={size}"
    if share > 0:
        yield stack.claim("spot", setup, after, evidence, change, command)


def _newer_type(name: str) -> str | None:
    old = _OLD_TYPE.fullmatch(name)
    newer = catalog.instance_types().get(f"{old[1]}5{old[2]}") if old else None
    return newer.name if newer and newer.yarn_memory_mb else None


def _other_type(month: Month, fleet: Fleet) -> Setup | None:
    """A newer x86 generation is no slower. Graviton may be, so it is only for a cluster with room for that."""
    latest, types = fleet.latest, catalog.instance_types()
    if (name := latest.get("instance_type")) not in types or types[name].architecture == "arm64":
        return None
    newer = _newer_type(name) if latest["instance_types"] == 1 else None
    if newer and month.reader.book.rate(latest["region"], f"emr:{newer}"):
        return Setup(instance_type=newer)
    has_room = fleet.idle_micros >= _ROOM_TO_BE_SLOWER * fleet.cost_micros and not latest["auto_terminate"]
    return Setup(graviton=True) if has_room and not _BEFORE_GRAVITON.match(latest["release"] or "") else None


def _instance_type(stack: _Stack) -> Iterator[Claim]:
    fleet, history = stack.fleet, stack.histories[0]
    if not (setup := _other_type(stack.month, fleet)):
        return
    if setup.graviton and np.average(history.unwatched, weights=history.workers + 1e-9) > _MOST_UNWATCHED:
        return
    before, (share, after) = stack.now, stack.attempt(setup)
    if share < _WORTH_SWAPPING or after.wait_seconds > before.wait_seconds + _MOST_WAIT_SECONDS:
        return
    pairs = zip(history.groups, new_groups(stack.month.reader, history, setup), strict=True)
    swaps = sorted({(old.instance_type, new.instance_type) for old, new in pairs if old != new})
    change, command = _launch_with(swaps)
    if setup.graviton:
        evidence = f"Graviton nodes of the same size cost {share:.0%} less, even if its work takes a quarter longer."
        yield stack.claim("instance-type", setup, after, evidence, f"{change} Native code must run on ARM.", command)
    else:
        claim = stack.claim("instance-type", setup, after, _old_generation(share), change, command)
        yield replace(claim, risk=LOW, certain=True)


def old_types(month: Month, jobs: Sequence[Known]) -> Iterator[Claim]:
    """For jobs whose runs state their nodes and name no cluster, so that there is nothing to replay."""
    swaps = [
        (subject, job, newer)
        for subject, job in jobs
        if subject.kind == "cluster" and not subject.cluster and (newer := _newer_type(job.setup.worker_type))
    ]
    sizes = [size for _, job, newer in swaps for size in (job.setup, replace(job.setup, worker_type=newer))]
    regions = [job.region for _, job, _ in swaps for _ in range(2)]
    hourly_usd = full_size_costs(month.reader.book, sizes, regions, np.full(len(sizes), 3600.0)).usd.reshape(-1, 2)
    for (subject, job, newer), (old_usd, new_usd) in zip(swaps, hourly_usd.tolist(), strict=True):
        if old_usd > 0 and (share := 1 - new_usd / old_usd) >= _WORTH_SWAPPING:
            words = (_old_generation(share), *_launch_with([(job.setup.worker_type, newer)]))
            yield Claim("instance-type", subject, month.current_runs(subject), share, *words, risk=LOW, certain=True)


def _old_generation(share: float) -> str:
    return f"It runs on an old generation. The same size of a newer one costs {share:.0%} less."


def _launch_with(swaps: Sequence[tuple[str, str]]) -> tuple[str, str]:
    change = f"Launch it with {', '.join(f'{new} for {old}' for old, new in swaps)}."
    return change, "# In its launch settings:\n" + "\n".join(f"InstanceType={new}  # was {old}" for old, new in swaps)
