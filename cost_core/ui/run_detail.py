"""One run in a side panel: its arithmetic, the reason for its owner, and its metrics."""

import altair as alt
import streamlit as st

from cost_core import money, times
from cost_core.database import Row
from cost_core.ledger import jobs
from cost_core.ledger.explain import Explanation, explain_run
from cost_core.ledger.reader import Reader
from cost_core.report_table import Table
from cost_core.ui import charts, colours, tables, text, tiles, url, visit

_COLUMNS = ("started_at", "run", "status", "runtime_seconds", "workers", "worker_type", "basis", "cost_micros")
_SUMS_SHOWN = 12
# For each chart: the format of its numbers, and its metrics with their labels.
_METRICS = {
    "Executors": (",.0f", {"active_executors": "Active", "needed_executors": "Needed"}),
    "Utilisation": (".0%", {"worker_utilization": "Workers", "cpu": "CPU", "heap": "Heap"}),
    "Bytes": (".3~s", {"bytes_read": "Read", "bytes_written": "Written", "shuffle_bytes": "Shuffled"}),
    "Skew": (",.1f", {"skew": "Skew"}),
}


def run_table(runs: Table) -> None:
    """A list of runs, of which a click puts one in the URL."""
    columns = [name for name in _COLUMNS if name == "cost_micros" or any(row[name] is not None for row in runs.rows)]
    labels = {"started_at": "Started", "runtime_seconds": "Runtime (s)"}
    if row := tables.show(runs, "runs", columns, labels=labels, openable=True, empty="No run is recorded for this."):
        url.put({"run": str(row["run_no"])})


def show_if_asked(reader: Reader) -> None:
    """Open the run that the URL names. Call it last, after any `run_table`."""
    if (asked := url.get("run")) is None:
        return
    found = explain_run(reader, int(asked)) if asked.isdecimal() and len(asked) < 18 else None
    if found is None or url.get("job") not in (None, found.run["job"]):
        st.toast(
            "The run in this link is not in the data that you can see.", icon=":material/warning:", duration="long"
        )
        _close()
    else:
        _panel(int(asked))


def _close() -> None:
    url.put({"run": None})


@st.dialog("Run", width="medium", position="right", on_dismiss=_close)
def _panel(run_no: int) -> None:
    reader = visit.current().reader
    if not (found := explain_run(reader, run_no)):
        return
    run = found.run
    st.markdown(f"**{text.safe(run['name'])}**")
    started = f"started {times.from_ms(run['started_ms']):%Y-%m-%d %H:%M} UTC"
    service = text.SERVICES.get(run["service"])
    text.caption(" · ".join(filter(None, (run["run_id"], service, run["cluster"], started))))
    seconds = run["execution_seconds"]
    tiles.show(
        tiles.Tile(
            "Cost" if reader.sees_everything else "Your cost", money.dollars(found.charges.total("cost_micros"))
        ),
        tiles.Tile(
            "Runtime", text.duration((run["until_ms"] - run["started_ms"]) / 1000 if seconds is None else seconds)
        ),
        tiles.Tile("Status", text.heading(run["status"] or money.UNKNOWN)),
    )
    if run["error"]:
        text.warning(run["error"][:500])
    _arithmetic(found)
    st.markdown(f"**Why this owner**\n\n{text.bullets(list(found.owners))}")
    if run["service"] == "glue":
        _metrics(jobs.run_metrics(reader, run_no))


def _arithmetic(found: Explanation) -> None:
    charges = found.charges.rows
    sums = [
        f"{text.day(row['day'])}, {row['team']} pays {money.dollars(row['cost_micros'])} ({row['basis']}): "
        f"{row['arithmetic']}"
        for row in charges[:_SUMS_SHOWN]
    ]
    lines = [*filter(None, [found.usage]), *sums, *(f"Assumed: {line}" for line in found.assumptions)]
    st.markdown(f"**The arithmetic**\n\n{text.bullets(lines)}")
    note = f"The first {_SUMS_SHOWN} of {len(charges):,} charges. Downloads have them all."
    tables.downloads(lambda: found.charges, "arithmetic", note * (len(charges) > _SUMS_SHOWN))


def _metrics(series: dict[str, list[Row]]) -> None:
    st.markdown("**CloudWatch metrics**")
    if not series:
        st.caption("None were collected for this run, so how busy it was is unknown.")
    for title, (number, labels) in _METRICS.items():
        rows = [
            {"at": point["at_ms"], "value": point["value"], "name": label}
            for name, label in labels.items()
            for point in series.get(name, ())
        ]
        if rows:
            pairs = tuple(zip(dict.fromkeys(row["name"] for row in rows), colours.PALETTE, strict=False))
            titled = title if len(pairs) > 1 or title == pairs[0][0] else f"{title}: {pairs[0][0]}"
            charts.draw(_lines, rows, titled, number, pairs, about=f"{title} during the run")


def _lines(title: str, number: str, pairs: charts.Pairs) -> alt.Chart:
    return (
        alt.Chart(height=190)
        .mark_line(point={"size": 12})
        .encode(
            charts.time_axis(),
            alt.Y("value:Q", title=title, axis=alt.Axis(format=number, tickCount=4)),
            charts.colour("name", pairs),
            tooltip=[alt.Tooltip("name:N", title="Metric"), alt.Tooltip("value:Q", title=title, format=number)],
        )
    )
