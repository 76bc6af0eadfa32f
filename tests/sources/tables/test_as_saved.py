"""Files as people save them give the clean result, or a message that names the cause."""

import gzip
import io
import random
import re
import zipfile
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from cost_core.errors import InputError
from tests.sources.tables.tables import APPLICATION, CUR_LINE, EVERY_FORMAT, RUN, as_csv, read


def retyped(row, moment, number):
    """The row with its times and its decimal numbers written in another way."""
    cells = {}
    for name, cell in row.items():
        if cell.startswith("2026-"):
            cell = moment(datetime.fromisoformat(cell).replace(tzinfo=None))
        elif re.fullmatch(r"\d+\.\d+", cell):
            cell = number(float(cell))
        cells[name] = cell.lstrip("0") if cell == "011122223333" else cell
    return cells


def european_excel(row):
    cells = retyped(row, "{:%d/%m/%Y %H:%M}".format, lambda number: f"{number:,}".translate({44: ".", 46: ","}))
    table = as_csv({name.upper().replace("_", " "): cell for name, cell in cells.items()}, delimiter=";")
    return f"Coûts en € – avril;;\n\n{table};;;\n".replace("\n", "\r\n").encode("cp1252")


def unicode_text(row):
    cells = retyped(row, "{:%m/%d/%y %I:%M %p}".format, "${:,}".format)
    return (as_csv(cells, delimiter="\t") + "\nTotal\t9\n").encode("utf-16")


def serial_dates(row):
    cells = retyped(
        row, lambda moment: f"{moment.toordinal() - 693594 + (moment.hour + moment.minute / 60) / 24:.8f}", str
    )
    return as_csv(cells).encode("utf-8-sig")


def workbook(*sheets, top=2):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "dd/mm/yyyy hh:mm"}) as book:
        book.add_worksheet("Notes").write(0, 0, "April")
        for rows in sheets:
            sheet = book.add_worksheet()
            sheet.write_row(top, 1, rows[0])
            for number, row in enumerate(rows, top + 1):
                sheet.write_row(number, 1, row.values())
    return content.getvalue()


def excel(row):
    return workbook([retyped(row, lambda moment: moment, float)])


def parquet(row):
    content = io.BytesIO()
    pq.write_table(pa.Table.from_pylist([retyped(row, lambda moment: moment, float)]), content)
    return content.getvalue()


def gzipped(row):
    return gzip.compress(as_csv(row).encode(), mtime=0)


@pytest.mark.parametrize("name", EVERY_FORMAT)
def test_every_table_in_every_form(file, name):
    row = EVERY_FORMAT[name]
    clean = read(file, as_csv(row), cluster="j-A").records
    assert clean
    for save in (european_excel, unicode_text, serial_dates, excel, parquet):
        found = read(file, save(row), cluster="j-A")
        assert (found.records, found.batch.rejected) == (clean, []), save.__name__


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_accents_survive(file, encoding):
    found = read(file, as_csv(RUN | {"team": "Équipe Données", "job": "œuvre’s €"}).encode(encoding))
    assert found.pick("runs", "name", "tags") == [("œuvre’s €", '{"team":"Équipe Données"}')]


@pytest.mark.parametrize(
    ("change", "option", "column", "expected"),
    [
        ({"started_at": "03/04/2026"}, {"date_order": "day-first"}, "started_ms", 1_775_174_400_000),
        ({"started_at": "03-04-26"}, {"date_order": "month-first"}, "started_ms", 1_772_582_400_000),
        ({"duration_seconds": "3.600"}, {"decimal": "comma"}, "execution_seconds", 3600),
        ({"duration_seconds": "3,600"}, {"decimal": "comma"}, "execution_seconds", 3.6),
    ],
)
def test_an_ambiguous_value_names_its_option(file, change, option, column, expected):
    with pytest.raises(InputError, match=f"--{next(iter(option)).replace('_', '-')}"):
        read(file, as_csv(RUN | change, delimiter=";"))
    assert read(file, **option).pick("runs", column) == [(expected,)]


