"""One collection: sign in everywhere, visit each source, and land what came."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date

import filelock
import msgspec

from cost_core import money, settings, times
from cost_core.collect import landing
from cost_core.collect.aws import Stopped
from cost_core.collect.failures import FAILURES, ODD_REPLIES
from cost_core.collect.places import Places, find_places, login_key
from cost_core.collect.sources import cost_explorer, cur, emr, event_logs, glue, metrics, prices, serverless, spot, yarn
from cost_core.collect.visit import Collection, Visit
from cost_core.errors import InputError, StoreError
from cost_core.home import Home
from cost_core.importing.inputs import Progress
from cost_core.records import Checkpoint, SourceStatus
from cost_core.settings.collect import Source

WAIT_SECONDS = 600
_VISITS_AT_ONCE = 12
Step = Callable[[Visit], None]

# The second round asks about what the first has stored. YARN leads, since it forgets soonest.
_ROUNDS: tuple[dict[Source, Step], ...] = (
    {
        "yarn": yarn.collect,
        "glue": glue.collect,
        "emr": emr.collect,
        "emr-serverless": serverless.collect,
        "emr-eks": serverless.collect_eks,
    },
    {
        "yarn": yarn.collect_named,
        "emr": spot.collect,
        "cost-explorer": cost_explorer.collect,
        "cur": cur.collect,
        "metrics": metrics.collect,
        "event-logs": event_logs.collect,
        "prices": prices.collect,
    },
)
_NOUNS = {
    "runs": "runs",
    "glue_jobs": "Glue jobs",
    "clusters": "clusters",
    "instances": "instances",
    "bill_lines": "bill lines",
    "metrics": "metric points",
    "event_logs": "event logs",
    "prices": "prices",
}


@dataclass(frozen=True)
class Outcome:
    """Lines of plain text."""

    summary: list[str]
    cautions: list[str]
    problems: list[str]


def collect(
    home: Home,
    sources: Sequence[Source] = (),
    since: date | None = None,
    progress: Progress = lambda what, done, total: None,
    *,
    again: bool = False,
    wait_seconds: float = WAIT_SECONDS,
) -> Outcome:
    """Collect the sources named, else the usual ones. `progress` is called only from the caller's thread."""
    chosen = settings.load(home)
    named, sources = bool(sources), tuple(dict.fromkeys(sources or chosen.collect.usual_sources))
    if "cur" in sources and not chosen.collect.cur.url:
        raise InputError("The source `cur` needs the export's address: `url` under [collect.cur] in sparkcost.toml.")
    if since and not date(2006, 1, 1) <= since <= times.today():
        raise InputError(f"Cannot collect since {since}. Give a day from 2006 to today.")
    progress("Waiting for any other collection", 0, 1)
    with _only_collection(home, wait_seconds):
        store = landing.Landing(home)
        collection = Collection(home, chosen, sources, since, again, named, store.checkpoints(), store)
        progress("Signing in", 0, 1)
        places = find_places(chosen.collect, sources, collection.stop, collection.checkpoints)
        visits = _visits(collection, places)
        try:
            for steps in _ROUNDS:
                if work := [(steps[visit.source], visit) for visit in visits if _has_step(visit, steps)]:
                    collection.landing.flush()
                    _work(collection, work, progress)
            _record_statuses(collection, places, visits)
            progress("Storing", collection.counts["done"], max(1, collection.counts["planned"]))
        finally:
            collection.landing.flush()
    return _outcome(collection, places, visits)


@contextmanager
def _only_collection(home: Home, wait_seconds: float) -> Iterator[None]:
    """A second collection starts from the first one's checkpoints. The system frees the lock if a process dies."""
    lock = filelock.FileLock(home.path / "collect.lock", timeout=wait_seconds)
    try:
        home.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise StoreError("Another collection is still running. Try again when it has ended.") from None
    except OSError as problem:
        raise StoreError(f"Cannot write to {home.path}: {problem.strerror}. Choose another home with --home.") from None
    try:
        yield
    finally:
        lock.release()


