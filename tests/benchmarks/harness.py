"""What benchmarks share: a result row, and ways to time a call or a whole command."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

SPARKCOST = str(Path(sys.executable).with_name("sparkcost"))


@dataclass(frozen=True)
class Result:
    work: str
    measured: str
    goal: str = ""
    met: bool | None = None


@dataclass(frozen=True)
class Usage:
    seconds: float
    peak_mb: float


def seconds(call, repeat=3):
    """The median wall time of a call."""
    times = []
    for _ in range(repeat):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


# A child's peak memory starts from its parent's, so a small process in between does the measuring.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
print(time.perf_counter() - start, peak)
sys.exit(code)
"""


def command(*words):
    """Wall time and peak memory of a whole process, which must succeed."""
    done = subprocess.run([sys.executable, "-c", _MEASURE, *map(str, words)], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{words} failed: {done.stderr[-2000:]}")
    return Usage(*map(float, done.stdout.split()))


def scratch():
    """A temporary folder, under BENCH_DIR when that is set."""
    return tempfile.TemporaryDirectory(prefix="sparkcost-bench-", dir=os.environ.get("BENCH_DIR"))
