"""Refits data/runtime_priors.json: `python -m tests.benchmarks.fit_priors FOLDER`.

FOLDER holds CSV files of measured runs, with the columns job, input, machine_type, workers, runtime_s and completed.
docs/runtime-models.md names the public data that the committed priors come from.
"""

import itertools
import sys
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
from scipy.optimize import minimize

from cost_core.whatif.runtime.curves import NOISE_SD, PRIORS_FILE, Priors, posterior, side

# Each prior's first guess and bounds.
SHAPE = {
    "serial_logit": (-1.0, -4, 2),
    # Held back: benchmarks that run long scale better than long ETL jobs may.
    "serial_logit_by_length": (-0.6, -0.8, 0),
}
WIDTH = {"usual_fit_weight": (1.0, 0.2, 20), "wiggle_weight": (2.0, 0.2, 20), "widening_by_length": (0.3, 0, 2)}
SUBSETS = 12
TAIL = 0.05
CLIFF = 0.45  # the fall in log worker-seconds, from one size to the next, that counts as a cliff


@dataclass(frozen=True)
class Cases:
    """Each row shows a curve at a few sizes and hides it at the others, which are padded with NaN seconds."""

    family: np.ndarray
    has_cliff: np.ndarray
    sizes: np.ndarray
    seconds: np.ndarray
    hidden_sizes: np.ndarray
    hidden_seconds: np.ndarray

    def where(self, keep):
        return Cases(*(column[keep] for column in vars(self).values()))


def read_curves(folder):
    """Each job, input and machine type that completed at five sizes or more, with the median of repeats."""
    runs = pd.concat(map(pd.read_csv, sorted(Path(folder).glob("*.csv"))))
    groups = runs[runs.completed].groupby(["job", "input", "machine_type"])
    curves = [(key[0], group.groupby("workers").runtime_s.median()) for key, group in groups]
    return [(family, curve) for family, curve in curves if len(curve) >= 5]


def make_cases(curves, shown):
    random, rows = np.random.default_rng(shown), []
    width = max(len(curve) for _, curve in curves) - shown
    for family, curve in curves:
        sizes, seconds = curve.index.to_numpy(float), curve.to_numpy()
        has_cliff = np.diff(np.log(sizes * seconds)).min() < -CLIFF
        for seen in random.permutation(list(itertools.combinations(range(len(curve)), shown)))[:SUBSETS]:
            padding = (0, width - len(curve) + shown)
            hidden_sizes = np.pad(np.delete(sizes, seen), padding, "edge")
            hidden_seconds = np.pad(np.delete(seconds, seen), padding, constant_values=np.nan)
            rows.append((family, has_cliff, sizes[seen], seconds[seen], hidden_sizes, hidden_seconds))
    return Cases(*map(np.array, zip(*rows, strict=True)))


def misses(cases, priors):
    """Each hidden size's error in log seconds, the part that no likely cliff explains, the doubt, and its side."""
    x, new_x = np.log(cases.sizes), np.log(cases.hidden_sizes)
    curve = posterior(x, np.log(cases.seconds), np.full(x.shape, NOISE_SD**2), new_x, priors)
    known = ~np.isnan(cases.hidden_seconds)
    error = np.log(cases.hidden_seconds) - curve.middle
    unexplained = np.sign(error) * np.sqrt((error**2 - np.where(error < 0, *curve.cliff_reach) ** 2).clip(0))
    return np.array([error, unexplained, curve.doubt, side(x, new_x)])[:, known]


def tuned(priors, free, loss, case_sets):
    guess, *bounds = np.array(list(free.values())).T

    def trial(values):
        return msgspec.structs.replace(priors, **dict(zip(free, values.tolist(), strict=True)))

    def score(scaled):
        return loss(*np.hstack([misses(cases, trial(scaled * abs(guess))) for cases in case_sets]))

    best = minimize(score, np.sign(guess), bounds=(bounds / abs(guess)).T, options={"ftol": 2e-4, "eps": 1e-4})
    return trial((best.x * abs(guess)).round(3))


def absolute_error(error, *_):
    return 20 * np.mean(np.hypot(error, 0.01))  # smoothed and scaled for the optimiser


def laplace_surprise(_error, unexplained, doubt, _sides):
    return np.mean(np.log(doubt)) + np.log(np.mean(abs(unexplained) / doubt))


def fit_shape(case_sets):
    """First the priors that predict the hidden sizes best, then those that best tell small errors from large."""
    start = Priors(**{name: guess for name, (guess, *_) in SHAPE.items()})
    return tuned(tuned(start, SHAPE, absolute_error, case_sets), WIDTH, laplace_surprise, case_sets)


def fit_without_each_family(case_sets):
    return {
        family: fit_shape([cases.where(cases.family != family) for cases in case_sets])
        for family in np.unique(case_sets[0].family)
    }


def with_reach(priors, case_sets, left_out_priors):
    """Set the range by the errors on families that the fit had not seen."""
    _, unexplained, doubt, sides = np.hstack(
        [misses(cases.where(cases.family == name), fit) for name, fit in left_out_priors.items() for cases in case_sets]
    )
    scaled = unexplained / doubt
    reach = [abs(np.quantile(scaled[sides == each], [TAIL, 1 - TAIL])).round(3).tolist() for each in range(3)]
    return msgspec.structs.replace(priors, reach=tuple(map(tuple, reach)))


def main(folder):
    curves = read_curves(folder)
    case_sets = [make_cases(curves, shown) for shown in (1, 2, 3)]
    priors = with_reach(fit_shape(case_sets), case_sets, fit_without_each_family(case_sets))
    PRIORS_FILE.write_bytes(msgspec.json.format(msgspec.json.encode(priors)) + b"\n")
    print(f"Fitted on {len(curves)} curves: {priors}")


if __name__ == "__main__":
    main(*sys.argv[1:])
