"""The What-if page's charts. Simulated values are dashed lines or hollow marks; what really ran is solid."""

from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt

from cost_core.database import Row
from cost_core.ui import charts, colours, text
from cost_core.whatif.simulation import Outcome

PREDICTED, OBSERVED, TODAY, SCENARIO, ADVISED = "Predicted", "Runs", "Today", "Scenario", "Advised"
_SHADES = {
    PREDICTED: colours.MAIN,
    OBSERVED: colours.GREY,
    TODAY: colours.PALETTE[3],
    SCENARIO: colours.ACCENT,
    ADVISED: colours.PALETTE[2],
}
_HEIGHT = 320
_FIELDS = ("layer", "name", "workers", "value", "low", "high", "shown", "range")


def against_size(
    measure: str,
    curves: Mapping[str, Sequence[Outcome]],
    marks: Mapping[str, Outcome],
    runs: Sequence[Row] = (),
    deadline_seconds: float | None = None,
) -> None:
    """Cost or runtime against workers: each curve with its 90% range, marked sizes, and real runs on top."""
    points = [
        (name, each) for name, curve in curves.items() for each in curve if _figures(measure, each)[0] is not None
    ]
    if not points:
        text.info("The price of this type is not known. Add its rate under `[pricing.rates]` in the settings.")
        return
    longest = max(each.seconds or 0 for _, each in points)
    unit, seconds_each = ("Hours", 3600) if longest > 4 * 3600 else ("Minutes", 60) if longest > 180 else ("Seconds", 1)
    divisor = 1 if measure == "cost" else seconds_each

    def row(layer: str, name: str, workers: int | None, *figures: float | None) -> Row:
        value, low, high = (*figures, None, None)[:3]
        shown = [_shown(measure, each) for each in (value, low, high)]
        scaled = [None if each is None else each / divisor for each in (value, low, high)]
        span = "–" if low is None else f"{shown[1]} to {shown[2]}"
        return dict(zip(_FIELDS, (layer, name, workers, *scaled, shown[0], span), strict=True))

    rows = [row("curve", name, each.setup.workers, *_figures(measure, each)) for name, each in points]
    rows += [row("mark", name, each.setup.workers, *_figures(measure, each)) for name, each in marks.items()]
    for run in runs:
        figure = charts.usd(run["cost_micros"]) if measure == "cost" else run["runtime_seconds"]
        rows.append(row("run", OBSERVED, run["workers"], figure))
    if deadline_seconds and measure == "runtime":
        rows.append(row("limit", "Deadline", None, deadline_seconds))
    shades = dict(zip(curves, (colours.MAIN, colours.PALETTE[4]), strict=False)) | _SHADES
    pairs = tuple((name, shades[name]) for name in (*curves, *[OBSERVED] * bool(runs), *marks))
    sizes = [each.setup.workers for _, each in points]
    # A hung run or a vast range would flatten the curve.
    likely = max(each["value"] or 0 for each in rows if each["layer"] != "run")
    top = min(max(each["high"] or each["value"] or 0 for each in rows), 1.7 * likely) * 1.05
    title = "Cost of a run" if measure == "cost" else unit
    scales = {"ticks": _ticks(min(sizes), max(sizes)), "top": float(f"{top or 1:.3g}")}
    charts.draw(_against_size, rows, title, pairs, about=f"{measure.capitalize()} against workers", **scales)


def _figures(measure: str, outcome: Outcome) -> tuple[float | None, ...]:
    if measure == "cost":
        return outcome.usd, outcome.low_usd, outcome.high_usd
    return outcome.seconds, outcome.low_seconds, outcome.high_seconds


def _shown(measure: str, figure: float | None) -> str:
    return (
        text.duration(figure) if measure != "cost" or figure is None else f"${figure:,.{2 if figure >= 0.02 else 4}f}"
    )


def _ticks(least: int, most: int) -> tuple[int, ...]:
    rounds = (step * 10**power for power in range(6) for step in (1, 2, 3, 5))
    return (least, *(each for each in rounds if least * 1.2 < each < most / 1.2), most)


def _only(layer: str) -> alt.Chart:
    return alt.Chart().transform_filter(f"datum.layer == '{layer}'")


