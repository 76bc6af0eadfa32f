from datetime import date

import pytest

from cost_core.errors import InputError
from tests.sources.tables.tables import read

DAYS = [
    (date(2026, 4, 14), date(2026, 4, 14), "ec2", 5_000_000),
    (date(2026, 4, 15), date(2026, 4, 15), "glue", 30_000_000),
]


def lines(found):
    return found.pick("bill_lines", "first_day", "last_day", "product", "cost_micros")


@pytest.mark.parametrize(
    "text",
    [
        "Service,Glue($),EC2-Instances($),Total costs($)\nService total,30,5,35\n2026-04-14,,5,5\n2026-04-15,30,,30",
        "서비스,Glue($),EC2-인스턴스($),총 비용($)\n서비스 합계,30,5,35\n"
        "2026-04-14,,5,5\n2026-04-15,30,,30\nTotal,30,5,35",
        "Service,Service total,2026-04-14,2026-04-15\nTotal costs,35,5,30\nGlue,30,,30\nEC2-Instances,5,5,",
    ],
)
def test_totals_are_never_counted(file, text):
    found = read(file, text)
    assert lines(found) == DAYS
    assert found.batch.notes == []


def test_months_may_start_in_the_middle_of_one(file):
    found = read(file, "Service,Glue($)\n2028-01-20,1\n2028-02-01,2\n")
    assert lines(found) == [
        (date(2028, 1, 20), date(2028, 1, 31), "glue", 1_000_000),
        (date(2028, 2, 1), date(2028, 2, 29), "glue", 2_000_000),
    ]


def test_two_days_across_a_months_end_are_days(file):
    found = read(file, "Service,Glue($)\n2026-04-30,1\n2026-05-01,2\n")
    assert found.pick("bill_lines", "last_day") == [(date(2026, 4, 30),), (date(2026, 5, 1),)]


def test_missing_rows_are_pointed_out(file):
    assert "Rows may be missing" in read(file, "Service,Glue($)\nService total,42\n2026-04-14,12\n").batch.notes[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("team,glue($),web($),Total costs($)\n2026-04-14,1,1,2\n", 'grouped by "team"'),
        ("Service,Glue(€),Total costs(€)\n2026-04-14,1,1\n", "in €"),
        ("Service,Glue($)\n2026-04-14,1\n2026-04-14,1\n", "line 3: 2026-04-14 is listed twice"),
        ("Service,Glue($)\nService total,2\nMonday,1\n", 'line 3: "Monday" is not a date'),
        ("Service,Glue($)\n2026-04-14,lots\n", "line 2"),
    ],
)
def test_refusals(file, text, cause):
    with pytest.raises(InputError, match=cause):
        read(file, text)
