"""Sample data: a made-up company whose records go through the real ledger."""

import shutil
from datetime import date, timedelta

import filelock

from cost_core import database, times
from cost_core.errors import InputError, StoreError
from cost_core.files import replacing
from cost_core.home import Home
from cost_core.ledger import build, publish
from cost_core.store import generations
lazy from cost_core.demo.definition import Company, sample_company
lazy from cost_core.demo.generate import history

SEED = 7
MOST_RUNS = 10_000_000
_current: set[tuple[object, date]] = set()  # generations that were found to end on a day


def fill(
    home: Home,
    runs: int | None = None,
    seed: int = SEED,
    last_day: date | None = None,
    progress: build.Progress | None = None,
) -> publish.Landed:
    """Fill an empty home with six months that end on `last_day`, by default yesterday."""
    if runs is not None and not 1 <= runs <= MOST_RUNS:
        raise InputError(f"The sample can have from 1 to {MOST_RUNS:,} runs.")
    company = sample_company().with_runs(runs) if runs else sample_company()
    return fill_with(home, company, seed, last_day or _yesterday(), progress)


def fill_with(
    home: Home, company: Company, seed: int, last_day: date, progress: build.Progress | None = None
) -> publish.Landed:
    """Fill an empty home with any company. Settings that are already there are kept."""
    with _lock(home, "filling.lock"):
        if _stored(home, "SELECT count(*) FROM store.imports"):
            raise InputError(
                f"{home.path} already has data, and sample data never mixes with it. Give an empty folder with --home."
            )
        landed = publish.land(home, "Sample data", history(company, seed, last_day), origin="demo", progress=progress)
        if not home.settings_file.exists():
            with replacing(home.settings_file) as temporary:
                temporary.write_text(company.settings_text(), "utf-8")
        return landed


def ensure_demo(home: Home) -> Home:
    """The sample data's own home, filled afresh if it does not end yesterday. Its settings and saved work stay."""
    demo, last_day = home.demo, _yesterday()
    if (generations.current(demo), last_day) in _current:
        return demo
    home.path.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _lock(demo, "renewing.lock"):
        if _stored(demo, "SELECT count(*) FROM store.imports WHERE origin <> 'demo'"):
            raise InputError(f"{demo.path} is meant for sample data, but holds your own. Move that folder elsewhere.")
        if _stored(demo, "SELECT max(day) FROM store.charges") != last_day:
            _renew(demo, last_day)
        _current.add((generations.current(demo), last_day))
    return demo


def _renew(demo: Home, last_day: date) -> None:
    """Build beside the old data, so that open pages keep it until the new is whole."""
    fresh = Home(demo.path / "next")
    shutil.rmtree(fresh.path, ignore_errors=True)
    fill(fresh, last_day=last_day)
    if not demo.settings_file.exists():
        fresh.settings_file.replace(demo.settings_file)
    with generations.locked(demo), generations.next_generation(demo) as building:
        shutil.move(str(generations.current(fresh)), building)
    shutil.rmtree(fresh.path)


def _lock(home: Home, name: str) -> filelock.BaseFileLock:
    try:
        home.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        home.store.mkdir(exist_ok=True)
    except OSError as problem:
        raise StoreError(f"Cannot write to {home.path}: {problem.strerror}. Choose another with --home.") from None
    return filelock.FileLock(home.store / name)


def _stored(home: Home, sql: str) -> object:
    if not (generation := generations.current(home)):
        return None
    with generations.read(generation) as con:
        return database.value(con, sql)


def _yesterday() -> date:
    return times.today() - timedelta(days=1)
