"""Every page in Chromium: from a change of period to the painted chart, against a bare Streamlit page with one widget.

Each period is new to the server, so no query is answered from memory. A page with no period is rerun instead.
"""

import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlencode

from cost_core.home import APP_ROOT
from cost_core.ledger.reader import open_reader
from cost_core.ui.filters import PERIODS
from tests.benchmarks.company import home_with
from tests.benchmarks.harness import Result, scratch
from tests.browser import driving

GOAL = 2
_TRIED = [PERIODS[name] for name in ("7d", "90d", "month", "previous-month", "365d")]
_BARE = f"""
import streamlit as st
st.title("Bare")
st.write(st.selectbox("Period", {list(PERIODS.values())}, 1))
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
            for runs in sizes:
                yield from _pages(browser, bare, runs)


def _pages(browser, bare, runs):
    home = home_with(runs)
    for name, path in _paths(home).items():
        # A server for each page, or one page's queries would answer the next one's.
        with driving.serving(home) as address:
            first_seconds, kind, ms = _measure(browser, f"{address}/{path}")
        bare_ms = _measure(browser, bare)[2]["page"]
        measured = (
            f"chart {ms['chart'] / bare_ms:.1f}x ({ms['chart']:.0f} ms against {bare_ms:.0f}); "
            f"whole page {ms['page'] / bare_ms:.1f}x; rerun {ms['rerun']:.0f} ms; first visit {first_seconds:.1f} s"
        )
        yield Result(f"{name}, {kind}, {runs:,} runs", measured, f"{GOAL}x a bare page", ms["chart"] <= GOAL * bare_ms)


def _paths(home):
    reader = open_reader(home)
    team, job = (reader.slice((name,), limit=1).rows[0][name] for name in ("team", "job"))
    pages = {path.stem: path.stem for path in sorted((APP_ROOT / "pages").glob("*.py"))} | {"overview": ""}
    return pages | {
        "chargeback of a team": f"chargeback?{urlencode({'team': team})}",
        "one job": f"jobs?{urlencode({'job': job})}",
    }


def _measure(browser, address):
    page = browser.new_page(viewport=driving.LAPTOP)
    page.set_default_timeout(300_000)
    page.add_init_script(_LISTEN)
    start = time.perf_counter()
    page.goto(address)
    driving.settle(page)
    first_seconds = time.perf_counter() - start
    assert not page.get_by_test_id("stException").count(), f"{address} failed"
    page.evaluate(_WATCH)
    period = page.get_by_test_id("stSelectbox").filter(has=page.get_by_text("Period", exact=True))
    kind, trials = "new period" if period.count() else "rerun", []
    for label in _TRIED:
        if not period.count():
            page.locator("[data-testid=stSidebarNavLink][aria-current=page]").click()
        elif label == period.get_by_role("combobox").input_value():
            continue
        else:
            period.get_by_role("combobox").click()
            page.get_by_role("option", name=label).click()
        page.wait_for_function(_QUIET, polling=250, timeout=120_000)
        trials.append(page.evaluate(_TIMES))
    page.close()
    return first_seconds, kind, {name: statistics.median(trial[name] for trial in trials) for name in trials[0]}
