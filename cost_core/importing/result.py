"""What an import did, and how to tell a person."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

lazy import pyarrow as pa

from cost_core.records import Batch, Cluster, Run

_SHOWN = 20
_NOUNS = {"glue_jobs": "Glue jobs", "yarn_capacity": "YARN capacity readings", "tags": "sets of tags"}
_UNCOUNTED = {"bill_periods", "yarn_windows"}


@dataclass
class ImportResult:
    import_id: int | None = None  # None when nothing new was stored
    formats: dict[str, str] = field(default_factory=dict)  # of each file that could be read
    read: Counter[str] = field(default_factory=Counter)  # new records, by table
    repeated: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    skipped_rows: Counter[str] = field(default_factory=Counter)
    skipped_files: list[str] = field(default_factory=list)
    rejected_rows: list[str] = field(default_factory=list)
    rejected_files: dict[str, str] = field(default_factory=dict)  # the cause, by name
    notes: dict[str, list[str]] = field(default_factory=dict)  # the files that each note is about
    warnings: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not (self.rejected_rows or self.rejected_files)

    def count(self, batch: Batch) -> None:
        self.formats[batch.name] = batch.format
        self.skipped_rows += batch.skipped
        self.rejected_rows += [f"{batch.name}: {cause}" for cause in batch.rejected]
        assumed = ["No region is stated, so list prices are us-east-1's. Add --region for another."]
        for note in dict.fromkeys(batch.notes + (assumed if _lacks_region(batch) else [])):
            self.notes.setdefault(note, []).append(batch.name)

    def summary(self) -> list[str]:
        """What was read, replaced and skipped."""
        repeated = set(self.repeated)
        formats = Counter(form for name, form in self.formats.items() if name not in repeated)
        lines = [f"Read {_counted(count, 'files')}: {form}" for form, count in formats.items()]
        read = {table: count for table, count in self.read.items() if count and table not in _UNCOUNTED}
        if read:
            counts = (_counted(count, _NOUNS.get(table, table.replace("_", " "))) for table, count in read.items())
            lines.append(f"Import {self.import_id} holds {', '.join(counts)}.")
        elif formats and not self.rejected_rows:
            lines.append("No Glue or EMR cost, run or resource was found.")
        lines += _some([f"Already imported: {name}" for name in self.repeated])
        lines += _some(self.replaced)
        lines += [f"Skipped {reason}: {count:,}" for reason, count in self.skipped_rows.items()]
        lines += _some([f"Skipped {name}: it is nothing that we read." for name in self.skipped_files])
        return lines

    def cautions(self) -> list[str]:
        """What was assumed or looks incomplete."""
        notes = [
            f"{names[0]}{f' and {len(names) - 1:,} more' if names[1:] else ''}: {note}"
            for note, names in self.notes.items()
        ]
        return [*_some(notes), *self.warnings]

    def problems(self) -> list[str]:
        """What was rejected, each with its cause."""
        files = [f"Rejected {name}: {cause}" for name, cause in self.rejected_files.items()]
        return [*files, *_some([f"Rejected in {cause}" for cause in self.rejected_rows])]


def _counted(count: int, plural: str) -> str:
    singular = plural.replace("sets ", "set ") if plural.startswith("sets ") else plural.removesuffix("s")
    return f"{count:,} {singular if count == 1 else plural}"


def _some(lines: list[str]) -> Iterator[str]:
    yield from lines[:_SHOWN]
    if lines[_SHOWN:]:
        yield f"... and {len(lines) - _SHOWN:,} more like that."


def _lacks_region(batch: Batch) -> bool:
    """Whether something that is priced by its own region has none. A YARN application goes by its cluster's."""
    for record_type, table in batch.tables:
        if record_type in (Run, Cluster) and isinstance(table, pa.Table) and table.num_rows:
            priced = record_type is Cluster or table["kind"].unique().to_pylist() != ["yarn"]
            if priced and ("region" not in table.column_names or table["region"].null_count):
                return True
    return False
