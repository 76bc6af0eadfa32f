"""Start the app and Chromium, for browser tests and benchmarks."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import psutil
from playwright.sync_api import sync_playwright

from tests.benchmarks.harness import SPARKCOST

LAPTOP = {"width": 1366, "height": 900}
_QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
_QUIET += ["--disable-component-update", "--disable-sync"]


def serving(home, *options, env=None):
    """A context manager that runs `sparkcost serve` from another folder, and gives its address."""
    return listening([SPARKCOST, "--home", home.path, "serve", *options, "--port"], env)


@contextmanager
def listening(words, env=None):
    """Run a Streamlit command whose last word takes the port."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    headless = {name: value for name, value in os.environ.items() if not name.endswith("DISPLAY")}
    with tempfile.TemporaryDirectory() as folder:
        server = subprocess.Popen(
            [*map(str, words), str(port)], cwd=folder, env=headless | (env or {}), stdout=subprocess.DEVNULL
        )
        try:
            _wait_for(server, address := f"http://127.0.0.1:{port}")
            yield address
        finally:
            server.kill()
            server.wait()


def _wait_for(server, address):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        try:
            direct.open(f"{address}/_stcore/health", timeout=5).close()
            return
        except OSError:
            time.sleep(0.2)
    raise RuntimeError("The app did not start.")


def process_at(address):
    """The server that this process started for an address."""
    return next(child for child in psutil.Process().children() if child.cmdline()[-1:] == [str(urlsplit(address).port)])


def wait_until_idle(address):
    server = process_at(address)
    while server.cpu_percent(0.3) > 20:
        pass


def peak_mb(address):
    """The most memory that a server has held, as Linux records it."""
    status = Path(f"/proc/{process_at(address).pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


@contextmanager
def chromium():
    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not found:
        raise RuntimeError("Browser tests need chromium on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=_QUIET)


def settle(page):
    """Wait until the script has finished and its elements are drawn."""
    page.wait_for_selector("[data-testid=stMain] :is(h1, [data-testid=stAlert])")
    for _ in range(2):
        page.wait_for_timeout(300)
        page.wait_for_selector("[data-testid=stApp][data-test-script-state=notRunning]")
        page.wait_for_selector("[data-testid=stSkeleton]", state="detached")
