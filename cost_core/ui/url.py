"""Choices that live in the URL, so that every view can be shared.

Streamlit's own binding drops a value that it does not know, which would show a stale link other people's figures.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import streamlit as st

from cost_core.ui import text

Value = str | Sequence[str] | None
FILTERS = ("period", "from", "to", "team", "service", "account")  # these follow the viewer from page to page
_LAST_SEEN = "filters_last_seen"


def get(name: str) -> str | None:
    return st.query_params.get(name)


def get_all(name: str) -> list[str]:
    return list(dict.fromkeys(st.query_params.get_all(name)))


def put(changes: Mapping[str, Value]) -> None:
    """Change parameters in one step. An empty value removes one."""
    st.query_params.from_dict(_lists({name: get_all(name) for name in st.query_params} | dict(changes)))


def for_another_page(parameters: Mapping[str, Value]) -> dict[str, list[str]]:
    return _lists({name: get_all(name) for name in FILTERS} | dict(parameters))


def carry_filters(page: str) -> None:
    """The menu clears the URL, so put the filters back on arriving at another page."""
    last_page, filters = st.session_state.get(_LAST_SEEN, (page, {}))
    if page != last_page and filters and not st.query_params:
        put(filters)
    st.session_state[_LAST_SEEN] = (page, for_another_page({}))


def choice(
    label: str,
    name: str,
    options: Sequence[str] | Mapping[str, str],
    default: str | None = None,
    *,
    widget: Callable[..., Any] = st.selectbox,
    **extra: Any,
) -> str:
    """One of the options, by default the first. A mapping gives their labels. A stale value is pointed out."""
    value = first = next(iter(options)) if default is None else default
    if (asked := get(name)) in options:
        value = str(asked)
    elif asked is not None:
        text.warning(f"The link asks for {name} “{asked}”, which is not on offer. This is {_label(options, first)}.")
    key = _hold(name, value)
    widget(label, list(options), format_func=lambda option: _label(options, option), **_bound(name, key), **extra)
    return value


def choices(label: str, name: str, options: Sequence[str] | Mapping[str, str], **extra: Any) -> list[str]:
    """Any of the options. A stale value stays chosen, so that it matches nothing instead of everything."""
    values = get_all(name)
    offered = list(dict.fromkeys([*options, *values]))
    key = _hold(name, values)
    st.multiselect(label, offered, format_func=lambda option: _label(options, option), **_bound(name, key), **extra)
    return values


def search(label: str, name: str) -> str:
    key = _hold(name, value := get(name) or "")
    st.text_input(label, placeholder=label, label_visibility="collapsed", icon=":material/search:", **_bound(name, key))
    return value.strip()


def view(options: Mapping[str, str], name: str = "view") -> str:
    """Tabs of which only the open one is worked out."""
    extra: dict[str, Any] = {"required": True, "label_visibility": "collapsed"}
    return choice("View", name, options, widget=st.segmented_control, **extra)


def _hold(name: str, value: Any) -> str:
    """Make the widget show the URL's value, and return its key."""
    if st.session_state.get(key := f"url_{name}") != value:
        st.session_state[key] = value
    return key


def _bound(name: str, key: str) -> dict[str, Any]:
    return {"key": key, "on_change": lambda: put({name: st.session_state[key]})}


def _label(options: Sequence[str] | Mapping[str, str], option: str) -> str:
    return options.get(option, option) if isinstance(options, Mapping) else option


def _lists(parameters: Mapping[str, Value]) -> dict[str, list[str]]:
    listed = {
        name: [value] if value and isinstance(value, str) else list(value or ()) for name, value in parameters.items()
    }
    return {name: values for name, values in listed.items() if values}
