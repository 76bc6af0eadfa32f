"""The parts of the Statements page."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from cost_core import money, times
from cost_core.ledger.ownership import team_key
from cost_core.statements import books, checks, closing, documents
from cost_core.statements.model import Statement, days_of, month_name
from cost_core.ui import access, navigation, tables, text, tiles, url
from cost_core.ui.visit import Visit

_REVIEWED = "statement_reviewed"
_TEAM_COLUMNS = (
    *("team", "cost_micros", "adjustment_micros", "total_micros", "used_micros", "idle_micros", "unmatched_micros"),
    *("previous_micros", "budget_micros", "basis"),
)
_JOB_COLUMNS = ("job", "service", "runs", "used_micros", "idle_micros", "unmatched_micros", "cost_micros", "basis")


def choose_month(here: Visit, months: list[str]) -> str:
    """By default the latest month that has ended and has charges of its own."""
    closed = books.closed_months(here.reader.home)
    spent = {*closed, *(row["month"] for row in here.reader.slice(("month",)).rows)}
    default = next((month for month in months if month in spent and month < month_name(times.today())), months[0])
    labels = {month: f"{_title(month)}{' (closed)' * (month in closed)}" for month in months}
    return url.choice("Month", "month", labels, default, width=240)


def headline(statement: Statement) -> None:
    summary = statement.summary()
    estimated = sum(line.estimated_micros for line in statement.lines if not line.adjustment)
    tiles.show(
        tiles.Tile("Total charged", money.dollars(summary.total("total_micros"))),
        tiles.Tile("Cost of the month", money.dollars(summary.total("cost_micros"))),
        tiles.Tile("Adjustments", money.dollars(summary.total("adjustment_micros")), help="For months that are closed"),
        tiles.Tile("Estimated", money.dollars(estimated), help="The part of the month's cost that no bill covers"),
    )


def before_closing(here: Visit, statement: Statement) -> None:
    """The checks, and for an administrator the button. It closes only the figures that were on show."""
    reviewed, st.session_state[_REVIEWED] = st.session_state.get(_REVIEWED, ""), statement.digest
    with st.card("Before closing"):
        if cautions := checks.cautions(here.reader, statement.month):
            st.warning(text.bullets(cautions), icon=":material/warning:")
        else:
            st.success("All of it is billed and owned, and the data has no gaps.", icon=":material/check_circle:")
        reconciled = checks.reconciliation(here.reader, statement.month)
        tables.show(reconciled, "reconciliation", reconciled.columns[1:], empty="There is nothing to reconcile.")
        if not here.viewer.is_admin:
            return
        with st.container(horizontal=True, vertical_alignment="center"):
            with st.popover(f"Close {_title(statement.month)}", type="primary", icon=":material/lock:"):
                text.caption(
                    "These figures will be frozen. Later differences become adjustments on the next open month."
                )
                confirmed = st.button("Freeze the statements", key=f"close_{statement.month}", type="primary")
            navigation.link("ownership", "Review ownership")
        if confirmed:
            with text.calm():
                closing.close(here.reader, statement.month, here.viewer.name, reviewed)
                st.rerun()


def reopening(here: Visit, statement: Statement) -> None:
    with st.popover("Reopen", icon=":material/lock_open:"):
        text.caption("The statements are withdrawn and follow the ledger again. The audit log keeps their totals.")
        reason = st.text_input("Reason", key=f"reason_{statement.month}", max_chars=500)
        if st.button("Withdraw the statements", key=f"reopen_{statement.month}"):
            closing.reopen(here.reader.home, statement.month, here.viewer.name, reason)
            st.rerun()


def all_teams(statement: Statement, for_finance: bool) -> None:
    month = statement.month
    tables.show(statement.summary(), f"statement-{month}", _TEAM_COLUMNS, labels={"previous_micros": "Month before"})
    if not for_finance:
        return
    with st.container(horizontal=True):
        _download("Journal CSV", f"journal-{month}.csv", partial(documents.journal_csv, statement))
        _download("FOCUS export", f"focus-{month}.csv", partial(documents.focus_csv, statement))
        _download("Every document (zip)", f"statements-{month}.zip", partial(documents.archive, statement))
    with st.expander("The rules that produced these charges"):
        st.code(documents.rules_toml(statement), "toml")


def one_team(statement: Statement) -> None:
    teams = [row["team"] for row in statement.summary().rows]
    filtered = set(map(team_key, url.get_all("team")))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        team = url.choice("Team", "of", teams, next((t for t in teams if team_key(t) in filtered), None), width=280)
        stem = documents.file_stems(statement)[team]
        _download("PDF statement", f"{stem}.pdf", partial(documents.team_pdf, statement, team))
        _download("Excel statement", f"{stem}.xlsx", partial(documents.team_workbook, statement, team))
    own = statement.only(team.__eq__)
    jobs = own.jobs()
    shown = [name for name in _JOB_COLUMNS if name != "unmatched_micros" or any(row[name] for row in jobs.rows)]
    tables.show(jobs, "jobs", (*shown, "reason"), empty="This team has only adjustments this month.")
    if (adjustments := own.adjustments()).rows:
        st.markdown("**Adjustments**")
        tables.show(adjustments, "adjustments", ("for_month", "job", "service", "adjustment_micros", "reason"))


def _download(label: str, name: str, make: Callable[[], bytes]) -> None:
    st.download_button(label, access.guarded(make), name, key=name, on_click="ignore", icon=":material/download:")


def _title(month: str) -> str:
    return f"{days_of(month)[0]:%B %Y}"
