"""Listing and downloading what lies under an `s3://` address."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

lazy import boto3
lazy from boto3.exceptions import Boto3Error
lazy from botocore.exceptions import BotoCoreError, ClientError

from cost_core.errors import InputError
from cost_core.importing.inputs import InputFile, Progress
from cost_core.times import to_ms

_THREADS = 8


@dataclass(frozen=True)
class S3Object:
    bucket: str
    key: str
    size_bytes: int
    modified_ms: int
    etag: str

    @property
    def url(self) -> str:
        return f"s3://{self.bucket}/{self.key}"


def list_objects(client: Any, url: str) -> list[S3Object]:
    """The object that an address names, else those in its folder, else those that start with it."""
    bucket, _, prefix = url.removeprefix("s3://").partition("/")
    listed = [
        S3Object(bucket, item["Key"], item["Size"], to_ms(item["LastModified"]), item.get("ETag", ""))
        for page in client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
        for item in page.get("Contents", ())
        if not item["Key"].endswith(("/", "_$folder$"))
    ]
    exact = [found for found in listed if found.key == prefix]
    return exact or [found for found in listed if found.key.startswith(f"{prefix}/")] or listed


def download(
    client: Any, objects: Sequence[S3Object], folder: Path, progress: Progress | None = None
) -> list[InputFile]:
    """Copy objects into a folder under their keys. Each keeps its time, which orders a bill's deliveries."""

    def fetch(found: S3Object) -> InputFile:
        path = folder.joinpath(*map(_safe, [found.bucket, *found.key.split("/")]))
        path.parent.mkdir(parents=True, exist_ok=True)
        client.download_file(found.bucket, found.key, str(path))
        os.utime(path, ns=(found.modified_ms * 10**6,) * 2)
        return InputFile(path, found.url, found.url.rpartition("/")[0])

    files = []
    with ThreadPoolExecutor(_THREADS) as pool:
        for file in pool.map(fetch, objects):
            files.append(file)
            if progress:
                progress(f"Downloading {file.name}", len(files), len(objects))
    return files


def fetch_address(url: str, folder: Path, progress: Progress | None) -> InputFile:
    """Download an address with boto3's usual credentials. The result is one file, or the bucket's folder."""
    with _explained():
        client = boto3.client("s3")
        if not (objects := list_objects(client, url)):
            raise InputError("Nothing is stored there. Check the bucket and the prefix.")
        first = download(client, objects, folder, progress)[0]
    if first.name == url:
        return InputFile(first.path, url, first.folder, named=True, alone=True)
    return InputFile(folder / _safe(objects[0].bucket), f"s3://{objects[0].bucket}", "s3:/", named=True)


def _safe(name: str) -> str:
    """A key is any text, and must not lead out of the folder."""
    return "_" if name in ("", ".", "..") else name.replace("\\", "_").replace(":", "_").replace("\0", "_")


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (BotoCoreError, Boto3Error, ClientError, OSError) as problem:
        raise InputError(
            f"It cannot be downloaded: {problem}. Check the address, and that your AWS credentials allow "
            "s3:ListBucket and s3:GetObject."
        ) from None
