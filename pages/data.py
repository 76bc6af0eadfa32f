"""Data: bring files in, see what they cover, and check the ledger against the bill."""

import streamlit as st

from cost_core import money, times
from cost_core.ledger import coverage
from cost_core.ledger.reconciliation import reconcile
from cost_core.report_table import Table
from cost_core.store.imports import list_imports
from cost_core.ui import collect, coverage_chart, tables, text, tiles, upload, url, visit

here = visit.current()
reader = here.reader
st.title("Data")

# A home that `sparkcost demo` filled refuses real data, so nothing is offered that would be refused.
holds_sample = here.is_demo and reader.home == here.home
may_import = here.viewer.is_admin and not holds_sample

if here.viewer.is_admin and holds_sample:
    text.info(
        "This home was filled by `sparkcost demo`, and sample data never mixes with real data. "
        "For your own, start the app on another folder: `sparkcost --home FOLDER serve`."
    )
if may_import:
    kinds = "Glue, EMR and YARN replies, bills (CUR, FOCUS, Cost Explorer), runs tables and event logs, zipped or not."
    with st.card("Use your own data" if here.is_demo else "Import files", caption=kinds):
        if here.is_demo:
            st.caption("Your first import takes the place of the sample data. The two are never mixed.")
        upload.form(here)


def show_coverage() -> None:
    collections = coverage.collections(reader)
    for row in collections.rows:
        if row["problem"]:
            text.warning(f"Collecting {coverage.collected(row)} failed: {row['problem']}")
    with st.card("Sources", caption="The days on which each service has runs, and a bill."):
        coverage_chart.show(reader)
        labels = {"age_days": "Age (days)"}
        tables.show(coverage.sources(reader, times.today()), "sources", labels=labels, empty="There are no costs yet.")
    if reader.span():
        with st.card("Gaps", caption="Days that a daily source lacks, and times when YARN could not be read."):
            tables.show(coverage.gaps(reader), "gaps", empty="No gaps were found.")
    if collections.rows:
        with st.card("Collection", caption="How the last attempt at each source ended."):
            tables.show(collections, "collection")


def show_reconciliation() -> None:
    table = reconcile(reader)
    if table.total("billed_micros") is None:
        text.info("There is no bill yet, so every figure is an estimate. Import a CUR, FOCUS or Cost Explorer file.")
    else:
        billed, excluded = table.total("billed_micros") or 0, table.total("excluded_micros") or 0
        estimated = table.total("estimated_micros") or 0
        charged = (table.total("ledger_micros") or 0) - estimated
        tiles.show(
            tiles.Tile("Billed", money.dollars(billed), "All time"),
            tiles.Tile("Excluded", money.dollars(excluded), "Credits, refunds and tax"),
            tiles.Tile("Charged to teams", money.dollars(charged), f"Plus {money.compact(estimated)} estimated"),
            tiles.Tile("Unexplained", money.dollars(billed - excluded - charged), "Billed less the other two"),
        )
    about = "The difference is zero where a bill covers everything, and otherwise minus the estimates. Latest first."
    with st.card("The bill against the ledger", caption=about):
        latest_first = Table(table.columns, sorted(table.rows, key=lambda row: row["month"], reverse=True))
        tables.show(latest_first, "reconciliation")


def show_imports() -> None:
    imports = list_imports(reader.home)
    card = st.card("Imports")
    with card:
        tables.show(Table(imports.columns, imports.rows[::-1]), "imports", empty="Nothing has been imported.")
    if here.viewer.is_admin and imports.rows and not here.is_demo:
        with card.header_extras:
            upload.forget_form(here, imports)


views = {"coverage": ("Coverage", show_coverage)}
if reader.sees_everything:
    views |= {"reconciliation": ("Reconciliation", show_reconciliation), "imports": ("Imports", show_imports)}
if may_import:
    views["collect"] = ("Collect from AWS", lambda: collect.collect_panel(here.home, here.viewer.name))
views[url.view({name: label for name, (label, _) in views.items()})][1]()
