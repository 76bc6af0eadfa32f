"""One job's runtime and size, day by day."""

import altair as alt

from cost_core import times
from cost_core.report_table import Table
from cost_core.ui import charts, colours, text

STATUS_COLOURS = {
    "succeeded": colours.MAIN,
    "failed": colours.ACCENT,
    "timeout": colours.PALETTE[3],
    "running": colours.PALETTE[5],
    "stopped": colours.PALETTE[2],
    "other": colours.PALETTE[4],
}
_HEIGHT = 220


def runtime(days: Table) -> None:
    rows = [
        {"at": times.to_ms(row["day"]), "when": text.day(row["day"])}
        | {name: row[f"{name}_seconds"] / 60 for name in ("median", "fastest", "slowest")}
        for row in days.rows
        if row["median_seconds"] is not None
    ]
    if rows:
        charts.draw(_runtime, rows, about="Runtime of successful runs by day")
    else:
        text.info("No run that started in this period has succeeded.")


def size(days: Table) -> None:
    rows = [
        {"at": times.to_ms(row["day"]), "when": text.day(row["day"]), "size": row["size"], "unit": row["size_unit"]}
        for row in days.rows
        if row["size"] is not None
    ]
    if rows:
        pairs = tuple(zip(dict.fromkeys(row["unit"] for row in rows), colours.PALETTE, strict=False))
        charts.draw(_size, rows, pairs, about="Size of runs by day")
    else:
        text.info("The size of these runs is unknown.")


def _runtime() -> alt.TopLevelMixin:
    tips = [
        alt.Tooltip(f"{name}:Q", title=f"{name.title()} (min)", format=",.1f")
        for name in ("median", "fastest", "slowest")
    ]
    base = alt.Chart().encode(charts.day_axis(), tooltip=[alt.Tooltip("when:N", title="Day"), *tips])
    band = base.mark_area(opacity=0.18, color=colours.MAIN).encode(
        alt.Y("fastest:Q", title="Minutes"), alt.Y2("slowest")
    )
    line = base.mark_line(color=colours.MAIN, point={"size": 22, "color": colours.MAIN})
    return alt.layer(band, line.encode(alt.Y("median:Q", title="Minutes")), height=_HEIGHT)


def _size(pairs: charts.Pairs) -> alt.Chart:
    return (
        alt.Chart(height=_HEIGHT)
        .mark_line(interpolate="step-after", point={"size": 22})
        .encode(
            charts.day_axis(),
            alt.Y("size:Q", title=pairs[0][0] if len(pairs) == 1 else "Size"),
            charts.colour("unit", pairs),
            tooltip=[
                alt.Tooltip("when:N", title="Day"),
                alt.Tooltip("size:Q", title="Size", format=",.1~f"),
                alt.Tooltip("unit:N", title="Unit"),
            ],
        )
    )
