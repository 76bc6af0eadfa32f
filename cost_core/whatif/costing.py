"""What runs of a setup cost, by the ledger's billing rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pyarrow as pa

from cost_core import money
from cost_core.pricing import quotes
from cost_core.pricing.book import PriceBook
from cost_core.whatif.setups import Setup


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
    on_emr = np.array([setup.kind == "cluster" for setup in setups], bool)[which]

    def column(values: Sequence, chosen: np.ndarray) -> np.ndarray:
        return np.array(values, object)[which[chosen]]

    def field(name: str, chosen: np.ndarray) -> np.ndarray:
        return column([getattr(setup, name) for setup in setups], chosen)

    def keep(priced: pa.Table, chosen: np.ndarray) -> None:
        usd[chosen] = priced["cost_usd"].to_numpy()
        assumed[which[chosen]] = priced["assumed"].to_numpy()

    if (on_glue := ~on_emr).any():
        fields = {name: field(name, on_glue) for name in ("kind", "worker_type", "workers", "glue_version", "flex")}
        priced = quotes.price_glue(book, region=column(regions, on_glue), execution_seconds=seconds[on_glue], **fields)
        hours[on_glue] = priced["billed_dpu_seconds"].to_numpy() / 3600
        keep(priced, on_glue)
    if on_emr.any():
        priced = quotes.price_instances(
            book,
            region=column(regions, on_emr),
            instance_type=field("worker_type", on_emr),
            instances=(field("workers", on_emr).astype(float) + 1) * (seconds[on_emr] != 0),
            seconds=seconds[on_emr],
            root_gb=0,
            volume_gb=0,
        )
        hours[on_emr] = priced["hours"].to_numpy()
        keep(priced, on_emr)
    return Costs(usd, hours, [_without_usage_note(note) for note in assumed])


def to_micros(usd: float | None) -> int | None:
    """A worked-out amount as money. NaN is unknown."""
    return None if usd is None or usd != usd else money.micros(Decimal(f"{usd:.9f}"))


def _without_usage_note(note: str | None) -> str | None:
    """A run that never happened has no reported usage, so that is not worth saying."""
    return None if note and note.startswith("Flex with no") else note