@pytest.mark.parametrize("separator", ",;")
@pytest.mark.parametrize(
    ("column", "doubtful", "odd", "option"),
    [
        ("duration_seconds", "3.600", "0.0625", {"decimal": "comma"}),
        ("started_at", "03/04/2026", "04/13/2026", {"date_order": "day-first"}),
        ("started_at", "03/04/2026", "13/04/2026", {"date_order": "month-first"}),
    ],
)
def test_an_odd_value_never_overrides_an_option(file, separator, column, doubtful, odd, option):
    odd_row = RUN | {"run_id": "r2", column: odd}
    with pytest.raises(InputError, match=f'"{odd}" does not fit --.*"{doubtful}"'):
        read(file, as_csv(RUN | {column: doubtful}, odd_row, delimiter=separator), **option)
    assert read(file, as_csv(odd_row, delimiter=separator), **option).records == read(file).records != {}


@pytest.mark.parametrize("save", [as_csv, parquet])
@pytest.mark.parametrize("quantity", ["10", "0.0625"])
def test_options_leave_awss_own_files_alone(file, save, quantity):
    content = save(CUR_LINE | {"line_item_unblended_cost": "1.234", "line_item_usage_amount": quantity})
    found = read(file, content, decimal="comma", date_order="day-first")
    assert found.pick("bill_lines", "cost_micros") == [(1_234_000,)]


def test_a_bill_that_was_saved_with_decimal_commas_follows_the_option(file):
    found = read(file, as_csv(CUR_LINE | {"line_item_unblended_cost": "4,400"}), decimal="comma")
    assert found.pick("bill_lines", "cost_micros") == [(4_400_000,)]


@pytest.mark.parametrize("cell", ["3.625", "3,625"], ids=["a number", "text"])
def test_parquet_follows_the_option_only_in_text(file, cell):
    found = read(file, parquet(RUN | {"duration_seconds": cell}), decimal="comma")
    assert found.pick("runs", "execution_seconds") == [(3.625,)]


@pytest.mark.parametrize("title", ["", "Coûts\n"])
def test_rows_appended_in_another_encoding_are_refused(file, title):
    first, second = (as_csv(RUN | {"run_id": its_id, "team": "Équipe"}) for its_id in "ab")
    with pytest.raises(InputError, match="another encoding"):
        read(file, first.encode() + (title + second).encode("cp1252"))


@pytest.mark.parametrize("title", ["£", "🚀", "ÉÉÉÉÉÉ"])
def test_utf8_need_not_look_like_prose(file, title):
    found = read(file, f"{title}\n{as_csv(RUN | {'job': 'café'})}")
    assert found.pick("runs", "name") == [("café",)]


@pytest.mark.parametrize("separator", ",;")
def test_other_values_settle_an_ambiguous_one(file, separator):
    text = as_csv(RUN | {"duration_seconds": "3.600", "glue_version": "4,0"}, delimiter=separator)
    assert read(file, text).pick("runs", "execution_seconds", "glue_version") == [(3600, "4.0")]


def test_an_open_quote_never_hides_rows(file):
    header, first, second = as_csv(RUN, RUN | {"run_id": "r2"}).splitlines()
    with pytest.raises(InputError, match="quote on line 2"):
        read(file, "\n".join([header, first.replace(",0111", ',"0111'), second, ""]))


def test_joined_files_and_mixed_line_ends(file):
    found = read(file, as_csv(RUN) + as_csv(RUN | {"run_id": "r2"}, lineterminator="\r\n"))
    assert found.pick("runs", "run_id") == [("r1",), ("r2",)]
    assert found.batch.skipped == {"totals and headings": 1}


@pytest.mark.parametrize(
    ("name", "one", "other"),
    [
        ("cur", "line_item_usage_amount", "line_item_unblended_cost"),
        ("focus", "ProviderName", "Tags"),
        ("runs", "duration_seconds", "workers"),
        ("console", "Glue($)", "S3($)"),
    ],
)
def test_joined_files_whose_columns_differ_are_refused(file, name, one, other):
    row = EVERY_FORMAT[name]
    swapped = [{one: other, other: one}.get(column, column) for column in row]
    with pytest.raises(InputError, match="second header"):
        read(file, as_csv(row) + as_csv({column: row[column] for column in swapped}))


