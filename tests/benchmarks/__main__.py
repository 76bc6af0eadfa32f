"""Run the benchmarks: `make bench`, or `make bench ARGS="--sizes 10000 ledger pages"`."""

import argparse
import importlib
from pathlib import Path

names = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", help=f"any of {', '.join(names)}; all by default")
parser.add_argument("--sizes", default="10000,1000000,10000000", help="numbers of runs")
options = parser.parse_args()

print("| Work | Measured | Goal | Met |\n|---|---|---|---|")
for name in options.names or names:
    module = importlib.import_module(f"tests.benchmarks.bench_{name}")
    for result in module.run([int(size) for size in options.sizes.split(",")]):
        met = "" if result.met is None else "yes" if result.met else "NO"
        print(f"| {result.work} | {result.measured} | {result.goal} | {met} |", flush=True)
