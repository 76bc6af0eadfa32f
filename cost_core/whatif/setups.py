"""How a job is set up, the changes that can be made to that, and which of them AWS allows."""

import re
from dataclasses import dataclass
from functools import lru_cache

import msgspec

from cost_core.errors import InputError
from cost_core.pricing import catalog

DEFAULT_GLUE_VERSION = "5.1"
GLUE_VERSIONS = ("0.9", "1.0", "2.0", "3.0", "4.0", "5.0", "5.1", "6.0", "6.1")
_INSTANCE = re.compile(r"[a-z][a-z0-9-]*\.(?:(large)|([1-9]\d{0,2})?xlarge)")
_USUAL_VCPU = 4
_MOST_GROWTH = 1000


@dataclass(frozen=True)
class Machine:
    """A Glue worker type or an instance type. One that is not in the catalogue has the vCPUs that its name implies."""

    name: str
    vcpu: int
    memory_gb: float | None
    glue: catalog.GlueWorker | None = None


class Setup(msgspec.Struct, frozen=True, cache_hash=True, gc=False):
    """On Glue, `workers` includes the driver. On a cluster of the job's own, the primary node is one more."""

    kind: str  # spark, streaming or python-shell (Glue), or cluster (EMR)
    worker_type: str
    workers: int
    glue_version: str | None = None
    flex: bool = False
    auto_scaling: bool = False

    @property
    def size(self) -> tuple[str, str, int]:
        return self.kind, self.worker_type, self.workers

    @property
    def executors(self) -> int:
        """For Python shell, its one machine."""
        worker = machine(self.worker_type).glue
        return worker.executors(self.workers) if worker and self.on_glue_spark else self.workers - self.on_glue_spark

    @property
    def on_glue_spark(self) -> bool:
        return self.kind in ("spark", "streaming")

    @property
    def executor_vcpu(self) -> float:
        found = machine(self.worker_type)
        return found.vcpu / (found.glue.executors_each if found.glue and self.on_glue_spark else 1)

    @property
    def executor_slots(self) -> int:
        """The tasks that an executor runs at once."""
        found = machine(self.worker_type)
        return found.glue.slots_per_executor if found.glue else found.vcpu

    @property
    def vcpu(self) -> float:
        """The cores that do the work: the size by which setups are compared."""
        return _working_vcpu(self)

    @property
    def memory_gb(self) -> float | None:
        """Of the executors together."""
        found = machine(self.worker_type)
        return found.memory_gb and found.memory_gb * self.vcpu / found.vcpu

    @property
    def label(self) -> str:
        if self.kind == "python-shell":
            return f"Python shell, {0.0625 if self == SMALL_SHELL else 1} DPU"
        return f"{self.workers} × {self.worker_type}{', Flex' * self.flex}{', auto scaling' * self.auto_scaling}"

    def with_vcpu(self, vcpu: float) -> Setup:
        """The smallest size of this worker type that has so many working cores."""
        each = machine(self.worker_type).vcpu
        driver_vcpu = each * self.workers - self.vcpu
        return msgspec.structs.replace(self, workers=max(int(-((vcpu + driver_vcpu) // -each)), 1 + self.on_glue_spark))


class Change(msgspec.Struct, frozen=True, cache_hash=True, omit_defaults=True):
    """None leaves a thing as it is. `growth` multiplies the data."""

    workers: int | None = None
    worker_type: str | None = None
    flex: bool | None = None
    auto_scaling: bool | None = None
    glue_version: str | None = None
    python_shell: bool = False
    growth: float = 1.0

    def __post_init__(self) -> None:
        if not 1 / _MOST_GROWTH <= self.growth <= _MOST_GROWTH:
            raise InputError(f"Data growth is a factor from 0.001 to {_MOST_GROWTH:,}: 1.5 is half as much again.")
        if self.workers is not None and self.workers < 1:
            raise InputError("The number of workers must be 1 or more.")
        if self.glue_version is not None:
            check_glue_version(self.glue_version)


NO_CHANGE = Change()
SMALLEST_GLUE = Setup("spark", "G.1X", 2, DEFAULT_GLUE_VERSION)
PYTHON_SHELL = Setup("python-shell", "G.1X", 1)  # 1 DPU is the machine of a G.1X worker
SMALL_SHELL = Setup("python-shell", "sixteenth", 1)  # with no worker type, Python shell is priced at 0.0625 DPU


@lru_cache(4096)
def machine(name: str) -> Machine:
    if worker := catalog.glue_workers().get(name.upper().removesuffix(".GRAVITON")):
        return Machine(worker.name + name[len(worker.name) :].upper(), worker.vcpu, worker.memory_gb, worker)
    if spec := catalog.instance_types().get(name.lower()):
        return Machine(spec.name, spec.vcpu, spec.memory_gib)
    if sized := _INSTANCE.fullmatch(name.lower()):
        return Machine(name.lower(), 2 if sized[1] else 4 * int(sized[2] or 1), None)
    return Machine(name.lower(), _USUAL_VCPU, None)


def kind_of(worker_type: str) -> str:
    """`spark` for a Glue worker type and `cluster` for an instance type. Any other name is refused."""
    if worker_type.lower() in catalog.instance_types() or _INSTANCE.fullmatch(worker_type.lower()):
        return "cluster"
    try:
        catalog.glue_worker(worker_type)
    except InputError as problem:
        raise InputError(f"{problem} For EMR, give an instance type such as m5.xlarge.") from None
    return "spark"


def check_instance_type(name: str) -> None:
    if kind_of(name) != "cluster":
        raise InputError(f"{name} is a Glue worker type. Give an instance type, such as m5.xlarge.")


def check_glue_version(version: str) -> None:
    if not re.fullmatch(r"[0-9]{1,2}(\.[0-9])?", version):
        raise InputError(f"{version!r} is not a Glue version. Choose from {', '.join(GLUE_VERSIONS)}.")


@lru_cache(65536)
def changed(setup: Setup, change: Change) -> tuple[Setup, tuple[str, ...]]:
    """The setup after a change, and why any part of the change could not be made."""
    if change.python_shell and setup.kind == "spark":
        return PYTHON_SHELL, ()
    wishes = {
        "workers": change.workers,
        "glue_version": change.glue_version,
        "worker_type": change.worker_type and machine(change.worker_type).name,
        "auto_scaling": change.auto_scaling,
        "flex": change.flex,
    }
    new, refused = setup, ["Only a Glue batch job can become a Python shell job."] * change.python_shell
    for name, value in wishes.items():
        if value is None or value == getattr(new, name):
            continue
        tried = msgspec.structs.replace(new, **{name: value})
        if reason := _refusal(tried, name):
            refused.append(reason)
        else:
            new = tried
    moved = (new.worker_type, new.glue_version) != (setup.worker_type, setup.glue_version)
    for name in ("flex", "auto_scaling"):
        if moved and getattr(new, name) and (reason := _refusal(new, name)):
            new = msgspec.structs.replace(new, **{name: False})
            refused.append(reason)
    return new, tuple(refused)


def why_no_flex(setup: Setup) -> str | None:
    if setup.kind == "streaming":
        return "A streaming job cannot use Flex."
    if not setup.on_glue_spark or _older(setup, 3) or not setup.worker_type.startswith(("G.1X", "G.2X")):
        return "Flex needs a Glue Spark job on version 3.0 or later, with G.1X or G.2X workers."
    return None


def why_no_auto_scaling(setup: Setup) -> str | None:
    if not setup.on_glue_spark or _older(setup, 3) or setup.worker_type == "Standard":
        return "Auto scaling needs a Glue Spark job on version 3.0 or later, with G or R workers."
    return None


@lru_cache(65536)
def cautions(before: Setup, after: Setup) -> tuple[str, ...]:
    """What could go wrong with a move that AWS allows."""
    if before.kind == "python-shell":
        return ("Memory falls from 16 to 1 GB: it may fail.",) * (after == SMALL_SHELL != before)
    if after.kind == "python-shell":
        return ("Python shell has no Spark: the job must be rewritten, and its data must fit in 16 GB.",)
    found = []
    if before.memory_gb and after.memory_gb and after.memory_gb < before.memory_gb:
        found.append(f"Memory falls from {before.memory_gb:,.0f} to {after.memory_gb:,.0f} GB: it may spill or fail.")
    if after.flex and not before.flex:
        found.append("A Flex run may start late and lose workers.")
    if after.on_glue_spark and (after.worker_type, after.glue_version) != (before.worker_type, before.glue_version):
        found += worker_limits(after)
    return tuple(found)


def worker_limits(setup: Setup) -> list[str]:
    name = setup.worker_type.removesuffix(".GRAVITON")
    if reason := why_not_for(setup.kind, name):
        return [reason]
    first = 4 if name.startswith("R.") or name in ("G.12X", "G.16X") else 3 * (name in ("G.025X", "G.4X", "G.8X"))
    return [f"{name} needs Glue {first}.0 or later."] if _older(setup, first) else []


def why_not_for(kind: str, worker_type: str) -> str | None:
    """Why a kind of job cannot run on a machine at all."""
    if bool(machine(worker_type).glue) == (kind == "cluster"):
        return f"{worker_type} is for another service."
    if worker_type == "Z.2X" or (worker_type == "G.025X" and kind != "streaming"):
        return f"{worker_type} is only for {'Ray' if worker_type == 'Z.2X' else 'streaming'} jobs."
    return None


def _refusal(setup: Setup, changed_field: str) -> str | None:
    if changed_field == "workers" and setup.executors < 1:
        return "A Glue Spark job needs 2 workers or more, since one is the driver."
    if changed_field == "worker_type":
        return why_not_for(setup.kind, setup.worker_type)
    if changed_field == "glue_version" and not setup.on_glue_spark:
        return "Only a Glue job has a Glue version."
    if changed_field == "flex" and setup.flex:
        return why_no_flex(setup)
    return why_no_auto_scaling(setup) if changed_field == "auto_scaling" and setup.auto_scaling else None


def _older(setup: Setup, major: int) -> bool:
    """A version that is not known is taken as a recent one, as it is in pricing."""
    first = (setup.glue_version or "").partition(".")[0]
    return first.isdecimal() and int(first) < major


@lru_cache(65536)
def _working_vcpu(setup: Setup) -> float:
    return setup.executors * setup.executor_vcpu
