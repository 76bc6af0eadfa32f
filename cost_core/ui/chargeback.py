"""The three views of the Chargeback page."""

import altair as alt
import streamlit as st

from cost_core import money
from cost_core.ledger import comparisons, pivots
from cost_core.ledger.reader import Reader
from cost_core.ledger.run_lists import list_rest, list_runs
from cost_core.ledger.selection import Selection
from cost_core.report_table import Table
from cost_core.ui import charts, colours, navigation, run_detail, tables, text, trail, url

_AMOUNTS = ("runs", "used_micros", "idle_micros", "unmatched_micros", "cost_micros")
_MEASURES = {"cost": "Cost", "used": "Used", "idle": "Idle", "unmatched": "Unmatched", "estimated": "Estimated"}
_LISTED = 200
_COMPARED = 5
WEIGHTS = {"auto": "memory (vcores where memory is missing)", "memory": "memory", "vcore": "vcores"}
IDLE_POLICIES = {
    "spread": "is spread over the day's applications",
    "owner": "goes to the cluster's owner",
    "separate": "goes to the team Idle",
}


def drill_down(reader: Reader, selection: Selection) -> None:
    """Teams, then one team's jobs, then one job's runs."""
    teams, job = url.get_all("team"), url.get("job")
    steps = [("team", ", ".join(teams))] * bool(teams) + [("job", job or "")] * (job is not None)
    trail.show("All teams", steps)
    if job is not None:
        _runs(reader, selection, job)
        return
    level = "job" if len(teams) == 1 else "team"
    table = reader.slice((level,), selection, _LISTED + 1)
    with st.card(f"Cost by {level}", caption=f"Open a {level} to see its {'runs' if level == 'job' else 'jobs'}."):
        palette = colours.teams(reader) if level == "team" else None
        charts.ranked(table, level, palette, f"Cost by {level}", total_micros=reader.total(selection)["cost_micros"])
        row = tables.top(table, _LISTED, lambda: reader.slice((level,), selection), f"{level}s", (level, *_AMOUNTS))
    if row:
        url.put({level: row[level] or colours.NONE})
        st.rerun()


def _runs(reader: Reader, selection: Selection, job: str) -> None:
    runs, rest = list_runs(reader, selection, _LISTED), list_rest(reader, selection, _LISTED)
    cost = reader.total(selection)["cost_micros"]
    if runs.rows or not rest.rows:
        which = f"The {_LISTED} dearest runs" if len(runs.rows) == _LISTED else "These runs"
        note = f"{which} account for {money.dollars(runs.total('cost_micros'))} of {money.dollars(cost)}."
        card = st.card("Runs", caption=text.safe(f"{note} Open one to see its arithmetic."))
        with card.header_extras:
            navigation.link("jobs", "History of this job", job=job)
        with card:
            run_detail.run_table(runs)
    if rest.rows:
        which = f"The {_LISTED} largest such charges" if len(rest.rows) == _LISTED else "These charges"
        note = f"{which} account for {money.dollars(rest.total('cost_micros'))} of {money.dollars(cost)}."
        with st.card("Money with no run", caption=text.safe(note)):
            columns = ("day", "cost_micros", "basis", "why", "team", "reason")
            tables.show(rest, "money-with-no-run", columns, labels={"reason": "Why this owner"})


def slice_and_pivot(reader: Reader, selection: Selection) -> None:
    offered = {name: text.heading(name) for name in pivots.dimensions(reader)}
    with st.container(horizontal=True):
        by = tuple(url.choices("Rows", "by", offered, placeholder="Team")) or ("team",)
        across = url.choice("Columns", "across", {"none": "None"} | offered, width=200)
        measure = url.choice("Amount", "amount", _MEASURES, width=150, disabled=across == "none") + "_micros"
    if across in by:
        text.info(f"{text.heading(across)} is in the rows already. Choose something else for the columns.")
        return
    with st.card(text.safe(f"By {', '.join(name for name in (*by, across) if name != 'none')}")):
        _slice_table(reader, selection, by, across, measure)


