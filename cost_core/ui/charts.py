"""Shared Altair charts. Each is built once with no data, since building costs more than a page's queries."""

import json
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from datetime import date
from functools import lru_cache
from typing import Any

import altair as alt
import pyarrow as pa
import streamlit as st

from cost_core import money, times
from cost_core.database import Row
from cost_core.report_table import Table
from cost_core.ui import colours, text

TOP = 8
EXACT = "$,.2f"
_COMPACT = (
    "abs(datum.value) >= 1000 ? replace(format(datum.value, '$.3~s'), 'k', 'K')"
    " : replace(format(datum.value, '$,.4~f'), regexp('[.][0-9]$'), '$&0')"  # $0.50, never $0.5
)
_DAYS_AS_BARS = 125
_FEW_DAYS, _DAY_PX = 5, 160  # so that a lone day is a bar, and does not fill the chart
Pairs = tuple[tuple[str, str], ...]


def draw(build: Callable[..., Any], rows: Sequence[Row], *arguments: Hashable, about: str, **values: Any) -> None:
    """Draw `build(*arguments)`, a chart with no data, over these rows. `about` is for screen readers.

    `build` must be a function of an imported module. Give times as epoch milliseconds, on a UTC scale.
    Its expressions may name `values`, which can change without building it again.
    """
    spec = json.loads(_spec(build, arguments))
    if values:
        spec["params"] = [{"name": name, "value": value} for name, value in values.items()]
    st.vega_lite_chart(pa.Table.from_pylist(list(rows)), spec, width="stretch", alt=about)


@lru_cache(maxsize=256)
def _spec(build: Callable[..., Any], arguments: tuple[Hashable, ...]) -> str:
    spec = build(*arguments).properties(data=alt.NamedData("rows")).to_dict(validate=False)
    spec.setdefault("padding", {"top": 5, "right": 5, "bottom": 0, "left": 5})
    return json.dumps({key: part for key, part in spec.items() if key not in ("data", "datasets", "config")})


def usd(micros: int | None) -> float | None:
    """Dollars for drawing, never for adding up."""
    return None if micros is None else micros / money.MICROS


def dollar_axis(**options: Any) -> alt.Axis:
    return alt.Axis(labelExpr=_COMPACT, tickCount=5, **options)


def dollar_tip(field: str = "usd", title: str = "Cost") -> alt.Tooltip:
    return alt.Tooltip(field=field, type="quantitative", title=title, format=EXACT)


def time_axis(field: str = "at") -> alt.X:
    labels = "utcFormat(datum.value, utchours(datum.value) || utcminutes(datum.value) ? '%H:%M' : '%-d %b')"
    axis = alt.Axis(labelExpr=labels, tickCount=7, grid=False)
    return alt.X(field=field, type="temporal", title=None, scale=alt.Scale(type="utc"), axis=axis)


def day_axis() -> alt.X:
    labels = f"datum.value % {times.DAY_MS} ? '' : utcFormat(datum.value, '%-d %b')"
    return time_axis().axis(labelExpr=labels, tickCount=7, grid=False)


def colour(field: str, pairs: Pairs) -> alt.Color:
    """Colour by name, from `(name, colour)` pairs, with the legend underneath."""
    scale = alt.Scale(domain=[name for name, _ in pairs], range=[shade for _, shade in pairs])
    return alt.Color(field=field, type="nominal", scale=scale, legend=_legend() if len(pairs) > 1 else None)


def _legend(**options: Any) -> alt.Legend:
    return alt.Legend(orient="bottom", title=None, labelLimit=150, symbolOpacity=1, offset=6, **options)


def cadence(table: Table) -> str:
    """What `over_time` makes of a slice, for its title."""
    days = [row["day"] for row in table.rows if row["cost_micros"] is not None]
    return "Weekly" if days and (max(days) - min(days)).days >= _DAYS_AS_BARS else "Daily"


def over_time(table: Table, by: str, palette: Mapping[str, str] | None, about: str, height: int = 280) -> None:
    """Stacked bars from a slice by `day` and one dimension: the top eight and Other, by week over a long period.

    They stack in the palette's order, so a name keeps its place when the filters change.
    """
    known = [row for row in table.rows if row["cost_micros"] is not None]
    if not any(row["cost_micros"] for row in known):
        text.info("The cost in this period is zero." if known else "There is no known cost in this period.")
        return
    names = _top_names(known, by)
    shown = {names.get(row[by], colours.OTHER) for row in known}
    shades = palette or colours.assign(sorted(shown))
    order = [name for name in dict.fromkeys([*shades, *sorted(shown)]) if name in shown]
    first, last = min(row["day"] for row in known), max(row["day"] for row in known)
    step = 7 if cadence(table) == "Weekly" else 1
    rows = _stack(_segments(known, lambda row: order.index(names.get(row[by], colours.OTHER)), first, last, step))
    fills = colours.distinct(shades.get(name) or colours.GREYS.get(name, colours.GREY) for name in order)
    keys = [{"key": f"{rank:02}{name}", "name": name, "fill": fills[rank]} for rank, name in enumerate(order)]
    days = (last - first).days + 1
    shape = (text.heading(by), height, days * _DAY_PX if days <= _FEW_DAYS else None)
    draw(_stacked, [row | keys[row["rank"]] for row in rows], *shape, about=about)
    notes = "Each bar is a week, from Monday; the first and last may be shorter. " * (step > 1)
    notes += "Faded bars are mostly estimated." * any(row["opacity"] < 1 for row in rows)
    if notes:
        st.caption(notes)


