"""The Backtest tab: the simulator's error on the user's own jobs."""

import streamlit as st

from cost_core.ledger.reader import Reader, per_reader
from cost_core.report_table import Table
from cost_core.ui import navigation, tables, text, tiles
from cost_core.ui.whatif import plots
from cost_core.whatif import backtest
from cost_core.whatif.jobs import load_jobs

_MOST_POINTS = 500
_COLUMNS = ("job", "workers", "worker_type", "actual_seconds", "runtime_seconds", "error", "in_range", "evidence")


def backtest_tab(reader: Reader) -> None:
    table = _backtest(reader)
    if not table.rows:
        text.info("There is nothing to test yet. That needs a job with successful runs at two sizes or more.")
        return
    score = backtest.score(table)
    text.caption("Wherever a job has run at several sizes, each size is hidden in turn and predicted from the others.")
    tiles.show(
        tiles.Tile("Predictions", f"{score.predictions:,}", text.count(score.jobs, "job")),
        tiles.Tile("Mean error", text.percent(score.mean_error, 1), "of the runtime"),
        tiles.Tile("Linear scaling's error", text.percent(score.linear_mean_error, 1), "twice the size, half the time"),
        tiles.Tile("Range held", text.percent(score.held_share, 1), "it aims for 90%"),
    )
    with st.card("Predicted against actual"):
        step = -(-len(table.rows) // _MOST_POINTS)
        plots.predicted_against_actual([_point(row) for row in table.rows[::step]])
        text.caption("A perfect prediction lies on the diagonal." + f" One in {step} is drawn." * (step > 1))
    with st.card("Every prediction"):
        labels = {"runtime_seconds": "Predicted seconds"}
        if row := tables.show(table, "backtest", _COLUMNS, labels=labels, shares=["error"], openable=True):
            navigation.go("what_if", tab="Job", job=row["job"])


@per_reader
def _backtest(reader: Reader) -> Table:
    return backtest.backtest(load_jobs(reader))


def _point(row: dict) -> dict:
    columns = {"actual": "actual", "predicted": "runtime", "low": "runtime_low", "high": "runtime_high"}
    return {
        "job": row["job"],
        "size": f"{row['workers']} × {row['worker_type']}",
        "verdict": "In the range" if row["in_range"] else "Outside it",
        **{name: max(row[f"{column}_seconds"], 0.001) / 60 for name, column in columns.items()},
    }
