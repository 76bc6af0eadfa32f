import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from cost_core import times
from cost_core.home import Home
from cost_core.insights.check import Alert, alerts
from cost_core.insights.notifications import notify
from cost_core.ledger.reader import open_reader
from cost_core.records import SourceStatus
from tests.facts import at, configure, day, glue_run, land

SECRET = "s3cret-token"
BLOWN = "[teams.Data]\nmonthly_budget_usd = 10\n"


@pytest.fixture(scope="module")
def steady(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("steady"))
    land(home, [glue_run("etl", n * 24, tags={"team": "Data"}) for n in range(-30, 1)])
    return home


@pytest.fixture
def filled(steady, home, monkeypatch):
    shutil.copytree(steady.path, home.path)
    monkeypatch.setattr(times, "today", lambda: day(1))
    return home


@pytest.fixture
def hook(monkeypatch):
    """A webhook on loopback, with `url`, the `bodies` that it took, and the `status` that it answers with."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if server.status == 200:
                server.bodies.append(body["message"])
            self.send_response(server.status)
            self.end_headers()

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.bodies, server.url = 200, [], f"json://127.0.0.1:{server.server_port}/{SECRET}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def kinds(home, today):
    return [(alert.kind, alert.subject) for alert in alerts(open_reader(home), today)]


def test_all_is_well(filled, sparkcost):
    result = sparkcost("check", "--format", "json")
    assert (result.exit_code, json.loads(result.stdout)) == (0, [])


def test_stale_data(filled):
    assert kinds(filled, day(2)) == []
    assert kinds(filled, day(3)) == [("stale", "data")]


def test_an_empty_home(sparkcost):
    for command in ("check", "changes", "anomalies", "forecast"):
        result = sparkcost(command)
        assert (result.exit_code, "no data" in result.output) == (1, True)


def test_a_source_that_keeps_failing_is_stale_and_one_slip_is_not(filled):
    attempts = [("cur", -200, None), ("cur", 1, "Denied"), ("glue", -1, None), ("glue", 1, "Throttled")]
    land(filled, [SourceStatus(source=source, at_ms=at(hour), problem=why) for source, hour, why in attempts])
    assert kinds(filled, day(1)) == [("stale", "cur")]


def test_an_anomaly_is_sent_once_though_it_goes_on(filled, sparkcost, hook, monkeypatch):
    monkeypatch.setenv("HOOK", hook.url)
    configure(filled, '[alerts]\nnotify = ["env:HOOK"]')
    for hour in (2, 25):
        land(filled, glue_run("etl", hour, 9, {"team": "Data"}))
        assert sparkcost("check").exit_code == 1
    [body] = hook.bodies
    assert "Job etl (Data) cost $44.00 on 2026-04-14" in body


def test_a_failed_send_is_tried_again_and_the_url_is_never_shown(filled, sparkcost, hook, caplog):
    configure(filled, f'{BLOWN}[alerts]\nnotify = ["{hook.url}", "nonsense://{SECRET}", "env:NOT_SET"]')
    hook.status = 500
    failed = sparkcost("check")
    assert [f"Entry {number} of" in failed.stderr for number in (1, 2, 3)] == [True] * 3
    hook.status = 200
    sparkcost("check", "--no-notify")
    assert hook.bodies == []
    results = [failed, sparkcost("check"), sparkcost("check")]
    assert hook.bodies == ["Data has spent $61.60 in 2026-04, over its budget of $10.00."]
    assert [result.exit_code for result in results] == [1, 1, 1]
    assert SECRET not in "".join([*(result.output for result in results), caplog.text])
    assert SECRET.encode() not in filled.saved_file.read_bytes()


def test_a_name_cannot_make_a_mention_or_a_link(home, hook):
    notify(home, (hook.url,), [Alert("anomaly", "", None, "<!channel> @all [x](y)\nz", ("mark",))])
    assert not set("<>[]@\n") & set(hook.bodies[0])