def ranked(
    table: Table,
    by: str,
    palette: Mapping[str, str] | None,
    about: str,
    top: int = TOP,
    *,
    total_micros: int | None = None,
) -> None:
    """Sorted bars from a slice by one dimension, with the rest as Other. Give the total if the slice was cut short."""
    known = [row for row in table.rows if row["cost_micros"] is not None]
    if not known:
        text.info("There is no known cost in this period.")
        return
    names = _top_names(known, by, top)
    sums = Counter(dict.fromkeys(names.values(), 0))
    for row in known:
        sums[names.get(row[by], colours.OTHER)] += row["cost_micros"]
    if total_micros is not None and total_micros != sums.total():
        sums[colours.OTHER] += total_micros - sums.total()
    shades = {**colours.GREYS, **(palette or {})}
    rows = [
        {"name": name, "usd": usd(micros), "label": money.compact(micros), "colour": shades.get(name, colours.MAIN)}
        for name, micros in sums.items()
    ]
    draw(_ranked, rows, text.heading(by), 26 * len(rows) + 10, about=about)


def _segments(rows: list[Row], rank: Callable[[Row], int], first: date, last: date, step: int) -> list[Row]:
    """One row for each bar and rank. A bar is faded when it is mostly estimated and others are not."""
    sums: Counter[tuple[int, int]] = Counter()
    billed_less_estimated: Counter[int] = Counter()
    for row in rows:
        start = max(first.toordinal(), row["day"].toordinal() - row["day"].weekday() % step)
        sums[start, rank(row)] += row["cost_micros"]
        billed_less_estimated[start] += row["cost_micros"] - 2 * (row.get("estimated_micros") or 0)
    some_billed = max(billed_less_estimated.values()) > 0
    bars = {
        start: _bar(date.fromordinal(start), step, last) | {"opacity": 0.55 if some_billed and lead < 0 else 1.0}
        for start, lead in billed_less_estimated.items()
    }
    return [bars[start] | {"rank": place, "usd": usd(micros)} for (start, place), micros in sums.items()]


def _top_names(rows: list[Row], by: str, top: int = TOP) -> dict[Any, str]:
    """The dearest values, with their labels. Other never stands for just one."""
    totals: Counter[Any] = Counter()
    for row in rows:
        totals[row[by]] += row["cost_micros"]
    return {name: text.value(by, name) for name, _ in totals.most_common(top + (len(totals) == top + 1))}


def _bar(start: date, step: int, last: date) -> Row:
    end = min(last, date.fromordinal(start.toordinal() + step - 1 - start.weekday() % step))
    middle, margin = times.DAY_MS // 2, times.DAY_MS * step * 0.09
    edges = {"at": times.to_ms(start) - middle + margin, "until": times.to_ms(end) + middle - min(margin, middle / 2)}
    return edges | {"when": text.period(start, end)}


def _stack(rows: list[Row]) -> list[Row]:
    """Vega-Lite does not stack bars that have a width in time. Refunds go below the axis."""
    reached: dict[tuple[float, bool], float] = {}
    for row in sorted(rows, key=lambda row: row["rank"]):
        row["base"] = reached.get(side := (row["at"], row["usd"] < 0), 0.0)
        row["top"] = reached[side] = row["base"] + row["usd"]
    return rows


def _stacked(title: str, height: int, most_px: int | None) -> alt.Chart:
    """Names and colours come with the rows, since the browser draws new rows much sooner than a new chart."""
    legend = _legend(labelExpr="slice(datum.label, 2)")
    days = day_axis()
    if most_px:
        days = days.scale(type="utc", range=[0, alt.ExprRef(f"min(width, {most_px})")])
    return (
        alt.Chart(height=height)
        .mark_rect(aria=False)
        .encode(
            days,
            alt.X2("until"),
            alt.Y("top:Q", title=None, axis=dollar_axis()),
            alt.Y2("base"),
            alt.Color("key:N", scale=alt.Scale(range=alt.FieldRange("fill")), legend=legend),
            alt.Opacity("opacity:Q", scale=None),
            tooltip=[alt.Tooltip("when:N", title="When"), alt.Tooltip("name:N", title=title), dollar_tip()],
        )
    )


def _ranked(title: str, height: int) -> alt.TopLevelMixin:
    base = alt.Chart().encode(
        alt.Y("name:N", sort=None, title=None, axis=alt.Axis(labelLimit=220)),
        alt.X("usd:Q", axis=None, scale=alt.Scale(nice=False, range=[0, alt.ExprRef("width - 60")])),
        tooltip=[alt.Tooltip("name:N", title=title), dollar_tip()],
    )
    bars = base.mark_bar(cornerRadiusEnd=3, height=18).encode(alt.Color("colour:N", scale=None))
    labels = base.mark_text(align="left", dx=5, color=colours.GREY, fontSize=12).encode(alt.Text("label:N"))
    return alt.layer(bars, labels, height=height)
