"""What every runtime model returns, and the allowances that their ranges share."""

import math
from dataclasses import dataclass

from cost_core.errors import InputError

# In public TPC-H traces, total task time grows by 8% to 49% with each doubling of executors.
LEAST_INFLATION = 1.08
MOST_INFLATION = 1.49
# Assumed, for each halving: data that no longer fits in memory slows tasks down.
MEMORY_CLIFF = 1.2


@dataclass(frozen=True)
class Estimate:
    """A runtime with its 90% range."""

    seconds: float
    low_seconds: float
    high_seconds: float

    def scaled(self, factor: float) -> Estimate:
        return Estimate(self.seconds * factor, self.low_seconds * factor, self.high_seconds * factor)


def doublings(size: float, new_size: float) -> tuple[float, float]:
    """How many times a size is doubled, and how many times halved. One of the two is 0."""
    steps = math.log2(new_size / size)
    return max(steps, 0), max(-steps, 0)


def require_capacity(size: float) -> None:
    if not 0 < size < math.inf:
        raise InputError("A Spark job needs at least one executor besides its driver. Choose a larger size.")
