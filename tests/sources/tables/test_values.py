from datetime import datetime
from decimal import Decimal

import pytest

from cost_core.sources.tables.values import read_account, read_number, read_time
from cost_core.times import to_ms


@pytest.mark.parametrize(
    ("text", "american", "european"),
    [
        ("1,234.5", "1234.5", None),
        ("1.234,5 $", None, "1234.5"),
        ("3\u202f600,125", None, "3600.125"),
        ("1.234", "1.234", "1234"),
        ("0,125", None, "0.125"),
        ("($1,200)", "-1200", "-1.2"),
        ("−4,4E-05", None, "-0.000044"),
        ("$ -", "0", "0"),
        ("1:00:05", "3605", "3605"),
        ("01:00:00.5000000", "3600.5", "3600.5"),
        ("1.02:00:00", "93600", "93600"),
        ("12 €", None, None),
        ("1,2,3", None, None),
    ],
)
def test_numbers(text, american, european):
    assert read_number(text) == (american and Decimal(american), european and Decimal(european))


@pytest.mark.parametrize(
    ("text", "american", "european"),
    [
        ("3/4/26 12:30 AM", "2026-03-04T00:30Z", "2026-04-03T00:30Z"),
        ("29/02/2028", None, "2028-02-29T00:00Z"),
        ("03.04.2026 13:00", "2026-04-03T13:00Z", "2026-04-03T13:00Z"),
        ("Apr 3, 2026 1:00 PM", "2026-04-03T13:00Z", "2026-04-03T13:00Z"),
        ("2026-04-03T01:00:00.5+0530", "2026-04-02T19:30:00.5Z", "2026-04-02T19:30:00.5Z"),
        ("46126,04166667", "2026-04-14T01:00Z", "2026-04-14T01:00Z"),
        ("Tuesday, April 14, 2026 1:00:00 AM", "2026-04-14T01:00Z", "2026-04-14T01:00Z"),
        ("Tue, 14 Apr 2026 01:00:00 GMT", "2026-04-14T01:00Z", "2026-04-14T01:00Z"),
        ("2026-04-14 1:00:00 p.m.", "2026-04-14T13:00Z", "2026-04-14T13:00Z"),
        ("14/04/2026 12:30 a. m.", None, "2026-04-14T00:30Z"),
        ("1776128400", "2026-04-14T01:00Z", "2026-04-14T01:00Z"),
        ("2026-04-03 01:00 IST", None, None),
        ("Apr-14", None, None),
    ],
)
def test_times(text, american, european):
    assert read_time(text) == tuple(moment and to_ms(datetime.fromisoformat(moment)) for moment in (american, european))


@pytest.mark.parametrize("text", ["11122223333", "11122223333.0", "0111-2222-3333", "1.1122223333E+10"])
def test_account_ids(text):
    assert read_account(text) == "011122223333"
