"""What a job's runs on one setup come to."""

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cost_core.database import Row
from cost_core.pricing.book import PriceBook
from cost_core.whatif import shifts
from cost_core.whatif.costing import full_size_costs
from cost_core.whatif.setups import Setup, machine, why_no_auto_scaling

SCALED_BELOW = 0.9  # a standard run that is billed for less of its size than this must have scaled


class Cohort(msgspec.Struct, frozen=True, gc=False):
    """The figures are of the latest 50 successful runs since any lasting shift, and None when there are none."""

    setup: Setup
    runs: int
    successes: int  # 0 if none still counts
    seconds: float | None  # the median
    low_seconds: float | None
    high_seconds: float | None
    input_bytes: float | None
    held_share: float  # of the full size's DPU-seconds, as billed; below 1 with auto scaling or Flex
    failures: int = 0  # since its last success


def setup_of(row: Row) -> Setup:
    name = machine(row["worker_type"]).name
    return Setup(row["kind"], name, row["workers"], row.get("glue_version"), row.get("flex", False))


def with_cohorts(book: PriceBook, table: pa.Table) -> list[Row]:
    """The rows of `cohorts.sql`, each with its `cohort`."""
    lists = ("seconds", "dpu_seconds", "input_bytes", "started_ms")
    rows = table.drop_columns(lists).to_pylist()
    sizes, regions = [setup_of(row) for row in rows], table["region"].to_pylist()
    seconds, usage, inputs, started_ms = (padded(table[name]) for name in lists)
    successes = np.isfinite(seconds).sum(1)
    metered = np.flatnonzero(np.isfinite(usage).any(1))

    def full_usage(run_seconds: np.ndarray) -> np.ndarray:
        full = np.full(len(rows), np.nan)
        full[metered] = 3600 * full_size_costs(book, sizes, regions, run_seconds[metered], metered).hours
        return full

    # Glue promises a usage figure only for Flex and auto scaling. Any other run without one held its full size.
    promised = np.array([bool(row["auto_scaling"] or row["flex"]) for row in rows], bool)[:, None]
    held = np.minimum(usage / seconds / (full_usage(np.full(len(rows), 3600.0))[:, None] / 3600), 1)
    held[np.isnan(usage) & np.isfinite(seconds) & ~promised] = 1
    other_time, other_input = shifts.before(seconds, shifts.RUNTIME), shifts.before(inputs, shifts.INPUT)
    # Where the input shifted too, runs at other sizes that state theirs can still be brought to today's.
    unexplained, jobs = other_time & ~other_input.any(1, keepdims=True), table["job_no"].to_numpy()
    outdated = shifts.outdated(started_ms, unexplained, jobs)
    outdated |= shifts.outdated(started_ms, other_time, jobs) & np.isnan(inputs)
    old = other_time | other_input | shifts.before(held, shifts.USAGE)
    seconds[old] = usage[old] = inputs[old] = np.nan
    usage[~promised[:, 0] & (2 * np.isfinite(usage).sum(1) < np.isfinite(seconds).sum(1))] = np.nan
    reported = spread(usage)[0] / full_usage(spread(np.where(np.isnan(usage), np.nan, seconds))[0])
    seconds[outdated] = inputs[outdated] = np.nan
    successes *= np.isfinite(seconds).any(1)

    figures = np.vstack([spread(seconds), spread(inputs)[0], np.nan_to_num(reported, nan=1)]).T
    known = np.where(np.isnan(figures), np.array(None), figures).tolist()
    for row, setup, count, (median, low, high, read, share) in zip(rows, sizes, successes.tolist(), known, strict=True):
        if (row["auto_scaling"] or (share < SCALED_BELOW and not setup.flex)) and not why_no_auto_scaling(setup):
            setup = msgspec.structs.replace(setup, auto_scaling=True)
        row["cohort"] = Cohort(setup, row["runs"], count, median, low, high, read, share, row["failures"])
    return rows


def padded(lists: pa.ChunkedArray) -> np.ndarray:
    """A row for each list, with NaN for what is missing or not above 0."""
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    grid = np.full((len(lengths), lengths.max(initial=1)), np.nan)
    grid[np.arange(grid.shape[1]) < lengths[:, None]] = pc.list_flatten(lists).cast(pa.float64()).to_numpy()
    return np.where(grid > 0, grid, np.nan)


def spread(values: np.ndarray) -> np.ndarray:
    """Each row's median, and its 5th and 95th percentiles rounded outwards. NaN does not count."""
    last = (np.isfinite(values).sum(1) - 1).clip(0)
    places = np.array([last // 2, -(-last // 2), np.floor(0.05 * last), np.ceil(0.95 * last)], int)
    below, above, low, high = np.take_along_axis(np.sort(values, 1), places.T, 1).T
    return np.array([(below + above) / 2, low, high])
