"""What readers keep in memory, and when they give it back."""

import gc
import weakref

import pytest

from cost_core.errors import InputError
from cost_core.ledger import reader as readers
from cost_core.ledger.memory import Memory
from cost_core.ledger.reader import open_reader
from cost_core.report_table import Table
from tests.facts import glue_run, land


def test_answers_are_bounded_by_their_rows():
    memory, made = Memory(), []

    def ask(key, rows):
        memory.get(key, lambda: made.append(key) or Table((), [{}] * rows))

    for key, rows in (("a", 150_000), ("huge", 300_000), ("a", 0), ("huge", 0), ("b", 100_000), ("a", 0)):
        ask(key, rows)
    assert made == ["a", "huge", "huge", "b", "a"]


def test_a_reader_of_replaced_data_gives_back_its_memory_and_still_answers(home):
    land(home, glue_run("old"))
    old = open_reader(home, interactive=True)
    old.rollups.started().result()
    before = old.slice(("job",))
    old.cursor().execute("CREATE TABLE main.large AS SELECT hash(range) AS n FROM range(8_000_000)")

    land(home, glue_run("new"))
    open_reader(home)

    assert old.rows("SELECT sum(memory_usage_bytes) AS held FROM duckdb_memory()")[0]["held"] < 20 * 2**20
    assert old.slice(("job",)) == before and old.slice(("job",)) is not before
    assert old.rows("SELECT count(DISTINCT n % 2) AS kinds FROM main.large") == [{"kinds": 2}]


def test_a_reader_that_is_in_use_is_left_alone_and_one_that_nobody_holds_is_freed(home):
    land(home, glue_run("old"))
    old = open_reader(home)
    before, cursor = old.total(), old.cursor()

    land(home, glue_run("new"))
    open_reader(home)
    assert old.total() is before

    gone = weakref.ref(old)
    del old, cursor
    gc.collect()
    assert gone() is None


def test_a_slice_with_too_many_rows_is_refused(home, monkeypatch):
    land(home, [glue_run(f"job{n}") for n in range(5)])
    monkeypatch.setattr(readers, "MOST_ROWS", 2)
    for by in ("run", "job"):
        with pytest.raises(InputError, match="over 2 rows"):
            open_reader(home).slice((by,))
    assert len(open_reader(home).slice(("run",), limit=2).rows) == 2
