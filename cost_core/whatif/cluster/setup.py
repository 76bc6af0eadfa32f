"""What can be changed about a cluster, and what a replay has to assume."""

import difflib
from dataclasses import dataclass
from enum import IntEnum

import msgspec

from cost_core.errors import InputError
from cost_core.pricing import catalog

MOST_NODES = 10_000
MOST_IDLE_MINUTES = 10_080  # EMR's own limit of seven days


class Luck(IntEnum):
    """The expected outcome and the ends of its range, in the order that trials come in."""

    EXPECTED = 0
    CHEAP = 1
    DEAR = -1


class Options(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """Choices that can be written to a file or a link, and that refuse values out of range."""

    def check(self, **ranges: tuple[float, float]) -> None:
        for name, (least, most) in ranges.items():
            if (given := getattr(self, name)) is not None and not least <= given <= most:
                raise InputError(f"`{name}` must be from {least:,} to {most:,}.")


class Setup(Options, frozen=True, kw_only=True):
    """What is left out stays as it was. Nodes are core and task nodes; the primary follows only `graviton`."""

    instance_type: str | None = None  # without a node count, as many as give the same capacity
    nodes: int | None = None
    spot_percent: float | None = None
    graviton: bool | None = None
    min_nodes: int | None = None  # managed scaling, with `max_nodes`
    max_nodes: int | None = None
    idle_minutes: int | None = None  # the cluster ends when idle this long, and is started again when needed

    def __post_init__(self) -> None:
        counts = dict.fromkeys(("nodes", "min_nodes", "max_nodes"), (1, MOST_NODES))
        self.check(**counts, spot_percent=(0, 100), idle_minutes=(1, MOST_IDLE_MINUTES))
        if (self.min_nodes is None) != (self.max_nodes is None) or (self.min_nodes or 0) > (self.max_nodes or 0):
            raise InputError("Managed scaling needs a minimum and a maximum of nodes, with the minimum no higher.")
        if self.nodes and self.max_nodes:
            raise InputError("Choose a fixed number of nodes or managed scaling, not both.")
        known = [name for name, spec in catalog.instance_types().items() if spec.yarn_memory_mb]
        if self.instance_type is not None and self.instance_type not in known:
            nearest = difflib.get_close_matches(self.instance_type[:40].lower(), known, 1, 0)[0]
            raise InputError(f"The price book has no size for {self.instance_type[:40]!r}. The nearest is {nearest}.")

    @property
    def sets_size(self) -> bool:
        return bool(self.nodes or self.max_nodes)

    def then(self, later: Setup) -> Setup:
        """This set-up with a later one over it."""
        earlier = msgspec.to_builtins(self)
        if later.sets_size:
            earlier |= dict.fromkeys(("nodes", "min_nodes", "max_nodes"))
        return Setup(**earlier | msgspec.to_builtins(later))

    def describe(self) -> str:
        parts = (
            self.instance_type,
            self.graviton and "Graviton",
            self.nodes and f"{self.nodes:,} node{'s' * (self.nodes > 1)}",
            self.max_nodes and f"managed scaling from {self.min_nodes:,} to {self.max_nodes:,} nodes",
            self.spot_percent is not None and f"{self.spot_percent:g}% Spot",
            self.idle_minutes and f"ends after {self.idle_minutes:,} idle minutes",
        )
        return ", ".join(part for part in parts if part) or "no change"


@dataclass(frozen=True)
class Assumed:
    """The figures that a replay works with."""

    spot_discount_percent: float | None = None  # by default what the cluster's own Spot nodes got, else the settings'
    interruption_percent: float = 5  # of the work that moves to Spot is done twice
    relative_speed: float = 1  # of another instance type, for each vCPU
    cpu_need_percent: float = 100  # of today's vCPUs for each GB; YARN does not say how many are really used
    start_minutes: float = 8  # for a node or a cluster to be ready
    scale_down_minutes: float = 10  # that managed scaling keeps a node that is not needed


class Assumptions(Options, frozen=True, kw_only=True):
    """Those of the figures that someone has stated. Stating a default is not the same as leaving it out."""

    spot_discount_percent: float | None = None
    interruption_percent: float | None = None
    relative_speed: float | None = None
    cpu_need_percent: float | None = None
    start_minutes: float | None = None
    scale_down_minutes: float | None = None

    def __post_init__(self) -> None:
        self.check(
            spot_discount_percent=(0, 95),
            interruption_percent=(0, 100),
            relative_speed=(0.1, 10),
            cpu_need_percent=(10, 100),
            start_minutes=(0, 120),
            scale_down_minutes=(0, 1440),
        )

    def then(self, later: Assumptions) -> Assumptions:
        """These with later ones over them."""
        stated = msgspec.to_builtins(later)
        defaults = {name: figure for name, figure in vars(Assumed()).items() if figure is not None}
        # Some saved scenarios and links spell out every default, although nobody chose them.
        if stated.keys() >= defaults.keys():
            stated = {name: figure for name, figure in stated.items() if figure != defaults.get(name)}
        return msgspec.structs.replace(self, **stated)

    def with_defaults(self) -> Assumed:
        return Assumed(**msgspec.to_builtins(self))


AS_IT_IS = Setup()
USUAL = Assumptions()
