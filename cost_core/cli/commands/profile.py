"""`sparkcost profile`: what Spark event logs say, and how long each run would take at other sizes."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from cost_core.cli.options import COUNTS
from cost_core.cli.output import prints_rows, say
from cost_core.errors import InputError
from cost_core.report_table import Table
lazy from cost_core.records.spark_log import SparkLog
lazy from cost_core.sources.event_logs import is_event_log, read_logs
lazy from cost_core.whatif.runtime.profile import LABELS, profile
lazy from cost_core.whatif.runtime.replay import Replay

_FIGURES = ("app_name", "duration_ms", "job_count", "stage_count", "task_count")
_COLUMNS = (*_FIGURES, "slots", "predicted_ms", "predicted_low_ms", "predicted_high_ms", "log_slots", "replay_error")
_WORTH_NAMING = 0.02


@click.command("profile")
@click.argument("logs", metavar="LOG...", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--slots", type=COUNTS, help="Task slots (executors x cores) to predict for. Default: the log's own.")
@prints_rows
def command(logs: tuple[Path, ...], slots: tuple[int, ...] | None) -> Table:
    """Read Spark event logs, and replay them on other numbers of task slots.

    A LOG is a file, a zip, a rolling folder, or a folder of those. The low and high figures are a 90% range.
    replay_error is how far off an uncorrected replay is at the log's own size: -0.03 is 3% short.

    \b
    Example:
      sparkcost profile application_1698225730624_0003.zstd --slots 8,16,32
    """
    rows: list[dict[str, Any]] = []
    for path in (found for given in logs for found in _log_paths(given)):
        for log in read_logs(path):
            for message in (*log.problems, _summary(log)):
                say(f"{path.name}: {message}")
            rows += _rows(log, slots)
    return Table(_COLUMNS, rows)


def _log_paths(path: Path) -> list[Path]:
    if not path.is_dir() or is_event_log(path):
        return [path]
    if not (found := [each for each in sorted(path.iterdir()) if is_event_log(each)]):
        raise InputError(f"{path} holds no Spark event log. Give a log, or the folder that the logs are directly in.")
    return found


def _summary(log: SparkLog) -> str:
    shares = sorted(profile(log).shares.items(), key=lambda item: -item[1])
    named = [f"{LABELS[kind].lower()} {share:.0%}" for kind, share in shares if share >= _WORTH_NAMING]
    return f"Capacity went to {'; '.join(named)}."


def _rows(log: SparkLog, sizes: tuple[int, ...] | None) -> Iterator[dict[str, Any]]:
    replay = Replay(log)
    for slots in sizes or (replay.slots,):
        estimate = replay.predict(slots)
        predicted = [round(1000 * each) for each in (estimate.seconds, estimate.low_seconds, estimate.high_seconds)]
        values = (*(getattr(log, name) for name in _FIGURES), slots, *predicted, log.slots, round(replay.own_error, 4))
        yield dict(zip(_COLUMNS, values, strict=True))
