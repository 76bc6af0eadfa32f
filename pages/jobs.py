"""Jobs: which cost most, and how one of them has behaved."""

import streamlit as st

from cost_core.ledger import jobs
from cost_core.ledger.run_lists import list_runs
from cost_core.report_table import Table
from cost_core.ui import (
    charts,
    colours,
    filters,
    job_charts,
    navigation,
    run_detail,
    tables,
    text,
    tiles,
    trail,
    url,
    visit,
)
from cost_core.whatif.jobs import SIZED_KINDS, STEADY_KINDS

LISTED = 100

here = visit.current()
reader = here.reader
st.title("Jobs")
selection = filters.with_job(filters.bar(here))
filters.caption(here, selection)
if job := url.get("job"):
    trail.show("All jobs", [("job", job)])
filters.require_rows(here, selection)

total, failed = reader.total(selection), reader.total(selection.where("status", jobs.FAILED))
failed_micros = failed["cost_micros"] if failed["unknown"] else failed["cost_micros"] or 0
failed_note = f"{text.percent(failed['runs'], total['runs'])} of runs" if total["runs"] else None
headlines = [
    tiles.cost("Cost", total["cost_micros"], note=text.runs(total)),
    tiles.change(reader, selection),
    tiles.Tile("Failed runs", f"{failed['runs']:,}", failed_note),
    tiles.part("Cost of failures", failed_micros, total["cost_micros"], "Runs that failed or timed out."),
]


def one_job(name: str) -> None:
    history = jobs.history(reader, name, selection)
    tiles.show(*headlines, tiles.Tile("Median runtime", text.duration(history.median_seconds), "Successful runs"))
    charged = reader.slice(("team", "kind"), selection).rows
    owners = list(dict.fromkeys(row["team"] for row in charged))
    by_status = reader.slice(("day", "status"), selection)
    title = f"{charts.cadence(by_status)} cost by outcome"
    card = st.card(title, caption=text.safe(f"Charged to {', '.join(owners)}."))
    if any((row["runs"] or row["used_micros"]) and row["kind"] in SIZED_KINDS + STEADY_KINDS for row in charged):
        with card.header_extras:
            navigation.link("what_if", "Try another size", tab="Job", job=name)
    with card:
        charts.over_time(by_status, "status", job_charts.STATUS_COLOURS, title, height=230)
    latest = list_runs(reader, selection, LISTED, latest=True)
    if history.days.rows:
        left, right = st.columns(2)
        with left, st.card("Runtime", caption="Each day's median and range, of successful runs."):
            job_charts.runtime(history.days)
        with right, st.card("Size", caption="Each day's median."):
            job_charts.size(history.days)
    elif latest.rows:
        text.info(f"{text.count(len(latest.rows), 'run')} started before this period and went on into it.")
    with st.card("Latest runs", caption=f"Up to {LISTED}. Open one for its arithmetic and its metrics."):
        run_detail.run_table(latest)


def all_jobs() -> None:
    tiles.show(*headlines)
    with st.container(horizontal=True, vertical_alignment="center"):
        by = url.view({"job": "By job", "workflow": "By workflow"})
        wanted = url.search(f"Find a {by}", "find")
    table = jobs.with_failures(reader, by, selection, LISTED + 1, wanted)
    if not table.rows:
        text.info(f"No {by} with costs in this period has “{wanted}” in its name.")
        return
    if by == "workflow" and not any(row[by] for row in table.rows):
        text.info("None of these runs belongs to a Glue workflow.")
        return
    notes = ["Runs outside any workflow are not drawn."] * (by == "workflow")
    if any(row["used_micros"] and not row["runs"] for row in table.rows):
        notes.append("A run that started before this period, such as a stream, adds to the cost but not to the count.")
    with st.card(f"Cost by {by}", caption=" ".join(notes) or None):
        named = Table(table.columns, [row for row in table.rows if row[by]][: charts.TOP])
        charts.ranked(named, by, None, f"The dearest {by}s")
        columns = (by, "runs", "failed_runs", "failed_micros", "cost_micros")
        row = tables.top(
            table,
            LISTED,
            lambda: jobs.with_failures(reader, by, selection, None, wanted),
            f"{by}s",
            columns,
            labels={"runs": "Runs started", "failed_micros": "Cost of failures"},
            openable=by == "job",
        )
    if row:
        url.put({"job": row["job"] or colours.NONE})
        st.rerun()


if job:
    one_job(job)
else:
    all_jobs()
run_detail.show_if_asked(reader)
