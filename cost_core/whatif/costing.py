"""What runs of a setup cost, by the ledger's billing rules."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from cost_core import money
from cost_core.pricing import quotes
from cost_core.pricing.book import PriceBook
from cost_core.whatif.setups import Setup

_RUNS_AT_ONCE = 250_000
_SETUP = pa.schema(
    dict.fromkeys(("kind", "worker_type", "glue_version"), pa.string())
    | {"workers": pa.int64(), "flex": pa.bool_(), "region": pa.string()}
)


@dataclass(frozen=True)
class Costs:
    """Arrays shaped like the seconds that were priced, with every worker held throughout. NaN is unknown."""

    usd: np.ndarray
    hours: np.ndarray  # billed DPU-hours, or instance-hours
    assumed: list[str | None]  # for each setup


def full_size_costs(
    book: PriceBook,
    setups: Sequence[Setup],
    regions: Sequence[str | None],
    seconds: np.ndarray,
    which: np.ndarray | None = None,
) -> Costs:
    """Price runs at today's rates. `which` gives each run's position in `setups` and `regions`; by default, its own.

    A job's own cluster is priced as in the ledger: on-demand EC2 and the EMR fee for the workers and a primary.
    """
    which = np.arange(len(setups)) if which is None else which
    usd, hours = np.full((2, len(which)), np.nan)
    assumed = np.full(len(setups), None, object)
    columns = {name: [getattr(setup, name) for setup in setups] for name in _SETUP.names[:-1]}
    described = pa.table(columns | {"region": regions}, _SETUP)
    on_emr = np.array([setup.kind == "cluster" for setup in setups], bool)[which]
    for price, positions in ((_on_glue, np.flatnonzero(~on_emr)), (_on_own_cluster, np.flatnonzero(on_emr))):
        for start in range(0, len(positions), _RUNS_AT_ONCE):
            part = positions[start : start + _RUNS_AT_ONCE]
            priced, hours[part] = price(book, described.take(which[part]), seconds[part])
            usd[part] = priced["cost_usd"].to_numpy()
            seen, first = np.unique(which[part], return_index=True)
            assumed[seen] = priced["assumed"].take(first).to_pylist()
    return Costs(usd, hours, [_without_usage_note(note) for note in assumed])


def to_micros(usd: float | None) -> int | None:
    """A worked-out amount as money. NaN is unknown."""
    return None if usd is None or usd != usd else money.micros(f"{usd:.9f}")


def _without_usage_note(note: str | None) -> str | None:
    """A run that never happened has no reported usage, so that is not worth saying."""
    return None if note and note.startswith("Flex with no") else note


def _on_glue(book: PriceBook, runs: pa.Table, seconds: np.ndarray) -> tuple[pa.Table, np.ndarray]:
    columns = {name: runs[name].combine_chunks() for name in runs.column_names}
    priced = quotes.price_glue(book, execution_seconds=seconds, **columns)
    return priced, priced["billed_dpu_seconds"].to_numpy() / 3600


def _on_own_cluster(book: PriceBook, runs: pa.Table, seconds: np.ndarray) -> tuple[pa.Table, np.ndarray]:
    priced = quotes.price_instances(
        book,
        region=runs["region"].combine_chunks(),
        instance_type=runs["worker_type"].combine_chunks(),
        instances=(runs["workers"].to_numpy() + 1.0) * (seconds != 0),
        seconds=seconds,
        root_gb=0,
        volume_gb=0,
    )
    return priced, priced["hours"].to_numpy()
