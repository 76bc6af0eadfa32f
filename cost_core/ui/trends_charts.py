"""The charts of the Trends page."""

from datetime import date
from typing import Any

import altair as alt

from cost_core import money, times
from cost_core.insights import calendar
from cost_core.insights.changes import CAUSES, Changes
from cost_core.insights.forecast import Forecast, Outlook
from cost_core.report_table import Table
from cost_core.ui import charts, colours, text

_HEIGHT = 280
_KINDS = (("Spent", colours.MAIN), ("Forecast", colours.ACCENT))


def signed(micros: int) -> str:
    return f"{'+' * (micros > 0)}{money.compact(micros)}"


def waterfall(found: Changes) -> None:
    """The steps start from zero change: beside the totals themselves, most would be too thin to see."""
    rows, reached = [], 0
    for row in found.causes.rows:
        micros = row["change_micros"]
        shade = colours.RISE if micros > 0 else colours.FALL if micros else colours.GREY
        rows.append(_step(CAUSES[row["cause"]], reached, micros, shade))
        reached += micros
    rows.append(_step("Total change", 0, reached, colours.MAIN))
    charts.draw(_waterfall, rows, about="The change in cost, cause by cause")


def anomaly(daily: Table, found: dict[str, Any]) -> None:
    rows = [
        {
            "at": times.to_ms(row["day"]) - times.DAY_MS * 0.4,
            "until": times.to_ms(row["day"]) + times.DAY_MS * 0.4,
            "when": f"{row['day']:%a} {text.day(row['day'])}",
            "usd": charts.usd(row["cost_micros"]),
            "kind": "Anomaly" if found["first_day"] <= row["day"] <= found["last_day"] else "Other days",
        }
        for row in daily.rows
    ]
    charts.draw(_anomaly, rows, about="Daily cost around the anomaly")


def month_so_far(ahead: Forecast, outlook: Outlook, budget_micros: int | None = None) -> None:
    """The month's running total: spent, then forecast with its range."""
    first_day, rows = ahead.month[0], []
    for day in calendar.days(*ahead.month):
        shared = {"at": times.to_ms(day), "when": text.day(day), "budget": charts.usd(budget_micros)}
        if day <= ahead.last_day:
            spent = charts.usd(outlook.spent_in(first_day, day))
            rows.append(shared | {"kind": "Spent", "usd": spent, "low": spent, "high": spent})
        if day >= ahead.last_day:
            rows.append(shared | _forecast_point(outlook, first_day, day))
    charts.draw(_running, rows, budget_micros is not None, about="This month's running total, with its forecast")


def months(ahead: Forecast, outlook: Outlook) -> None:
    """The whole months that the forecast was made from, and those to the end of the next quarter."""
    rows = []
    for day in calendar.days(min(outlook.first_day, ahead.month[0]), ahead.quarter[1]):
        if day.day == 1:
            kind = "Spent" if times.month_end(day) < ahead.last_day else "Forecast"
            rows.append(_forecast_point(outlook, day, times.month_end(day)) | {"when": f"{day:%b %Y}", "kind": kind})
    charts.draw(_months, rows, about="Cost by month, with the forecast")


def _forecast_point(outlook: Outlook, first_day: date, last_day: date) -> dict[str, Any]:
    span = outlook.between(first_day, last_day)
    amounts = {"usd": span.micros, "low": span.low_micros, "high": span.high_micros}
    return {"kind": "Forecast"} | {name: charts.usd(micros) for name, micros in amounts.items()}


def _step(name: str, from_micros: int, micros: int, shade: str) -> dict[str, Any]:
    ends = {"base": from_micros, "top": from_micros + micros, "upper": from_micros + max(0, micros), "usd": micros}
    return {"name": name, "label": signed(micros), "colour": shade} | {
        key: charts.usd(end) for key, end in ends.items()
    }


def _dollars(field: str, **options: Any) -> alt.Y:
    return alt.Y(f"{field}:Q", title=None, axis=charts.dollar_axis(), **options)


def _range_tips() -> list[alt.Tooltip]:
    amounts = (("usd", "Cost"), ("low", "Low"), ("high", "High"))
    return [alt.Tooltip("when:N", title="When"), *(charts.dollar_tip(*amount) for amount in amounts)]


def _waterfall() -> Any:
    base = alt.Chart().encode(
        alt.X("name:N", sort=None, title=None, axis=alt.Axis(labelAngle=0), scale=alt.Scale(paddingInner=0.3)),
        tooltip=[alt.Tooltip("name:N", title="Cause"), charts.dollar_tip(title="Change")],
    )
    bars = base.mark_bar().encode(
        _dollars("top", scale=alt.Scale(padding=20)), alt.Y2("base"), alt.Color("colour:N", scale=None)
    )
    labels = base.mark_text(dy=-9, color=colours.GREY, fontSize=12).encode(_dollars("upper"), alt.Text("label:N"))
    return alt.layer(bars, labels, height=_HEIGHT)


def _anomaly() -> alt.Chart:
    return (
        alt.Chart(height=220)
        .mark_rect()
        .encode(
            charts.time_axis(),
            alt.X2("until"),
            _dollars("usd"),
            alt.Y2(datum=0),
            charts.colour("kind", (("Other days", colours.MAIN), ("Anomaly", colours.RISE))),
            tooltip=[alt.Tooltip("when:N", title="When"), charts.dollar_tip()],
        )
    )


def _running(with_budget: bool) -> Any:
    base = alt.Chart().encode(charts.time_axis())
    to_come = base.transform_filter("datum.kind == 'Forecast'")
    band = to_come.mark_area(opacity=0.2, color=colours.ACCENT)
    lines = base.encode(_dollars("usd"), charts.colour("kind", _KINDS))
    layers = [
        band.encode(_dollars("low"), alt.Y2("high")),
        lines.transform_filter("datum.kind == 'Spent'").mark_line(),
        to_come.mark_line(strokeDash=[5, 4], color=colours.ACCENT).encode(_dollars("usd")),
        lines.mark_circle(size=25, opacity=1).encode(tooltip=_range_tips()),
    ]
    if with_budget:
        limit = alt.Chart().transform_aggregate(budget="max(budget)").encode(_dollars("budget"))
        layers.append(limit.mark_rule(color=colours.GREY).encode(tooltip=charts.dollar_tip("budget", "Budget")))
        layers.append(limit.mark_text(text="Budget", align="left", x=4, dy=-8, color=colours.GREY))
    return alt.layer(*layers, height=_HEIGHT)


def _months() -> Any:
    base = alt.Chart().encode(
        alt.X("when:N", sort=None, title=None, axis=alt.Axis(labelAngle=0, labelExpr="slice(datum.value, 0, 3)")),
        tooltip=_range_tips(),
    )
    bars = base.mark_bar().encode(_dollars("usd"), charts.colour("kind", _KINDS))
    ranges = base.mark_rule(color=colours.GREYS[colours.NONE], strokeWidth=2).encode(_dollars("low"), alt.Y2("high"))
    return alt.layer(bars, ranges, height=_HEIGHT)
