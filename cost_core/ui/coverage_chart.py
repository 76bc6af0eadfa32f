"""The days that each source covers, as a timeline."""

import altair as alt

from cost_core import times
from cost_core.ledger import coverage
from cost_core.ledger.reader import Reader
from cost_core.ui import charts, colours, text

_SOURCES = (("runs", colours.MAIN), ("bill", colours.PALETTE[2]))


def show(reader: Reader) -> None:
    covered = coverage.days_covered(reader)
    rows = [
        {
            "name": f"{text.value('service', service)} {source}",
            "source": source,
            "at": times.to_ms(first),
            "until": times.to_ms(last) + times.DAY_MS,
            "when": text.period(first, last),
        }
        for (service, source), days in covered.items()
        for first, last in coverage.stretches(days)
    ]
    if rows:
        charts.draw(_timeline, rows, 26 * len(covered) + 50, about="The days that each source covers")


def _timeline(height: int) -> alt.Chart:
    return (
        alt.Chart(height=height)
        .mark_bar(height=14, cornerRadius=2)
        .encode(
            charts.day_axis(),
            alt.X2("until"),
            alt.Y("name:N", sort=None, title=None, axis=alt.Axis(labelLimit=200)),
            charts.colour("source", _SOURCES).legend(None),
            tooltip=[alt.Tooltip("name:N", title="Source"), alt.Tooltip("when:N", title="Covers")],
        )
    )
