"""The plan's progress to its target, and what changes did against what was predicted."""

from typing import Any

import altair as alt

from cost_core import money
from cost_core.insights.findings.claims import KINDS, RISKS
from cost_core.insights.plan import Plan
from cost_core.report_table import Table
from cost_core.ui import charts, colours, text

_RISK_COLOURS = tuple(
    zip(
        (f"{risk.capitalize()} risk" for risk in RISKS), (colours.MAIN, colours.ACCENT, colours.PALETTE[3]), strict=True
    )
)
_MOST_CHANGES = 10


def towards_target(plan: Plan) -> None:
    """A staircase with a step for each kind and risk."""
    steps: dict[tuple[str, str], list[int]] = {}
    for finding in sorted(plan.findings, key=lambda each: (RISKS.index(each.risk), -(each.saving_micros or 0))):
        steps.setdefault((finding.risk, KINDS[finding.kind].label), []).append(finding.saving_micros or 0)
    rows, reached = [], 0
    for (risk, label), amounts in steps.items():
        base, reached = reached, reached + sum(amounts)
        rows.append(
            {"name": f"{label}|{risk}", "label": label, "risk": f"{risk.capitalize()} risk", "changes": len(amounts)}
            | {"base": charts.usd(base), "top": charts.usd(reached), "usd": charts.usd(sum(amounts))}
            | {"amount": money.compact(sum(amounts)), "target": charts.usd(plan.target_micros)}
        )
    charts.draw(_staircase, rows, 22 * len(rows) + 110, about="The plan's savings, added up towards the target")


def _staircase(height: int) -> alt.TopLevelMixin:
    names = alt.Y(
        "name:N", sort=None, title=None, axis=alt.Axis(labelExpr="split(datum.value, '|')[0]", labelLimit=200)
    )
    tips = [
        alt.Tooltip("label:N", title="Finding"),
        alt.Tooltip("changes:Q", title="Changes"),
        charts.dollar_tip(title="A month"),
    ]
    room = alt.Scale(nice=False, range=[0, alt.ExprRef("width - 60")])
    steps = alt.Chart().encode(names, alt.X("top:Q", title=None, axis=charts.dollar_axis(), scale=room), tooltip=tips)
    target = alt.Chart().transform_aggregate(target="max(target)").encode(alt.X("target:Q"))
    amounts, late = steps.encode(alt.Text("amount:N")), alt.datum.base > alt.datum.target / 2
    small: dict[str, Any] = {"color": colours.GREY, "fontSize": 12}
    return alt.layer(
        steps.mark_bar(cornerRadius=2, height=15).encode(alt.X2("base"), charts.colour("risk", _RISK_COLOURS)),
        amounts.transform_filter(~late).mark_text(align="left", dx=5, **small),
        amounts.transform_filter(late).mark_text(align="right", dx=-5, **small).encode(alt.X("base:Q")),
        target.mark_rule(strokeDash=[5, 4], color=colours.GREY, strokeWidth=1.5),
        target.mark_text(text="Target", align="right", dx=-6, y=8, **small),
        height=height,
    )


def before_and_after(table: Table) -> None:
    """The changes that moved the most money."""
    largest = sorted(table.rows, key=lambda row: -abs(row["realised_micros"]))[:_MOST_CHANGES]
    rows = [
        {"name": f"{place}|{row['job']}", "job": row["job"], "real": row["after_micros"] / row["before_micros"] - 1}
        | {"predicted": None if row["predicted_micros"] is None else row["predicted_micros"] / row["before_micros"] - 1}
        for place, row in enumerate(sorted(largest, key=lambda row: -row["realised_micros"]))
        if row["before_micros"] > 0
    ]
    charts.draw(_against_prediction, rows, 34 * len(rows) + 40, about="The change in each job's cost per run")
    text.caption(
        "A bar is what happened. A diamond is what was predicted: by the accepted finding, else by the simulator from"
        " the job's other sizes alone."
    )


def _against_prediction(height: int) -> alt.TopLevelMixin:
    labels = alt.Axis(labelExpr="slice(datum.value, indexof(datum.value, '|') + 1)", labelLimit=300)
    tips = [alt.Tooltip(f"{name}:Q", title=name.capitalize(), format="+.0%") for name in ("real", "predicted")]
    base = alt.Chart().encode(alt.Y("name:N", sort=None, title=None, axis=labels), tooltip=["job:N", *tips])
    shade = alt.when(alt.datum.real > 0).then(alt.value(colours.RISE)).otherwise(alt.value(colours.FALL))
    return alt.layer(
        base.mark_bar(height=18).encode(
            alt.X("real:Q", title=None, axis=alt.Axis(format="+.0%", tickCount=6)), color=shade
        ),
        base.mark_point(shape="diamond", size=140, filled=True, opacity=1, color=colours.ACCENT).encode(
            alt.X("predicted:Q")
        ),
        height=height,
    )
