"""Valid replies with one part changed: each gives records that the store can hold, or an InputError."""

import copy
import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cost_core.errors import InputError
from cost_core.sources.replies.documents import as_utf8, reply_documents
from tests.sources.replies.examples import REPLIES, T0, app, apps, parse, yarn

SNAPSHOT = {
    "cluster": "j-A",
    "observed_ms": T0,
    **apps(app()),
    "clusterMetrics": {"totalMB": 1, "totalVirtualCores": 1},
}
GONE = object()
ODD = [GONE, None, True, -1, 0, 0.5, 1e308, 10**19, "", " ", "x", "NaN", "1e999999", "0001-01-01T00:00+23:00"]
ODD += ["\x00", "9" * 5000, [], [None], [[]], [{}], {}, {"a": None}, "{}"]


def places(node, path=()):
    yield path
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield from places(node[key], (*path, key))


def changed(reply, path, new):
    root = holder = [copy.deepcopy(reply)]
    *way, last = (0, *path)
    for key in way:
        holder = holder[key]
    if new is GONE:
        del holder[last]
    else:
        holder[last] = new
    return json.dumps(root[0] if root else None).encode()


def read(name, content):
    with suppress(InputError):
        if name == "yarn":
            yarn(content)
        else:
            found, batch = parse(*reply_documents(as_utf8(content)))
            batch.add(found or ())


@pytest.mark.parametrize("name", [*REPLIES, "yarn"])
def test_any_odd_value_in_any_place(name):
    reply = REPLIES.get(name, SNAPSHOT)
    for path in places(reply):
        for new in ODD:
            read(name, changed(reply, path, new))


@pytest.mark.parametrize("name", ["cluster", "explorer", "prices", "yarn"])
@given(
    start=st.floats(0, 1),
    length=st.integers(0, 9),
    noise=st.binary(max_size=4),
    encoding=st.sampled_from(["utf-8", "utf-16"]),
)
def test_damaged_bytes(name, start, length, noise, encoding):
    content = json.dumps(REPLIES.get(name, SNAPSHOT)).encode(encoding)
    cut = int(start * len(content))
    read(name, content[:cut] + noise + content[cut + length :])
