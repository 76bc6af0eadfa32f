"""The ways of showing simulated runs that the tabs share."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import streamlit as st

from cost_core import money
from cost_core.database import Row
from cost_core.ledger.reader import Reader
from cost_core.pricing import catalog
from cost_core.pricing.book import DEFAULT_REGION
from cost_core.report_table import Table
from cost_core.ui import tables, text, tiles
from cost_core.ui.whatif import plots
from cost_core.whatif import sweeps
from cost_core.whatif.costing import to_micros
from cost_core.whatif.recommendation import KEEP, RESIZE, Recommendation
from cost_core.whatif.simulation import Outcome

GLUE_TYPES = [worker.name for worker in catalog.glue_workers().values() if worker.name not in ("G.025X", "Z.2X")]
LABELS = {
    "runtime_seconds": "Seconds",
    "runtime_low_seconds": "Low seconds",
    "runtime_high_seconds": "High seconds",
    "cost_micros": "A run",
    "cost_low_micros": "Low cost",
    "cost_high_micros": "High cost",
    "monthly_micros": "A month",
}
_ICONS = {RESIZE: ":green[:material/recommend:]", KEEP: ":blue[:material/check_circle:]"}


@contextmanager
def verdict(advice: Recommendation, reason: str, footnote: str) -> Iterator[None]:
    """A box with the advice. What is drawn inside goes at its right."""
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            icon = _ICONS.get(advice.verdict, ":orange[:material/help:]")
            st.markdown(f"{icon} **{text.safe(advice.headline)}.** {text.safe(reason)}")
            text.caption(footnote)
        yield


def runtime_tile(outcome: Outcome, before: Outcome | None = None, label: str = "Runtime") -> tiles.Tile:
    span = f"{text.duration(outcome.low_seconds)} to {text.duration(outcome.high_seconds)}"
    change = _change(outcome.seconds, before.seconds if before else None)
    return tiles.Tile(label, text.duration(outcome.seconds), span, change, "The likely figure, and its 90% range.")


def cost_tile(label: str, outcome: Outcome, runs: int = 1, before: Outcome | None = None) -> tiles.Tile:
    likely, low, high = (
        amount(None if usd is None else to_micros(usd * runs))
        for usd in (outcome.usd, outcome.low_usd, outcome.high_usd)
    )
    span = "Price not known" if outcome.usd is None else f"{low} to {high}" if low != high else None
    return tiles.Tile(label, likely, span, _change(outcome.usd, before.usd) if runs and before else None)


def saving_tile(today: Outcome, scenario: Outcome, monthly_runs: int) -> tiles.Tile:
    old, new = (None if each.usd is None else each.usd * monthly_runs for each in (today, scenario))
    difference = None if old is None or new is None else to_micros(new - old)
    label = "Extra cost a month" if (difference or 0) > 0 else "Saving a month"
    return tiles.Tile(label, amount(difference and abs(difference)), f"against {amount(to_micros(old))} today")


def amount(micros: int | None) -> str:
    """Whole dollars, since `$22.9K` would hide most differences."""
    if micros is not None and 1000 <= abs(micros) / money.MICROS < 1_000_000:
        return f"{'-' * (micros < 0)}${abs(micros) / money.MICROS:,.0f}"
    return money.compact(micros)


def lateness(outcome: Outcome, deadline_seconds: float | None) -> list[str]:
    if not deadline_seconds or (outcome.high_seconds or 0) <= deadline_seconds:
        return []
    return [f"This size {'is likely to' if (outcome.seconds or 0) > deadline_seconds else 'may'} miss the deadline."]


def size_charts(
    curves: Mapping[str, Sequence[Outcome]],
    marks: Mapping[str, Outcome],
    runs: Sequence[Row] = (),
    deadline_seconds: float | None = None,
) -> None:
    for column, measure in zip(st.columns(2), ("cost", "runtime"), strict=True):
        with column, st.card("Cost of a run" if measure == "cost" else "Runtime", height="stretch"):
            plots.against_size(measure, curves, marks, runs, deadline_seconds)


def every_size(outcomes: Sequence[Outcome], monthly_runs: int, name: str) -> None:
    table = Table(sweeps.COLUMNS, [sweeps.outcome_row(each, monthly_runs) for each in outcomes])
    with st.expander("Every size in the charts"):
        several = ["job"] * (len({each.job for each in outcomes}) > 1)
        tables.show(table, name, (*several, "workers", *LABELS), labels=LABELS)


def prices_caption(reader: Reader, outcome: Outcome) -> None:
    nodes = "Priced with the Spot share, EBS and primary of its latest cluster"
    if not outcome.job.node_factors:
        nodes = "On-demand EC2 and the EMR fee for the workers and a primary, with no EBS"
    parts = (
        "Shaded bands are 90% ranges",
        prices(reader, outcome.job.region),
        nodes * (outcome.setup.kind == "cluster"),
        outcome.assumed,
        "No runtime model has been measured on Glue: see Backtest for the error on your own jobs",
    )
    text.caption(" · ".join(filter(None, parts)))


def prices(reader: Reader, region: str | None) -> str:
    discount = reader.settings.pricing.discount_percent
    less = f", less your {discount}% discount" * bool(discount)
    return f"Estimated at today's {region or DEFAULT_REGION} prices{less}, not from the bill"


def _change(figure: float | None, before: float | None) -> str | None:
    if figure is None or not before or abs(change := figure / before - 1) < 0.005:
        return None
    return f"{change:+.0%}" if change > -0.99 else f"{max(change, -0.999):.1%}"
