"""What the files beside a file say about it: its cluster, its other pages, and its manifest."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from cost_core.errors import InputError
from cost_core.importing import content
from cost_core.records import Batch, NodeGroup
from cost_core.sources.context import Context
from cost_core.sources.replies import cost_explorer
from cost_core.sources.replies.aws import described_cluster, flatten, parse_replies
from cost_core.sources.replies.documents import as_utf8, reply_documents
from cost_core.sources.replies.shapes import Reading

JSON_START = re.compile(r'\{\s*["}]|\[[\s\[]*[{\]]')
_MANIFEST = re.compile(r'"(assemblyId|reportKeys|dataFiles|exportArn)"')
_CLUSTER = re.compile(r'"Id"\s*:\s*"j-')
_EXPLORER = re.compile(r'"ResultsByTime"')


def documents(path: Path) -> list[Any]:
    return list(flatten(reply_documents(as_utf8(content.read(path, content.MAX_JSON_BYTES)))))


def listed_files(document: Any) -> list[str] | None:
    """The keys that a bill's manifest lists, or None for another document."""
    keys = document.get("reportKeys", document.get("dataFiles")) if isinstance(document, Mapping) else None
    return keys if isinstance(keys, list) and all(isinstance(key, str) for key in keys) else None


@dataclass
class _Pages:
    """The pages of one Cost Explorer query."""

    paths: list[Path] = field(default_factory=list)
    cells: set[cost_explorer.Cell] = field(default_factory=set)
    last: cost_explorer.Page | None = None

    def continues_with(self, page: cost_explorer.Page) -> bool:
        if not (self.last and self.last.next_page_token and self.last.results_by_time):
            return False
        period = self.last.results_by_time[-1].time_period
        return (
            page.group_definitions in (None, self.last.group_definitions)
            and page.results_by_time[0].time_period.start in (period.start, period.end)
            and self.cells.isdisjoint(page.cells())
        )


class Folder:
    """A folder's JSON files, each looked at when first needed. One that is damaged is reported when it is imported."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @cached_property
    def files(self) -> list[Path]:
        with suppress(OSError):
            return sorted(path for path in self.path.iterdir() if path.is_file() and not content.is_hidden(path.name))
        return []

    @cached_property
    def clusters(self) -> dict[str, Mapping[str, Any]]:
        """The clusters that are described here, by id."""
        found = (described_cluster(document) for _, held in self._holding(_CLUSTER) for document in held)
        return {cluster["Id"]: cluster for cluster in found if cluster}

    @cached_property
    def cluster_of_group(self) -> dict[str | None, str | None]:
        records = parse_replies(self.clusters.values(), Context(), Batch("", "")) or ()
        return {record.group_id: record.cluster for record in records if isinstance(record, NodeGroup)}

    @cached_property
    def manifests(self) -> list[tuple[Path, Mapping[str, Any]]]:
        return [(path, one) for path, held in self._holding(_MANIFEST) for one in held if listed_files(one)]

    def pages_with(self, path: Path) -> list[Path]:
        """The files of the Cost Explorer query that a file is a page of, in order."""
        return next((query.paths for query in self._queries if path in query.paths), [path])

    @cached_property
    def _queries(self) -> list[_Pages]:
        """The last page has nothing to mark it, so pages are told by carrying on where one with a token stops."""
        reading, files = Reading(Context(), Batch("", "")), []
        for path, held in self._holding(_EXPLORER):
            with suppress(InputError):
                pages = [cost_explorer.page_of(document, reading) for document in held if isinstance(document, Mapping)]
                if usable := [page for page in pages if page and page.results_by_time]:
                    periods = [usable[0].results_by_time[0].time_period, usable[-1].results_by_time[-1].time_period]
                    files.append(([period.start for period in periods], not usable[-1].next_page_token, path, usable))
        queries: list[_Pages] = []
        for *_, path, usable in sorted(files, key=lambda file: file[:3]):
            if not (query := next((query for query in queries if query.continues_with(usable[0])), None)):
                queries.append(query := _Pages())
            query.paths.append(path)
            query.cells.update(cell for page in usable for cell in page.cells())
            query.last = usable[-1]
        return queries

    @cached_property
    def _marks(self) -> dict[Path, list[re.Pattern[str]]]:
        marks = {}
        for path in self.files:
            with suppress(InputError), content.explained():
                if content.zip_members(path) and path.stat().st_size > content.MB:
                    continue  # not worth unpacking: none of the files that we look for is so big
                with content.unzipped(path) as plain:
                    head = content.head(plain)
                if JSON_START.match(head):
                    marks[path] = [mark for mark in (_CLUSTER, _MANIFEST, _EXPLORER) if mark.search(head)]
        return marks

    def _holding(self, mark: re.Pattern[str]) -> Iterator[tuple[Path, list[Any]]]:
        for path in (path for path, marks in self._marks.items() if mark in marks):
            with suppress(InputError), content.explained(), content.unzipped(path) as plain:
                yield path, documents(plain)


class Folders(dict[Path, Folder]):
    """Each folder is looked through once in an import."""

    def __missing__(self, path: Path) -> Folder:
        return self.setdefault(path, Folder(path))
