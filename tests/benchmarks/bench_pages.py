"""Every page in Chromium: from a change of filter to the painted chart, against a bare Streamlit page with one widget.

Each choice is new to the server, so no query is answered from memory. A page with no filter is rerun instead.
"""

import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlencode

from cost_core import settings
from cost_core.ledger.reader import open_reader
from cost_core.whatif.scenarios import codec
from cost_core.whatif.scenarios.changes import GlueChange, Scenario
from tests.benchmarks.company import copy_of, home_with
from tests.benchmarks.harness import Result, scratch
from tests.browser import driving

GOAL, MOST_MB = 2, 2000
_TRIALS = 6
# With `?chart`, it also draws 270 bars from no query: the least that a page of ours could take.
_BARE = """
import gc, random, streamlit as st
st.title("Bare")
st.write(chosen := st.selectbox("Period", range(20)))
if "chart" in st.query_params:
    rows = [{"x": n // 9, "y": random.random(), "c": n % 9} for n in range(270)]
    fields = {"x": {"field": "x"}, "y": {"field": "y", "type": "quantitative"}, "color": {"field": "c"}}
    st.vega_lite_chart(rows, {"mark": "bar", "encoding": fields})
    gc.freeze()
"""
# The script has ended at the server's last message. A quick run does not always show in the page's own state.
_LISTEN = """window.WebSocket = class extends WebSocket {
    constructor(...given) { super(...given); this.addEventListener('message', () => window.ran = performance.now()) }
}"""
# Notes the last click, and the frames after the last change to the page and to its first chart.
_WATCH = """() => {
    const main = document.querySelector('[data-testid=stMain]');
    const note = name => requestAnimationFrame(() => setTimeout(() => window[name] = performance.now()));
    addEventListener('pointerup', () => { window.began = performance.now(); window.ran = window.drawn = null }, true);
    new MutationObserver(changes => {
        note('painted');
        const chart = main.querySelector('[data-testid=stVegaLiteChart]');
        if (chart && changes.some(change => chart.contains(change.target))) note('drawn');
    }).observe(main, {subtree: true, childList: true, characterData: true, attributeFilter: ['d']});
}"""
# With no chart that changed, the whole page counts.
_TIMES = """(end => ({rerun: ran - began, chart: (drawn || end) - began, page: end - began}))(
    Math.max(ran, window.painted || 0))"""
_QUIET = """() => window.ran && performance.now() - Math.max(ran, window.painted || 0) > 700
    && document.querySelector('[data-test-script-state=notRunning]')"""


def run(sizes: list[int]) -> Iterator[Result]:
    with scratch() as folder, driving.chromium() as browser:
        (script := Path(folder, "bare.py")).write_text(_BARE)
        options = ["--server.address=127.0.0.1", "--browser.gatherUsageStats=false", "--server.headless=true"]
        with driving.listening([sys.executable, "-m", "streamlit", "run", script, *options, "--server.port"]) as bare:
            bare_ms = statistics.median(_measure(browser, bare, "Period")[1]["page"] for _ in range(3))
            ms = _measure(browser, f"{bare}?chart", "Period")[1]["chart"]
            yield Result("A bare page with one chart", f"{ms / bare_ms:.1f}x ({ms:.0f} ms against {bare_ms:.0f})")
        for runs in sizes:
            yield from _pages(browser, bare_ms, runs, _views(home_with(runs)))


def _pages(browser, bare_ms, runs, views):
    for name, (path, widget) in views.items():
        # A server for each page, or one page's queries would answer the next one's.
        with driving.serving(home_with(runs)) as address:
            first_seconds, ms = _measure(browser, f"{address}/{path}", widget)
        measured = (
            f"chart {ms['chart'] / bare_ms:.1f}x ({ms['chart']:.0f} ms); whole page {ms['page'] / bare_ms:.1f}x; "
            f"rerun {ms['rerun']:.0f} ms; first visit {first_seconds:.1f} s"
        )
        work = f"{name}, {f'another {widget.lower()}' if widget else 'rerun'}, {runs:,} runs"
        yield Result(work, measured, f"{GOAL}x a bare page", ms["chart"] <= GOAL * bare_ms)
    yield _memory(browser, runs, views)


