"""Twenty people on one server while imports land. Every Overview that anyone gets is checked against the ledger.

A figure is stale if it is older than the last import that had landed when the page was asked for. A page is mixed if
its headline and its table come from different imports. Times run from the request to the end of the page's script.
"""

import random
import statistics
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pyarrow as pa
from streamlit.proto.Alert_pb2 import Alert

from cost_core import money, settings
from cost_core.ledger import publish
from cost_core.ledger.reader import open_reader
from cost_core.statements import closing
from tests.benchmarks import company
from tests.benchmarks.harness import Result, scratch
from tests.browser import driving, sessions

PEOPLE = 20
IMPORTS = 5
SECONDS_BETWEEN_IMPORTS = 12
THINKING_SECONDS = (2, 8)
MEMORY_GOAL_MB = 2048
_CLOSED = "2026-05"
_TEAMS = [None if n % 4 == 0 else f"team-{n:02d}" for n in range(PEOPLE)]  # None sees everything
_OVERVIEW, _STATEMENT = ("", "period=all"), ("statements", f"month={_CLOSED}")
_PAGES = [_OVERVIEW] * 3 + [_STATEMENT, ("chargeback", "period=30d"), ("jobs", "period=90d"), ("clusters", "")]


@dataclass(frozen=True)
class View:
    team: str | None
    page: tuple[str, str]
    landed: int  # imports that had landed when it was asked for
    seconds: float
    failed: bool
    headline: str | None
    table_micros: int | None


def run(sizes: list[int]) -> Iterator[Result]:
    for runs in sizes:
        with scratch() as folder:
            home = company.copy_of(company.home_with(runs), folder)
            yield from measure(home, runs)


def measure(home, runs):
    home.settings_file.write_text(settings.read_text(home) + _access(), "utf-8")
    closing.close(open_reader(home), _CLOSED, "admin@example.com")
    frozen = {team: closing.statement(_reader(home, team), _CLOSED).summary().total("total_micros") for team in _TEAMS}
    days = [company.next_day(runs, later=later) for later in range(1, IMPORTS + 1)]
    totals, landed, done = [_totals(home)], [], threading.Event()
    with driving.serving(home) as address, ThreadPoolExecutor(PEOPLE) as pool:
        alone = _alone(address)
        people = [pool.submit(_browse, address, number, landed, done) for number in range(PEOPLE)]
        try:
            for batches in days:
                time.sleep(SECONDS_BETWEEN_IMPORTS)
                landed.append(publish.land(home, "Another day", batches, origin="demo"))
                totals.append(_totals(home))
            time.sleep(SECONDS_BETWEEN_IMPORTS)
        finally:
            done.set()
        views = [view for person in people for view in person.result()]
        peak_mb = driving.peak_mb(address)
    yield from _report(f"{PEOPLE} people, {runs:,} runs, {IMPORTS} imports", views, totals, frozen, alone, peak_mb)


def _report(work, views, totals, frozen, alone, peak_mb):
    overviews = [view for view in views if view.page == _OVERVIEW and not view.failed]
    errors = sum(view.failed for view in views)
    stale = sum(v.headline not in {money.dollars(each[v.team]) for each in totals[v.landed :]} for v in overviews)
    mixed = sum(view.headline != money.dollars(view.table_micros) for view in overviews)
    moved = sum(view.table_micros != frozen[view.team] for view in views if view.page == _STATEMENT and not view.failed)
    versions = len({view.headline for view in overviews if view.team is None})
    yield Result(
        f"{work}: figures",
        f"{len(views):,} pages, {errors} errors; {len(overviews):,} overviews over {versions} versions of the data, "
        f"{stale} stale, {mixed} mixed; {moved} closed statements moved",
        "no error, and no stale or mixed figure",
        versions > 1 and not (errors or stale or mixed or moved),
    )
    cuts = statistics.quantiles([view.seconds for view in views], n=20)
    slowest = max(view.seconds for view in views)
    yield Result(
        f"{work}: latency",
        f"median {cuts[9]:.2f} s ({cuts[9] / alone:.1f}x one person's {alone:.2f} s), "
        f"95th percentile {cuts[18]:.2f} s, slowest {slowest:.2f} s",
    )
    yield Result(f"{work}: server memory", f"{peak_mb:,.0f} MB at its peak", "2 GB", peak_mb <= MEMORY_GOAL_MB)


def _access():
    members = "".join(f'{team} = ["{team}@example.com"]\n' for team in _TEAMS if team)
    return f'\n[access]\nmode = "proxy"\nviewers = ["viewer@example.com"]\n[access.members]\n{members}'


def _reader(home, team):
    return open_reader(home).for_teams([team]) if team else open_reader(home)


def _totals(home):
    by_team = open_reader(home).slice(("team",))
    return {row["team"]: row["cost_micros"] for row in by_team.rows} | {None: by_team.total("cost_micros")}


def _session(address, team):
    return sessions.session(address, {"X-Forwarded-Email": f"{team or 'viewer'}@example.com"})


def _alone(address):
    """The median page for one person, once the server has loaded its code."""
    with _session(address, None) as visit:
        return statistics.median([_view(visit, None, page, 0).seconds for page in _PAGES * 2][len(_PAGES) :])


def _browse(address, number, landed, done):
    chance, team, views = random.Random(number), _TEAMS[number], []
    with _session(address, team) as visit:
        while not done.wait(chance.uniform(*THINKING_SECONDS)):
            views.append(_view(visit, team, chance.choice(_PAGES), len(landed)))
    return views


def _view(visit, team, page, landed):
    start = time.perf_counter()
    drawn = visit(*page)
    seconds = time.perf_counter() - start
    failed = "exception" in drawn or any(alert.format == Alert.ERROR for alert in drawn.get("alert", []))
    if failed or page not in (_OVERVIEW, _STATEMENT) or "dataframe" not in drawn:
        return View(team, page, landed, seconds, failed, None, None)
    teams = pa.ipc.open_stream(drawn["dataframe"][0].arrow_data.data).read_all()
    amounts = teams["cost_micros" if page == _OVERVIEW else "total_micros"].to_pylist()
    headline = drawn["metric"][0].help.replace("\\", "")
    return View(team, page, landed, seconds, False, headline, sum(round(usd * money.MICROS) for usd in amounts))