def test_joined_downloads_with_a_column_for_each_day_are_refused(file):
    with pytest.raises(InputError, match="second header"):
        read(file, "Service,2026-04-14,2026-04-15\nGlue($),1,2\nService,2026-05-14,2026-05-15\nGlue($),3,4\n")


def test_thousands_points_in_a_comma_separated_file(file):
    found = read(file, as_csv(RUN | {"duration_seconds": "3.600", "input_bytes": "12.288.000"}))
    assert found.pick("runs", "execution_seconds", "input_bytes") == [(3600, 12_288_000)]


def test_a_message_names_the_column_that_the_file_has(file):
    with pytest.raises(InputError, match="column ServiceName is empty"):
        read(file, as_csv(EVERY_FORMAT["focus"] | {"ServiceName": ""}))


def test_workbooks(file):
    found = read(file, workbook([RUN | {"duration_seconds": 1.234}], [RUN | {"run_id": "r2"}, RUN | {"workers": "x"}]))
    assert found.pick("runs", "run_id", "execution_seconds") == [("r1", 1.234), ("r2", 3600.5)]
    assert found.batch.rejected == ['row 5 of sheet Sheet3: workers "x" is not a number']
    with pytest.raises(InputError, match="Two sheets"):
        read(file, workbook([CUR_LINE], [CUR_LINE]))


@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n", b'{"job": 1, "run_id": 2}', bytes(range(256))])
def test_other_files_are_not_ours(file, content):
    assert read(file, content) is None


def test_limits(file):
    with pytest.raises(InputError, match="longer than 1 MB"):
        read(file, as_csv(RUN, RUN | {"job": "x" * 3_000_000}))
    with pytest.raises(InputError, match="500 times"):
        read(file, gzip.compress(as_csv(RUN).encode() + b"\n" * 70_000_000))
    with pytest.raises(InputError, match="20,000,000 cells"):
        read(file, workbook([dict.fromkeys(map(str, range(30)), 1)], top=1_000_000))


def test_a_date_cell_out_of_range_gives_a_message(file):
    with xlsxwriter.Workbook(file) as book:
        book.add_worksheet().write(0, 0, -1e18, book.add_format({"num_format": "yyyy-mm-dd"}))
    with pytest.raises(InputError, match="a cell that cannot be read"):
        read(file)


def damaged(content, chance):
    content = bytearray(content)
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(content))
        piece = chance.choice(
            [b"", b'"', b",", b"\n", b"\0", b"\xff", b"-", b"9" * 20, b"e99", b"{", chance.randbytes(1)]
        )
        content[at : at + chance.choice([0, 1, len(piece), 8])] = piece
    return bytes(content)


def damaged_inside(content, chance):
    """A sound zip around one damaged part."""
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(result, "w") as new:
        chosen = chance.choice([name for name in old.namelist() if name.startswith("xl/")])
        for name in old.namelist():
            new.writestr(name, damaged(old.read(name), chance) if name == chosen else old.read(name))
    return result.getvalue()


def damaged_file(seed):
    chance = random.Random(seed)
    row = chance.choice(list(EVERY_FORMAT.values()))
    save = chance.choice([serial_dates, serial_dates, european_excel, unicode_text, gzipped, excel, excel, parquet])
    return (damaged_inside if save is excel and seed % 2 else damaged)(save(row), chance)


def test_damage_gives_records_or_a_message(file):
    refused = 0
    for seed in range(25):
        try:
            read(file, damaged_file(seed), cluster="j-A")
        except InputError:
            refused += 1
    assert 0 < refused < 25


@pytest.mark.parametrize("unset", ["1/1/0001 12:00:00 AM", "0001-01-01T00:00:00"])
def test_dotnets_unset_time_is_no_time(file, unset):
    running = APPLICATION | {"job_state": "RUNNING", "job_status": "UNDEFINED"}
    found, clean = (read(file, as_csv(running | {"endtime": end}), cluster="j-A") for end in (unset, ""))
    assert found.records == clean.records != {}