def _memory(browser, runs, views):
    """One server shows every view over a year, and again after the settings change under a tab that stays open."""
    with scratch() as folder, driving.serving(home := copy_of(home_with(runs), folder)) as address:
        for _ in range(2):
            page = browser.new_page(viewport=driving.LAPTOP)
            page.set_default_timeout(300_000)
            for path, _ in (*views.values(), ("", None)):
                page.goto(f"{address}/{path}{'&' if '?' in path else '?'}period=365d")
                driving.settle(page)
                driving.wait_until_idle(address)
            home.settings_file.write_text(f"{settings.read_text(home)}\n")
        peak_mb = driving.peak_mb(address)
    for page in browser.contexts:
        page.close()
    return Result(f"One server for all those pages, {runs:,} runs", f"{peak_mb:,.0f} MB", "2 GB", peak_mb < MOST_MB)


def _views(home):
    """Each view's address, and the label of its filter."""
    reader = open_reader(home)
    team, job = (reader.slice((name,), limit=1).rows[0][name] for name in ("team", "job"))
    scenario = codec.to_link(Scenario(changes=(GlueChange(flex=True),)))
    return {
        "Overview": ("", "Period"),
        "Overview by team": ("", "Team"),
        "Chargeback": ("chargeback", "Period"),
        "Chargeback of a team": (f"chargeback?{urlencode({'team': team})}", "Period"),
        "Jobs": ("jobs", "Period"),
        "One job": (f"jobs?{urlencode({'job': job})}", "Period"),
        "Clusters": ("clusters", "Period"),
        "Trends": ("trends", "Period"),
        "Anomalies": ("trends?view=anomalies", "Team"),
        "Forecast": ("trends?view=forecast", "Team"),
        "What-if for a job": ("what_if", "Job"),
        "What-if for a cluster": ("what_if?tab=Cluster", "Cluster"),
        "A scenario for every Glue job": (f"scenarios?{urlencode({'scenario': scenario})}", "Period"),
        "Savings": ("savings", "Team"),
        "Statements": ("statements", "Month"),
        "Ownership": ("ownership", None),
        "Data": ("data", None),
    }


def _measure(browser, address, widget):
    page = browser.new_page(viewport=driving.LAPTOP)
    page.set_default_timeout(300_000)
    page.add_init_script(_LISTEN)
    start = time.perf_counter()
    page.goto(address)
    driving.settle(page)
    first_seconds = time.perf_counter() - start
    driving.wait_until_idle(address)  # for the rollups, as while a person reads the page
    page.evaluate(_WATCH)
    times = []
    for place in range(_TRIALS):
        if _choose(page, widget, place):
            page.wait_for_function(_QUIET, polling=250, timeout=120_000)
            times.append(page.evaluate(_TIMES))
            page.keyboard.press("Escape")
    assert not page.get_by_test_id("stException").count(), f"{address} failed"
    page.close()
    return first_seconds, {name: statistics.median(each[name] for each in times) for name in times[0]}


def _choose(page, widget, place):
    """Pick an option by its place in the list. False if it was chosen already."""
    if not widget:
        page.locator("[data-testid=stSidebarNavLink][aria-current=page]").click()
        return True
    page.get_by_test_id("stMain").get_by_role("combobox", name=widget).first.click()
    options = page.get_by_role("option").filter(has_not_text="Select all")
    options.first.wait_for()
    if place >= options.count() or options.nth(place).get_attribute("aria-selected") == "true":
        page.keyboard.press("Escape")
        return False
    options.nth(place).click()
    return True
