"""The Services tab: one job on each way of running Spark."""

from dataclasses import replace

import streamlit as st

from cost_core.ledger.reader import Reader
from cost_core.pricing import catalog
from cost_core.report_table import Table
from cost_core.ui import tables, text, tiles, url
from cost_core.ui.whatif import inputs, plots, results
from cost_core.whatif.assumptions import FIGURES, Assumptions
from cost_core.whatif.services import LEFT_OUT, compare_services

_BY_MEMORY = "To suit the job"
_COLUMNS = ("option", "size", "runtime_minutes", "cost_micros", "cost_low_micros", "cost_high_micros", "monthly_micros")


def services_tab(reader: Reader) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        job = inputs.pick_job(reader)
        if job:
            least = 1 + job.setup.on_glue_spark
            workers = inputs.number("Workers", "workers", job.setup.workers, least, 100_000, width=170)
            runs = inputs.monthly_runs(job)
    if job is None:
        inputs.no_jobs()
        return
    top, middle, bottom = st.container(), st.container(), st.container()
    with bottom, st.card("Assumptions"):
        assumptions = _assumptions()
        own = " This job's runs already include its cluster's start-up and idle time." * (job.setup.kind == "cluster")
        text.caption(f"Each service gets the same working cores.{own} {LEFT_OUT}")
        text.caption(f"{results.prices(reader, job.region)} · Evidence: {job.evidence_detail}")
    table = compare_services(reader.book, job, assumptions, workers, runs)
    priced = sorted((row for row in table.rows if row["cost_micros"] is not None), key=lambda row: row["cost_micros"])
    if priced:
        with top:
            _headline(next((row for row in table.rows if row["current"]), table.rows[0]), priced)
    with middle, st.card("Cost of a run"):
        bars = {
            row["option"] + " (today)" * (row["current"] and workers == job.setup.workers): {
                "Running the job": row["work_micros"],
                "Start-up, idle, minimum": row["overhead_micros"],
            }
            for row in priced
        }
        plots.cost_parts(bars, "Cost of a run on each service")
        ordered = [*priced, *(row for row in table.rows if row["cost_micros"] is None)]
        rows = [row | {"runtime_minutes": row["runtime_seconds"] and row["runtime_seconds"] / 60} for row in ordered]
        shown = Table((*table.columns, "runtime_minutes"), rows)
        tables.show(shown, "services", _COLUMNS, labels=results.LABELS | {"runtime_minutes": "Minutes"})
        for row in table.rows:
            if row["note"]:
                text.doubt(f"{row['option']}: {row['note']}")


def _headline(current: dict, priced: list[dict]) -> None:
    best = priced[0]
    saving = None if current["monthly_micros"] is None else current["monthly_micros"] - best["monthly_micros"]
    there = tiles.cost("A month there", best["monthly_micros"], current["monthly_micros"] if saving else None)
    tiles.show(
        tiles.Tile(f"A month on {current['option']}", results.amount(current["monthly_micros"]), current["size"]),
        tiles.Tile("Cheapest", best["option"], f"{text.duration(best['runtime_seconds'])} with start-up"),
        replace(there, value=results.amount(best["monthly_micros"])),
        tiles.Tile("Saving a month", results.amount(saving), "under the assumptions below"),
    )


def _assumptions() -> Assumptions:
    places = [column for _ in range(3) for column in st.columns(3)]
    figures = {}
    for place, (name, about) in zip(places, FIGURES.items(), strict=False):
        with place:
            limits = (float(about[end]) for end in ("default", "least", "most"))
            figures[name] = inputs.number(
                about["label"], f"s_{name}", *limits, step=0.1 if name == "emr_speed" else 1.0
            )
    with places[-1]:
        chosen = url.choice("Instance type (EC2 and EKS)", "s_type", [_BY_MEMORY, *sorted(catalog.instance_types())])
    return Assumptions(instance_type=None if chosen == _BY_MEMORY else chosen, **figures)
