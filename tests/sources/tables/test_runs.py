from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cost_core.errors import InputError
from cost_core.sources.tables import reading
from tests.sources.tables.tables import RUN, as_csv, read

START_MS = 1_776_128_400_000


def runs(*changes):
    return as_csv(*(RUN | {"run_id": f"r{number}"} | change for number, change in enumerate(changes)))


def test_a_row_is_a_run(file):
    found = read(file, runs({"status": "Success", "glue_version": "4", "execution_class": "flex"}), region="eu-west-1")
    names = ("name", "started_ms", "ended_ms", "status", "tags", "glue_version", "flex", "region", "account")
    assert found.pick("runs", *names) == [
        (
            "orders",
            START_MS,
            START_MS + 3_600_500,
            "succeeded",
            '{"team":"NA"}',
            "4.0",
            True,
            "eu-west-1",
            "011122223333",
        )
    ]


def test_sizes(file):
    text = runs(
        {"worker_type": "g2x"},
        {"worker_type": "G.025X"},
        {"worker_type": "Python shell", "workers": "0.0625"},
        {"worker_type": "DPU", "workers": "5"},
        {"worker_type": "", "workers": "", "dpu_seconds": "120"},
        {"worker_type": "M5.XLARGE", "service": "EMR"},
        {"worker_type": "", "workers": "0.0625"},
    )
    assert read(file, text).pick("runs", "run_id", "kind", "worker_type", "workers", "max_capacity") == [
        ("r0", "spark", "G.2X", 10, None),
        ("r1", "streaming", "G.025X", 10, None),
        ("r2", "python-shell", None, None, 0.0625),
        ("r3", "spark", None, None, 5),
        ("r4", "spark", None, None, None),
        ("r5", "cluster", "m5.xlarge", 10, None),
        ("r6", "python-shell", None, None, 0.0625),
    ]


def test_each_bad_row_is_named_and_the_rest_are_kept(file):
    changes = [{"service": "athena"}, {"workers": "2.5"}, {"duration_seconds": "-1"}, {"started_at": "1970-01-01"}]
    changes += [{"duration_seconds": "inf"}, {"duration_seconds": "1e17"}, {"job": " "}, {}]
    header, *rows = runs(*changes).splitlines()
    found = read(file, "\n".join(["Runs", header, "", "r9,short", *rows]))
    assert found.pick("runs", "run_id") == [("r7",)]
    assert found.batch.rejected == [
        "line 4: it has 2 fields where the header has 9",
        'line 5: service "athena" is neither glue nor emr',
        "line 6: workers 2.5 is not a whole number",
        "line 7: a number in it is negative",
        'line 8: started_at "1970-01-01" is not a date from 2006 to about now',
        'line 9: duration_seconds "inf" is not a number',
        "line 10: it lasts for years; is that in seconds?",
        "line 11: job is empty",
    ]


def test_parquet_with_typed_columns(file):
    typed = {"run_id": [7], "started_at": [date(2026, 4, 14)], "duration_seconds": [1.234], "glue_version": [4.0]}
    pq.write_table(pa.table({name: [cell] for name, cell in RUN.items()} | typed), file)
    assert read(file).pick("runs", "run_id", "started_ms", "execution_seconds", "glue_version") == [
        ("7", START_MS - 3_600_000, 1.234, "4.0")
    ]


def test_many_rows_come_as_a_stream_with_the_right_line_numbers(file, monkeypatch):
    monkeypatch.setattr(reading, "_ROWS_IN_MEMORY", 1000)
    rows = runs(*[{}] * 30_000, {"workers": "x"}).splitlines()
    rows[20_000] = "short"
    found = read(file, "\n".join(rows))
    assert isinstance(found.batch.tables[0][1], pa.RecordBatchReader)
    assert len(found.records["runs"]) == 29_999
    assert [text.partition(":")[0] for text in found.batch.rejected] == ["line 20001", "line 30002"]


def test_a_missing_or_doubled_column_is_named(file):
    with pytest.raises(InputError, match="no column workers"):
        read(file, runs({}).replace("workers", "size"))
    with pytest.raises(InputError, match="Two columns are named workers"):
        read(file, runs({"Workers": "3"}))