def _visits(collection: Collection, places: Places) -> list[Visit]:
    first_of_account = {place.account: place for place in reversed(places.all)}
    first_of_region = {place.region: place for place in reversed(places.all)}
    special = {"cur": places.for_bill, "prices": list(first_of_region.values())}
    visits = [
        Visit(collection, source, place, first_of_account.get(place.account) is place, place in places.all[:1])
        for source in sorted(collection.sources, key=lambda source: source != "yarn")
        for place in special.get(source, places.all)
    ]
    named = "yarn" in collection.sources and collection.settings.collect.yarn.urls
    return [Visit(collection, "yarn", None), *visits] if named else visits


def _has_step(visit: Visit, steps: dict[Source, Step]) -> bool:
    return visit.source in steps and (steps[visit.source] is yarn.collect_named) == (visit.place is None)


def _work(collection: Collection, work: list[tuple[Step, Visit]], progress: Progress) -> None:
    collection.count("planned", len(work))
    with ThreadPoolExecutor(_VISITS_AT_ONCE) as pool:
        pending = {pool.submit(_take, step, visit): visit for step, visit in work}
        try:
            while pending:
                busy = ", ".join(dict.fromkeys(visit.source for visit in pending.values()))
                progress(f"Collecting {busy}", collection.counts["done"], collection.counts["planned"])
                for future in wait(pending, timeout=0.25, return_when=FIRST_EXCEPTION).done:
                    del pending[future]
                    future.result()
        except BaseException:
            collection.stop.set()
            raise


def _take(step: Step, visit: Visit) -> None:
    try:
        step(visit)
    except Stopped:
        return
    except (*FAILURES, *ODD_REPLIES) as failure:
        visit.fail(failure)
    visit.collection.count("done")


def _record_statuses(collection: Collection, places: Places, visits: list[Visit]) -> None:
    """A login that fails is held against the sources that it served last time, which are now going stale."""
    now_ms, put = times.now_ms(), collection.landing.put
    for visit in (visit for visit in visits if not visit.put_off):
        problem = " ".join(visit.problem_lines()) or None
        visit.put(SourceStatus(source=visit.source, at_ms=now_ms, problem=problem, **visit.where))
    for source in collection.sources:
        for login, reached in places.by_login(source).items():
            key = login_key(source, login)
            known = collection.checkpoints.get(key, "[]")
            if login in places.problems:
                problem = places.problems[login]
                for account, region in msgspec.json.decode(known):
                    status = SourceStatus(source=source, account=account, region=region, at_ms=now_ms, problem=problem)
                    put(source, [status])
                continue
            served = [visit.where.values() for visit in visits if visit.source == source and visit.place in reached]
            if (value := msgspec.json.encode([list(each) for each in served]).decode()) != known:
                put(source, [Checkpoint(key=key, value=value)])


def _outcome(collection: Collection, places: Places, visits: list[Visit]) -> Outcome:
    read = collection.landing.read
    news = ", ".join(f"{noun} {read[table]:,}" for table, noun in _NOUNS.items() if read[table])
    summary = [f"Stored as new or changed: {news}." if news else "Nothing new was found."] if visits else []
    if requests := collection.counts[cost_explorer.REQUESTS]:
        summary.append(f"Cost Explorer requests: {requests:,}, which cost {money.dollars(requests * 10_000)}.")
    if asked := collection.counts[metrics.ASKED]:
        summary.append(f"CloudWatch metrics asked for: {asked:,}, at $0.01 a thousand.")
    notes = [f"{visit.label}: {note}" for visit in visits for note in visit.notes]
    problems = [f"Cannot sign in with {login}: {cause}" for login, cause in places.problems.items()]
    problems += [f"{visit.label}: {line}" for visit in visits for line in visit.problem_lines()]
    return Outcome(summary, [*notes, *collection.landing.warnings], problems)
