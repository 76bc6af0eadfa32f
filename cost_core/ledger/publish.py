"""Changing the store. Each change lands whole, with its ledger, or not at all."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date

from cost_core import database, settings, wording
from cost_core.errors import InputError
from cost_core.home import Home
from cost_core.ledger import build, deliveries, notices
from cost_core.records import Batch, BillLine, Price
from cost_core.store import facts, generations

_UNSTATED = """
SELECT name FROM store.files WHERE import_id = $import AND file_id IN (
    SELECT file_id FROM store.bill_lines
    SEMI JOIN several_accounts ON side = 'bill' AND day BETWEEN first_day AND last_day
    WHERE account IS NULL
    UNION
    SELECT file_id FROM store.runs SEMI JOIN several_accounts ON side = 'runs' AND day = first_day
    WHERE account IS NULL AND service = 'glue'
)
"""
_STAYS_BEFORE = "SELECT pruned_before FROM store.meta, store.imports WHERE import_id = $import AND in_pruned_days"

# A store in format 1 may have been pruned within a month. Only a bill by day says what the rest of that month cost.
_MONTHLY_OVER_CUT = """
SELECT name, pruned_before FROM store.bill_lines AS line JOIN store.files USING (file_id), store.meta
WHERE import_id = $import AND charge = 'usage' AND day(pruned_before) > 1
    AND line.first_day <= last_day(pruned_before) AND line.last_day >= pruned_before
GROUP BY file_id, name, pruned_before
HAVING sum(if(line.first_day < pruned_before, 1, -1) * abs(cost_micros)) > 0
"""


@dataclass
class Landed:
    import_id: int | None = None  # None when there was nothing new
    read: Counter[str] = field(default_factory=Counter)  # records, by table
    repeated: list[str] = field(default_factory=list)  # files that the store already had
    replaced: list[str] = field(default_factory=list)  # a sentence for each thing that this import replaced
    warnings: list[str] = field(default_factory=list)


@contextmanager
def changing(home: Home) -> Iterator[database.Connection]:
    """Yield the next generation, ready for changes to its facts."""
    with generations.writing(home) as con:
        facts.prepare(con)
        yield con


def land(
    home: Home,
    label: str,
    batches: Iterable[Batch],
    *,
    origin: str = "import",
    any_account: bool = False,
    progress: build.Progress | None = None,
) -> Landed:
    """Store batches as one import, and allocate the days that they touch."""
    chosen, landed = settings.load(home), Landed()
    with changing(home) as con:
        _keep_demo_apart(con, origin)
        added = facts.begin(con, origin, label, any_account)
        for batch in batches:
            added.add(batch)
        landed.read, landed.repeated = added.read, added.repeated
        if not added.files:
            raise generations.Unchanged
        added.store_runs()
        if seen := added.runs_seen_before:
            landed.replaced.append(f"{seen:,} runs were seen before; the furthest advanced sighting of each counts")
        landed.replaced += _choose_bills(con, added.import_id)
        if added.read[BillLine.table] and not added.collected:
            _refuse_monthly_over_cut(con, added.import_id)
            landed.replaced += deliveries.restated(con, added.import_id)
        build.update(con, chosen, progress, everything=bool(added.read[Price.table]))
        if not any_account and (name := database.value(con, _UNSTATED, {"import": added.import_id})):
            raise InputError(
                f"{name} states no account, and several fit it. Import it with --account ID, or with --account all "
                "if it covers them all. Nothing was imported."
            )
        if added.collected:
            con.execute(database.read_sql(__file__, "tidy.sql"))
        landed.import_id, landed.warnings = added.import_id, notices.after_import(con, added.import_id)
    return landed


def forget(home: Home, import_id: int, *, keep_pruned: bool = False) -> date | None:
    """Take one import back. What it had replaced counts again. Returns the day before which its part stays, if any."""
    chosen = settings.load(home)
    with changing(home) as con:
        this = {"import": import_id}
        files = database.value(con, "SELECT list(file_id) FROM store.files WHERE import_id = $import", this)
        if not files:
            raise InputError(f"There is no import {import_id}. `sparkcost imports` lists them.")
        pruned_before: date | None = database.value(con, _STAYS_BEFORE, this)
        if pruned_before and not keep_pruned:
            raise InputError(
                f"Import {import_id} is part of the totals before {wording.day(pruned_before)}, which were pruned and "
                "cannot change. Restore a backup from before the prune, or take back only its later days with "
                f"`sparkcost forget {import_id} --keep-pruned`. Nothing was changed."
            )
        priced = database.value(con, "SELECT count(*) FROM store.prices WHERE file_id IN (SELECT unnest(?))", [files])
        _note_bill_days(con, files)
        facts.remove(con, files)
        con.execute("DELETE FROM store.imports WHERE import_id = $import", this)
        _choose_bills(con, import_id)
        build.update(con, chosen, everything=bool(priced))
    return pruned_before


def refresh(home: Home, chosen: settings.Settings) -> None:
    """Build the ledger again if it was made with other prices, or by another version."""
    with changing(home) as con:
        if database.value(con, "SELECT ledger_fingerprint FROM store.meta") == build.fingerprint(chosen):
            raise generations.Unchanged
        build.update(con, chosen)


def _choose_bills(con: database.Connection, import_id: int) -> list[str]:
    """Store which bill files count, and say which no longer do."""
    files = deliveries.bill_files(con)
    before = set(con.execute("SELECT file_id, payer, month, view FROM store.bill_views").fetchall())
    after = {(file.file_id, file.payer, file.month, file.view) for file in deliveries.counted(files)}
    if before != after:
        _note_bill_days(con, [file_id for file_id, *_ in before ^ after])
        con.execute("DELETE FROM store.bill_views")
    if before != after and after:
        con.execute(
            "INSERT INTO store.bill_views SELECT unnest(?), unnest(?), unnest(?), unnest(?)",
            [list(column) for column in zip(*after, strict=True)],
        )
    return [
        f"{file.name}{f' ({file.month:%Y-%m})' if file.month else ''} "
        + ("does not count: a newer delivery does" if file.import_id == import_id else "was replaced by this delivery")
        for file in files
        if (key := (file.file_id, file.payer, file.month, file.view)) not in after
        and (key in before or file.import_id == import_id)
    ]


def _note_bill_days(con: database.Connection, file_ids: list[int]) -> None:
    """An export's lines, credits and tax bear on their whole month, and on runs that began the evening before."""
    con.execute(
        """INSERT INTO changed_days
        SELECT DISTINCT
            if(charge = 'usage' AND detail > 1, first_day, month_of(first_day)) - (resource IS NOT NULL)::INT,
            if(charge = 'usage' AND detail > 1, last_day, last_day(last_day))
        FROM store.bill_lines WHERE file_id IN (SELECT unnest(?))""",
        [file_ids],
    )


def _refuse_monthly_over_cut(con: database.Connection, import_id: int) -> None:
    if found := con.execute(_MONTHLY_OVER_CUT, {"import": import_id}).fetchone():
        raise InputError(
            f"{found[0]} has amounts for days on both sides of {wording.day(found[1])}, and the earlier ones were "
            "pruned, so the month would not add up to it. Import that month's bill by day. Nothing was imported."
        )


def _keep_demo_apart(con: database.Connection, origin: str) -> None:
    if origin != "demo" and database.value(con, "SELECT count(*) FROM store.imports WHERE origin = 'demo'"):
        raise InputError("This home holds the demo, which never mixes with real data. Choose another with --home.")
