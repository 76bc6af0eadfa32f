"""Importing files through the browser, and taking an import back."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from cost_core.errors import InputError
from cost_core.home import Home
from cost_core.importing.result import ImportResult
from cost_core.report_table import Table
from cost_core.sources.context import TYPED, Context, check_typed
from cost_core.store import audit
from cost_core.ui import navigation, text
from cost_core.ui.visit import Visit
lazy from cost_core.importing.paths import import_paths
lazy from cost_core.ledger import publish

_RESULT, _ROUND = "import_result", "upload_round"
_HELP = {
    "cluster": "For YARN, instance and step files with no describe-cluster reply.",
    "region": "For files that state none. Otherwise prices are us-east-1's.",
    "account": "For files that state none. Type `all` for a bill that covers several.",
    "job": "For tags, crawls and metrics that name no job or crawler.",
}
_CHOSEN = {
    "product": ("A Cost Explorer view is of", ("glue", "emr", "ec2", "ebs", "cluster")),
    "date_order": ("Dates like 03/04/2026 are", ("day-first", "month-first")),
    "decimal": ("Decimals start with a", ("point", "comma")),
}


def form(visit: Visit) -> None:
    """The upload form, and what the last upload did."""
    round_ = st.session_state.get(_ROUND, 0)  # a new key empties the uploader, and frees its files
    with st.form(f"upload_{round_}", border=False):
        files = st.file_uploader("Files", accept_multiple_files=True, label_visibility="collapsed")
        with st.expander("Options, for what the files do not state"):
            options = _options()
        submitted = st.form_submit_button("Import", type="primary", icon=":material/upload:")
    if submitted and visit.viewer.is_admin:
        st.session_state.pop(_RESULT, None)
        with text.calm():
            st.session_state[_RESULT] = result = _import(visit.home, files, options)
            if result.import_id:
                audit.record(visit.home, visit.viewer.name, "import", f"Import {result.import_id}, uploaded")
            st.session_state[_ROUND] = round_ + result.ok
            st.rerun()
    if _RESULT in st.session_state:
        _report(st.session_state[_RESULT])


def forget_form(visit: Visit, imports: Table) -> None:
    labels = {row["id"]: f"{row['id']}: {row['source']}" for row in reversed(imports.rows)}
    with st.popover("Forget an import", icon=":material/delete:"):
        chosen = st.selectbox("Import", labels, None, labels.__getitem__, key="forgetting")
        st.caption("Its records leave the store for good, and whatever it replaced counts again.")
        if st.button("Forget it", type="primary", disabled=chosen is None) and chosen and visit.viewer.is_admin:
            with text.calm(), st.spinner("Allocating again"):
                publish.forget(visit.home, chosen)
                audit.record(visit.home, visit.viewer.name, "forget", f"Import {labels[chosen]}")
                st.session_state.pop(_RESULT, None)
                st.rerun()


def _options() -> dict[str, Any]:
    options: dict[str, Any] = {}
    for column, (name, (_, example)) in zip(st.columns(len(TYPED)), TYPED.items(), strict=True):
        typed = column.text_input(text.heading(name), placeholder=example, help=_HELP[name], key=f"upload_{name}")
        options[name] = typed.strip() or None
    for column, (name, (label, offered)) in zip(st.columns(len(_CHOSEN)), _CHOSEN.items(), strict=True):
        options[name] = column.selectbox(label, offered, None, placeholder="As the file says", key=f"upload_{name}")
    return options


def _import(home: Home, files: Sequence[UploadedFile], options: dict[str, Any]) -> ImportResult:
    for name in TYPED:
        check_typed(name, options[name])
    any_account = options["account"] == "all"
    context = Context(**options | {"account": None} if any_account else options)
    with tempfile.TemporaryDirectory(prefix="sparkcost-upload-") as folder:
        paths = _save(files, Path(folder))
        bar = st.progress(0.0, "Reading")

        def progress(what: str, done: int, total: int) -> None:
            bar.progress(min(1.0, done / max(total, 1)), text.safe(what))

        try:
            return import_paths(home, paths, context, progress, uploaded=True, any_account=any_account)
        finally:
            bar.empty()


def _save(files: Sequence[UploadedFile], folder: Path) -> list[str]:
    """Files explain one another, so they go in one folder under their own names."""
    if not files:
        raise InputError("Choose some files first.")
    names = [PureWindowsPath(file.name).name for file in files]
    name, count = Counter(map(str.casefold, names)).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} files are called {name}. Upload one folder's files at a time, or a zip of them all.")
    for name, file in zip(names, files, strict=True):
        try:
            (folder / name).write_bytes(file.getbuffer())
        except OSError as problem:
            raise InputError(f"Cannot keep a copy of {name}: {problem.strerror}. Nothing was imported.") from None
    return [str(folder / name) for name in names]


def _report(result: ImportResult) -> None:
    if lines := result.problems():
        st.error(text.bullets(lines), icon=":material/error:")
    if lines := result.summary():
        (st.success if result.import_id else st.info)(text.bullets(lines))
    if lines := result.cautions():
        st.warning(text.bullets(lines), icon=":material/warning:")
    if result.import_id:
        navigation.link("overview", "**See the costs**", period="all", team=None, service=None, account=None)
