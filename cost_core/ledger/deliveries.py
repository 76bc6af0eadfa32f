"""Which bill files count. AWS delivers a month again and again, and only its newest delivery may."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date

from cost_core import database, money, wording

_COPY = re.compile(r"^copy of |( ?\(\d+\)|( -)? copy( \d+)?)+(?=(\.\w+)*$)")
_PACKING = re.compile(r"(\.gz|\.zip)+$")
_SPREADSHEET = re.compile(r"(\.(csv|tsv|txt|xlsx|xlsm))+$")

_BILL_FILES = """
SELECT DISTINCT file_id, import_id, name, digest, delivery, part, coalesce(siblings, []) AS siblings, delivered_ms,
    payer, month
FROM store.files LEFT JOIN store.bill_periods USING (file_id)
WHERE month IS NOT NULL OR file_id IN (SELECT file_id FROM store.bill_lines)
ORDER BY file_id
"""


@dataclass(frozen=True)
class BillFile:
    """A file, or for an export, what it has for one payer and month."""

    file_id: int
    import_id: int
    name: str
    digest: str | None
    delivery: str | None
    part: str | None
    siblings: list[str]
    delivered_ms: int | None
    payer: str | None
    month: date | None

    @property
    def view(self) -> str:
        """Lines of one view add up. Lines of two may be the same money, and the ledger chooses between them."""
        return f"payer {self.payer}" if self.month else self.delivery or f"file {self.file_id}"


def part_name(name: str) -> str:
    """A part is the same one in any letter case, and when packed, downloaded again or saved by a spreadsheet."""
    return _SPREADSHEET.sub(".csv", _PACKING.sub("", _COPY.sub("", name.lower())))


def bill_files(con: database.Connection) -> list[BillFile]:
    """A store may hold parts' names as they were on disk."""
    return [
        replace(
            file,
            delivery=file.delivery and part_name(file.delivery),
            part=file.part and part_name(file.part),
            siblings=list(map(part_name, file.siblings)),
        )
        for file in (BillFile(**row) for row in database.rows(con, _BILL_FILES))
    ]


def restated(con: database.Connection, import_id: int) -> Iterator[str]:
    """A sentence for each earlier file whose amounts this import gives differently, since the two are never added."""
    for row in database.rows(con, database.read_sql(__file__, "restated.sql"), {"import": import_id}):
        earlier, later = (f"{row[side]} ({money.dollars(row[f'{side}_micros'])})" for side in ("earlier", "later"))
        days = wording.period(row["first_day"], row["last_day"])
        yield (
            f"{earlier} was replaced by {later} for {days}."
            if row["alike"]
            else f"{earlier} and {later} are taken as views of the same money for {days}, and are not added."
        ) + " If they are for different accounts, import each with --account ID." * row["lacks_account"]


def counted(files: list[BillFile]) -> Iterator[BillFile]:
    """The files that no later delivery has replaced."""
    contests: dict[object, dict[object, list[BillFile]]] = defaultdict(lambda: defaultdict(list))
    for file in files:
        contest = (file.payer, file.month) if file.month else file.view
        contests[contest][file.delivery or file.file_id].append(file)
    for deliveries in contests.values():
        newest, *later = sorted(map(_current_parts, deliveries.values()), key=lambda parts: parts[-1].file_id)
        for parts in later:
            theirs, ours = parts[-1].delivered_ms, newest[-1].delivered_ms
            if theirs is None or ours is None or theirs >= ours:
                newest = parts
        yield from newest


def _current_parts(files: list[BillFile]) -> list[BillFile]:
    """Parts add up. One that comes again starts a new delivery in the same place, which keeps
    only those earlier parts that still lie beside it."""
    parts: dict[str | None, BillFile] = {}
    for file in files:
        if (
            parts
            and (file.delivered_ms or 0) < max(kept.delivered_ms or 0 for kept in parts.values())
            and file.delivered_ms
        ):
            continue
        earlier = parts.pop(file.part, None)
        if earlier and (file.siblings or earlier.digest != file.digest):
            parts = {
                name: kept for name, kept in parts.items() if name in file.siblings or kept.import_id == file.import_id
            }
        parts[file.part] = file
    return list(parts.values())
