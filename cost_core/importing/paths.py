"""One import: find the files, read each, and land what could be read."""

import tempfile
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from cost_core.errors import InputError
from cost_core.home import Home
from cost_core.importing import inputs, s3
from cost_core.importing.deliveries import delivery_of, download_number
from cost_core.importing.files import read_file
from cost_core.importing.inputs import Finder, InputFile, Progress
from cost_core.importing.neighbours import Folders
from cost_core.importing.result import ImportResult
from cost_core.ledger import publish
from cost_core.records import Batch
from cost_core.sources.context import Context

_UNKNOWN = (
    "It is nothing that we read: not a reply from AWS or YARN, a bill, a runs table or a Spark event log. "
    "`sparkcost import --help` lists the kinds."
)


def import_paths(
    home: Home,
    paths: Sequence[str],
    context: Context,
    progress: Progress | None = None,
    *,
    uploaded: bool = False,
    any_account: bool = False,
) -> ImportResult:
    """Import files, folders and `s3://` addresses in one atomic step. Save uploads together, under their own names."""
    result = ImportResult()
    with tempfile.TemporaryDirectory(prefix="sparkcost-") as scratch:
        finder = Finder(Path(scratch))
        files = [file for given in paths for file in _find(given, finder, result, progress, uploaded=uploaded)]
        batches = read_files(files, context, result, progress, finder.failed)
        if first := next(batches, None):
            label = ", ".join(Path(given).name if uploaded else given for given in paths[:3]) + ", ..." * bool(
                paths[3:]
            )
            landed = publish.land(
                home, _printable(label), chain([first], batches), any_account=any_account, progress=progress
            )
            result.import_id, result.read, result.repeated = landed.import_id, landed.read, landed.repeated
            result.replaced, result.warnings = landed.replaced, landed.warnings
        elif result.ok:
            result.rejected_files[", ".join(paths)] = "It holds no file that we read."
    return result


def read_files(
    files: Sequence[InputFile],
    context: Context,
    result: ImportResult,
    progress: Progress | None = None,
    failed: dict[InputFile, str] | None = None,
) -> Iterator[Batch]:
    """The batches of the files that can be read, with the rest noted in `result`.

    A delivery's parts come last, and only if all could be read: some of them would replace a whole earlier bill.
    """
    folders, failed, unknown, parts = Folders(), dict(failed or {}), [], []
    for done, file in enumerate(files):
        if progress:
            progress(file.name, done, len(files))
        try:
            batch = read_file(file, context, folders)
        except InputError as problem:
            failed[file] = str(problem)
            continue
        if batch is None:
            unknown.append(file)
        elif batch.delivery:
            parts.append((batch.delivery.key, batch))
        else:
            yield _counted(batch, result)
    keys = {key: place for place, (key, _) in enumerate(parts)}
    parts.sort(key=lambda part: (keys[part[0]], download_number(part[1].name)))
    key_of = {file: delivery.key for file in [*failed, *unknown] if keys and (delivery := delivery_of(file, folders))}
    failed |= {file: _UNKNOWN for file in unknown if file.named or key_of.get(file) in keys}
    result.skipped_files += [file.name for file in unknown if file not in failed]
    result.rejected_files |= {file.name: cause for file, cause in failed.items()}
    broken = {key: file.name for file, key in key_of.items()}
    for key, batch in parts:
        if key in broken:
            result.rejected_files[batch.name] = f"It is held back until {broken[key]}, of the same bill, can be read."
        else:
            yield _counted(batch, result)


def _find(
    given: str, finder: Finder, result: ImportResult, progress: Progress | None, *, uploaded: bool
) -> list[InputFile]:
    if uploaded:
        return list(finder.files(inputs.uploaded(given)))
    if not given.startswith("s3://"):
        return list(finder.files(inputs.local(given)))
    try:
        return list(finder.files(s3.fetch_address(given, finder.new_folder(), progress)))
    except InputError as problem:
        result.rejected_files[given] = str(problem)
        return []


def _counted(batch: Batch, result: ImportResult) -> Batch:
    batch.name = _printable(batch.name)
    result.count(batch)
    return batch


def _printable(name: str) -> str:
    """A file's name can hold bytes that are not text."""
    return name.encode(errors="replace").decode()