def _against_size(title: str, pairs: charts.Pairs) -> alt.TopLevelMixin:
    in_dollars = title.startswith("Cost")
    ticks, top = alt.ExprRef("ticks"), alt.ExprRef("top")
    across = alt.Scale(type="log", domain=alt.ExprRef("extent(ticks)"), padding=14, nice=False)
    x = alt.X("workers:Q", title="Workers", scale=across, axis=alt.Axis(values=ticks, format=",d", grid=False))
    axis = charts.dollar_axis() if in_dollars else alt.Axis(tickCount=5)
    up: dict[str, Any] = {"title": None if in_dollars else title, "axis": axis, "scale": alt.Scale(domain=[0, top])}
    y, colour = alt.Y("value:Q", **up), charts.colour("name", pairs)
    tips = [
        alt.Tooltip("name:N", title="What"),
        alt.Tooltip("workers:Q", title="Workers"),
        alt.Tooltip("shown:N", title="Cost" if in_dollars else "Runtime"),
        alt.Tooltip("range:N", title="90% range"),
    ]
    limit = _only("limit").encode(y)
    return alt.layer(
        _only("curve")
        .mark_area(opacity=0.14, clip=True)
        .encode(x, alt.Y("low:Q", stack=None, **up), alt.Y2("high"), colour),
        _only("curve").mark_line(strokeDash=[6, 4], strokeWidth=2, clip=True).encode(x, y, colour),
        _only("curve").mark_circle(size=400, opacity=0, clip=True).encode(x, y, tooltip=tips),
        _only("run").mark_circle(size=26, opacity=0.55, clip=True).encode(x, y, colour, tooltip=tips[:3]),
        limit.mark_rule(color=colours.GREY, strokeWidth=1.5),
        limit.mark_text(color=colours.GREY, align="right", x="width", dy=-8).encode(alt.Text("name:N")),
        _only("mark")
        .mark_point(size=170, strokeWidth=3, opacity=1, filled=False, clip=True)
        .encode(x, y, colour, tooltip=tips),
        height=_HEIGHT,
    )


def cost_parts(bars: Mapping[str, Mapping[str, int | None]], about: str) -> None:
    """A bar for each name, made of its parts in micro-dollars, with the total at its end."""
    known = {name: parts for name, parts in bars.items() if None not in parts.values()}
    rows = []
    for name, parts in known.items():
        total = charts.usd(sum(filter(None, parts.values()))) or 0
        for rank, (part, micros) in enumerate(parts.items()):
            label = _shown("cost", total) if rank == 0 else ""
            rows.append(
                {"name": name, "part": part, "rank": rank, "usd": charts.usd(micros), "total": total, "label": label}
            )
    if rows:
        pairs = tuple(zip(dict.fromkeys(row["part"] for row in rows), colours.PALETTE, strict=False))
        charts.draw(_cost_parts, rows, pairs, 36 * len(known) + 60, about=about)


def _cost_parts(pairs: charts.Pairs, height: int) -> alt.TopLevelMixin:
    base = alt.Chart().encode(alt.Y("name:N", sort=None, title=None, axis=alt.Axis(labelLimit=260)))
    across: dict[str, Any] = {"axis": None, "scale": alt.Scale(nice=False, range=[0, alt.ExprRef("width - 80")])}
    bars = base.mark_bar(height=22).encode(
        alt.X("usd:Q", **across),
        charts.colour("part", pairs),
        alt.Order("rank:Q"),
        tooltip=[alt.Tooltip("name:N", title="What"), alt.Tooltip("part:N", title="Part"), charts.dollar_tip()],
    )
    labels = base.mark_text(align="left", dx=6, color=colours.GREY, fontSize=12)
    return alt.layer(bars, labels.encode(alt.X("total:Q", **across), alt.Text("label:N")), height=height)


def slots_over_time(rows: Sequence[Row], minutes: float) -> None:
    """From rows of `minute`, `slots`, `executors` and `tasks`."""
    charts.draw(_slots_over_time, rows, minutes, about="Task slots and running tasks over time")


def _minute_axis(field: str, minutes: float) -> alt.X:
    scale = alt.Scale(domain=[0, minutes], nice=False)
    return alt.X(f"{field}:Q", title="Minutes from the start", scale=scale, axis=alt.Axis(grid=False, tickCount=8))


