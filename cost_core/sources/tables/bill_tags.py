"""The tags on a bill's line, which every kind of export spells in its own way."""

import json
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from cost_core.sources.tables.header import Header, key
from cost_core.tags import CLUSTER_TAG, encode_tags

_TAG_COLUMN = re.compile(r"resource[\W_]?tags[\W_]+(.+)", re.IGNORECASE)
_PREFIX = re.compile(r"(?:resourceTags/)?(?:(user|aws)[:_ ])?", re.IGNORECASE)
_NOT_ON_THE_RESOURCE = ("accountTag/", "costCategory/", "iamPrincipal/", "userAttribute/")


class LineTags(NamedTuple):
    tags: str | None  # None when they cannot be read
    cluster: str | None = None
    virtual_cluster: str | None = None
    eks_run: str | None = None


def tag_columns(header: Header) -> dict[int, str | None]:
    """By position: the key of a column that holds one tag, or None for a column that holds a map of them."""
    # `tags` keeps the keys as their owner wrote them, so it comes before `resource_tags`, which respells them.
    maps = (header.find("tags"), header.find("resource_tags"))
    single = {at: found[1] for at, name in enumerate(header.names) if (found := _TAG_COLUMN.fullmatch(name))}
    return {**dict.fromkeys(at for at in maps if at is not None), **single}


def read_tags(keys: Sequence[str | None], cells: Sequence[str | None]) -> LineTags:
    own: dict[str, str] = {}
    marks: dict[str, str] = {}
    for column_key, cell in zip(keys, cells, strict=False):
        pairs = _map(cell or "") if column_key is None else {column_key: cell}
        if pairs is None:
            return LineTags(None)
        keep_own = column_key is not None or not own
        for written, text in pairs.items():
            role, name = _role(written)
            if text is None or not (text := unicodedata.normalize("NFC", str(text)).strip()):
                continue
            if role == "own" and keep_own:
                own[name] = text
            elif role in LineTags._fields:
                marks[role] = text
    return LineTags(encode_tags(own), **marks)


@lru_cache(4096)
def _role(written: str) -> tuple[str, str]:
    """What a key is for (`own`, `other` or a field of `LineTags`), and the key without the export's prefix."""
    prefix = _PREFIX.match(written)
    name, letters = written[prefix.end() if prefix else 0 :], key(written)
    if letters.endswith(key(CLUSTER_TAG)):
        return "cluster", name
    if "emrcontainers" in letters and letters.endswith(("jobid", "jobrunid", "virtualclusterid")):
        return "virtual_cluster" if letters.endswith("clusterid") else "eks_run", name
    from_aws = prefix and (prefix[1] or "").lower() == "aws"
    return "other" if from_aws or written.startswith(_NOT_ON_THE_RESOURCE) else "own", name


def _map(cell: str) -> dict[str, object] | None:
    """A JSON object, Parquet's list of pairs, or `{key=value, key=value}` as Athena writes a map."""
    cell = cell.strip().replace("\xa0", " ")
    if cell.startswith('"'):  # quoted after a separator and a space
        cell = cell[1:-1].replace('""', '"')
    if re.fullmatch(r'\{[^"=]+=.*\}', cell, re.DOTALL):
        return dict(pair.partition("=")[::2] for pair in re.split(r", (?=[^,=]+=)", cell[1:-1]))
    try:
        found = json.loads(cell or "{}", strict=False) or {}
        json.dumps(found, ensure_ascii=False).encode()  # half of a surrogate pair cannot be stored
        return found if isinstance(found, dict) else {str(pair["key"]): pair["value"] for pair in found}
    except ValueError, TypeError, KeyError, RecursionError:
        return None