def _slice_table(reader: Reader, selection: Selection, by: tuple[str, ...], across: str, measure: str) -> None:
    if across == "none":
        table = reader.slice(by, selection, _LISTED + 1)
        _slice_chart(reader, table, by, selection)
        tables.top(table, _LISTED, lambda: reader.slice(by, selection), "slice", (*by, *_AMOUNTS), openable=False)
    else:
        table = pivots.pivot(reader, by, across, measure, selection, _LISTED + 1)
        values = {
            name: name.removeprefix(f"{across} ").removesuffix("_micros") for name in table.columns[len(by) + 1 :]
        }
        labels = {name: text.value(across, value) for name, value in values.items()} | {"other_micros": colours.OTHER}
        tables.top(
            table,
            _LISTED,
            lambda: pivots.pivot(reader, by, across, measure, selection),
            "pivot",
            labels=labels,
            openable=False,
        )


def _slice_chart(reader: Reader, table: Table, by: tuple[str, ...], selection: Selection) -> None:
    name = by[0]
    about, palette = f"Cost by {name}", colours.teams(reader)
    if name in ("day", "month"):
        charts.over_time(reader.slice(("day", "team"), selection), "team", palette, "Daily cost by team")
    else:
        firsts = table if len(by) == 1 else reader.slice((name,), selection, _LISTED)
        total = reader.total(selection)["cost_micros"]
        charts.ranked(firsts, name, palette if name == "team" else None, about, total_micros=total)


def compare_policies(reader: Reader, selection: Selection) -> None:
    st.caption("Nothing here is saved. To change a policy, set it under `[allocation]` in `sparkcost.toml`.")
    left, right = st.columns(2)
    with left, st.card("Weight", caption="What an application's share of a cluster is measured by."):
        in_force = "vcore" if reader.weight == "vcore" else "memory"
        _compared(comparisons.under_weights(reader, selection), "weights", ("memory", "vcore"), in_force)
    with right, st.card("Idle policy", caption="Who pays for capacity that no run held."):
        _compared(
            comparisons.under_idle_policies(reader, selection), "idle-policies", tuple(IDLE_POLICIES), reader.idle
        )


def _compared(table: Table, name: str, options: tuple[str, ...], in_force: str) -> None:
    labels = {f"{option}_micros": text.heading(option) + " (now)" * (option == in_force) for option in options}
    amounts = [(row["team"], [row[column] or 0 for column in labels]) for row in table.rows]
    moved = sorted((item for item in amounts if len(set(item[1])) > 1), key=lambda item: min(item[1]) - max(item[1]))
    if moved:
        rows = [
            {"team": team, "option": label, "usd": charts.usd(micros)}
            for team, costs in moved[:_COMPARED]
            for label, micros in zip(labels.values(), costs, strict=True)
        ]
        pairs = tuple(zip(labels.values(), colours.OPTIONS, strict=False))
        charts.draw(_grouped, rows, pairs, about="The teams whose cost changes most, under each option")
        if len(moved) > _COMPARED:
            st.caption(f"The chart has the {_COMPARED} teams whose cost changes most.")
    else:
        text.info("This choice changes no team's cost here.")
    tables.show(table, name, labels=labels)


def _grouped(pairs: charts.Pairs) -> alt.Chart:
    return (
        alt.Chart(height=300)
        .mark_bar(cornerRadiusEnd=2)
        .encode(
            alt.Y("team:N", sort=None, title=None),
            alt.YOffset("option:N", sort=None),
            alt.X("usd:Q", title=None, axis=charts.dollar_axis()),
            charts.colour("option", pairs),
            tooltip=[alt.Tooltip("team:N", title="Team"), alt.Tooltip("option:N", title="Option"), charts.dollar_tip()],
        )
    )