def _slots_over_time(minutes: float) -> alt.Chart:
    pairs = (("Slots paid for", colours.GREY), ("Running tasks", colours.MAIN))
    tips = [
        alt.Tooltip(f"{name}:Q", title=name.capitalize(), format=",.1f")
        for name in ("minute", "executors", "slots", "tasks")
    ]
    return (
        alt.Chart(height=260)
        .transform_fold(["slots", "tasks"])
        .transform_calculate(name=f"datum.key == 'slots' ? '{pairs[0][0]}' : '{pairs[1][0]}'")
        .mark_area(interpolate="step-after")
        .encode(
            _minute_axis("minute", minutes),
            alt.Y("value:Q", stack=None, title="Task slots", axis=alt.Axis(tickCount=4, minExtent=40, maxExtent=40)),
            charts.colour("name", pairs),
            alt.Opacity("key:N", scale=alt.Scale(domain=["slots", "tasks"], range=[0.25, 0.85]), legend=None),
            tooltip=tips,
        )
    )


def stages_over_time(rows: Sequence[Row], minutes: float, pairs: charts.Pairs) -> None:
    """From rows of `stage`, `name`, `minute`, `until`, `problem`, `tasks`, `median` and `longest`."""
    height = min(22 * len(rows), 360) + (130 if len(pairs) > 1 else 80)
    charts.draw(_stages_over_time, rows, minutes, pairs, height, about="Stages over time")


def _stages_over_time(minutes: float, pairs: charts.Pairs, height: int) -> alt.Chart:
    titles = {"stage": "Stage", "name": "Name", "problem": "Problem", "tasks": "Tasks"}
    titles |= {"median": "Median task", "longest": "Longest task"}
    axis = alt.Axis(minExtent=40, maxExtent=40, labelOverlap=True)
    return (
        alt.Chart(height=height)
        .mark_bar(cornerRadius=2, minBandSize=2)
        .encode(
            _minute_axis("minute", minutes),
            alt.X2("until"),
            alt.Y("stage:N", sort=None, title="Stage", axis=axis),
            charts.colour("problem", pairs),
            tooltip=[alt.Tooltip(f"{field}:N", title=title) for field, title in titles.items()],
        )
    )


def predicted_against_actual(rows: Sequence[Row]) -> None:
    """From rows of `job`, `size`, `verdict`, and `actual`, `predicted`, `low` and `high` in minutes."""
    figures = [row[name] for row in rows for name in ("actual", "low", "high")]
    domain = (float(f"{min(figures) / 1.2:.2g}"), float(f"{max(figures) * 1.2:.2g}"))
    charts.draw(_predicted_against_actual, rows, domain, about="Predicted against actual runtime")


def _predicted_against_actual(domain: tuple[float, float]) -> alt.TopLevelMixin:
    rounds = [step * 10.0**power for power in range(-2, 6) for step in (1, 2, 5)]
    axis = alt.Axis(values=[each for each in rounds if domain[0] <= each <= domain[1]], format=",~g")
    both: dict[str, Any] = {"scale": alt.Scale(type="log", domain=list(domain), nice=False), "axis": axis}
    x = alt.X("actual:Q", title="Actual minutes", **both)
    colour = charts.colour("verdict", (("In the range", colours.MAIN), ("Outside it", colours.ACCENT)))
    tips = [alt.Tooltip(f"{name}:N", title=name.capitalize()) for name in ("job", "size")]
    tips += [
        alt.Tooltip(f"{name}:Q", title=f"{name.capitalize()} minutes", format=",.1f")
        for name in ("actual", "predicted")
    ]

    def up(field: str) -> alt.Y:
        return alt.Y(f"{field}:Q", title="Predicted minutes", **both)

    ends = alt.Chart().transform_aggregate(rows="count()").transform_calculate(actual=str(list(domain)))
    exact = ends.transform_flatten(["actual"]).mark_line(color=colours.GREY, strokeWidth=1).encode(x, up("actual"))
    ranges = alt.Chart().mark_rule(strokeWidth=2, opacity=0.45).encode(x, up("low"), alt.Y2("high"), colour)
    points = alt.Chart().mark_circle(size=80, opacity=1).encode(x, up("predicted"), colour, tooltip=tips)
    return alt.layer(exact, ranges, points, height=380)
