"""The same job on Glue, Glue Flex, EMR on EC2, EMR Serverless and EMR on EKS, with the same working cores."""

import math
from dataclasses import dataclass

import msgspec
import numpy as np
import pyarrow as pa

from cost_core.errors import InputError
from cost_core.pricing import catalog, quotes
from cost_core.pricing.book import PriceBook
from cost_core.report_table import Table
from cost_core.whatif import setups
from cost_core.whatif.assumptions import Assumptions
from cost_core.whatif.costing import to_micros
from cost_core.whatif.jobs import Job
from cost_core.whatif.prediction import with_flex_doubt
from cost_core.whatif.setups import Change, Setup
from cost_core.whatif.simulation import Outcome, simulate

COLUMNS = (
    *("job", "option", "size", "runtime_seconds", "runtime_low_seconds", "runtime_high_seconds", "work_micros"),
    *("overhead_micros", "cost_micros", "cost_low_micros", "cost_high_micros", "monthly_micros", "current"),
    *("evidence", "note"),
)
LEFT_OUT = "Not included: the work of moving, Spot interruptions, EKS's control plane and disks, and data transfer."
_DRIVER_VCPU, _DRIVER_GB, _PRIMARY = 4, 16, "m5.xlarge"
_USUAL_GB_PER_VCPU = 4


@dataclass(frozen=True)
class _Need:
    """What a job needs anywhere. `seconds` are the likely, low and high runtimes where it runs now."""

    setup: Setup
    region: str | None
    seconds: np.ndarray
    held_share: float
    memory_gb: float
    job: Job

    @property
    def from_emr(self) -> bool:
        return self.setup.kind == "cluster"


@dataclass(frozen=True)
class _Quote:
    option: str
    size: str
    seconds: np.ndarray  # from asking for the run to its end
    usd: np.ndarray
    work_share: float  # the rest of the cost is start-up, idle time and the billing minimum
    note: str | None = None


def compare_services(
    book: PriceBook, job: Job, assumptions: Assumptions, workers: int | None = None, monthly_runs: int | None = None
) -> Table:
    """One run at the job's size, or at `workers` of its type. Costs are at the price book's rates."""
    now, standard = simulate(book, [(job, Change(workers=workers)), (job, Change(workers=workers, flex=False))])
    if now.refused or now.seconds is None:
        raise InputError(now.refused[0] if now.refused else f"{job.name!r} has no successful run to predict from.")
    need = _need(standard)
    on_emr = need.seconds if need.from_emr else need.seconds / assumptions.emr_speed
    found = [
        _glue(book, need, assumptions, flex=False),
        _glue(book, _need(now), assumptions, flex=True),
        _ec2(book, need, on_emr, assumptions),
        _serverless(book, need, on_emr, assumptions),
        _eks(book, need, on_emr, assumptions),
    ]
    current = job.cohorts and found[2 if need.from_emr else int(now.setup.flex)]
    runs = monthly_runs if monthly_runs is not None else job.monthly_runs if job.cohorts else None
    return Table(COLUMNS, [_row(job, quote, runs, quote is current) for quote in found])


def _need(outcome: Outcome) -> _Need:
    setup, seconds = outcome.setup, np.array([outcome.seconds, outcome.low_seconds, outcome.high_seconds])
    memory_gb = setup.memory_gb or setup.vcpu * _USUAL_GB_PER_VCPU
    return _Need(setup, outcome.job.region, seconds, outcome.held_share, memory_gb, outcome.job)


def _row(job: Job, quote: _Quote, runs: int | None, current: bool) -> dict:
    usd, times = quote.usd.tolist(), [None if math.isnan(each) else round(each, 3) for each in quote.seconds.tolist()]
    cost, work = to_micros(usd[0]), to_micros(usd[0] * quote.work_share)
    parts = (work, None if cost is None or work is None else cost - work, *map(to_micros, usd))
    monthly = None if runs is None else to_micros(usd[0] * runs)
    note = quote.note or ("The price book has no rate for this here." if cost is None else None)
    values = (job.name, quote.option, quote.size, *times, *parts, monthly, current, job.evidence, note)
    return dict(zip(COLUMNS, values, strict=True))


def _glue(book: PriceBook, need: _Need, assumed: Assumptions, flex: bool) -> _Quote:
    seconds = need.seconds * assumed.emr_speed if need.from_emr else need.seconds
    usual = setups.SMALLEST_GLUE.with_vcpu(need.setup.vcpu) if need.from_emr else need.setup
    setup, option = msgspec.structs.replace(usual, flex=flex), "Glue Flex" if flex else "Glue"
    if flex > usual.flex and (reason := setups.why_no_flex(setup)):
        return _Quote(option, usual.label, seconds * np.nan, seconds * np.nan, 1, reason)
    size = {name: getattr(setup, name) for name in ("worker_type", "workers", "glue_version", "flex")}
    priced = quotes.price_glue(book, region=need.region, execution_seconds=seconds, **size)
    work_share = min(1, seconds[0] / priced["minimum_seconds"][0].as_py())
    note = " ".join(setups.cautions(need.setup, setup)) or None
    waited = with_flex_doubt(seconds[:, None], [flex > usual.flex])[:, 0]
    return _Quote(option, setup.label, waited, priced["cost_usd"].to_numpy() * need.held_share, work_share, note)


