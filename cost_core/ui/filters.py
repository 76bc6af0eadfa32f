"""The filter bar, and the caption that says what the figures under it are."""

from collections.abc import Sequence
from datetime import date

import streamlit as st

from cost_core import times
from cost_core.errors import InputError
from cost_core.ledger import coverage
from cost_core.ledger.reader import Reader
from cost_core.ledger.selection import PRESETS, Selection, preset
from cost_core.ui import colours, navigation, text, url
from cost_core.ui.visit import Visit

PERIODS = PRESETS | {"custom": "Custom dates"}
DIMENSIONS = ("team", "service", "account")
_CALENDAR = (date(2006, 1, 1), date(2099, 12, 31))


def require_data(visit: Visit) -> tuple[date, date]:
    """The ledger's first and last day. With an empty ledger, this says so and stops the page."""
    if not (span := visit.reader.span()):
        text.info("There are no costs here yet. Upload exports, or run `sparkcost import` or `sparkcost collect`.")
        navigation.link("data", "Go to Data")
        st.stop()
    return span


def bar(visit: Visit, dimensions: Sequence[str] = DIMENSIONS, default_period: str = "30d") -> Selection:
    """Draw the filters and return what they select, always with both days."""
    span = require_data(visit)
    with st.container(horizontal=True):
        period = url.choice("Period", "period", PERIODS, default_period, width=170)
        selection = Selection(*_custom_days(span)) if period == "custom" else preset(period, *span)
        for name in dimensions:
            chosen = url.choices(text.heading(name), name, _options(visit.reader, name), placeholder="All")
            selection = selection.where(name, chosen)
    return selection


def with_job(selection: Selection) -> Selection:
    """Narrow to the job in the URL, if there is one."""
    job = url.get("job")
    return selection.where("job", None if job == colours.NONE else job) if job else selection


def days(selection: Selection) -> tuple[date, date]:
    """The days of a selection that came from `bar`."""
    assert selection.first_day and selection.last_day
    return selection.first_day, selection.last_day


def caption(visit: Visit, selection: Selection) -> None:
    """The period, filters, basis and age of the figures, and whatever makes them incomplete."""
    reader, (first, last) = visit.reader, require_data(visit)
    first_day, last_day = selection.first_day or first, selection.last_day or last
    total = reader.total(selection)
    parts = [
        f"{text.period(first_day, last_day)} (UTC)",
        *(_describe(name, values) for name, values in selection.filters),
        "Your teams only" * (not reader.sees_everything),
        basis(total["cost_micros"], total["estimated_micros"]),
        "Sample data" * visit.is_demo,
        f"Data through {text.day(last)}{_age(last)}",
    ]
    doubts = [*_stale_filters(reader, selection), *coverage.doubts(reader, selection.during(first_day, last_day))]
    if total["unknown"]:
        doubts.insert(0, f"{text.count(total['unknown'], 'charge')} with no price or usage figure: left out, not $0.")
    with st.container():
        text.caption(" · ".join(filter(None, parts)))
        if len(doubts) > 1:
            label = text.safe(f"{doubts[0]} And {len(doubts) - 1} more.")
            st.expander(label, icon=":material/warning:", type="compact").markdown(text.bullets(doubts[1:]))
        elif doubts:
            text.doubt(doubts[0])


def require_rows(visit: Visit, selection: Selection) -> None:
    """When nothing matches, say so, offer a way out and stop the page."""
    total = visit.reader.total(selection)
    if total["cost_micros"] is not None or total["unknown"]:
        return
    text.info("Nothing matches this period and these filters.")
    everything = dict.fromkeys(st.query_params) | {"period": "all"}
    st.button("Show everything", icon=":material/filter_alt_off:", on_click=url.put, args=(everything,))
    st.stop()


def basis(cost_micros: int | None, estimated_micros: int | None) -> str:
    if not cost_micros:
        return ""
    if not estimated_micros:
        return "Billed"
    if estimated_micros == cost_micros:
        return "Estimated from prices, with no bill"
    return f"Billed, with {text.percent(estimated_micros, cost_micros)} estimated"


def _custom_days(span: tuple[date, date]) -> tuple[date, date]:
    usual = days(preset("30d", *span))
    first, last = _day_input("from", usual[0]), _day_input("to", usual[1])
    if first > last:
        raise InputError("The period ends before it starts. Change one of its dates.")
    return first, last


def _day_input(name: str, default: date) -> date:
    try:
        value = date.fromisoformat(url.get(name) or default.isoformat())
        if not _CALENDAR[0] <= value <= _CALENDAR[1]:
            raise ValueError
    except ValueError:
        text.warning(f"The link's date “{url.get(name)}” cannot be used. This is {text.day(value := default)}.")
    st.session_state[key := f"url_{name}"] = value

    def keep() -> None:
        url.put({name: str(st.session_state[key] or default)})

    earliest, latest = _CALENDAR
    st.date_input(text.heading(name), None, earliest, latest, key, on_change=keep, format="YYYY-MM-DD", width=160)
    return value


def _options(reader: Reader, dimension: str) -> dict[str, str]:
    found = sorted((row[dimension] for row in reader.slice((dimension,)).rows if row[dimension]), key=str.lower)
    return {value: text.value(dimension, value) for value in found}


def _stale_filters(reader: Reader, selection: Selection) -> list[str]:
    return [
        f"There are no costs for {name} “{text.value(name, value)}” in any period."
        for name, values in selection.filters
        for value in values
        if name in DIMENSIONS
        and value not in _options(reader, name)
        and not reader.slice((name,), Selection().where(name, value)).rows
    ]


def _describe(dimension: str, values: Sequence[object]) -> str:
    more = f" and {len(values) - 3} more" * (len(values) > 3)
    return f"{text.heading(dimension)}: {', '.join(text.value(dimension, value) for value in values[:3])}{more}"


def _age(last: date) -> str:
    age = (times.today() - last).days
    return ", which is not over yet" if age == 0 else f", {age:,} days ago" * (age > 1)
