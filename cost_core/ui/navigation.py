"""The pages, and links between them."""

from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from cost_core.home import APP_ROOT
from cost_core.ui import url


@dataclass(frozen=True)
class Entry:
    group: str
    title: str
    icon: str
    admins_only: bool = False


PAGES = {
    "overview": Entry("Spend", "Overview", "space_dashboard"),
    "chargeback": Entry("Spend", "Chargeback", "account_tree"),
    "jobs": Entry("Spend", "Jobs", "bolt"),
    "clusters": Entry("Spend", "Clusters", "dns"),
    "trends": Entry("Spend", "Trends", "trending_up"),
    "what_if": Entry("Plan", "What-if", "tune"),
    "scenarios": Entry("Plan", "Scenarios", "alt_route"),
    "savings": Entry("Plan", "Savings", "savings"),
    "statements": Entry("Manage", "Statements", "receipt_long"),
    "ownership": Entry("Manage", "Ownership", "group", admins_only=True),
    "data": Entry("Manage", "Data", "database"),
}


def choose(is_admin: bool) -> st.Page:
    """Draw the menu, and return the page that was asked for."""
    groups: dict[str, list[st.Page]] = {}
    for name, entry in PAGES.items():
        if _file(name).is_file() and (is_admin or not entry.admins_only):
            groups.setdefault(entry.group, []).append(_page(name))
    return st.navigation(groups, expanded=True)


def link(name: str, label: str, **parameters: url.Value) -> None:
    """A link to a page, with the filters in force. The label is markdown."""
    if _file(name).is_file():
        st.page_link(_page(name), label=f":primary[{label}]", query_params=url.for_another_page(parameters))


def go(name: str, **parameters: url.Value) -> None:
    """Switch to a page now, with the filters in force."""
    st.switch_page(_page(name), query_params=url.for_another_page(parameters))


def _file(name: str) -> Path:
    return APP_ROOT / "pages" / f"{name}.py"


def _page(name: str) -> st.Page:
    entry = PAGES[name]
    return st.Page(_file(name), title=entry.title, icon=f":material/{entry.icon}:", default=name == "overview")
