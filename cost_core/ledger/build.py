"""Bringing the ledger of a generation up to date with its facts, for the days that changed."""

import hashlib
from collections.abc import Callable, Iterator
from datetime import date
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path

import msgspec

from cost_core import database
from cost_core.errors import LedgerError
from cost_core.ledger.ownership import bare_key
from cost_core.pricing import catalog
from cost_core.pricing.book import PriceBook
from cost_core.settings import Settings
from cost_core.settings.ledger import Pricing
from cost_core.store import latest
from cost_core.tags import tag_key

Progress = Callable[[str, int, int], None]

_STEPS = ("usage", "bills", "metered", "cluster_pools", "charges")
_DERIVED = ("cluster_days", "resource_spans", "workflows")
_BATCH_RUNS = 1_100_000  # months are joined into one batch up to about this size, which bounds memory

# A month with an amount for several days, or a discount for all of it, can only be built whole.
_DAYS_TO_BUILD = """
WITH known AS (
    SELECT min(first_day) AS first_day, max(last_day) AS last_day FROM (
        SELECT min(first_day) AS first_day, max(last_day) AS last_day FROM store.runs
        UNION ALL SELECT min(first_day), max(last_day) FROM store.bill_lines
        UNION ALL SELECT min(day), max(day) FROM store.cluster_days
        UNION ALL SELECT min(day), max(day) FROM store.pools
        UNION ALL SELECT min(day), max(day) FROM store.bill_days
    )
),
calendar AS (SELECT unnest(days_between(first_day, last_day)) AS day FROM known),
changed AS (
    SELECT day FROM calendar
    SEMI JOIN (SELECT DISTINCT * FROM changed_days) ON day BETWEEN first_day AND last_day
),
whole_months AS (
    SELECT DISTINCT month_of(unnest(days_between(first_day, last_day))) AS month
    FROM (
        SELECT DISTINCT first_day, last_day FROM store.bill_lines
        WHERE charge = 'discount' OR (charge = 'usage' AND first_day < last_day)
    )
),
sizes AS (SELECT first_day AS day, count(*) AS runs FROM store.runs GROUP BY ALL)
SELECT day, coalesce(runs, 0) AS runs
FROM calendar LEFT JOIN sizes USING (day)
WHERE (day IN (FROM changed) OR month_of(day) IN (FROM whole_months INTERSECT SELECT month_of(day) FROM changed))
    AND day >= (SELECT coalesce(pruned_before, DATE '1970-01-01') FROM store.meta)
ORDER BY day
"""


def fingerprint(settings: Settings) -> str:
    """Changes with everything outside the store that the stored ledger depends on."""
    pricing = settings.pricing
    chosen = (pricing.discount_percent, pricing.spot_discount_percent, sorted(pricing.rates.items()))
    tags = (settings.allocation.cluster_tags, sorted(settings.ownership.tags))
    return hashlib.sha256(repr((_method(), chosen, tags)).encode()).hexdigest()


@cache
def _method() -> str:
    core = Path(__file__).parents[1]
    files = [
        *catalog.FOLDER.glob("*.csv"),
        *core.glob("ledger/sql/*.sql"),
        core / "pricing/rules.sql",
        core / "pricing/book.py",
    ]
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files, key=lambda file: file.name))).hexdigest()


def price_book(con: database.Connection, settings: Settings) -> PriceBook:
    imported = "SELECT region, meter, from_day, usd::DECIMAL(24, 12) FROM store.prices ORDER BY file_id, usd"
    return _book(msgspec.json.encode(settings.pricing), tuple(con.execute(imported).fetchall()))


@lru_cache(maxsize=2)
def _book(pricing: bytes, imported: tuple[catalog.ListPrice, ...]) -> PriceBook:
    return PriceBook(msgspec.json.decode(pricing, type=Pricing), imported)


def update(
    con: database.Connection, settings: Settings, progress: Progress | None = None, *, everything: bool = False
) -> None:
    """Build again the days in `changed_days` and those whose clusters or resources changed, and check them."""
    wanted = fingerprint(settings)
    everything = everything or database.value(con, "SELECT ledger_fingerprint FROM store.meta") != wanted
    book = price_book(con, settings)
    book.install(con)
    latest.create_views(con)
    con.execute("SET VARIABLE owner_tags = ?", [_keys_pattern(settings.ownership.tags)])
    _run(con, "macros")
    _derive(con, book, everything)
    con.execute("CREATE TEMP TABLE several_accounts (day DATE, side VARCHAR)")
    batches = list(_batches(con.execute(_DAYS_TO_BUILD).fetchall()))
    for done, days in enumerate(batches):
        if progress:
            progress(f"Allocating from {days[0]}", done, len(batches))
        _allocate(con, settings, days)
    con.execute("DELETE FROM store.workloads WHERE workload_id NOT IN (SELECT DISTINCT workload_id FROM store.charges)")
    con.execute("UPDATE store.meta SET ledger_fingerprint = $wanted", {"wanted": wanted})


def _keys_pattern(keys: tuple[str, ...]) -> str:
    """Finds any of these keys in stored tags, wherever its dashes are."""
    return '"(?:{})":'.format("|".join("-?".join(bare_key(key)) for key in keys))


def _run(con: database.Connection, step: str, **parameters: object) -> None:
    database.run_script(con, database.read_sql(__file__, f"sql/{step}.sql"), parameters)


def _derive(con: database.Connection, book: PriceBook, everything: bool) -> None:
    if not everything:
        con.execute(";".join(f"CREATE TEMP TABLE old_{table} AS FROM store.{table}" for table in _DERIVED))
    _run(con, "clusters", discount_factor=float(book.discount_factor))
    _run(con, "resources")
    if everything:
        con.execute("INSERT INTO changed_days VALUES (DATE '1970-01-01', DATE '9999-01-01')")
    else:
        _run(con, "changes")


def _batches(days: list[tuple[date, int]]) -> Iterator[list[date]]:
    batch: list[date] = []
    size = 0
    for _, month in groupby(days, key=lambda entry: entry[0].replace(day=1)):
        month_days, runs = zip(*month, strict=True)
        if batch and size + sum(runs) > _BATCH_RUNS:
            yield batch
            batch, size = [], 0
        batch.extend(month_days)
        size += sum(runs)
    if batch:
        yield batch


def _allocate(con: database.Connection, settings: Settings, days: list[date]) -> None:
    period = {"first_day": days[0], "last_day": days[-1]}
    con.execute("CREATE OR REPLACE TEMP TABLE batch_days AS SELECT unnest($days) AS day", {"days": days})
    for table in ("charges", "pools", "bill_days"):
        con.execute(
            f"DELETE FROM store.{table} WHERE day BETWEEN $first_day AND $last_day AND day IN (FROM batch_days)", period
        )
    for step in _STEPS:
        _run(con, step, **period, cluster_tags=[tag_key(key) for key in settings.allocation.cluster_tags])
    if faults := con.execute(database.read_sql(__file__, "sql/check.sql"), period).fetchall():
        raise LedgerError(f"The ledger does not add up, so nothing was changed: {faults[0][0]}. Please report this.")
