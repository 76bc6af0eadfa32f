"""Saving, opening and comparing scenarios."""

from datetime import date

import streamlit as st
from msgspec.structs import replace

from cost_core.ledger.reader import Reader
from cost_core.report_table import Table
from cost_core.ui import scenarios, scenarios_results, tables, text, url
from cost_core.whatif.scenarios import codec
from cost_core.whatif.scenarios.changes import MOST_NAME, Scenario
from cost_core.whatif.scenarios.library import Library
from cost_core.whatif.scenarios.outcome import compare

MOST_COMPARED = 6
THIS_ONE = "The open scenario"


def actions(library: Library, scenario: Scenario, days: tuple[date, date]) -> None:
    dated = replace(scenario, first_day=days[0], last_day=days[1])
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.popover("Save", icon=":material/save:"), st.form("save_scenario", border=False):
            name = st.text_input("Name", scenario.name, MOST_NAME)
            keep_days = st.checkbox("Keep these dates", help="Otherwise it opens on whatever period is chosen.")
            replacing = st.checkbox("Replace mine of that name")
            if st.form_submit_button("Save", type="primary"):
                with text.calm():
                    library.save(replace(dated if keep_days else scenario, name=name), replace=replacing)
                    scenarios.keep(replace(scenario, name=name.strip()))
                    st.toast("Saved", icon=":material/check:")
                    st.rerun()
        content = codec.to_json(dated)
        st.download_button(
            "File", content, "scenario.json", "application/json", on_click="ignore", icon=":material/download:"
        )
        st.button("Start again", on_click=scenarios.start_again, icon=":material/restart_alt:")
        linked = url.get("scenario")
        st.caption(
            "To share it, copy this page's address." if linked else "It is too large for a link. Share the file."
        )


def saved(library: Library) -> None:
    listing = library.listing()
    with st.card("Saved scenarios"):
        row = tables.show(
            listing, "scenarios", openable=True, empty="Nothing is saved yet. Build a scenario and save it."
        )
        if listing.rows:
            keys = _keys(listing)
            with st.popover("Delete", icon=":material/delete:"):
                label = st.selectbox("Scenario to delete", list(keys), None, key="delete_scenario")
                if st.button("Delete for good", disabled=label is None) and label:
                    library.delete(*keys[label])
                    st.rerun()
    with st.card("Open a file"):
        most_mb = codec.MOST_BYTES // 10**6
        upload = st.file_uploader("A scenario in TOML or JSON", ["toml", "json"], max_upload_size=most_mb)
    if row:
        _open(library.load(row["name"], row["author"]))
    if upload:
        _open(codec.from_file(upload.name, upload.getvalue()))


def _open(scenario: Scenario) -> None:
    scenarios.keep(scenario)
    url.put({"view": None})
    st.rerun()


def comparison(reader: Reader, library: Library, scenario: Scenario, days: tuple[date, date]) -> None:
    keys = _keys(library.listing())
    offered = [THIS_ONE] * bool(scenario.changes) + list(keys)
    if not offered:
        text.info("There is nothing to compare yet. Build a scenario and save it.")
        return
    labels = st.multiselect("Scenarios", offered, offered[:3], max_selections=MOST_COMPARED)
    if not labels:
        text.info("Choose the scenarios to compare.")
        return
    chosen = [
        replace(scenario if label == THIS_ONE else library.load(*keys[label]), name=f"{place}. {label}"[:MOST_NAME])
        for place, label in enumerate(labels, 1)
    ]
    with st.spinner("Working out the scenarios"):
        totals, teams = compare(reader, chosen, *days), compare(reader, chosen, *days, by_team=True)
    with st.card("The AWS bill" if reader.sees_everything else "Your charges"):
        scenarios_results.differences(totals, "name", "The difference that each scenario makes")
        tables.show(totals, "compared-scenarios", labels=scenarios_results.AMOUNT_LABELS)
    with st.card("Difference for each team"):
        columns = {each.name: f"scenario_{place}_micros" for place, each in enumerate(chosen, 1)}
        headings = {column: name for name, column in columns.items()} | {"baseline_micros": "Before"}
        tables.show(_side_by_side(teams, columns), "compared-teams", labels=headings)


def _keys(listing: Table) -> dict[str, tuple[str, str]]:
    """The name and author of each scenario, by a label."""
    several = len({row["author"] for row in listing.rows}) > 1
    return {
        row["name"] + f" ({row['author']})" * (several or row["name"] == THIS_ONE): (row["name"], row["author"])
        for row in listing.rows
    }


def _side_by_side(teams: Table, columns: dict[str, str]) -> Table:
    rows: dict[str, dict[str, object]] = {}
    for row in teams.rows:
        blank = {"team": row["team"], "baseline_micros": row["baseline_micros"]} | dict.fromkeys(columns.values(), 0)
        rows.setdefault(row["team"], blank)[columns[row["name"]]] = row["difference_micros"]
    return Table(("team", "baseline_micros", *columns.values()), list(rows.values()))