def _ec2(book: PriceBook, need: _Need, seconds: np.ndarray, assumed: Assumptions) -> _Quote:
    """A cluster for each run. A job that already has one is priced as in the ledger: its runs include the start-up."""
    name = _instance_type(need, assumed)
    nodes = math.ceil(need.setup.vcpu / setups.machine(name).vcpu)
    startup, idle = (0, 0) if need.from_emr else (assumed.startup_minutes * 60, assumed.idle_minutes * 60)
    alive, spot = seconds + startup + idle, nodes * assumed.spot_percent / 100
    groups = [
        (name if need.from_emr else _PRIMARY, "on-demand", 1),
        (name, "on-demand", nodes - spot),
        (name, "spot", spot),
    ]
    usd = _instances_usd(book, need, groups, alive, ("ec2_usd", "fee_usd", *["ebs_usd"] * (not need.from_emr)))
    notes = [*setups.cautions(need.setup, Setup("cluster", name, nodes))]
    if need.job.node_factors and not spot:
        usd = usd * need.job.price_factor(nodes)
        notes += ["It is priced with the Spot share, EBS and primary of its latest cluster."]
    note = " ".join(notes) or None
    work_share = seconds[0] / _billed_seconds(book, alive)[0]
    return _Quote("EMR on EC2", f"{nodes} × {name} and a primary", seconds + startup, usd, work_share, note)


def _serverless(book: PriceBook, need: _Need, seconds: np.ndarray, assumed: Assumptions) -> _Quote:
    vcpu, memory_gb = need.setup.vcpu + _DRIVER_VCPU, need.memory_gb + _DRIVER_GB
    hourly = vcpu * _rate(book, need, "serverless:vcpu:x86_64") + memory_gb * _rate(
        book, need, "serverless:memory:x86_64"
    )
    billed = _billed_seconds(book, seconds) * need.held_share + assumed.serverless_idle_minutes * 60
    waited = seconds + assumed.serverless_startup_minutes * 60
    work_share = seconds[0] * need.held_share / billed[0]
    return _Quote("EMR Serverless", _pods(vcpu, memory_gb), waited, billed / 3600 * hourly, work_share)


def _eks(book: PriceBook, need: _Need, seconds: np.ndarray, assumed: Assumptions) -> _Quote:
    """Pods on a cluster that is already there: their part of its nodes, idle capacity included, and the EMR fee."""
    vcpu, memory_gb = need.setup.vcpu + _DRIVER_VCPU, need.memory_gb + _DRIVER_GB
    node = setups.machine(_instance_type(need, assumed))
    nodes = max(vcpu / node.vcpu, memory_gb / (node.memory_gb or math.inf)) / (1 - assumed.eks_idle_percent / 100)
    spot = nodes * need.setup.vcpu / vcpu * assumed.spot_percent / 100
    alive = seconds + assumed.eks_startup_minutes * 60
    groups = [(node.name, "on-demand", nodes - spot), (node.name, "spot", spot)]
    nodes_usd, billed = _instances_usd(book, need, groups, alive, ("ec2_usd",)), _billed_seconds(book, alive)
    fee_usd = billed / 3600 * (vcpu * _rate(book, need, "eks:vcpu") + memory_gb * _rate(book, need, "eks:memory"))
    usd = nodes_usd + fee_usd
    idle_share = nodes_usd[0] / usd[0] * assumed.eks_idle_percent / 100 if usd[0] else 0
    size = f"{_pods(vcpu, memory_gb)} on {node.name}"
    return _Quote("EMR on EKS", size, alive, usd * need.held_share, seconds[0] / billed[0] * (1 - idle_share))


def _instance_type(need: _Need, assumed: Assumptions) -> str:
    if assumed.instance_type or need.from_emr:
        return (assumed.instance_type or need.setup.worker_type).lower()
    usual = catalog.instance_types()[_PRIMARY]
    return _PRIMARY if need.memory_gb / need.setup.vcpu <= usual.memory_gib / usual.vcpu else "r5.xlarge"


def _instances_usd(
    book: PriceBook, need: _Need, groups: list[tuple[str, str, float]], seconds: np.ndarray, parts: tuple[str, ...]
) -> np.ndarray:
    """For groups of instance type, market and count, at each of `seconds`."""
    names, markets, counts, times = zip(
        *((*group, each) for group in groups if group[2] for each in seconds), strict=True
    )
    priced = quotes.price_instances(
        book, region=need.region, instance_type=names, market=markets, instances=counts, seconds=times
    )
    return np.sum([priced[part].to_numpy() for part in parts], 0).reshape(-1, len(seconds)).sum(0)


def _billed_seconds(book: PriceBook, seconds: np.ndarray) -> np.ndarray:
    return book.query("SELECT billed_seconds(seconds) FROM asked", asked=pa.table({"seconds": seconds}))[0].to_numpy()


def _rate(book: PriceBook, need: _Need, meter: str) -> float:
    return float(rate.usd) if (rate := book.rate(need.region, meter)) else math.nan


def _pods(vcpu: float, memory_gb: float) -> str:
    return f"{vcpu:,.0f} vCPUs, {memory_gb:,.0f} GB"
