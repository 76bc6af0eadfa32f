"""The Profile tab: where one run's paid capacity went, from its event log."""

from datetime import UTC, datetime

import streamlit as st

from cost_core import money
from cost_core.database import Row
from cost_core.ledger.reader import Reader
from cost_core.ui import colours, navigation, tables, text, tiles, url
from cost_core.ui.whatif import plots
from cost_core.whatif.run_profiles import REMEDIES, RunProfile, logged_runs, profile_run
from cost_core.whatif.runtime.profile import LABELS

_MOST_STAGES = 60
_FINE = "No problem"
_SHADES = dict(
    zip(
        (_FINE, *(LABELS[kind] for kind in ("skew", "stragglers", "tiny_tasks", "spill"))),
        colours.PALETTE,
        strict=False,
    )
)
_STAGE_LABELS = {
    "stage_id": "Stage",
    "task_count": "Tasks",
    "median_task_ms": "Median ms",
    "longest_task_ms": "Longest ms",
}


def profile_tab(reader: Reader) -> None:
    logs = {f"{row['app_id']} {row['attempt'] or ''}".strip(): row for row in logged_runs(reader)}
    if not logs:
        text.info("No Spark event log has been imported. On Glue, `--spark-event-logs-path` says where they go.")
        navigation.link("data", "Go to Data")
        return
    own = next((key for key, row in logs.items() if row["job"] == url.get("job")), None)
    chosen = logs[url.choice("Run", "log", {key: _label(row) for key, row in logs.items()}, own)]
    run = profile_run(reader, chosen["app_id"], chosen["attempt"], chosen["run_no"])
    for problem in run.log.problems:
        text.doubt(problem)
    _headline(run)
    if run.profile.many_small_files:
        kilobytes = (run.profile.mean_file_bytes or 0) / 1024
        text.doubt(f"It read many small files, of {kilobytes:,.0f} KB on average. Opening them counts as useful work.")
    minutes = max(run.log.span_ms, 1) / 60_000
    with st.card("Executors and stages over time"):
        timeline = [
            {
                "minute": row["at_ms"] / 60_000,
                "executors": row["executors"],
                "slots": row["slots"],
                "tasks": row["running_tasks"],
            }
            for row in run.profile.timeline.rows
        ]
        plots.slots_over_time(timeline, minutes)
        _stages(run, minutes)
    with st.card("Where the money went"):
        plots.cost_parts({row["cause"]: _needed_or_not(row) for row in run.causes.rows}, "Cost by cause")
        tables.show(run.causes, "causes", labels={"capacity_share": "Share", "remedy": "What to try"})
        text.caption("A cause's cost is the capacity that it occupied. A fix may save less.")
    with st.expander("Every stage"):
        columns = ("stage_id", "name", *list(_STAGE_LABELS)[1:], "input_bytes", "spilled_bytes", "problem")
        tables.show(run.profile.stages, "stages", columns, labels=_STAGE_LABELS)
    navigation.link("what_if", "Try this job at another size", tab="Job", job=chosen["job"])


def _needed_or_not(cause: Row) -> dict[str, int | None]:
    micros = cause["cost_micros"]
    return {"Needed": 0, "Waste": micros} if cause["kind"] in REMEDIES else {"Needed": micros, "Waste": 0}


def _label(row: Row) -> str:
    started = row["started_ms"] and f"{datetime.fromtimestamp(row['started_ms'] / 1000, UTC):%Y-%m-%d %H:%M} UTC"
    length = "incomplete" if row["duration_ms"] is None else text.duration(row["duration_ms"] / 1000)
    return " · ".join(filter(None, (row["job"], started, length)))


def _headline(run: RunProfile) -> None:
    waste = next((row for row in run.causes.rows if row["kind"] in REMEDIES), None)
    counts = f"{text.count(run.log.stage_count, 'stage')}, {text.count(run.log.task_count, 'task')}"
    tiles.show(
        tiles.cost("Cost of the run", run.cost_micros, note=run.basis),
        tiles.Tile("Spark's time", text.duration(run.log.span_ms / 1000), counts),
        tiles.Tile("Useful work", text.percent(run.profile.shares["work"], 1), "of the capacity paid for"),
        tiles.Tile(
            "Dearest waste", money.compact(waste["cost_micros"] if waste else 0), waste["cause"] if waste else None
        ),
    )


def _stages(run: RunProfile, minutes: float) -> None:
    stages = run.profile.stages.rows
    longest = sorted(stages, key=lambda row: row["start_ms"] - row["end_ms"])[:_MOST_STAGES]
    rows = [
        {
            "stage": f"{row['stage_id']}" + f".{row['attempt']}" * bool(row["attempt"]),
            "name": row["name"],
            "minute": row["start_ms"] / 60_000,
            "until": row["end_ms"] / 60_000,
            "problem": LABELS.get(row["problem"], _FINE),
            "tasks": f"{row['task_count']:,}",
            "median": f"{row['median_task_ms'] / 1000:,.2f} s",
            "longest": f"{row['longest_task_ms'] / 1000:,.2f} s",
        }
        for row in sorted(longest, key=lambda row: row["start_ms"])
    ]
    seen = {_FINE, *(row["problem"] for row in rows)}
    plots.stages_over_time(rows, minutes, tuple(pair for pair in _SHADES.items() if pair[0] in seen))
    if len(stages) > len(rows):
        text.caption(f"The {len(rows)} longest of {len(stages):,} stages.")
