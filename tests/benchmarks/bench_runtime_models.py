"""The runtime models' accuracy beside their rivals, and their speed."""

import csv
import os
from functools import cache
from pathlib import Path

import numpy as np
from scipy.optimize import nnls

from cost_core.sources.event_logs import read_logs
from cost_core.whatif.runtime.curves import side
from cost_core.whatif.runtime.history import SizeSummaries, predict_many
from cost_core.whatif.runtime.replay import Replay
from tests.benchmarks import fit_priors
from tests.benchmarks.harness import Result, seconds

SAMPLES = Path(os.environ.get("BENCH_SAMPLES", Path(__file__).parents[3] / "shared" / "samples"))


def run(sizes):
    yield history_speed()
    if not SAMPLES.is_dir():
        yield Result("Runtime models' accuracy", "not run: set BENCH_SAMPLES to the measured runs")
        return
    yield from history_accuracy()
    yield from replay_accuracy()


def summaries(sizes, times):
    job = np.repeat(np.arange(len(sizes)), sizes.shape[1])
    return SizeSummaries(job, sizes.ravel(), np.ones(sizes.size), *[times.ravel()] * 3)


def ernest(cases):
    def terms(n):
        return np.column_stack([np.ones_like(n), 1 / n, np.log(n), n])

    rows = zip(cases.sizes, cases.seconds, cases.hidden_sizes, strict=True)
    return np.array([terms(hidden) @ nnls(terms(sizes), times)[0] for sizes, times, hidden in rows])


def linear(cases):
    """In proportion, from the nearest observed size."""
    nearest = abs(np.log(cases.hidden_sizes[:, :, None] / cases.sizes[:, None, :])).argmin(2)
    return np.take_along_axis(cases.seconds * cases.sizes, nearest, 1) / cases.hidden_sizes


def history_accuracy():
    curves = fit_priors.read_curves(SAMPLES / "runtimes")
    case_sets = [fit_priors.make_cases(curves, shown) for shown in (1, 2, 3)]
    fits = fit_priors.fit_without_each_family(case_sets)
    for family in list(fits):
        others = {name: fit for name, fit in fits.items() if name != family}
        fits[family] = fit_priors.with_reach(fits[family], case_sets, others)
    for shown, cases in enumerate(case_sets, 1):
        predicted = np.empty((3, *cases.hidden_sizes.shape))
        for family, priors in fits.items():
            own = cases.where(cases.family == family)
            predicted[:, cases.family == family] = predict_many(
                summaries(own.sizes, own.seconds), own.hidden_sizes, priors
            )
        yield from scores(shown, cases, predicted)


def beside(ours, by_ernest, by_line):
    return f"{ours:.1%}; Ernest {by_ernest:.1%}; linear {by_line:.1%}"


def scores(shown, cases, predicted):
    scored = ~np.isnan(cases.hidden_seconds)
    if shown == 1:
        scored &= abs(np.log2(cases.hidden_sizes / cases.sizes)) <= 1
    errors = abs(np.array([predicted[0], ernest(cases), linear(cases)]) / cases.hidden_seconds - 1)
    ours, by_ernest, by_line = errors[:, scored].mean(1)
    work = f"History, {shown} observed sizes" if shown > 1 else "History, 1 observed size, within 2x"
    if shown == 1:
        yield Result(f"{work}: error", f"{ours:.1%}; linear {by_line:.1%}")
    else:
        yield Result(
            f"{work}: error", beside(ours, by_ernest, by_line), "half of Ernest's", bool(ours <= by_ernest / 2)
        )
        between, cliff = side(cases.sizes, cases.hidden_sizes) == 1, cases.has_cliff[:, None]
        parts = {"between them": between, "beyond them": ~between, "with a cliff": cliff, "with no cliff": ~cliff}
        for name, part in parts.items():
            yield Result(f"{work}: error {name}", beside(*errors[:, scored & part].mean(1)))
    actual, (_, low, high) = cases.hidden_seconds[scored], predicted[:, scored]
    held, width = np.mean((low <= actual) & (actual <= high)), np.median(high / low)
    measured = f"holds {held:.0%}; median high/low {width:.2f}"
    goal = ("85%; under 2", bool(held >= 0.85 and width < 2)) if shown > 1 else ()
    yield Result(f"{work}: range", measured, *goal)


def history_speed():
    random = np.random.default_rng(0)
    sizes = random.integers(1, 10, (10_000, 3)).cumsum(1).astype(float)
    seen, wanted = summaries(sizes, 60 + 3000 / sizes), np.tile(np.arange(2.0, 50, 4), (10_000, 1))
    taken = seconds(lambda: predict_many(seen, wanted))
    return Result("History, 10,000 jobs at 12 sizes", f"{taken:.2f} s", "under 1 s", taken < 1)


def replay_accuracy():
    @cache
    def replay(shape, slots):
        return Replay(*read_logs(SAMPLES / "replay" / shape / f"slots-{slots}.json.gz"))

    errors = []
    for row in csv.DictReader((SAMPLES / "replay/truth.csv").read_text().splitlines()):
        ours_ms = 1000 * replay(row["shape"], row["source_slots"]).predict(int(row["target_slots"])).seconds
        errors.append([abs(ms / int(row["actual_ms"]) - 1) for ms in (ours_ms, int(row["sparklens_ms"]))])
    ours, sparklens = np.mean(errors, 0)
    measured = f"{ours:.1%}; Sparklens {sparklens:.1%}"
    yield Result("Replay: error", measured, "a third of Sparklens's", bool(ours <= sparklens / 3))

    (log,) = read_logs(SAMPLES / "eventlogs/emr-3.0.1-long.zip")
    taken = seconds(lambda: list(map(Replay(log).predict, range(8, 104, 8))))
    yield Result(f"Replay, {log.task_count:,} tasks at 12 sizes", f"{taken * 1000:.0f} ms", "under 100 ms", taken < 0.1)
