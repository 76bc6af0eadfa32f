import csv
import io
import json
from decimal import Decimal

import openpyxl
import pyarrow.parquet as pq

from cost_core import export
from cost_core.report_table import Table

NAMES = ["=1+1", "{=1+1}", "@SUM(A1)", "http://127.0.0.1:9/x", "o'brien", "Équipe"]
TABLE = Table(
    ("job", "cost_micros"), [{"job": name, "cost_micros": -1} for name in NAMES] + [{"job": "x", "cost_micros": None}]
)


def test_json_has_six_places_and_null():
    assert json.loads(export.to_json(TABLE))[-2:] == [
        {"job": "Équipe", "cost_usd": "-0.000001"},
        {"job": "x", "cost_usd": None},
    ]


def test_csv_disarms_formulas_and_leaves_negative_money_alone():
    rows = list(csv.reader(io.StringIO(export.to_csv(TABLE).decode())))
    assert (rows[1], rows[3][0], rows[5][0]) == (["'=1+1", "-0.000001"], "'@SUM(A1)", "o'brien")


def test_excel_keeps_text_as_text():
    cells = [row[0] for row in openpyxl.load_workbook(io.BytesIO(export.to_xlsx(TABLE))).active.iter_rows(2, 7)]
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in cells] == [(name, "s", None) for name in NAMES]


def test_parquet_money_is_decimal():
    assert pq.read_table(io.BytesIO(export.to_parquet(TABLE)))["cost_usd"][0].as_py() == Decimal("-0.000001")
