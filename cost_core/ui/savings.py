"""The three views of the Savings page."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

import streamlit as st

from cost_core import money
from cost_core.insights import realised
from cost_core.insights.decisions import ACCEPTED, DISMISSED
from cost_core.insights.findings import listing
from cost_core.insights.findings.advice import Advice, Finding, total
from cost_core.insights.findings.claims import KINDS
from cost_core.insights.plan import as_scenario, make_plan
from cost_core.ledger.selection import Selection
from cost_core.report_table import Table
from cost_core.ui import charts, colours, filters, navigation, savings_charts, scenarios, tables, text, tiles, url
from cost_core.ui.savings_detail import chosen_advice
from cost_core.ui.visit import Visit
from cost_core.ui.whatif import inputs

_LABELS = {
    "label": "Finding",
    "job": "Job or resource",
    "team": "Owner",
    "monthly_saving_micros": "A month",
    "worth_micros": "If it counted",
    "running_micros": "Running total",
}
_BARS = 12
_USUAL = ("label", "job", "team", "monthly_saving_micros", "risk", "certainty", "status")
_JOB_WIDTH = {"job": st.column_config.Column(_LABELS["job"], width=310)}


def findings(here: Visit) -> None:
    advice = _advice(here)
    saved, certain = total(advice.savings), total([finding for finding in advice.savings if finding.certain])
    accepted = [finding for finding in advice.savings if finding.status == ACCEPTED]
    tiles.show(
        tiles.cost(
            "Could be saved a month",
            saved,
            note=f"{text.percent(saved, advice.spend_micros)} of {money.compact(advice.spend_micros)}",
        ),
        tiles.cost("Certain", certain, note="Follows from a price"),
        tiles.cost("Predicted", saved - certain, note="At the cautious end"),
        tiles.cost("Accepted", total(accepted), note=text.count(len(accepted), "finding")),
    )
    if advice.savings:
        with st.card("Lowers the bill"):
            _table(advice, advice.savings, "findings", _USUAL)
        left, right = st.columns(2)
        with left, st.card("By kind", height="stretch"):
            charts.ranked(_summed(advice.savings, "label"), "label", None, "Monthly saving by kind", _BARS)
        with right, st.card("By owner", height="stretch"):
            palette = colours.teams(here.reader)
            charts.ranked(_summed(advice.savings, "team"), "team", palette, "Monthly saving by owner", _BARS)
    else:
        text.info("Nothing in these 30 days is sure to lower the bill.")
    _other_findings(advice)


def _other_findings(advice: Advice) -> None:
    uncounted = ("label", "job", "team", "worth_micros", "change")
    groups = (
        (
            "Only moves cost between teams",
            "These jobs share a cluster. What they give up becomes idle, until the cluster shrinks too.",
            [finding for finding in advice.live if finding.saving_micros and not finding.claim.lowers_bill],
            _USUAL,
        ),
        (
            "Worth a look",
            "These are not counted. Only the owner knows whether the change suits, or we cannot see into the job.",
            [finding for finding in advice.live if not finding.saving_micros],
            uncounted,
        ),
        (
            "Dismissed",
            "Open one to see who dismissed it, or to take that back.",
            [finding for finding in advice.findings if finding.status == DISMISSED],
            uncounted,
        ),
    )
    for title, about, chosen, columns in groups:
        if chosen:
            with st.card(title, caption=about):
                _table(advice, chosen, title.lower().replace(" ", "-"), columns)


def plan(here: Visit) -> None:
    advice = _advice(here)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        made = make_plan(advice, inputs.number("Cut the bill by, %", "target", 30, 1, 100, width=200))
        about = "See each team's charge before and after."
        if st.button("Open as a scenario", icon=":material/alt_route:", help=about, disabled=not made.findings):
            scenarios.open_scenario(as_scenario(made))
    short = made.shortfall_micros
    tiles.show(
        tiles.cost(
            "Target", made.target_micros, note=f"{made.target_percent:g}% of {money.compact(advice.spend_micros)}"
        ),
        tiles.cost("The plan saves", made.saving_micros, note=text.count(len(made.findings), "change")),
        tiles.cost(
            "Of which certain", total([each for each in made.findings if each.certain]), note="Follows from a price"
        ),
        tiles.cost("Shortfall", short, note="After every finding" if short else "The target is reached"),
    )
    (text.warning if short else text.info)(made.summary)
    if not made.findings:
        return
    with st.card("Towards the target, least risky first"):
        savings_charts.towards_target(made)
    with st.card("The changes"):
        _table(advice, made.findings, "plan", (*_USUAL[:4], "running_micros", *_USUAL[4:6]))


def realised_savings(here: Visit) -> None:
    teams = url.get_all("team")
    table = realised.realised(here.reader.for_teams(teams) if teams else here.reader)
    text.caption(f"Each job's latest change of configuration in the last {realised.DAYS} days of data")
    if not table.rows:
        text.info("No job has changed its configuration. After a change, its next runs show here what it saved.")
        return
    saved, added = realised.totals(table)
    paid = sum(row["realised_micros"] > 0 for row in table.rows)
    tiles.show(
        tiles.cost("Saved", saved, note=f"By {text.count(paid, 'change')}"),
        tiles.cost("Added", added, note=f"By {text.count(len(table.rows) - paid, 'change')}"),
        tiles.cost("Net saving", saved - added, note="Over all runs since"),
    )
    with st.card("Cost of a run, against before the change"):
        savings_charts.before_and_after(table)
    with st.card("Changes"):
        shown = Table(table.columns, [row | {"change": _change(row)} for row in table.rows])
        columns = (
            "job",
            "changed_on",
            "change",
            "before_micros",
            "predicted_micros",
            "after_micros",
            "realised_micros",
        )
        labels = {"before_micros": "Run before", "after_micros": "Run after", "changed_on": "From"}
        if row := tables.show(shown, "realised", columns, labels=labels, config=_JOB_WIDTH, openable=True):
            navigation.go("jobs", job=row["job"], period="90d")


def _change(row: dict) -> str:
    """Only the parts that differ."""
    before, after = (row[side].split(", ") for side in ("old_setup", "new_setup"))
    sides = (", ".join(part for part in one if part not in other) for one, other in ((before, after), (after, before)))
    return " → ".join(side or "standard" for side in sides).removeprefix("standard → ")


def _advice(here: Visit) -> Advice:
    with st.spinner("Looking for savings"):
        advice = chosen_advice(here)
    filters.caption(here, Selection(advice.first_day, advice.last_day).where("team", url.get_all("team")))
    if advice.caveat:
        text.doubt(advice.caveat)
    return advice


def _row(finding: Finding) -> dict:
    return listing.row(finding) | {"label": KINDS[finding.kind].label}


def _summed(chosen: Sequence[Finding], by: str) -> Table:
    sums: Counter[str] = Counter()
    for finding in chosen:
        sums[KINDS[finding.kind].label if by == "label" else finding.team] += finding.saving_micros or 0
    return Table((by, "cost_micros"), [{by: name, "cost_micros": micros} for name, micros in sums.items()])


def _table(advice: Advice, chosen: Sequence[Finding], name: str, columns: Sequence[str]) -> None:
    rows, running = [], 0
    for finding in chosen[: tables.MOST_SHOWN + 1]:
        running += finding.saving_micros or 0
        rows.append(_row(finding) | {"running_micros": running})
    table, whole = Table(tuple(columns), rows), partial(listing.table, advice, chosen)
    if row := tables.show(table, name, labels=_LABELS, config=_JOB_WIDTH, openable=True, whole=whole):
        url.put({"finding": row["id"]})
