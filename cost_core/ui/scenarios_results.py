"""What a scenario comes to, on the page."""

import altair as alt
import streamlit as st

from cost_core import money
from cost_core.database import Row
from cost_core.ledger.reader import Reader
from cost_core.report_table import Table
from cost_core.ui import charts, colours, tables, text, tiles
from cost_core.ui.whatif.results import amount
from cost_core.whatif.cluster.replay import ClusterReplay
from cost_core.whatif.scenarios.outcome import Outcome

MOST_BARS = 12
AMOUNT_LABELS = {
    "baseline_micros": "Before",
    "scenario_micros": "After",
    "low_micros": "After, low",
    "high_micros": "After, high",
}


def cost_tiles(
    what: str, result: Outcome | ClusterReplay, note: str | None = None, first: str = "before"
) -> list[tiles.Tile]:
    """Before, after with its range, and the difference."""
    low, high, difference = result.low_micros, result.high_micros, result.difference_micros
    before, after = result.baseline_micros, result.scenario_micros
    spread = f"{amount(low)} to {amount(high)}" if amount(low) != amount(high) else None
    change = f"{difference / abs(before):+.1%}" if difference and before else None
    return [
        tiles.Tile(f"{what} {first}", amount(before), note, help=money.dollars(before)),
        tiles.Tile(f"{what} after", amount(after), spread, help=money.dollars(after)),
        tiles.Tile("Difference", "+" * (difference > 0) + amount(difference), None, change, money.dollars(difference)),
    ]


def headline(reader: Reader, outcome: Outcome) -> None:
    why_idle = "Usage that leaves a cluster whose size stays. Somebody still pays for it."
    tiles.show(
        *cost_tiles("AWS bill" if reader.sees_everything else "Your charges", outcome),
        tiles.Tile("Only moved to idle", amount(outcome.moved_to_idle_micros), "Not a saving", help=why_idle),
    )
    for note in filter(None, (outcome.idle_note, outcome.life_note)):
        text.info(note)
    for line in outcome.warnings:
        text.doubt(line)


def details(outcome: Outcome) -> None:
    with st.card("Each team's charge"):
        differences(outcome.teams, "team", "The change in each team's charge")
        tables.show(outcome.teams, "scenario-teams", labels=AMOUNT_LABELS, empty="There are no costs in this period.")
    if outcome.clusters.rows:
        with st.card("Clusters"):
            labels = AMOUNT_LABELS | {
                "setup": "Set-up",
                "p95_wait_seconds": "Added wait, p95 (s)",
                "misfits": "Would not fit",
            }
            tables.show(outcome.clusters, "scenario-clusters", labels=labels, shares=["utilisation"])
            st.expander("Assumptions", type="compact").markdown(text.bullets(list(outcome.assumptions)))


def differences(table: Table, by: str, about: str) -> None:
    """A bar for each row that moves, with its range."""
    moved = [_bar(row, by) for row in table.rows if row["scenario_micros"] is not None]
    moved = [bar for bar in moved if max(abs(bar["low"]), abs(bar["high"])) >= 0.005]
    if moved:
        charts.draw(_bars, moved[:MOST_BARS], min(len(moved), MOST_BARS), about=about)
    notes = "Lines show the range. " * any(bar["low"] != bar["high"] for bar in moved)
    if notes := notes + f"These are {MOST_BARS} of the {len(moved):,} that move." * (len(moved) > MOST_BARS):
        st.caption(notes)


def _bar(row: Row, by: str) -> Row:
    ends = {end: charts.usd(row[f"{end}_micros"] - (row["baseline_micros"] or 0)) for end in ("low", "high")}
    return {"name": row[by], "usd": charts.usd(row["difference_micros"])} | ends


def _bars(count: int) -> alt.TopLevelMixin:
    base = alt.Chart().encode(
        alt.Y("name:N", sort=None, title=None, axis=alt.Axis(labelLimit=220)),
        tooltip=[
            alt.Tooltip("name:N", title="Name"),
            charts.dollar_tip("usd", "Difference"),
            charts.dollar_tip("low", "Low"),
            charts.dollar_tip("high", "High"),
        ],
    )
    shade = alt.when("datum.usd > 0").then(alt.value(colours.RISE)).otherwise(alt.value(colours.FALL))
    bars = base.mark_bar(height=18, opacity=0.8).encode(
        alt.X("usd:Q", title=None, axis=charts.dollar_axis()), color=shade
    )
    ranges = base.mark_rule(color=colours.GREY, strokeWidth=2).encode(alt.X("low:Q"), alt.X2("high"))
    return alt.layer(bars, ranges, height=28 * count + 40)
