"""Runtime of a workload that is typed in, for a job with no history."""

import math
from dataclasses import dataclass, replace

from cost_core.errors import InputError
from cost_core.whatif.runtime.estimate import LEAST_INFLATION, Estimate, require_capacity

_TYPED_DOUBT = 1.25  # assumed: nothing about a typed figure was measured


@dataclass(frozen=True)
class Workload:
    serial_seconds: float = 0
    parallel_seconds: float = 0  # on one task slot
    files: int = 0
    file_seconds: float = 0  # to open one file, whatever its size

    def __post_init__(self) -> None:
        if not all(0 <= figure < math.inf for figure in vars(self).values()):
            raise InputError("A workload's times and number of files must be 0 or more.")

    def predict(self, slots: int) -> Estimate:
        """The runtime when each task slot reads one file at a time."""
        require_capacity(slots)
        shared_seconds = self.parallel_seconds / slots + math.ceil(self.files / slots) * self.file_seconds
        seconds = self.serial_seconds + shared_seconds
        inflated = self.serial_seconds + shared_seconds * LEAST_INFLATION ** max(0, math.log2(slots))
        return Estimate(seconds, seconds / _TYPED_DOUBT, inflated * _TYPED_DOUBT)

    def merged(self, files: int) -> Workload:
        """The same data in fewer files."""
        return replace(self, files=min(self.files, files))
