"""Reading, closing and reopening a month."""

from dataclasses import replace

from cost_core import money, times
from cost_core.errors import InputError
from cost_core.home import Home
from cost_core.ledger.reader import Reader, open_reader
from cost_core.statements import books as closed_books
from cost_core.statements import drafting
from cost_core.statements.books import Books
from cost_core.statements.model import Closing, Statement, month_name
from cost_core.store import audit


def statement(reader: Reader, month: str) -> Statement:
    """A month's statement, frozen or in draft, with only the teams that the reader may see."""
    _check_month(month)
    if not reader.sees_everything:
        whole = statement(open_reader(reader.home, interactive=True), month)
        return whole.only(reader.sees)
    with closed_books.opened(reader.home) as books:
        return _statement(reader, books, month)


def months(reader: Reader) -> list[str]:
    """The months that have or may have a statement, newest first."""
    with closed_books.opened(reader.home) as books:
        closed = {*books.closed, *(drafting.first_open_after(books, month) for month in books.closed)}
    return sorted(closed | {row["month"] for row in reader.slice(("month",)).rows}, reverse=True)


def close(reader: Reader, month: str, who: str, reviewed: str | None = None) -> Statement:
    """Freeze a month, whole or not at all. `reviewed` is the digest of the draft that the person was looking at."""
    _check_month(month)
    if not reader.sees_everything:
        raise InputError("Closing a month needs access to every team.")
    if reader.span() is None and not closed_books.closed_months(reader.home):
        raise InputError(f"There is no data in {reader.home.path}, so there is nothing to close.")
    with closed_books.opened(reader.home, write=True) as books:
        if month in books.closed:
            raise InputError(f"{month} is already closed. To close it afresh, run `sparkcost reopen {month}` first.")
        draft = _statement(reader, books, month)
        if month > month_name(times.today()) and all(line.adjustment for line in draft.lines):
            raise InputError(f"{month} has not begun, so it cannot be closed.")
        if reviewed not in (None, draft.digest):
            raise InputError(f"The figures for {month} changed while you were looking. Check them, then close again.")
        closing = Closing(times.now_ms(), who)
        books.freeze(draft, closing)
        audit.add(books.con, who, f"Closed {month}", _totals(draft))
    return replace(draft, closing=closing)


def reopen(home: Home, month: str, who: str, reason: str = "") -> Statement:
    """Withdraw a closed statement and return it. The audit log keeps each team's total."""
    with closed_books.opened(home, write=True) as books:
        if month not in books.closed:
            raise InputError(f"{month} is not closed. Closed months: {', '.join(books.closed) or 'none'}.")
        withdrawn = books.statement(month)
        books.thaw(month)
        audit.add(books.con, who, f"Reopened {month}", f"{reason}\nWithdrawn: {_totals(withdrawn)}".strip())
    return withdrawn


def _statement(reader: Reader, books: Books, month: str) -> Statement:
    if month in books.closed:
        return reader.remembered(("closed", month, books.closed[month]), lambda: books.statement(month))
    return reader.remembered(("draft", month, *books.closed.items()), lambda: drafting.draft(reader, books, month))


def _check_month(month: str) -> None:
    if not "2006-01" <= month <= "2999-12":
        raise InputError(f"{month} is not a month that AWS can have billed. Write it like 2026-04.")


def _totals(issued: Statement) -> str:
    summary = issued.summary()
    teams = "; ".join(f"{row['team']} {money.dollars(row['total_micros'])}" for row in summary.rows)
    return f"{money.dollars(summary.total('total_micros'))} in all. {teams}" if teams else "no charges"
